//! A control as replies give it.

use adom_accessibility::{Checked, Node};
use adom_daemon::Cx;
use adom_protocol::text::clipped;
use schemars::JsonSchema;
use serde::Serialize;

use super::{Surface, outline};
use crate::is_false;

const MAX_CANDIDATES: usize = 10;

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Control {
    #[serde(rename = "ref")]
    reference: String,
    role: &'static str,
    name: String,
    /// In screen pixels, where that is known.
    #[serde(skip_serializing_if = "Option::is_none")]
    rect: Option<Bounds>,
    invokable: bool,
    settable: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    value: Option<String>,
    /// on, off or mixed.
    #[serde(skip_serializing_if = "Option::is_none")]
    toggle: Option<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    expanded: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    selected: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    range: Option<Range>,
    #[serde(skip_serializing_if = "is_false")]
    focused: bool,
    #[serde(skip_serializing_if = "is_false")]
    disabled: bool,
    #[serde(skip_serializing_if = "is_false")]
    hidden: bool,
    #[serde(skip_serializing_if = "is_false")]
    password: bool,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Bounds {
    x: i32,
    y: i32,
    w: u32,
    h: u32,
    center_x: i32,
    center_y: i32,
}

#[derive(Serialize, JsonSchema)]
struct Range {
    value: f64,
    min: f64,
    max: f64,
}

impl Control {
    pub fn of(cx: &Cx, surface: &Surface, node: &Node) -> Self {
        let bounds = |rect: adom_platform::Rect| Bounds {
            x: rect.x,
            y: rect.y,
            w: rect.w,
            h: rect.h,
            center_x: rect.center().x,
            center_y: rect.center().y,
        };
        Self {
            reference: surface.reference(cx, node),
            role: node.role.name(),
            name: clipped(&node.name, 500),
            rect: surface.on_screen(node).map(bounds),
            invokable: node.invokable,
            settable: node.settable,
            value: node.value.clone(),
            toggle: node.checked.map(|checked| match checked {
                Checked::On => "on",
                Checked::Off => "off",
                Checked::Mixed => "mixed",
            }),
            expanded: node.expanded,
            selected: node.selected,
            range: node.range.map(|range| Range {
                value: range.value,
                min: range.minimum,
                max: range.maximum,
            }),
            focused: node.focused,
            disabled: !node.enabled,
            hidden: !node.showing,
            password: node.password,
        }
    }
}

/// Snapshot lines for the first few, to choose among.
pub fn candidates<'a>(
    cx: &Cx,
    surface: &Surface,
    nodes: impl IntoIterator<Item = &'a Node>,
) -> Vec<String> {
    nodes
        .into_iter()
        .take(MAX_CANDIDATES)
        .map(|node| outline::describe(node, &surface.reference(cx, node)))
        .collect()
}
