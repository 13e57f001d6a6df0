//! Control patterns, each of which is one way to read or operate a control.
//!
//! A pattern's `of` fails if the control lacks that pattern. A method that operates a control may
//! not return until a dialog or a menu that it opened has closed.

use windows::Win32::UI::Accessibility as uia;
use windows::core::{BSTR, Result};

use super::element::Element;

/// Declares the wrapper of one pattern's COM interface, with its constructor `of`.
macro_rules! pattern {
    ($(#[$doc:meta])* $name:ident($interface:ty), $id:expr) => {
        $(#[$doc])*
        pub struct $name($interface);

        impl $name {
            /// Asks the control for this pattern.
            pub fn of(element: &Element) -> Result<Self> {
                // SAFETY: the element is live, and COM is asked for the interface that is kept.
                let interface = unsafe { element.0.GetCurrentPatternAs($id) }?;
                Ok(Self(interface))
            }
        }
    };
}

pattern! {
    /// A control with one obvious action, such as a button.
    InvokePattern(uia::IUIAutomationInvokePattern), uia::UIA_InvokePatternId
}

impl InvokePattern {
    /// Carries out the action.
    pub fn invoke(&self) -> Result<()> {
        // SAFETY: the pattern is live.
        unsafe { self.0.Invoke() }
    }
}

pattern! {
    /// A control as the older Active Accessibility API describes it.
    LegacyPattern(uia::IUIAutomationLegacyIAccessiblePattern), uia::UIA_LegacyIAccessiblePatternId
}

impl LegacyPattern {
    /// Carries out what the control calls its default action.
    pub fn do_default_action(&self) -> Result<()> {
        // SAFETY: the pattern is live.
        unsafe { self.0.DoDefaultAction() }
    }
}

pattern! {
    /// A control that cycles through states, such as a check box.
    TogglePattern(uia::IUIAutomationTogglePattern), uia::UIA_TogglePatternId
}

impl TogglePattern {
    /// Goes on to the next state.
    pub fn toggle(&self) -> Result<()> {
        // SAFETY: the pattern is live.
        unsafe { self.0.Toggle() }
    }
}

pattern! {
    /// A control that shows or hides its content, such as a tree item or a combo box.
    ExpandPattern(uia::IUIAutomationExpandCollapsePattern), uia::UIA_ExpandCollapsePatternId
}

impl ExpandPattern {
    /// Shows the content.
    pub fn expand(&self) -> Result<()> {
        // SAFETY: the pattern is live.
        unsafe { self.0.Expand() }
    }

    /// Hides the content.
    pub fn collapse(&self) -> Result<()> {
        // SAFETY: the pattern is live.
        unsafe { self.0.Collapse() }
    }
}

pattern! {
    /// A control that can be selected, such as a tab or a row.
    SelectionItemPattern(uia::IUIAutomationSelectionItemPattern), uia::UIA_SelectionItemPatternId
}

impl SelectionItemPattern {
    /// Makes this the only selected item of its container.
    pub fn select(&self) -> Result<()> {
        // SAFETY: the pattern is live.
        unsafe { self.0.Select() }
    }

    /// Selects this item, and keeps the others selected.
    pub fn add_to_selection(&self) -> Result<()> {
        // SAFETY: the pattern is live.
        unsafe { self.0.AddToSelection() }
    }

    /// Deselects this item, and keeps the others selected.
    pub fn remove_from_selection(&self) -> Result<()> {
        // SAFETY: the pattern is live.
        unsafe { self.0.RemoveFromSelection() }
    }
}

pattern! {
    /// A container of items that can be selected.
    SelectionPattern(uia::IUIAutomationSelectionPattern), uia::UIA_SelectionPatternId
}

impl SelectionPattern {
    /// Reads up to `max_units` UTF-16 units of the first selected item's name. Fails if no item is
    /// selected.
    pub fn first_selected_name(&self, max_units: usize) -> Result<String> {
        // SAFETY: the objects are live, and the array checks the index.
        let name = unsafe { self.0.GetCurrentSelection()?.GetElement(0)?.CurrentName() }?;
        Ok(start_of(&name, max_units))
    }
}

pattern! {
    /// A control whose value is a text, such as a field.
    ValuePattern(uia::IUIAutomationValuePattern), uia::UIA_ValuePatternId
}

impl ValuePattern {
    /// Reads up to `max_units` UTF-16 units of the value.
    pub fn value(&self, max_units: usize) -> Result<String> {
        // SAFETY: the pattern is live.
        let value = unsafe { self.0.CurrentValue() }?;
        Ok(start_of(&value, max_units))
    }

    /// Replaces the whole value.
    pub fn set_value(&self, value: &str) -> Result<()> {
        // SAFETY: the pattern is live, and the text outlives the call.
        unsafe { self.0.SetValue(&BSTR::from(value)) }
    }
}

pattern! {
    /// A control that holds a document, such as an editor or a web page.
    TextPattern(uia::IUIAutomationTextPattern), uia::UIA_TextPatternId
}

impl TextPattern {
    /// Reads up to `max_units` UTF-16 units from the start of the document.
    pub fn text(&self, max_units: usize) -> Result<String> {
        let limit = i32::try_from(max_units).unwrap_or(i32::MAX);
        // SAFETY: the objects are live.
        let text = unsafe { self.0.DocumentRange()?.GetText(limit) }?;
        Ok(start_of(&text, max_units))
    }
}

pattern! {
    /// A control whose value is a number within limits, such as a slider.
    RangePattern(uia::IUIAutomationRangeValuePattern), uia::UIA_RangeValuePatternId
}

impl RangePattern {
    /// Moves the control to a number.
    pub fn set_value(&self, value: f64) -> Result<()> {
        // SAFETY: the pattern is live.
        unsafe { self.0.SetValue(value) }
    }
}

pattern! {
    /// A view that scrolls its content.
    ScrollPattern(uia::IUIAutomationScrollPattern), uia::UIA_ScrollPatternId
}

impl ScrollPattern {
    /// Scrolls sideways to a position from 0 to 100.
    pub fn set_horizontal_percent(&self, percent: f64) -> Result<()> {
        // SAFETY: the pattern is live.
        unsafe { self.0.SetScrollPercent(percent, uia::UIA_ScrollPatternNoScroll) }
    }

    /// Scrolls up or down to a position from 0 to 100.
    pub fn set_vertical_percent(&self, percent: f64) -> Result<()> {
        // SAFETY: the pattern is live.
        unsafe { self.0.SetScrollPercent(uia::UIA_ScrollPatternNoScroll, percent) }
    }
}

pattern! {
    /// A control inside a view that scrolls.
    ScrollItemPattern(uia::IUIAutomationScrollItemPattern), uia::UIA_ScrollItemPatternId
}

impl ScrollItemPattern {
    /// Scrolls the view until the control can be seen.
    pub fn scroll_into_view(&self) -> Result<()> {
        // SAFETY: the pattern is live.
        unsafe { self.0.ScrollIntoView() }
    }
}

pattern! {
    /// A table, or another container of rows and columns.
    GridPattern(uia::IUIAutomationGridPattern), uia::UIA_GridPatternId
}

impl GridPattern {
    /// Asks for the number of rows.
    pub fn row_count(&self) -> Result<u32> {
        // SAFETY: the pattern is live.
        let count = unsafe { self.0.CurrentRowCount() }?;
        Ok(u32::try_from(count).unwrap_or(0))
    }

    /// Asks for the number of columns.
    pub fn column_count(&self) -> Result<u32> {
        // SAFETY: the pattern is live.
        let count = unsafe { self.0.CurrentColumnCount() }?;
        Ok(u32::try_from(count).unwrap_or(0))
    }

    /// Finds a cell, counting from 0. It has no cached properties until a client refreshes it.
    pub fn cell(&self, row: u32, column: u32) -> Result<Element> {
        // SAFETY: the pattern is live, and checks the position.
        let cell = unsafe { self.0.GetItem(row.cast_signed(), column.cast_signed()) }?;
        Ok(Element(cell))
    }
}

fn start_of(text: &BSTR, max_units: usize) -> String {
    let length = text.len().min(max_units);
    String::from_utf16_lossy(&text[..length])
}
