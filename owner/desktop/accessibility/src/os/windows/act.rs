//! Operates a control.

use windows::Win32::UI::Accessibility::*;
use windows::Win32::UI::WindowsAndMessaging::{GetDlgCtrlID, GetParent, WM_COMMAND};
use windows::core::{BSTR, Interface};

use super::element::Element;
use super::{Call, menu, window};
use crate::os::windows_rules::address::{Axis, Part};
use crate::os::windows_rules::control::{Operation, unsupported};
use crate::{Action, Result};

pub fn perform(call: &Call, part: &Part, action: &Action) -> Result<()> {
    match (part, action) {
        (Part::Menu { path, command }, Action::Invoke) => menu::choose(call, path, *command),
        (Part::ScrollBar(axis, _), &Action::SetValue(percent))
            if (0.0..=100.0).contains(&percent) =>
        {
            let (across, down) = match axis {
                Axis::Horizontal => (percent, UIA_ScrollPatternNoScroll),
                Axis::Vertical => (UIA_ScrollPatternNoScroll, percent),
            };
            let view: IUIAutomationScrollPattern =
                call.element(part)?.pattern(UIA_ScrollPatternId)?;
            call.progress.begin_action(false)?;
            // SAFETY: takes a live object and numbers.
            Ok(unsafe { view.SetScrollPercent(across, down) }?)
        }
        (Part::ScrollBar(..), _) => {
            Err(unsupported("a scroll bar takes only a number from 0 to 100"))
        }
        _ => {
            let element = call.element(part)?;
            Target { call, element: &element }.operate(element.facts.operation(action)?)
        }
    }
}

struct Target<'a> {
    call: &'a Call<'a>,
    element: &'a Element,
}

impl Target<'_> {
    fn operate(&self, operation: Operation) -> Result<()> {
        let folding =
            || self.ready::<IUIAutomationExpandCollapsePattern>(UIA_ExpandCollapsePatternId);
        let item = || self.ready::<IUIAutomationSelectionItemPattern>(UIA_SelectionItemPatternId);
        // SAFETY: takes live objects, and values that outlive the call.
        let outcome = unsafe {
            match operation {
                Operation::NotifyParent(button) => return self.notify_parent(button),
                Operation::Invoke => self
                    .ready::<IUIAutomationInvokePattern>(UIA_InvokePatternId)?
                    .Invoke(),
                Operation::DefaultAction => self
                    .ready::<IUIAutomationLegacyIAccessiblePattern>(UIA_LegacyIAccessiblePatternId)?
                    .DoDefaultAction(),
                Operation::Toggle => self
                    .ready::<IUIAutomationTogglePattern>(UIA_TogglePatternId)?
                    .Toggle(),
                Operation::Expand => folding()?.Expand(),
                Operation::Collapse => folding()?.Collapse(),
                Operation::Select => item()?.Select(),
                Operation::AddToSelection => item()?.AddToSelection(),
                Operation::RemoveFromSelection => item()?.RemoveFromSelection(),
                Operation::SetText(text) => self
                    .ready::<IUIAutomationValuePattern>(UIA_ValuePatternId)?
                    .SetValue(&BSTR::from(text)),
                Operation::SetValue(value) => self
                    .ready::<IUIAutomationRangeValuePattern>(UIA_RangeValuePatternId)?
                    .SetValue(value),
                Operation::ScrollIntoView => self
                    .ready::<IUIAutomationScrollItemPattern>(UIA_ScrollItemPatternId)?
                    .ScrollIntoView(),
                Operation::Focus => {
                    self.call.progress.begin_action(false)?;
                    self.element.raw.SetFocus()
                }
            }
        };
        Ok(outcome?)
    }

    /// The pattern, for a call that may not return until a dialog or a menu has closed.
    fn ready<T: Interface>(&self, id: UIA_PATTERN_ID) -> Result<T> {
        let pattern = self.element.pattern(id)?;
        self.call.progress.begin_action(true).map(|()| pattern)
    }

    fn notify_parent(&self, button: u32) -> Result<()> {
        window::require_no_dialog(self.call.host)?;
        // SAFETY: takes any handle.
        let (parent, number) =
            unsafe { (GetParent(window::raw(button))?, GetDlgCtrlID(window::raw(button))) };
        self.call.progress.begin_action(false)?;
        // A click is notification 0, in the high word.
        window::post(parent, WM_COMMAND, usize::from(number as u16), window::raw(button).0 as isize)
    }
}
