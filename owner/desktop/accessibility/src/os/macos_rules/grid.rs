//! The size of a table, and the finding of one cell in it.

use super::control::Control;
use super::element::Element;
use super::ids::IdTable;
use super::tree;
use crate::os::failures::{no_such_cell, not_a_table};
use crate::os::native_rules::limits::CELL_LIMITS;
use crate::{CellPosition, Grid, Result};

pub fn read<E: Element>(
    ids: &IdTable<E>,
    table: &E,
    position: Option<CellPosition>,
) -> Result<Grid> {
    let rows = table.count("AXRows")?.ok_or_else(not_a_table)?;
    let columns = count_columns(table)?;

    let mut cell = None;
    if let Some(position) = position {
        let element =
            find_cell(table, position)?.ok_or_else(|| no_such_cell(position, rows, columns))?;
        // Only a control in the menu bar has a menu window, which is the window that it acts on.
        let menu_window = None;
        let control = Control::read(element, menu_window)?;
        cell = Some(tree::read(ids, control, CELL_LIMITS)?.root);
    }
    Ok(Grid {
        rows: rows.try_into().unwrap_or(u32::MAX),
        columns: columns.try_into().unwrap_or(u32::MAX),
        cell,
    })
}

/// Counts a table's columns, or if it lists none, the cells in its first row.
fn count_columns<E: Element>(table: &E) -> Result<usize> {
    let listed = table.count("AXColumns")?.unwrap_or(0);
    if listed > 0 {
        return Ok(listed);
    }
    let Some(first_row) = item_at(table, "AXRows", 0)? else { return Ok(0) };
    Ok(first_row.count("AXChildren")?.unwrap_or(0))
}

fn find_cell<E: Element>(table: &E, position: CellPosition) -> Result<Option<E>> {
    let Some(row) = item_at(table, "AXRows", position.row)? else { return Ok(None) };
    item_at(&row, "AXChildren", position.column)
}

fn item_at<E: Element>(parent: &E, attribute: &'static str, index: u32) -> Result<Option<E>> {
    let max_count = 1;
    let mut items = parent.list(attribute, index as usize, max_count)?.unwrap_or_default();
    Ok(items.pop())
}
