//! The selecting of rows and items, which macOS does through their container.

use super::effect::{require_effect, write_or_refuse};
use super::element::{Element, Value};
use crate::Result;
use crate::os::failures::unsupported;

/// How many levels are searched for a row: enough for a text, its group, its cell and the row.
const MAX_LEVELS_TO_ROW: usize = 4;
const MAX_SELECTED: usize = 10_000;
const NO_EFFECT: &str = "the selection did not change";

#[derive(Clone, Copy, PartialEq)]
pub enum SelectionChange {
    /// The item becomes the only selected one.
    Replace,
    Add,
    Remove,
}

/// A container, with the attribute in which it lists its selected items.
struct Selection<E> {
    container: E,
    attribute: &'static str,
}

impl<E: Element> Selection<E> {
    fn items(&self) -> Result<Vec<E>> {
        Ok(self
            .container
            .list(self.attribute, 0, MAX_SELECTED)?
            .unwrap_or_default())
    }
}

/// Selects or deselects an element, or the row that it is in.
pub fn change<E: Element>(element: &E, change: SelectionChange) -> Result<()> {
    let item = enclosing_row(element)?.unwrap_or_else(|| element.clone());
    let wants_selected = change != SelectionChange::Remove;
    let item_has_wanted_state = || Ok(item.get("AXSelected")?.flag() == Some(wants_selected));

    // If the container has no selection to write, the item's own `AXSelected` is written instead.
    let Some(selection) = selection_around(&item)? else {
        let value = Value::Flag(wants_selected);
        write_or_refuse(&item, "AXSelected", value, "the control cannot be selected")?;
        return require_effect(NO_EFFECT, item_has_wanted_state);
    };

    let mut items = match change {
        SelectionChange::Replace => Vec::new(),
        SelectionChange::Add | SelectionChange::Remove => selection.items()?,
    };
    // A list of this length may have been cut short. Writing it back would deselect the items that
    // were cut off.
    if items.len() == MAX_SELECTED {
        return Err(unsupported("the selection is too large to change"));
    }
    // The item is taken out in every case, so that adding it cannot list it twice.
    items.retain(|other| *other != item);
    if wants_selected {
        items.push(item.clone());
    }
    selection
        .container
        .write(selection.attribute, Value::Elements(items))?;

    // The change counts as made if either the item's state or the container's list shows it.
    require_effect(NO_EFFECT, || {
        if item_has_wanted_state()? {
            return Ok(true);
        }
        let is_listed = selection.items()?.contains(&item);
        Ok(is_listed == wants_selected)
    })
}

/// Finds the row that `element` is, or that it lies in.
fn enclosing_row<E: Element>(element: &E) -> Result<Option<E>> {
    let mut candidate = element.clone();
    for _ in 0..MAX_LEVELS_TO_ROW {
        let [role, parent] = candidate.read(["AXRole", "AXParent"])?;
        if role.text().as_deref() == Some("AXRow") {
            return Ok(Some(candidate));
        }
        let Some(parent) = parent.element() else { break };
        candidate = parent;
    }
    Ok(None)
}

/// Finds the selection of the item's parent, if it has one that can be written.
fn selection_around<E: Element>(item: &E) -> Result<Option<Selection<E>>> {
    let Some(container) = item.get("AXParent")?.element() else { return Ok(None) };
    for attribute in ["AXSelectedRows", "AXSelectedChildren"] {
        let is_settable = container.is_settable(attribute)?;
        if is_settable {
            return Ok(Some(Selection { container, attribute }));
        }
    }
    Ok(None)
}
