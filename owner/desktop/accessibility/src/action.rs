//! The things that can be done to a control.

/// An operation on one control.
#[derive(Debug, Clone, PartialEq)]
pub enum Action {
    /// Presses, toggles or activates the control.
    Invoke,
    /// Replaces all the text of a field.
    SetText(String),
    /// Sets the number of a control that has a [`Range`](crate::Range).
    SetValue(f64),
    /// Expands a collapsed control, or collapses an expanded one.
    ToggleExpanded,
    /// Selects a tab, a row, or an item of a list or combo box, and deselects the others.
    Select,
    /// Selects an item, and leaves the others as they are.
    AddToSelection,
    /// Deselects an item, and leaves the others as they are.
    RemoveFromSelection,
    /// Scrolls whatever contains the control until the control is visible.
    ScrollIntoView,
    /// Gives the control the keyboard focus within its window.
    Focus,
}
