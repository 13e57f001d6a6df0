//! The text inside a control. No other module reads that text, so the one check here keeps
//! passwords unread.

use adom_log::LogError;
use adom_windows::automation::patterns::{SelectionPattern, TextPattern, ValuePattern};

use super::call::Call;
use super::element::Element;
use crate::os::failures::password_field;
use crate::os::native_rules::limits::enough_units_for;
use crate::os::windows_rules::line_ends::to_line_feeds;
use crate::{Excerpt, Result, Role};

/// Reads up to `max_characters` of a control's content, or returns `None` if it has no such thing.
pub fn read_content(
    call: &Call,
    element: &Element,
    max_characters: usize,
) -> Result<Option<Excerpt>> {
    let Element { native, properties } = element;
    if properties.is_password {
        return Err(password_field());
    }

    let max_units = enough_units_for(max_characters);
    // The value comes first, because the text pattern may give a field's placeholder. A combo box
    // that has neither is read by the name of its chosen item.
    let text = if properties.is_value_its_text() {
        ValuePattern::of(native)?.value(max_units)?
    } else if properties.has_text {
        TextPattern::of(native)?.text(max_units)?
    } else if properties.role() == Role::ComboBox {
        let choice = SelectionPattern::of(native)?.first_selected_name(max_units);
        choice
            .or_debug("a combo box has no choice to read")
            .unwrap_or_default()
    } else {
        return Ok(None);
    };
    call.progress.note_answer()?;

    Ok(Some(Excerpt::new(to_line_feeds(&text), max_characters)))
}
