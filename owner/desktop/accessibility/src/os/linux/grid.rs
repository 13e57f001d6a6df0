//! Reads the size of a table, and one of its cells.

use futures_util::future::try_join;

use super::client::Client;
use super::protocol::Object;
use super::protocol::interface::TABLE;
use super::summary::Summary;
use super::tree::Walk;
use crate::os::failures::{self, not_a_table};
use crate::{CellPosition, Grid, Limits, Result};

/// How much is read of one cell. `hidden` includes the parts of it that are not showing.
const CELL_LIMITS: Limits = Limits { max_nodes: 50, max_depth: 4, hidden: true };

/// Reads the size of `table`, and the cell at `position` if one is given.
pub async fn read(
    client: &Client<'_>,
    table: &Object,
    position: Option<CellPosition>,
) -> Result<Grid> {
    let summary = Summary::read(client, table).await?;
    if !summary.offers(TABLE) {
        return Err(not_a_table());
    }
    let rows_request = read_count(client, table, "NRows");
    let columns_request = read_count(client, table, "NColumns");
    let (rows, columns) = try_join(rows_request, columns_request).await?;
    let Some(position) = position else {
        return Ok(Grid { rows, columns, cell: None });
    };

    let CellPosition { row, column } = position;
    let no_such_cell = || failures::no_such_cell(position, rows as usize, columns as usize);
    if row >= rows || column >= columns {
        return Err(no_such_cell());
    }
    let arguments = (row.cast_signed(), column.cast_signed());
    let cell: Object = client.call(table, TABLE, "GetAccessibleAt", &arguments).await?;
    let cell = cell.non_null().ok_or_else(no_such_cell)?;

    let mut walk = Walk::new(CELL_LIMITS);
    let outcome = walk.run(client, &cell).await;
    let tree = walk.finish(outcome)?;
    Ok(Grid { rows, columns, cell: Some(tree.root) })
}

async fn read_count(client: &Client<'_>, table: &Object, property: &str) -> Result<u32> {
    let count: i32 = client.property(table, TABLE, property).await?;
    Ok(count.max(0).unsigned_abs())
}
