//! `desktop_ui_scroll`, which moves a scroll bar or brings a control into view.

use adom_accessibility::{Action, Node, NodeId, Role};
use adom_daemon::{Cx, Verb};
use adom_protocol::{Error, Result};
use schemars::JsonSchema;
use serde::Deserialize;

use super::target::{ControlTarget, Operated};
use crate::aim::{self, Aim, Aimed};
use crate::controls::{Control, SHOWING_CONTROLS, operate, read_node};
use crate::observe::Observed;
use crate::spec;

const DEFAULT_PERCENT: f64 = 25.0;

/// Declares the verb that this file implements.
pub fn verbs() -> Vec<Verb> {
    let summary = "Scroll a view, or with no direction bring a control into view.";
    let spec = spec::background_input("ui", "desktop_ui_scroll", summary)
        .example(r#"{"window":"BOM","role":"table","dir":"down"}"#);
    vec![aim::verb(spec, scroll)]
}

#[derive(Deserialize, JsonSchema)]
struct Args {
    #[serde(flatten)]
    target: ControlTarget,
    /// The direction to scroll in.
    #[schemars(extend("aliases" = ["direction"]))]
    dir: Option<Direction>,
    /// How far, in percent of the whole way. Default 25.
    amount: Option<f64>,
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Direction {
    Up,
    Down,
    Left,
    Right,
}

impl Aimed for Args {
    fn aim(&self, cx: &Cx) -> Result<Aim> {
        self.target.aim(cx)
    }
}

async fn scroll(cx: Cx, args: Args) -> Result<Observed<Operated>> {
    let Args { target, dir, amount } = args;
    let percent = amount.unwrap_or(DEFAULT_PERCENT);
    target
        .operate(cx, move |cx, control| match dir {
            Some(direction) => move_scroll_bar(cx, control, direction, percent),
            None => scroll_into_view(cx, control),
        })
        .await
}

fn scroll_into_view(cx: &Cx, control: &Control) -> Result<Node> {
    operate::perform_and_confirm(cx, control, &Action::ScrollIntoView, |current| {
        current.showing && current.rect.is_some()
    })
}

/// Moves the scroll bar that is nearest to `control`, and returns that bar.
fn move_scroll_bar(cx: &Cx, control: &Control, direction: Direction, percent: f64) -> Result<Node> {
    let tree = control.window.read_tree(cx, SHOWING_CONTROLS)?;
    let bar = nearest_scroll_bar(&tree.root, &control.node.id, direction)
        .ok_or_else(|| cannot_scroll(control))?;
    let range = bar.range.ok_or_else(|| cannot_scroll(control))?;

    let distance = (range.maximum - range.minimum) * percent / 100.0;
    let position = match direction {
        Direction::Up | Direction::Left => range.value - distance,
        Direction::Down | Direction::Right => range.value + distance,
    };
    // `clamp` would panic if an application reported a minimum above its maximum.
    let position = position.max(range.minimum).min(range.maximum).round();

    // A bar stops a page short of its maximum, so its new position is only reported, and is not
    // compared with `position`.
    operate::perform(cx, &control.window, bar, &Action::SetValue(position))?;
    read_node(cx, &bar.id)
}

fn cannot_scroll(control: &Control) -> Error {
    operate::cannot_be(&control.node, "scrolled that way").hint("desktop_scroll turns the wheel.")
}

/// Searches below `node` for the scroll bar that is nearest to the control `target`. It looks
/// inside `target` first. Then it looks among the children of each ancestor of `target`, starting
/// with the closest.
fn nearest_scroll_bar<'a>(
    node: &'a Node,
    target: &NodeId,
    direction: Direction,
) -> Option<&'a Node> {
    // The search goes down to `target` first, so that a closer bar wins over one at this level.
    let child_holding_target = node.children.iter().find(|child| contains(child, target));
    if let Some(child) = child_holding_target
        && let Some(bar) = nearest_scroll_bar(child, target, direction)
    {
        return Some(bar);
    }

    if node.id == *target {
        node.descendants().find(|inner| is_scroll_bar_for(inner, direction))
    } else {
        node.children.iter().find(|child| is_scroll_bar_for(child, direction))
    }
}

fn contains(node: &Node, id: &NodeId) -> bool {
    node.descendants().any(|inner| inner.id == *id)
}

fn is_scroll_bar_for(node: &Node, direction: Direction) -> bool {
    let Some(rect) = node.rect else {
        return false;
    };
    let is_vertical = rect.h > rect.w;
    let wants_vertical = matches!(direction, Direction::Up | Direction::Down);
    node.role == Role::ScrollBar && is_vertical == wants_vertical
}
