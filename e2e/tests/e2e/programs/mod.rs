//! Finding, starting, driving and ending real programs, some of which need a display.
//!
//! Commands and jobs that need only a shell are tested in `shell`.

mod jobs;
mod launching;
mod on_screen;
mod opening;
mod terminal;
