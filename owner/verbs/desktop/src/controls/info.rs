//! The full description of a control in a reply.
//!
//! A *ref* is the short name, such as `ak12`, by which an agent names a control.

use adom_accessibility::{Checked, Node, Range, Role};
use adom_daemon::Cx;
use adom_platform::Rect;
use adom_protocol::text::clipped;
use schemars::JsonSchema;
use serde::Serialize;

use super::app_window::AppWindow;
use super::refs;
use crate::reply::is_false;

const MAX_NAME_BYTES: usize = 500;

/// A control's ref, place and state.
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ControlInfo {
    /// Its ref, which every action takes.
    #[serde(rename = "ref")]
    reference: String,
    /// Its kind, such as button or edit.
    #[schemars(with = "String")]
    role: Role,
    /// Its name or label.
    name: String,
    /// Its bounds in screen pixels, where they are known.
    #[serde(skip_serializing_if = "Option::is_none")]
    rect: Option<Bounds>,
    /// Whether it can be pressed.
    invokable: bool,
    /// Whether its text can be set.
    settable: bool,
    /// The start of its text, or its choice.
    #[serde(skip_serializing_if = "Option::is_none")]
    value: Option<String>,
    /// Its check mark: on, off or mixed.
    #[serde(skip_serializing_if = "Option::is_none")]
    toggle: Option<&'static str>,
    /// Whether it is expanded, if it can be.
    #[serde(skip_serializing_if = "Option::is_none")]
    expanded: Option<bool>,
    /// Whether it is selected, if it can be.
    #[serde(skip_serializing_if = "Option::is_none")]
    selected: Option<bool>,
    /// Its number, if it has one.
    #[serde(skip_serializing_if = "Option::is_none")]
    range: Option<RangeInfo>,
    /// It has the keyboard focus.
    #[serde(skip_serializing_if = "is_false")]
    focused: bool,
    /// It accepts no input.
    #[serde(skip_serializing_if = "is_false")]
    disabled: bool,
    /// It is not displayed.
    #[serde(skip_serializing_if = "is_false")]
    hidden: bool,
    /// It is a password field.
    #[serde(skip_serializing_if = "is_false")]
    password: bool,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Bounds {
    /// The left edge.
    x: i32,
    /// The top edge.
    y: i32,
    /// The width.
    w: u32,
    /// The height.
    h: u32,
    /// The x of its middle.
    center_x: i32,
    /// The y of its middle.
    center_y: i32,
}

#[derive(Serialize, JsonSchema)]
struct RangeInfo {
    /// The current number.
    value: f64,
    /// The smallest number.
    min: f64,
    /// The largest number.
    max: f64,
}

impl ControlInfo {
    /// Describes a control of `window`, and assigns it a ref.
    pub fn new(cx: &Cx, window: &AppWindow, node: &Node) -> Self {
        Self {
            reference: refs::assign(cx, window, node),
            role: node.role,
            name: clipped(&node.name, MAX_NAME_BYTES),
            rect: window.screen_rect_of(node).map(Bounds::new),
            invokable: node.invokable,
            settable: node.settable,
            value: node.value.clone(),
            toggle: node.checked.map(toggle_name),
            expanded: node.expanded,
            selected: node.selected,
            range: node.range.map(RangeInfo::new),
            focused: node.focused,
            disabled: !node.enabled,
            hidden: !node.showing,
            password: node.password,
        }
    }
}

impl Bounds {
    fn new(rect: Rect) -> Self {
        let center = rect.center();
        let Rect { x, y, w, h } = rect;
        Self { x, y, w, h, center_x: center.x, center_y: center.y }
    }
}

impl RangeInfo {
    fn new(range: Range) -> Self {
        Self { value: range.value, min: range.minimum, max: range.maximum }
    }
}

fn toggle_name(checked: Checked) -> &'static str {
    match checked {
        Checked::On => "on",
        Checked::Off => "off",
        Checked::Mixed => "mixed",
    }
}
