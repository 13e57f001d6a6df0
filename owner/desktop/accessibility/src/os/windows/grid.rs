//! The size of a table, and the finding of one cell in it.

use adom_windows::automation::patterns::GridPattern;

use super::call::Call;
use super::element::Element;
use crate::os::failures::{no_such_cell, not_a_table};
use crate::os::windows_rules::address::Part;
use crate::{CellPosition, Error, ErrorKind, NodeId, Result};

/// A table's size, and the id of the cell that was asked for.
pub struct GridSummary {
    pub rows: u32,
    pub columns: u32,
    pub cell_id: Option<NodeId>,
}

pub fn read(call: &Call, table: &Part, position: Option<CellPosition>) -> Result<GridSummary> {
    let table = call.element(table)?;
    let grid = grid_pattern(&table)?;
    let rows = grid.row_count()?;
    let columns = grid.column_count()?;

    let Some(position) = position else { return Ok(GridSummary { rows, columns, cell_id: None }) };
    let CellPosition { row, column } = position;
    if row >= rows || column >= columns {
        return Err(no_such_cell(position, rows as usize, columns as usize));
    }

    let cell = call.refresh(&grid.cell(row, column)?)?;
    // The key identifies the cell in later calls. Some cells have no id of their own, so the
    // key is built from the table, the row and the column.
    let row_key = table.key_as_root().of_row(row.cast_signed());
    let key = cell.key_in(&row_key, column.cast_signed());
    Ok(GridSummary { rows, columns, cell_id: Some(call.remember(key, &cell)) })
}

fn grid_pattern(table: &Element) -> Result<GridPattern> {
    match GridPattern::of(&table.native).map_err(Error::from) {
        Err(error) if error.kind == ErrorKind::Unsupported => Err(not_a_table()),
        outcome => outcome,
    }
}
