//! The steps that a history is made of. Each changes some files and checks the result.
//!
//! `play` chooses the steps. `edit`, `file_verbs`, `sync` and `undo` each make one kind, and
//! `interruption` holds the check that applies to any call that was cut short.
//!
//! A *history* is one seeded, random sequence of edits and calls.

mod edit;
mod file_verbs;
mod interruption;
mod play;
mod sync;
mod undo;

pub use play::play_history;
