//! Starting a process, and running it to its end within one call.

mod capture;
pub mod confinement;
pub mod detached;
mod excerpt;
pub mod options;
pub mod popup_risk;
pub mod runner;
pub mod script;
pub mod shell;
pub mod spawn;
pub mod stage;
pub mod tracker;
