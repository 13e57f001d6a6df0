//! Compares two outlines of one window.

use std::collections::HashMap;

use super::layout::Line;

/// Lists the lines that differ, marked `+` if new, `~` if changed and `-` if gone.
pub fn differences(before: &[Line], after: &[Line]) -> Vec<String> {
    let mut unmatched: HashMap<_, _> = before.iter().map(|line| (&line.id, &line.text)).collect();
    let mut changes = Vec::new();

    for line in after {
        let old_text = unmatched.remove(&line.id);
        match old_text {
            None => changes.push(format!("+ {}", line.text)),
            Some(old_text) if *old_text != line.text => changes.push(format!("~ {}", line.text)),
            Some(_unchanged) => {}
        }
    }
    // Whatever is still unmatched has gone. Going through `before` lists it in reading order.
    for line in before {
        if unmatched.contains_key(&line.id) {
            changes.push(format!("- {}", line.text));
        }
    }
    changes
}
