//! The vocabulary that every adapter speaks.

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    pub kind: ErrorKind,
    pub message: String,
}

impl Error {
    pub(crate) fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into() }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ErrorKind {
    /// There is no accessibility service.
    Unavailable,
    /// macOS has not been told to let this program control the computer.
    NotTrusted,
    /// The application has more rights than this program.
    Elevated,
    /// The control or its application no longer exists.
    Gone,
    /// The application did not answer in time.
    Hung,
    /// The control cannot do that, or refused to.
    Unsupported,
    /// It is a password field, whose content is never read.
    Password,
    Failed,
}

/// Names one control for as long as it exists, and never another.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct NodeId(pub String);

/// In the toolkit's own screen coordinates, which may be scaled, and on Wayland start at the window.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Rect {
    pub x: i32,
    pub y: i32,
    pub w: u32,
    pub h: u32,
}

#[derive(Debug, Clone, PartialEq)]
pub struct TopLevel {
    pub id: NodeId,
    /// The window system's number for it, where the accessibility service knows that.
    pub window: Option<u64>,
    pub title: String,
    pub app: String,
    pub pid: Option<u32>,
    pub rect: Option<Rect>,
    pub active: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Checked {
    Off,
    On,
    Mixed,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Range {
    pub value: f64,
    pub minimum: f64,
    pub maximum: f64,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Node {
    pub id: NodeId,
    /// One of `window`, `dialog`, `group`, `button`, `checkbox`, `radiobutton`, `edit`, `text`, `link`, `combobox`,
    /// `spinner`, `slider`, `scrollbar`, `progressbar`, `menubar`, `menu`, `menuitem`, `tablist`, `tab`, `list`,
    /// `listitem`, `tree`, `treeitem`, `table`, `row`, `cell`, `header`, `toolbar`, `statusbar`, `scrollarea`,
    /// `document`, `terminal`, `image`, `separator` and `other`.
    pub role: &'static str,
    /// Its own, or else that of its label, its placeholder or its description.
    pub name: String,
    /// The first 200 characters of a field's text, or a combo box's choice. Never a password's.
    pub value: Option<String>,
    /// `None` when it is not on the screen.
    pub rect: Option<Rect>,
    /// False inside a closed menu or an unselected tab.
    pub showing: bool,
    pub enabled: bool,
    pub focused: bool,
    pub password: bool,
    /// [`Action::Invoke`] applies.
    pub invokable: bool,
    /// [`Action::SetText`] applies.
    pub settable: bool,
    /// Each is `None` for a control that has no such state.
    pub checked: Option<Checked>,
    pub expanded: Option<bool>,
    pub selected: Option<bool>,
    pub range: Option<Range>,
    pub children: Vec<Node>,
}

impl Node {
    /// Showing and enabled, with no place, state or children.
    pub fn new(id: NodeId, role: &'static str, name: String) -> Self {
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
}

#[derive(Debug, Clone, Copy)]
pub struct Limits {
    /// Shallower nodes are read first.
    pub max_nodes: usize,
    /// 0 is the root alone.
    pub max_depth: usize,
    /// Also read what is not showing, and what is inside it.
    pub hidden: bool,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Tree {
    pub root: Node,
    /// `max_nodes` left some out.
    pub truncated: bool,
    /// The application stopped answering, so this is only what had been read by then.
    pub timed_out: bool,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Grid {
    pub rows: u32,
    pub columns: u32,
    /// With its children.
    pub cell: Option<Node>,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Action {
    /// Presses, toggles or activates it.
    Invoke,
    SetText(String),
    SetValue(f64),
    /// Changes [`Node::expanded`] to the other.
    ToggleExpanded,
    /// Makes it the only selected one of its kind: a tab, a row, a list or combo box item.
    Select,
    AddToSelection,
    RemoveFromSelection,
    ScrollIntoView,
    Focus,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum EventKind {
    WindowOpened,
    WindowClosed,
    Focus,
    Name,
    /// Text, a range's value or a selection.
    Value,
    State,
    Structure,
}

/// Says only where to look. It carries no content, which could be a password's.
#[derive(Debug, Clone, PartialEq)]
pub struct Event {
    pub kind: EventKind,
    pub source: NodeId,
}
