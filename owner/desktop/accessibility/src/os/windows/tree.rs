//! The children of each kind of node, and the cells of tables.

use std::time::{Duration, Instant};

use windows::Win32::UI::Accessibility::{IUIAutomationGridPattern, UIA_GridPatternId};

use super::element::Element;
use super::errors::gone;
use super::menu::{self, Menu};
use super::{Call, text, window};
use crate::os::windows_rules::address::{Axis, Part};
use crate::os::windows_rules::control::{VALUE_CHARACTERS, unsupported};
use crate::os::windows_rules::walk::{Visit, walk};
use crate::{CellPosition, ErrorKind, Limits, Node, NodeId, Result, Role};

/// A tree that takes longer, though its application keeps answering, is cut short.
const MAX_WALK_TIME: Duration = Duration::from_secs(15);
/// Ends a ring of siblings that are all passed over. Any other list meets the limits first.
const MAX_SIBLINGS: i32 = 100_000;

pub enum Parent {
    /// With its key.
    Element(Box<Element>, Vec<i32>),
    Menu(Menu),
}

/// Says whether any nodes were left out.
pub fn read(
    call: &Call,
    root: &Part,
    limits: Limits,
    keep: impl FnMut(usize, Node),
) -> Result<bool> {
    let begun = Instant::now();
    let children = |parent: &Parent, visit: Visit<Parent>| match parent {
        Parent::Element(element, key) => children(call, element, key, limits.hidden, visit),
        Parent::Menu(menu) => menu::items(call, menu, visit),
    };
    let is_cut =
        walk(start(call, root)?, limits, children, keep, || begun.elapsed() > MAX_WALK_TIME)?;
    // Controls that vanish on the way are left out, which must not make a closed window look empty.
    window::require_existing(call.host).map(|()| is_cut)
}

pub fn start(call: &Call, part: &Part) -> Result<(Node, Option<Parent>)> {
    let id = call.host.id(part.clone());
    if let Part::Menu { path, command } = part {
        return menu::start(call, path, *command);
    }
    let element = call.element(part)?;
    let key = match part {
        Part::ScrollBar(axis, _) => {
            return Ok((element.facts.scroll_bar(id, *axis).ok_or_else(gone)?, None));
        }
        Part::Element(key) => key.clone(),
        _ => element.key(&[], 0),
    };
    call.remember(key.clone(), &element);
    Ok((node(call, &element, id)?, Some(Parent::Element(Box::new(element), key))))
}

fn node(call: &Call, element: &Element, id: NodeId) -> Result<Node> {
    let value = match element
        .facts
        .shows_value()
        .then(|| text::content(call, element, VALUE_CHARACTERS))
    {
        Some(Err(error)) if error.kind == ErrorKind::Hung => return Err(error),
        content => content.and_then(|content| Some(content.ok()??.text)),
    };
    Ok(Node { value, ..element.facts.node(id) })
}

fn children(
    call: &Call,
    parent: &Element,
    key: &[i32],
    hidden: bool,
    visit: Visit<Parent>,
) -> Result<()> {
    // What is inside a password field may spell it out.
    if parent.facts.is_password {
        return Ok(());
    }
    let wants_menus = hidden && parent.facts.window == Some(call.host.window);
    let classic_bar = wants_menus.then(|| menu::start(call, &[], 0).ok()).flatten();
    let mut replaces_bar = classic_bar.is_some();
    let bar = |axis| {
        Some((
            parent
                .facts
                .scroll_bar(call.host.id(Part::ScrollBar(axis, key.to_vec())), axis)?,
            None,
        ))
    };
    for (node, inside) in [classic_bar, bar(Axis::Vertical), bar(Axis::Horizontal)]
        .into_iter()
        .flatten()
    {
        if visit(node, inside).is_break() {
            return Ok(());
        }
    }
    let mut next = call.first_child(parent)?;
    for position in 0..MAX_SIBLINGS {
        let Some(child) = next else { break };
        let is_replaced = child.facts.role() == Role::MenuBar && std::mem::take(&mut replaces_bar);
        // UI Automation puts a dialog inside its owner, but it is a window of its own.
        let is_apart = child
            .facts
            .window
            .is_some_and(|own| own != call.host.window && window::is_framed(own));
        if parent.facts.admits(&child.facts) && !is_replaced && !is_apart {
            let key = child.key(key, position);
            let node = if hidden || !child.facts.is_offscreen {
                node(call, &child, call.remember(key.clone(), &child))?
            } else {
                child.facts.node(call.host.id(Part::Element(key.clone())))
            };
            if visit(node, Some(Parent::Element(Box::new(child.clone()), key))).is_break() {
                break;
            }
        }
        next = call.next_sibling(&child)?;
    }
    Ok(())
}

/// The rows, the columns, and the cell that was asked for.
pub fn grid(
    call: &Call,
    table: &Part,
    cell: Option<CellPosition>,
) -> Result<(u32, u32, Option<NodeId>)> {
    let table = call.element(table)?;
    let grid = table
        .pattern::<IUIAutomationGridPattern>(UIA_GridPatternId)
        .map_err(|error| match error.kind {
            ErrorKind::Unsupported => unsupported("the control is not a table"),
            _ => error,
        })?;
    // SAFETY: takes a live object.
    let [rows, columns] = unsafe { [grid.CurrentRowCount()?, grid.CurrentColumnCount()?] }
        .map(|n| n.max(0).unsigned_abs());
    let Some(CellPosition { row, column }) = cell else { return Ok((rows, columns, None)) };
    if row >= rows || column >= columns {
        return Err(unsupported(format!(
            "no cell at row {row}, column {column} of {rows} rows and {columns} columns"
        )));
    }
    let (row, column) = (row.cast_signed(), column.cast_signed());
    // SAFETY: takes a live object and numbers.
    let cell = call.described(&unsafe { grid.GetItem(row, column) }?)?;
    let key = cell.key(&[vec![row], table.key(&[], 0)].concat(), column);
    Ok((rows, columns, Some(call.remember(key, &cell))))
}
