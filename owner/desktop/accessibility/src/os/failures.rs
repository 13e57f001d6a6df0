//! The errors that every adapter reports in the same words.

use crate::{CellPosition, Error, ErrorKind};

/// Creates the error for a control that has been destroyed, or whose application has ended.
pub fn gone() -> Error {
    Error::new(ErrorKind::Gone, "the control no longer exists")
}

/// Creates the error for an application that has stopped answering.
#[cfg(any(test, not(target_os = "linux")))]
pub fn hung() -> Error {
    Error::new(ErrorKind::Hung, "the application did not answer in time")
}

/// Creates the error for an attempt to read a password field.
pub fn password_field() -> Error {
    Error::new(ErrorKind::Password, "a password field is never read")
}

/// Creates the error for something that a control cannot do.
pub fn unsupported(message: impl Into<String>) -> Error {
    Error::new(ErrorKind::Unsupported, message)
}

/// Creates the error for an attempt to read a cell of a control that has none.
pub fn not_a_table() -> Error {
    unsupported("the control is not a table")
}

/// Creates the error for a position outside a table of the given size.
pub fn no_such_cell(position: CellPosition, rows: usize, columns: usize) -> Error {
    let CellPosition { row, column } = position;
    unsupported(format!(
        "no cell at row {row}, column {column} of {rows} rows and {columns} columns"
    ))
}
