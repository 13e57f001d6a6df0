//! `desktop_ui_grid_get`, which reads the size of a table and one of its cells.

use adom_accessibility::{CellPosition, Node};
use adom_daemon::{Cx, Verb};
use adom_protocol::{Error, Result};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::controls::{Control, ControlInfo, Selector, accessibility};
use crate::errors::Explain;
use crate::spec;

/// Declares the verb that this file implements.
pub fn verbs() -> Vec<Verb> {
    let summary = "Give a table's size, and one of its cells.";
    let spec = spec::passive("ui", "desktop_ui_grid_get", summary)
        .example(r#"{"window":"BOM","role":"table","row":0,"col":1}"#);
    vec![Verb::new(spec, grid_get)]
}

#[derive(Deserialize, JsonSchema)]
struct Args {
    #[serde(flatten)]
    selector: Selector,
    /// The cell's row, from 0.
    row: Option<u32>,
    /// The cell's column, from 0.
    #[schemars(extend("aliases" = ["column"]))]
    col: Option<u32>,
}

impl Args {
    /// Returns the cell that the call asks for, if it gives a row, a column or both.
    fn cell_position(&self) -> Option<CellPosition> {
        if self.row.is_none() && self.col.is_none() {
            return None;
        }
        Some(CellPosition { row: self.row.unwrap_or(0), column: self.col.unwrap_or(0) })
    }
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Reply {
    /// How many rows the table has.
    row_count: u32,
    /// How many columns the table has.
    column_count: u32,
    /// The cell that was asked for.
    #[serde(skip_serializing_if = "Option::is_none")]
    cell: Option<ControlInfo>,
    /// All the text in the cell.
    #[serde(skip_serializing_if = "Option::is_none")]
    text: Option<String>,
}

async fn grid_get(cx: Cx, args: Args) -> Result<Reply> {
    cx.blocking(move |cx| read_grid(cx, &args)).await
}

fn read_grid(cx: &Cx, args: &Args) -> Result<Reply> {
    let Control { window, node: table } = args.selector.find_one(cx)?;
    let no_cell = None;
    let size = accessibility(cx).grid(&table.id, no_cell).explained()?;
    let mut reply = Reply {
        row_count: size.rows,
        column_count: size.columns,
        cell: None,
        text: None,
    };

    let Some(position) = args.cell_position() else {
        return Ok(reply);
    };
    if position.row >= size.rows || position.column >= size.columns {
        return Err(Error::invalid(format!(
            "The table has {} rows and {} columns, counted from 0.",
            size.rows, size.columns
        )));
    }

    let grid = accessibility(cx).grid(&table.id, Some(position)).explained()?;
    if let Some(cell) = grid.cell {
        reply.text = Some(text_in(&cell));
        reply.cell = Some(ControlInfo::new(cx, &window, &cell));
    }
    Ok(reply)
}

fn text_in(cell: &Node) -> String {
    let mut texts: Vec<&str> = cell
        .descendants()
        .map(|part| part.value.as_deref().unwrap_or(&part.name))
        .filter(|text| !text.is_empty())
        .collect();
    // A cell is often named after the label inside it, so the same text would come twice.
    texts.dedup();
    texts.join(" ")
}
