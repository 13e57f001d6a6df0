//! The soak test: twenty agents work while the link, the relay, the daemon and a bridge break.
//!
//! It checks that no call runs twice or is wrongly reported, that no transfer is corrupt, and that
//! nothing leaks. All random choices follow from one seed.
//!
//! - `run` drives the test.
//! - `workload` is what the agents do, and what must hold of each outcome.
//! - `faults` breaks things.
//! - `resources` measures what could leak.
//! - `bridge` installs and finds the bridge that is called and killed.

mod bridge;
mod faults;
mod resources;
mod run;
mod workload;

pub use run::soak;
