//! The arguments that name a point, and their conversion to a place on the screen.
//!
//! A *ref* is the short name, such as `ak12`, by which an agent names a control.

use adom_daemon::Cx;
use adom_platform::{Point, WindowId};
use adom_protocol::{Code, Error, Result};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::controls::{Control, refs};
use crate::pictures::{CoordinateSpace, ShotHistory};
use crate::window_query::WindowQuery;

/// A point, by its coordinates or as the middle of a control.
#[derive(Clone, Deserialize, JsonSchema)]
pub struct PointArgs {
    /// Pixels from the left.
    x: Option<f64>,
    /// Pixels from the top.
    y: Option<f64>,
    /// In place of x and y: a control from desktop_snapshot.
    #[serde(rename = "ref")]
    reference: Option<String>,
}

/// A point on the screen, and the window that is meant to be there.
#[derive(Clone, Copy)]
pub struct Location {
    /// The point, in physical pixels of the whole desktop.
    pub point: Point,
    /// The window that must receive any input there, or `None` if any window may.
    pub window: Option<WindowId>,
}

impl PointArgs {
    /// Returns whether the call has any of the three arguments.
    pub fn is_given(&self) -> bool {
        self.x.is_some() || self.y.is_some() || self.reference.is_some()
    }

    /// Finds the point on the screen.
    ///
    /// If the point is given by a ref, the location's window is the control's window. If it is
    /// given by coordinates, the location's window is the one that `window` names.
    pub fn locate(
        &self,
        cx: &Cx,
        space: &CoordinateSpace,
        window: &WindowQuery,
    ) -> Result<Location> {
        let shot_id = space.shot_id()?;
        let (x, y) = match (self.coordinates(), &self.reference) {
            (Some(coordinates), None) => coordinates,
            (None, Some(reference)) => return middle_of_control(cx, reference),
            _both_or_neither => return Err(Error::invalid("Give `x` and `y`, or `ref`.")),
        };
        let point = match shot_id {
            // The coordinates are pixels of an earlier screenshot.
            Some(shot_id) => cx.shared::<ShotHistory>().point_on_screen(shot_id, x, y)?,
            None => Point { x: x.round() as i32, y: y.round() as i32 },
        };
        Ok(Location { point, window: window.find_id_if_given(cx)? })
    }

    /// Returns the ref that gives the point, if one does.
    pub fn reference(&self) -> Option<&str> {
        self.reference.as_deref()
    }

    fn coordinates(&self) -> Option<(f64, f64)> {
        Some((self.x?, self.y?))
    }
}

fn middle_of_control(cx: &Cx, reference: &str) -> Result<Location> {
    let Control { window, node } = refs::resolve(cx, reference)?;
    let Some(rect) = window.screen_rect_of(&node) else {
        return Err(Error::new(Code::OFF_SCREEN, "That control has no known place on the screen.")
            .hint("desktop_ui_click needs none, and desktop_ui_scroll brings it into view."));
    };
    Ok(Location { point: rect.center(), window: window.id() })
}
