//! The `window` and `hwnd` arguments, and the search for the window that they name.
//!
//! An `hwnd` is a window's id, on every system. The name comes from Windows.

use adom_daemon::Cx;
use adom_log::LogError;
use adom_platform::{Window, WindowId};
use adom_protocol::text::clipped;
use adom_protocol::{Code, Error, Result};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::errors::Explain;

/// How many of the open windows an error lists, and how much of each title.
const MAX_SUGGESTIONS: usize = 20;
const MAX_SUGGESTION_BYTES: usize = 80;

/// The arguments that name a window. A window must match all of them that are given.
#[derive(Clone, Default, Deserialize, JsonSchema)]
pub struct WindowQuery {
    /// Part of a window's title. An exact title wins, and then the topmost.
    #[schemars(extend("aliases" = ["titleContains"]))]
    pub window: Option<String>,
    /// A window's id, from desktop_list_windows.
    pub hwnd: Option<u64>,
}

impl WindowQuery {
    /// Creates a query for the window `id`, or one that names no window.
    pub fn by_id(id: Option<WindowId>) -> Self {
        Self { window: None, hwnd: id.map(|id| id.0) }
    }

    /// Returns whether the call has either argument.
    pub fn is_given(&self) -> bool {
        self.window.is_some() || self.hwnd.is_some()
    }

    /// Fails unless the call has an `hwnd`, or a `window` that is not blank.
    pub fn require_given(&self) -> Result<()> {
        let has_title = self.window.as_ref().is_some_and(|part| !part.trim().is_empty());
        if self.hwnd.is_none() && !has_title {
            return Err(Error::invalid("Name the window with `window` or `hwnd`."));
        }
        Ok(())
    }

    /// Returns whether a window with this id and title matches. Letter case does not matter.
    pub fn matches(&self, hwnd: Option<u64>, title: &str) -> bool {
        if self.hwnd.is_some() && self.hwnd != hwnd {
            return false;
        }
        let part = self.window.as_deref().unwrap_or_default();
        title.to_lowercase().contains(&part.to_lowercase())
    }

    /// Picks the first of `matches` whose whole title equals the `window` argument, or else simply
    /// the first match.
    pub fn best_of<T>(
        &self,
        matches: impl IntoIterator<Item = T>,
        title_of: impl Fn(&T) -> &str,
    ) -> Option<T> {
        let mut first_match = None;
        for window in matches {
            if self.is_whole_title(title_of(&window)) {
                return Some(window);
            }
            if first_match.is_none() {
                first_match = Some(window);
            }
        }
        first_match
    }

    fn is_whole_title(&self, title: &str) -> bool {
        self.window
            .as_ref()
            .is_some_and(|wanted| wanted.to_lowercase() == title.to_lowercase())
    }

    /// Lists the open windows that match, topmost first.
    pub fn all_matches(&self, cx: &Cx) -> Result<Vec<Window>> {
        let mut windows = cx.desktop().windows().explained()?;
        windows.retain(|window| self.matches(Some(window.id.0), &window.title));
        Ok(windows)
    }

    /// Finds the window that matches best, for a verb that needs one.
    pub fn require(&self, cx: &Cx) -> Result<Window> {
        self.require_given()?;
        let matches = self.all_matches(cx)?;
        if let Some(window) = self.best_of(matches, |window| &window.title) {
            return Ok(window);
        }

        let open = cx.desktop().windows().or_debug("cannot list the windows to suggest");
        let titles = open.unwrap_or_default().into_iter().map(|window| window.title);
        Err(no_such_window(titles))
    }

    /// Finds the window that matches best, or returns `None` if the call names no window.
    pub fn find_if_given(&self, cx: &Cx) -> Result<Option<Window>> {
        if !self.is_given() {
            return Ok(None);
        }
        self.require(cx).map(Some)
    }

    /// Does the same as [`Self::find_if_given`], and returns only the window's id.
    pub fn find_id_if_given(&self, cx: &Cx) -> Result<Option<WindowId>> {
        let window = self.find_if_given(cx)?;
        Ok(window.map(|window| window.id))
    }
}

/// Reads the current title, bounds and state of a window, or returns `None` if it has closed.
pub fn current_window(cx: &Cx, id: WindowId) -> Result<Option<Window>> {
    let windows = cx.desktop().windows().explained()?;
    Ok(windows.into_iter().find(|window| window.id == id))
}

/// Creates the error for a query that matches nothing, with the titles that the agent could use.
pub fn no_such_window(open_titles: impl Iterator<Item = String>) -> Error {
    let titles: Vec<_> = open_titles
        .take(MAX_SUGGESTIONS)
        .map(|title| clipped(&title, MAX_SUGGESTION_BYTES))
        .collect();
    Error::new(Code::WINDOW_NOT_FOUND, "No window fits.")
        .with("titles", titles)
        .hint("`window` is part of a title.")
}
