//! Changing the board that is open in the PCB editor, as one step of the editor's undo.
//!
//! `plan` checks an [`EditRequest`] and turns it into changes for the API. `apply` commits those,
//! and takes them back if `losses` finds that the API has dropped something. `session` surrounds
//! that with the lock, the checks against the disk, and saving.

mod apply;
mod losses;
mod plan;
mod request;
mod session;

pub use request::{EditRequest, EditResult};
pub use session::edit_board;
