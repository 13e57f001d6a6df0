//! The text of controls.

use windows::Win32::UI::Accessibility::*;

use super::element::Element;
use super::{Call, tree};
use crate::os::windows_rules::address::Part;
use crate::os::windows_rules::control::with_plain_line_ends;
use crate::{Error, ErrorKind, Excerpt, Result, Role};

pub fn whole(call: &Call, part: &Part, max_characters: usize) -> Result<Excerpt> {
    let (node, inside) = tree::start(call, part)?;
    let content = match inside {
        Some(tree::Parent::Element(element, _)) => content(call, &element, max_characters)?,
        _ => None,
    };
    let otherwise = || {
        Excerpt::new(node.range.map_or(node.name, |range| range.value.to_string()), max_characters)
    };
    Ok(content.unwrap_or_else(otherwise))
}

/// The only place that asks for text, so that one check keeps passwords unread.
pub fn content(call: &Call, element: &Element, max_characters: usize) -> Result<Option<Excerpt>> {
    let facts = &element.facts;
    if facts.is_password {
        return Err(Error::new(ErrorKind::Password, "a password field is never read"));
    }
    // In UTF-16 units, of which a character or a line end may take two.
    let enough =
        i32::try_from(max_characters.saturating_add(1).saturating_mul(2)).unwrap_or(i32::MAX);
    // SAFETY: takes live objects and numbers.
    let text = unsafe {
        if facts.is_value_its_text() {
            element
                .pattern::<IUIAutomationValuePattern>(UIA_ValuePatternId)?
                .CurrentValue()?
        } else if facts.has_text {
            element
                .pattern::<IUIAutomationTextPattern>(UIA_TextPatternId)?
                .DocumentRange()?
                .GetText(enough)?
        } else if facts.role() == Role::ComboBox {
            let choice =
                element.pattern::<IUIAutomationSelectionPattern>(UIA_SelectionPatternId)?;
            choice
                .GetCurrentSelection()
                .and_then(|all| all.GetElement(0)?.CurrentName())
                .unwrap_or_default()
        } else {
            return Ok(None);
        }
    };
    call.progress.note_answer()?;
    let text = String::from_utf16_lossy(text.get(..enough as usize).unwrap_or(&text));
    Ok(Some(Excerpt::new(with_plain_line_ends(&text), max_characters)))
}
