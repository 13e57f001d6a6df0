//! Commands, scripts and jobs, and starting and ending programs.

mod jobs;
mod launching;
mod shell;
mod terminal;
mod wait_for;
mod watch;
