//! The one way to a verb. Every call is validated, planned, gated, journalled and run here.
//!
//! Read the modules in this order:
//!
//! 1. `dispatcher` takes a call, or finds that the same call is in progress already.
//! 2. `pipeline` takes a new call through the stages below, and shows their order.
//! 3. `validation` checks the arguments, and whether the caller is admitted at all.
//! 4. `planning` has the verb declare what it will do, and works out what it lacks.
//! 5. `record` is the call's row in the journal, which keeps it from running twice.
//! 6. `execution` runs the verb under its deadline.
//!
//! `details` holds what those stages learn of a call. `connection` is the usual way in: it reads a
//! call from a caller's connection, and carries the answer back.

mod connection;
mod details;
mod dispatcher;
mod errors;
mod execution;
mod pipeline;
mod planning;
mod record;
#[cfg(test)]
mod tests;
mod validation;

pub use connection::serve_connection;
pub use dispatcher::Dispatcher;
pub use errors::outcome_unknown_error;
