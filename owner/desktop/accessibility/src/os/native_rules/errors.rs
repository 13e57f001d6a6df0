//! The errors that both adapters report.

use crate::{CellPosition, Error, ErrorKind};

pub fn gone() -> Error {
    Error::new(ErrorKind::Gone, "the control no longer exists")
}

pub fn hung() -> Error {
    Error::new(ErrorKind::Hung, "the application did not answer in time")
}

pub fn password_field() -> Error {
    Error::new(ErrorKind::Password, "a password field is never read")
}

pub fn unsupported(message: impl Into<String>) -> Error {
    Error::new(ErrorKind::Unsupported, message)
}

pub fn not_a_table() -> Error {
    unsupported("the control is not a table")
}

pub fn no_such_cell(position: CellPosition, rows: usize, columns: usize) -> Error {
    let CellPosition { row, column } = position;
    unsupported(format!(
        "no cell at row {row}, column {column} of {rows} rows and {columns} columns"
    ))
}
