//! The choice of the way in which an element carries out an action.
//!
//! A classic control is one of Win32's own, rather than one that a toolkit draws.

use super::line_ends::to_crlf;
use super::properties::{ClickBehavior, Properties};
use crate::os::failures::unsupported;
use crate::{Action, Result, Role};

/// One call that operates an element. All but `NotifyParent` go through UI Automation.
#[derive(Debug, Clone, PartialEq)]
pub enum Operation {
    /// Tells the parent of the classic button with this handle that the button was clicked.
    ///
    /// Some toolkits answer nothing else until an `Invoke` has returned. If the button opens a
    /// dialog, `Invoke` returns only when that dialog closes.
    NotifyParent(u32),
    Invoke,
    DefaultAction,
    Toggle,
    Expand,
    Collapse,
    Select,
    AddToSelection,
    RemoveFromSelection,
    SetText(String),
    SetValue(f64),
    ScrollIntoView,
    Focus,
}

/// Chooses the operation for an action, or fails if the element cannot do that.
pub fn choose(element: &Properties, action: &Action) -> Result<Operation> {
    // A disabled control can still be scrolled into view, because that operates only its container.
    if !element.is_enabled && *action != Action::ScrollIntoView {
        return Err(unsupported("the control is disabled"));
    }
    match action {
        Action::Invoke => invoke(element),
        Action::SetText(text) => set_text(element, text),
        Action::SetValue(value) => set_value(element, *value),
        Action::ToggleExpanded => toggle_expanded(element),
        Action::Select => if_selectable(element, Operation::Select),
        Action::AddToSelection => if_selectable(element, Operation::AddToSelection),
        Action::RemoveFromSelection => if_selectable(element, Operation::RemoveFromSelection),
        Action::ScrollIntoView => Ok(Operation::ScrollIntoView),
        Action::Focus => Ok(Operation::Focus),
    }
}

fn invoke(element: &Properties) -> Result<Operation> {
    match element.click_behavior() {
        Some(ClickBehavior::Select) => Ok(Operation::Select),
        Some(ClickBehavior::Toggle) => Ok(Operation::Toggle),
        Some(ClickBehavior::Invoke) => Ok(press(element)),
        Some(ClickBehavior::ToggleExpanded) => toggle_expanded(element),
        Some(ClickBehavior::DefaultAction) => Ok(Operation::DefaultAction),
        None => Err(unsupported("the control has no action to invoke")),
    }
}

fn press(element: &Properties) -> Operation {
    let is_classic_button = element.role() == Role::Button && element.is_classic("Button");
    match element.window {
        Some(handle) if is_classic_button => Operation::NotifyParent(handle),
        _ => Operation::Invoke,
    }
}

fn set_text(element: &Properties, text: &str) -> Result<Operation> {
    if !element.is_writable() || text.contains('\0') {
        return Err(unsupported("the control cannot take that text"));
    }
    let text = if element.is_classic("Edit") {
        to_crlf(text)
    } else {
        text.to_owned()
    };
    Ok(Operation::SetText(text))
}

fn set_value(element: &Properties, value: f64) -> Result<Operation> {
    match element.range {
        Some(range) if (range.minimum..=range.maximum).contains(&value) => {
            Ok(Operation::SetValue(value))
        }
        _ => Err(unsupported("the control cannot take that number")),
    }
}

fn toggle_expanded(element: &Properties) -> Result<Operation> {
    match element.is_expanded() {
        Some(true) => Ok(Operation::Collapse),
        Some(false) => Ok(Operation::Expand),
        None => Err(unsupported("the control does not expand")),
    }
}

fn if_selectable(element: &Properties, operation: Operation) -> Result<Operation> {
    let is_selectable = element.is_selected.is_some();
    if !is_selectable {
        return Err(unsupported("the control cannot be selected"));
    }
    Ok(operation)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::os::native_rules::fixed_seed::fixed_seed;
    use crate::os::windows_rules::line_ends::to_line_feeds;
    use crate::os::windows_rules::properties::{ExpandState, ValueAccess};
    use crate::{Checked, Excerpt};

    const HANDLE: u32 = 7;
    /// UI Automation's state for a control that has nothing to expand.
    const LEAF: ExpandState = ExpandState(3);

    fn element(control_type: &str) -> Properties {
        Properties::example(control_type)
    }

    fn button(class: &str) -> Properties {
        Properties {
            has_invoke: true,
            window: Some(HANDLE),
            class: class.into(),
            ..element("Button")
        }
    }

    fn checkable(control_type: &str) -> Properties {
        Properties {
            has_invoke: true,
            toggle_state: Some(Checked::Off),
            ..element(control_type)
        }
    }

    fn on_invoke(element: Properties) -> Option<Operation> {
        choose(&element, &Action::Invoke).ok()
    }

    #[test]
    fn only_a_classic_button_is_pressed_through_its_parent() {
        let through_parent = Some(Operation::NotifyParent(HANDLE));

        assert_eq!(on_invoke(button("Button")), through_parent);
        assert_eq!(on_invoke(button("WindowsForms10.BUTTON.app.0.1")), through_parent);
        assert_eq!(on_invoke(button("ButtonBar")), Some(Operation::Invoke));
    }

    #[test]
    fn invoking_does_what_a_click_would() {
        let tab = Properties { is_selected: Some(false), ..element("TabItem") };
        let combo_box =
            Properties { expand_state: Some(ExpandState::COLLAPSED), ..element("ComboBox") };
        let custom = Properties { has_default_action: true, ..element("Custom") };

        assert_eq!(on_invoke(checkable("CheckBox")), Some(Operation::Toggle));
        assert_eq!(on_invoke(checkable("MenuItem")), Some(Operation::Invoke));
        assert_eq!(on_invoke(tab), Some(Operation::Select));
        assert_eq!(on_invoke(combo_box), Some(Operation::Expand));
        assert_eq!(on_invoke(custom), Some(Operation::DefaultAction));
    }

    #[test]
    fn plain_text_and_a_disabled_button_cannot_be_invoked() {
        let text =
            Properties { has_default_action: true, expand_state: Some(LEAF), ..element("Text") };
        let disabled = Properties { is_enabled: false, ..button("Button") };

        assert_eq!(on_invoke(text), None);
        assert_eq!(on_invoke(disabled), None);
    }

    proptest! {
        #![proptest_config(fixed_seed())]

        #[test]
        fn text_set_in_a_classic_field_reads_back_the_same(
            text in "[a😀\n]{0,12}",
            max_characters in 0..14usize,
        ) {
            let value_access = Some(ValueAccess::Writable);
            let field = Properties { class: "Edit".into(), value_access, ..element("Edit") };
            let Ok(Operation::SetText(written)) = set_text(&field, &text) else {
                panic!("the field refused the text");
            };

            let read = Excerpt::new(to_line_feeds(&written), max_characters);

            prop_assert_eq!(read.text, text.chars().take(max_characters).collect::<String>());
            prop_assert_eq!(read.truncated, text.chars().count() > max_characters);
        }
    }
}
