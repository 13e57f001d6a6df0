//! The model test itself, which needs Linux for its namespaces, small disks and `strace`.
//!
//! Each module uses only those that are listed after it.
//!
//! - `run` spreads the histories over worker threads.
//! - `steps` makes each kind of step, and checks its result.
//! - `history` holds the state of one history, and `tally` counts what all of them did.
//! - `choices` makes the random choices of paths, files and faults.
//! - `machines` runs the real product, and `faults` describes how it is made to fail.
//! - `reference` says what each verb should do to a `tree`, which is a folder as plain data.

mod choices;
mod faults;
mod history;
mod machines;
mod reference;
mod run;
mod steps;
mod tally;
mod tree;

pub use run::{enter_namespace, run_histories};
