//! The window and the point that a verb is meant for.

use adom_daemon::Cx;
use adom_platform::{Point, Window, WindowId};
use adom_protocol::text::clipped;
use adom_protocol::{Code, Error, Result};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::shots::Shots;
use crate::{Explain, ui};

#[derive(Clone, Default, Deserialize, JsonSchema)]
pub struct Aim {
    /// Part of a window's title. An exact title wins, and then the topmost.
    #[schemars(extend("aliases" = ["titleContains"]))]
    pub window: Option<String>,
    /// A window's id, from desktop_list_windows.
    pub hwnd: Option<u64>,
}

impl Aim {
    pub fn is_given(&self) -> bool {
        self.window.is_some() || self.hwnd.is_some()
    }

    pub fn fits_title(&self, title: &str) -> bool {
        title
            .to_lowercase()
            .contains(&self.window.as_deref().unwrap_or_default().to_lowercase())
    }

    pub fn is_exactly(&self, title: &str) -> bool {
        self.window
            .as_ref()
            .is_some_and(|wanted| wanted.to_lowercase() == title.to_lowercase())
    }

    /// Those that fit, topmost first. Like all here, for a blocking thread.
    pub fn all(&self, cx: &Cx) -> Result<Vec<Window>> {
        let mut windows = cx.desktop().windows().explained()?;
        windows.retain(|window| {
            self.hwnd.is_none_or(|id| id == window.id.0) && self.fits_title(&window.title)
        });
        Ok(windows)
    }

    /// `None` when no window was named.
    pub fn find(&self, cx: &Cx) -> Result<Option<Window>> {
        self.is_given().then(|| self.require(cx)).transpose()
    }

    pub fn require_given(&self) -> Result<()> {
        if self.hwnd.is_none() && self.window.as_ref().is_none_or(|part| part.trim().is_empty()) {
            return Err(Error::invalid("Name the window with `window` or `hwnd`."));
        }
        Ok(())
    }

    pub fn require(&self, cx: &Cx) -> Result<Window> {
        self.require_given()?;
        let best = self
            .all(cx)?
            .into_iter()
            .min_by_key(|window| !self.is_exactly(&window.title));
        best.ok_or_else(|| {
            no_such_window(
                cx.desktop()
                    .windows()
                    .unwrap_or_default()
                    .into_iter()
                    .map(|window| window.title),
            )
        })
    }
}

pub fn no_such_window(titles: impl Iterator<Item = String>) -> Error {
    let titles: Vec<_> = titles.take(20).map(|title| clipped(&title, 80)).collect();
    Error::new(Code::WINDOW_NOT_FOUND, "No window fits.")
        .with("titles", titles)
        .hint("`window` is part of a title, or an application's name.")
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum SpaceName {
    Screen,
    Image,
}

/// What coordinates are measured in.
#[derive(Clone, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Space {
    /// Default: image with a shotId, otherwise screen.
    space: Option<SpaceName>,
    /// From a screenshot's coordMap. Coordinates are then pixels of its safe copy.
    shot_id: Option<String>,
}

impl Space {
    pub fn shot(&self) -> Result<Option<&str>> {
        match (self.space, self.shot_id.as_deref()) {
            (None, shot)
            | (Some(SpaceName::Screen), shot @ None)
            | (Some(SpaceName::Image), shot @ Some(_)) => Ok(shot),
            _ => Err(Error::invalid(r#"`shotId` and "space":"image" go together."#)),
        }
    }
}

/// A point, by its coordinates or as the middle of a control.
#[derive(Clone, Deserialize, JsonSchema)]
pub struct Spot {
    x: Option<f64>,
    y: Option<f64>,
    /// In place of x and y: a control from desktop_snapshot.
    #[serde(rename = "ref")]
    reference: Option<String>,
}

impl Spot {
    pub fn is_given(&self) -> bool {
        self.x.is_some() || self.y.is_some() || self.reference.is_some()
    }

    /// Also gives the window that the input must go to: a control's own, or the one aimed at.
    pub fn locate(&self, cx: &Cx, space: &Space, aim: &Aim) -> Result<(Point, Option<WindowId>)> {
        let point = match (self.x.zip(self.y), &self.reference, space.shot()?) {
            (None, Some(reference), _) => return ui::locate(cx, reference),
            (Some((x, y)), None, None) => Point { x: x.round() as i32, y: y.round() as i32 },
            (Some((x, y)), None, Some(shot)) => cx.shared::<Shots>().to_screen(shot, x, y)?,
            _ => return Err(Error::invalid("Give `x` and `y`, or `ref`.")),
        };
        Ok((point, aim.find(cx)?.map(|window| window.id)))
    }
}
