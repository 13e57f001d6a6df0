//! The carrying out of an action on a control.
//!
//! A pattern is one of UI Automation's interfaces for operating a control, such as Invoke or
//! Toggle. A [`Part`] names the control within its window.

use adom_windows::automation;
use adom_windows::automation::patterns::{
    ExpandPattern, InvokePattern, LegacyPattern, RangePattern, ScrollItemPattern, ScrollPattern,
    SelectionItemPattern, TogglePattern, ValuePattern,
};
use adom_windows::window::Window;

use super::call::Call;
use super::errors::not_posted;
use super::{menu, window};
use crate::os::failures::unsupported;
use crate::os::windows_rules::address::{Axis, Part};
use crate::os::windows_rules::operation::{self, Operation};
use crate::{Action, Result};

pub fn perform(call: &Call, part: &Part, action: &Action) -> Result<()> {
    match part {
        Part::Menu(path) if *action == Action::Invoke => menu::choose(call, path),
        Part::ScrollBar(axis, _) => scroll(call, part, *axis, action),
        _ => {
            let element = call.element(part)?;
            let operation = operation::choose(&element.properties, action)?;
            Target { call, element: &element.native }.operate(operation)
        }
    }
}

fn scroll(call: &Call, scroll_bar: &Part, axis: Axis, action: &Action) -> Result<()> {
    let percent = match *action {
        Action::SetValue(percent) if (0.0..=100.0).contains(&percent) => percent,
        _ => return Err(unsupported("a scroll bar takes only a number from 0 to 100")),
    };
    let pattern = ScrollPattern::of(&call.element(scroll_bar)?.native)?;

    call.progress.begin_action()?;
    match axis {
        Axis::Horizontal => pattern.set_horizontal_percent(percent)?,
        Axis::Vertical => pattern.set_vertical_percent(percent)?,
    }
    Ok(())
}

/// The element to operate.
struct Target<'a> {
    call: &'a Call<'a>,
    element: &'a automation::Element,
}

impl Target<'_> {
    fn operate(&self, operation: Operation) -> Result<()> {
        match operation {
            Operation::NotifyParent(button) => self.notify_parent(Window::from_number(button))?,
            Operation::Invoke => self.begin_with(InvokePattern::of)?.invoke()?,
            Operation::DefaultAction => self.begin_with(LegacyPattern::of)?.do_default_action()?,
            Operation::Toggle => self.begin_with(TogglePattern::of)?.toggle()?,
            Operation::Expand => self.begin_with(ExpandPattern::of)?.expand()?,
            Operation::Collapse => self.begin_with(ExpandPattern::of)?.collapse()?,
            Operation::Select => self.begin_with(SelectionItemPattern::of)?.select()?,
            Operation::AddToSelection => {
                self.begin_with(SelectionItemPattern::of)?.add_to_selection()?;
            }
            Operation::RemoveFromSelection => {
                self.begin_with(SelectionItemPattern::of)?.remove_from_selection()?;
            }
            Operation::SetText(text) => self.begin_with(ValuePattern::of)?.set_value(&text)?,
            Operation::SetValue(value) => self.begin_with(RangePattern::of)?.set_value(value)?,
            Operation::ScrollIntoView => {
                self.begin_with(ScrollItemPattern::of)?.scroll_into_view()?;
            }
            Operation::Focus => {
                self.call.progress.begin_action()?;
                self.element.focus()?;
            }
        }
        Ok(())
    }

    /// Gets a pattern, and reports that an action through it is about to start.
    fn begin_with<P>(
        &self,
        get_pattern: fn(&automation::Element) -> adom_windows::Result<P>,
    ) -> Result<P> {
        let pattern = get_pattern(self.element)?;
        self.call.progress.begin_action_that_may_block()?;
        Ok(pattern)
    }

    /// Posts the message that a click on `button` would send to the window that holds it.
    fn notify_parent(&self, button: Window) -> Result<()> {
        // A modal dialog would block a real click, but it would not block the posted message.
        window::require_no_dialog(self.call.host)?;
        let parent = button.parent()?;
        let control_id = button.control_id();

        self.call.progress.begin_action()?;
        parent.post_button_click(button, control_id).map_err(not_posted)
    }
}
