//! Typed requests that read and operate a window's controls, for [`Cx::send`](crate::Cx::send).

pub use adom_protocol::Role;
use adom_protocol::args::Nothing;
use adom_protocol::bridge::Callback;
use serde::{Deserialize, Serialize};

/// The description of a control to find in a window. A control must match every field that is set.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct ControlSelector<'a> {
    /// The id of the window to search.
    pub hwnd: u64,
    /// The control's kind.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub role: Option<Role>,
    /// The control's whole name.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<&'a str>,
    /// A part of the control's name.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub contains: Option<&'a str>,
    /// Which of several matches to take, counting from 0.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub nth: Option<usize>,
}

impl<'a> ControlSelector<'a> {
    /// Selects the button called `name` in a window.
    pub fn button(hwnd: u64, name: &'a str) -> Self {
        Self { hwnd, role: Some(Role::Button), name: Some(name), ..Self::default() }
    }
}

/// Clicks a control.
#[derive(Debug, Serialize)]
pub struct ClickControl<'a>(pub ControlSelector<'a>);

impl Callback for ClickControl<'_> {
    const VERB: &'static str = "desktop_ui_click";
    type Output = Nothing;
}

/// Gives a control the keyboard focus.
#[derive(Debug, Serialize)]
pub struct FocusControl<'a>(pub ControlSelector<'a>);

impl Callback for FocusControl<'_> {
    const VERB: &'static str = "desktop_ui_focus";
    type Output = Nothing;
}

/// Selects an item of a list, a tree or a row of tabs.
#[derive(Debug, Serialize)]
pub struct SelectControl<'a>(pub ControlSelector<'a>);

impl Callback for SelectControl<'_> {
    const VERB: &'static str = "desktop_ui_select";
    type Output = Nothing;
}

/// Switches a check box on or off.
#[derive(Debug, Serialize)]
pub struct ToggleControl<'a> {
    /// The check box.
    #[serde(flatten)]
    pub control: ControlSelector<'a>,
    /// The state to leave it in.
    pub state: ToggleState,
}

impl Callback for ToggleControl<'_> {
    const VERB: &'static str = "desktop_ui_toggle";
    type Output = Nothing;
}

/// The state of a check box.
#[derive(Clone, Copy, Debug, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum ToggleState {
    /// The box is ticked.
    On,
    /// The box is not ticked.
    Off,
}

/// Waits until a control appears.
#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct WaitForControl<'a> {
    /// The control to wait for. The verb does not take `nth`.
    #[serde(flatten)]
    pub control: ControlSelector<'a>,
    /// How long to wait before the request fails.
    pub timeout_seconds: u64,
}

impl Callback for WaitForControl<'_> {
    const VERB: &'static str = "desktop_wait_for";
    type Output = Nothing;
}

/// Reads the tree of a window's controls.
#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ReadControls {
    /// The window's id.
    pub hwnd: u64,
    /// The most controls to read.
    pub max_nodes: usize,
}

impl Callback for ReadControls {
    const VERB: &'static str = "desktop_ui_tree";
    type Output = ControlTree;
}

/// The result of [`ReadControls`].
#[derive(Debug, Deserialize)]
pub struct ControlTree {
    /// The control that stands for the window itself.
    pub tree: Control,
}

/// One control, with those inside it.
#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct Control {
    /// The control's kind.
    pub role: Role,
    /// Its label or text.
    pub name: String,
    /// The controls inside it, in the application's order.
    pub children: Vec<Control>,
}
