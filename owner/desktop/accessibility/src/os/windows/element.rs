//! One element, with the properties that came with it in a single request.

use windows::Win32::System::Variant::{VARIANT, VariantToInt32Array};
use windows::Win32::UI::Accessibility::*;
use windows::core::{BSTR, Interface};

use super::window;
use crate::os::windows_rules::address;
use crate::os::windows_rules::control::Facts;
use crate::{Range, Result};

const MAX_NAME_CHARACTERS: usize = 4096;

/// The value is not among them, since it would be fetched for password fields too.
pub const PROPERTIES: &[UIA_PROPERTY_ID] = &[
    UIA_RuntimeIdPropertyId,
    UIA_ControlTypePropertyId,
    UIA_NamePropertyId,
    UIA_HelpTextPropertyId,
    UIA_ClassNamePropertyId,
    UIA_NativeWindowHandlePropertyId,
    UIA_BoundingRectanglePropertyId,
    UIA_IsOffscreenPropertyId,
    UIA_IsEnabledPropertyId,
    UIA_HasKeyboardFocusPropertyId,
    UIA_IsPasswordPropertyId,
    UIA_WindowIsModalPropertyId,
    UIA_IsGridItemPatternAvailablePropertyId,
    UIA_IsInvokePatternAvailablePropertyId,
    UIA_LegacyIAccessibleDefaultActionPropertyId,
    UIA_IsTextPatternAvailablePropertyId,
    UIA_IsValuePatternAvailablePropertyId,
    UIA_ValueIsReadOnlyPropertyId,
    UIA_IsTogglePatternAvailablePropertyId,
    UIA_ToggleToggleStatePropertyId,
    UIA_IsExpandCollapsePatternAvailablePropertyId,
    UIA_ExpandCollapseExpandCollapseStatePropertyId,
    UIA_IsSelectionItemPatternAvailablePropertyId,
    UIA_SelectionItemIsSelectedPropertyId,
    UIA_IsRangeValuePatternAvailablePropertyId,
    UIA_RangeValueValuePropertyId,
    UIA_RangeValueMinimumPropertyId,
    UIA_RangeValueMaximumPropertyId,
    UIA_IsScrollPatternAvailablePropertyId,
    UIA_ScrollHorizontalScrollPercentPropertyId,
    UIA_ScrollVerticalScrollPercentPropertyId,
];

#[derive(Clone)]
pub struct Element {
    pub raw: IUIAutomationElement,
    pub facts: Facts,
}

impl Element {
    pub fn new(raw: IUIAutomationElement) -> Self {
        Self { facts: facts(&raw), raw }
    }

    pub fn key(&self, parent: &[i32], position: i32) -> Vec<i32> {
        address::key(self.facts.control_type, &self.facts.runtime_id, parent, position)
    }

    pub fn may_have_key(&self, key: &[i32]) -> bool {
        self.facts.runtime_id.is_empty() || self.key(&[], 0) == key
    }

    pub fn pattern<T: Interface>(&self, id: UIA_PATTERN_ID) -> Result<T> {
        // SAFETY: COM is asked for the very interface that is returned.
        Ok(unsafe { self.raw.GetCurrentPatternAs(id) }?)
    }
}

fn facts(element: &IUIAutomationElement) -> Facts {
    // SAFETY: reads the element's own cache, into a value that frees itself.
    let cached = |id| unsafe { element.GetCachedPropertyValue(id) }.unwrap_or_default();
    let is = |id| bool::try_from(&cached(id)).unwrap_or(false);
    let whole = |id| i32::try_from(&cached(id)).unwrap_or(0);
    let real = |id| f64::try_from(&cached(id)).unwrap_or(f64::NAN);
    let text = |id| {
        crate::Excerpt::new(
            BSTR::try_from(&cached(id)).unwrap_or_default().to_string(),
            MAX_NAME_CHARACTERS,
        )
        .text
    };
    Facts {
        control_type: whole(UIA_ControlTypePropertyId),
        runtime_id: numbers(&cached(UIA_RuntimeIdPropertyId)),
        name: text(UIA_NamePropertyId),
        help: text(UIA_HelpTextPropertyId),
        class: text(UIA_ClassNamePropertyId),
        window: Some(whole(UIA_NativeWindowHandlePropertyId).cast_unsigned())
            .filter(|&window| window != 0),
        // SAFETY: reads the element's own cache.
        rect: unsafe { element.CachedBoundingRectangle() }
            .ok()
            .and_then(window::portable),
        is_offscreen: is(UIA_IsOffscreenPropertyId),
        is_enabled: is(UIA_IsEnabledPropertyId),
        is_focused: is(UIA_HasKeyboardFocusPropertyId),
        // SAFETY: reads the element's own cache. What cannot be told is taken for a password.
        is_password: unsafe { element.CachedIsPassword() }
            .ok()
            .is_none_or(|is| is.as_bool()),
        is_modal: is(UIA_WindowIsModalPropertyId),
        is_cell: is(UIA_IsGridItemPatternAvailablePropertyId),
        has_invoke: is(UIA_IsInvokePatternAvailablePropertyId),
        has_default_action: !text(UIA_LegacyIAccessibleDefaultActionPropertyId).is_empty(),
        has_text: is(UIA_IsTextPatternAvailablePropertyId),
        is_value_writable: is(UIA_IsValuePatternAvailablePropertyId)
            .then(|| !is(UIA_ValueIsReadOnlyPropertyId)),
        toggle_state: is(UIA_IsTogglePatternAvailablePropertyId)
            .then(|| whole(UIA_ToggleToggleStatePropertyId)),
        expand_state: is(UIA_IsExpandCollapsePatternAvailablePropertyId)
            .then(|| whole(UIA_ExpandCollapseExpandCollapseStatePropertyId)),
        is_selected: is(UIA_IsSelectionItemPatternAvailablePropertyId)
            .then(|| is(UIA_SelectionItemIsSelectedPropertyId)),
        range: is(UIA_IsRangeValuePatternAvailablePropertyId).then(|| Range {
            value: real(UIA_RangeValueValuePropertyId),
            minimum: real(UIA_RangeValueMinimumPropertyId),
            maximum: real(UIA_RangeValueMaximumPropertyId),
        }),
        scroll_percent: is(UIA_IsScrollPatternAvailablePropertyId).then(|| {
            [UIA_ScrollHorizontalScrollPercentPropertyId, UIA_ScrollVerticalScrollPercentPropertyId]
                .map(real)
        }),
    }
}

fn numbers(array: &VARIANT) -> Vec<i32> {
    let (mut numbers, mut count) = ([0; 32], 0);
    // SAFETY: the pointers are to live values, and the buffer's length goes with it.
    let read = unsafe { VariantToInt32Array(array, &mut numbers, &raw mut count) };
    read.ok()
        .and_then(|()| numbers.get(..count as usize))
        .unwrap_or_default()
        .to_vec()
}
