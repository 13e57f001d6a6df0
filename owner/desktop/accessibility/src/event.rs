//! The changes that applications announce.

use crate::NodeId;

/// A notice that a control has changed.
///
/// It carries none of the control's content, because that could be a password.
#[derive(Debug, Clone, PartialEq)]
pub struct Event {
    /// What about the control has changed.
    pub kind: EventKind,
    /// The control that has changed.
    pub source: NodeId,
    /// The process that the control is in, if that is known.
    pub pid: Option<u32>,
}

/// The kind of change that an [`Event`] reports.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum EventKind {
    /// A window or dialog has appeared.
    WindowOpened,
    /// A window or dialog has gone.
    WindowClosed,
    /// The control has received the keyboard focus.
    Focus,
    /// The control's name or description has changed.
    Name,
    /// The control's text, number or selection has changed.
    Value,
    /// A state such as checked, enabled or expanded has changed.
    State,
    /// The control has gained or lost children.
    Structure,
}
