//! Lists the open windows, even on a desktop whose window system does not list them.
//!
//! A [`TopLevel`] is a window as its application describes it to the accessibility service.

use adom_accessibility::TopLevel;
use adom_daemon::Cx;
use adom_log::LogError;
use adom_platform::{Applications, Window};

use super::service::accessibility;
use crate::errors::Explain;
use crate::window_query::WindowQuery;

/// A window that is open, described by whichever source knows of it.
pub enum OpenWindow {
    /// The window system listed it.
    FromSystem(Window),
    /// Its application listed it, because the window system lists no windows.
    FromApplication(TopLevel),
}

/// Lists the windows that the window system knows, or failing that, those that applications report.
pub fn open_windows(cx: &Cx) -> Vec<OpenWindow> {
    let listed = cx.desktop().windows().explained();
    if let Some(windows) = listed.or_debug("cannot list windows through the window system") {
        return windows.into_iter().map(OpenWindow::FromSystem).collect();
    }
    let any_process = None;
    let mut top_levels = accessibility(cx)
        .top_levels(any_process)
        .explained()
        .or_debug("cannot list windows through accessibility either")
        .unwrap_or_default();

    let applications = cx.desktop().applications();
    for top_level in &mut top_levels {
        if applications.is_hidden(&top_level.app) {
            top_level.title = Applications::hidden_title(&top_level.app);
        }
    }
    top_levels.into_iter().map(OpenWindow::FromApplication).collect()
}

impl OpenWindow {
    /// Finds the window that best matches `query`, or the focused one if `query` names none.
    pub fn find(cx: &Cx, query: &WindowQuery) -> Option<Self> {
        let mut windows = open_windows(cx);
        if query.is_given() {
            windows.retain(|window| window.matches(query));
        } else {
            windows.retain(Self::is_focused);
        }
        query.best_of(windows, Self::title)
    }

    /// Returns the window system's id for the window, if there is one.
    pub fn hwnd(&self) -> Option<u64> {
        match self {
            Self::FromSystem(window) => Some(window.id.0),
            Self::FromApplication(_) => None,
        }
    }

    /// Returns the whole text of the title bar.
    pub fn title(&self) -> &str {
        match self {
            Self::FromSystem(window) => &window.title,
            Self::FromApplication(top_level) => &top_level.title,
        }
    }

    /// Returns the name of the window's application.
    pub fn app(&self) -> &str {
        match self {
            Self::FromSystem(window) => &window.app,
            Self::FromApplication(top_level) => &top_level.app,
        }
    }

    /// Returns whether both describe one window, even if its title or bounds have changed.
    pub fn is_same(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::FromApplication(this), Self::FromApplication(other)) => this.id == other.id,
            _ => self.hwnd() == other.hwnd(),
        }
    }

    /// Returns whether the window has the id and title that `query` asks for.
    pub fn matches(&self, query: &WindowQuery) -> bool {
        query.matches(self.hwnd(), self.title())
    }

    fn is_focused(&self) -> bool {
        match self {
            Self::FromSystem(window) => window.focused,
            Self::FromApplication(top_level) => top_level.active,
        }
    }
}
