//! This machine's side of moving files, and its screenshot cache.

mod downloads;
mod history;
pub mod janitor;
mod shots;
mod side;
mod sync;
mod undo;
mod uploads;

use std::path::PathBuf;

use adom_os::{Home, path_text};
use adom_protocol::{Error, Reply, Result};
use adom_transfer::{Problems, Report};
use serde::Deserialize;
pub use side::Side;
pub use undo::undo_pull;

/// Gives the absolute form of a path on this machine. `~` is expanded, since no shell does that inside JSON.
pub fn local_path(text: &str) -> Result<PathBuf> {
    let path = match text.strip_prefix("~/") {
        Some(rest) => Home::of_user()?.join(path_text::to_path(rest)),
        None if text == "~" => Home::of_user()?,
        None => path_text::to_path(text),
    };
    let absolute =
        std::path::absolute(path).map_err(|cause| Error::io(format_args!("{text:?}"), cause))?;
    Ok(absolute.components().collect())
}

/// Adds what did not travel at this end to a reply, which then fails.
fn amend_problems(reply: &mut Reply, ours: Report) {
    if let Err(error) = ours.outcome()
        && reply.succeeded()
    {
        reply.fail(error);
    }
    add_problems(reply, "errors", ours.errors);
    add_problems(reply, "skipped", ours.skipped);
}

/// Adds to the list of problems that a reply has in `field`.
fn add_problems(reply: &mut Reply, field: &str, ours: Problems) {
    if ours.is_empty() {
        return;
    }
    let theirs = reply
        .fields
        .get(field)
        .and_then(|theirs| Problems::deserialize(theirs).ok());
    let mut all = theirs.unwrap_or_default();
    all.extend(ours);
    reply.set(field, all);
}
