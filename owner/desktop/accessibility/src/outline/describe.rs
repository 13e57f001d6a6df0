//! Writes the line that describes one control.
//!
//! The `reference` is the short name, such as `ak12`, by which an agent acts on the control later.

use adom_protocol::text::clipped;

use crate::{Checked, Node};

const MAX_TEXT_BYTES: usize = 120;
/// A number of this size or more is written with an exponent.
const MIN_HUGE_NUMBER: f64 = 1e12;

/// Describes a control on one line, which ends with `reference` unless that is empty.
pub fn describe(node: &Node, reference: &str) -> String {
    let mut parts = vec![node.role.to_string()];
    if !node.name.is_empty() {
        parts.push(quoted(&node.name));
    }
    if let Some(value) = describe_value(node) {
        parts.push(value);
    }
    push_states(node, &mut parts);
    if !reference.is_empty() {
        parts.push(format!("[{reference}]"));
    }
    parts.join(" ")
}

fn describe_value(node: &Node) -> Option<String> {
    if let Some(range) = node.range {
        let value = short_number(range.value);
        let minimum = short_number(range.minimum);
        let maximum = short_number(range.maximum);
        return Some(format!("={value} ({minimum}..{maximum})"));
    }
    let value = node.value.as_ref()?;
    if value.is_empty() || *value == node.name {
        return None;
    }
    Some(format!("={}", quoted(value)))
}

fn push_states(node: &Node, parts: &mut Vec<String>) {
    if node.password {
        parts.push("password".into());
    }
    match node.checked {
        Some(Checked::On) => parts.push("checked".into()),
        Some(Checked::Mixed) => parts.push("mixed".into()),
        // For a role such as a check box, the absence of "checked" is clear enough. Other roles
        // need the word "unchecked".
        Some(Checked::Off) if !node.role.is_checkable() => parts.push("unchecked".into()),
        Some(Checked::Off) | None => {}
    }
    match node.expanded {
        Some(true) => parts.push("expanded".into()),
        Some(false) => parts.push("collapsed".into()),
        None => {}
    }
    if node.selected == Some(true) {
        parts.push("selected".into());
    }
    if node.focused {
        parts.push("focused".into());
    }
    if !node.enabled {
        parts.push("disabled".into());
    }
}

/// Cuts and escapes an application's text, so that it cannot forge a line of the outline.
fn quoted(text: &str) -> String {
    format!("{:?}", clipped(text, MAX_TEXT_BYTES))
}

/// Writes a number with at most three decimals.
fn short_number(number: f64) -> String {
    if number.abs() < MIN_HUGE_NUMBER {
        let rounded = (number * 1000.0).round() / 1000.0;
        return rounded.to_string();
    }
    format!("{number:.0e}")
}
