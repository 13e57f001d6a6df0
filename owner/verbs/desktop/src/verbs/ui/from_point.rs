//! `desktop_ui_from_point`, which finds the control at a point.

use adom_accessibility::Node;
use adom_daemon::{Cx, Verb};
use adom_platform::Point;
use adom_protocol::{Code, Error, Result};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::controls::{AppWindow, ControlInfo, SHOWING_CONTROLS, require_complete};
use crate::errors::Explain;
use crate::geometry::Size;
use crate::pictures::CoordinateSpace;
use crate::point::PointArgs;
use crate::spec;
use crate::window_query::WindowQuery;

/// Declares the verb that this file implements.
pub fn verbs() -> Vec<Verb> {
    let spec = spec::passive("ui", "desktop_ui_from_point", "Name the control at a point.")
        .example(r#"{"x":412,"y":230}"#);
    vec![Verb::new(spec, from_point)]
}

#[derive(Deserialize, JsonSchema)]
struct Args {
    #[serde(flatten)]
    point: PointArgs,
    #[serde(flatten)]
    space: CoordinateSpace,
    #[serde(flatten)]
    window: WindowQuery,
}

async fn from_point(cx: Cx, args: Args) -> Result<ControlInfo> {
    cx.blocking(move |cx| {
        let location = args.point.locate(cx, &args.space, &args.window)?;
        let id = match location.window {
            Some(id) => id,
            None => {
                let at_point = cx.desktop().window_at(location.point).explained()?;
                at_point.ok_or_else(nothing_there)?
            }
        };

        let window = AppWindow::find(cx, &WindowQuery::by_id(Some(id)))?;
        let tree = window.read_tree(cx, SHOWING_CONTROLS)?;
        require_complete(&tree)?;
        let node = control_at(&window, &tree.root, location.point).ok_or_else(nothing_there)?;
        Ok(ControlInfo::new(cx, &window, node))
    })
    .await
}

/// Returns the smallest control at `point`, preferring one that can be pressed or written in.
///
/// That way a button wins over the label inside it.
fn control_at<'a>(window: &AppWindow, root: &'a Node, point: Point) -> Option<&'a Node> {
    let placed = root
        .descendants()
        .filter_map(|node| Some((node, window.screen_rect_of(node)?)));
    let at_point = placed.filter(|(_node, rect)| rect.contains(point));
    let (node, _rect) = at_point.min_by_key(|(node, rect)| {
        let is_inert = !node.invokable && !node.settable;
        // `false` sorts first, so even a large operable control wins over a small inert one.
        (is_inert, Size::of(*rect).area())
    })?;
    Some(node)
}

fn nothing_there() -> Error {
    Error::new(Code::CONTROL_NOT_FOUND, "No control is at that point.")
}
