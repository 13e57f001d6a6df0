//! Selecting rows and items, which macOS does through their container.

use super::act::{set, soon};
use super::element::{Element, Value};
use super::status::unsupported;
use crate::Result;

/// From a text to its group, its cell and its row.
const LEVELS_TO_ROW: usize = 4;
const MOST_SELECTED: usize = 10_000;

#[derive(Clone, Copy, PartialEq)]
pub enum Change {
    Only,
    Add,
    Remove,
}

pub fn change<E: Element>(element: &E, change: Change) -> Result<()> {
    let (item, is_wanted) =
        (row_around(element)?.unwrap_or_else(|| element.clone()), change != Change::Remove);
    let Some((container, attribute)) = selection_around(&item)? else {
        set(&item, "AXSelected", Value::Flag(is_wanted), "the control cannot be selected")?;
        return confirm(|| Ok(item.get("AXSelected")?.flag() == Some(is_wanted)));
    };
    let selection = || {
        container
            .list(attribute, 0, MOST_SELECTED)
            .map(Option::unwrap_or_default)
    };
    let mut items = if change == Change::Only {
        Vec::new()
    } else {
        selection()?
    };
    if items.len() == MOST_SELECTED {
        return Err(unsupported("the selection is too large to change"));
    }
    items.retain(|other| *other != item);
    items.extend(is_wanted.then(|| item.clone()));
    container.write(attribute, Value::Elements(items))?;
    confirm(|| {
        Ok(item.get("AXSelected")?.flag() == Some(is_wanted)
            || selection()?.contains(&item) == is_wanted)
    })
}

fn confirm(is_done: impl Fn() -> Result<bool>) -> Result<()> {
    if soon(is_done)? {
        Ok(())
    } else {
        Err(unsupported("the selection did not change"))
    }
}

fn row_around<E: Element>(element: &E) -> Result<Option<E>> {
    let mut next = Some(element.clone());
    for _ in 0..LEVELS_TO_ROW {
        let Some(element) = next else { break };
        let [role, parent] = element.read(["AXRole", "AXParent"])?;
        if role.text().as_deref() == Some("AXRow") {
            return Ok(Some(element));
        }
        next = parent.element();
    }
    Ok(None)
}

fn selection_around<E: Element>(item: &E) -> Result<Option<(E, &'static str)>> {
    let Some(container) = item.get("AXParent")?.element() else { return Ok(None) };
    for attribute in ["AXSelectedRows", "AXSelectedChildren"] {
        if container.is_settable(attribute)? {
            return Ok(Some((container, attribute)));
        }
    }
    Ok(None)
}
