//! One control, and the values that describe it.

use crate::Role;

/// The identifier of a control. It is valid while the control exists, and never names another.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct NodeId(pub String);

/// A control as it was when it was read, with the controls inside it.
#[derive(Debug, Clone, PartialEq)]
pub struct Node {
    /// The identifier by which the control can be read again or operated.
    pub id: NodeId,
    /// The kind of control that it is.
    pub role: Role,
    /// The control's own name, or else its label, its placeholder or its description.
    pub name: String,
    /// The first 200 characters of a field's text, or a combo box's choice. Never a password.
    pub value: Option<String>,
    /// The control's bounds, or `None` if it is not on the screen.
    pub rect: Option<Rect>,
    /// Whether it is displayed. A control inside a closed menu or an unselected tab is not.
    pub showing: bool,
    /// Whether it accepts input.
    pub enabled: bool,
    /// Whether it has the keyboard focus.
    pub focused: bool,
    /// Whether it is a password field.
    pub password: bool,
    /// Whether it supports [`Action::Invoke`](crate::Action::Invoke).
    pub invokable: bool,
    /// Whether it supports [`Action::SetText`](crate::Action::SetText).
    pub settable: bool,
    /// The state of its check mark, or `None` if it cannot be checked.
    pub checked: Option<Checked>,
    /// Whether it is expanded, or `None` if it cannot be expanded.
    pub expanded: Option<bool>,
    /// Whether it is selected, or `None` if it cannot be selected.
    pub selected: Option<bool>,
    /// Its number, with the minimum and the maximum, or `None` if it holds no number.
    pub range: Option<Range>,
    /// The controls directly inside it, in reading order.
    pub children: Vec<Node>,
}

impl Node {
    /// Creates a control that is showing and enabled, with no bounds, other state or children.
    pub fn new(id: NodeId, role: Role, name: String) -> Self {
        Self {
            id,
            role,
            name,
            value: None,
            rect: None,
            showing: true,
            enabled: true,
            focused: false,
            password: false,
            invokable: false,
            settable: false,
            checked: None,
            expanded: None,
            selected: None,
            range: None,
            children: Vec::new(),
        }
    }

    /// Iterates over this control and all the controls inside it, in reading order.
    pub fn descendants(&self) -> impl Iterator<Item = &Self> {
        let mut unvisited = vec![self];
        std::iter::from_fn(move || {
            let node = unvisited.pop()?;
            unvisited.extend(node.children.iter().rev());
            Some(node)
        })
    }
}

/// A rectangle in the screen coordinates of the application's toolkit, such as GTK or Qt.
///
/// These may be scaled, and on Wayland their origin is the window's corner.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Rect {
    /// The left edge.
    pub x: i32,
    /// The top edge.
    pub y: i32,
    /// The width.
    pub w: u32,
    /// The height.
    pub h: u32,
}

/// The state of a check box, a radio button or a toggle.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Checked {
    /// It is not checked.
    Off,
    /// It is checked.
    On,
    /// It stands for several things, of which only some are checked.
    Mixed,
}

/// The number in a slider, a spin box, a scroll bar or a progress bar.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Range {
    /// The current number.
    pub value: f64,
    /// The smallest number that the control accepts.
    pub minimum: f64,
    /// The largest number that the control accepts.
    pub maximum: f64,
}

/// The start of a control's text.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Excerpt {
    /// As much of the text as was asked for.
    pub text: String,
    /// Whether the control holds more than this.
    pub truncated: bool,
}

impl Excerpt {
    /// Keeps the first `max_characters` of `text`.
    pub fn new(mut text: String, max_characters: usize) -> Self {
        let Some((end, _)) = text.char_indices().nth(max_characters) else {
            return Self { text, truncated: false };
        };
        text.truncate(end);
        Self { text, truncated: true }
    }
}
