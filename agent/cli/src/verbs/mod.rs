//! The verbs that the CLI answers itself, and the choice of where every other verb goes.
//!
//! To add a verb, write a module that defines a `LocalVerb`, and list that in `registry`.

mod dispatch;
mod doctor;
mod help;
mod install;
mod janitor;
mod local_verb;
mod project_watch;
mod registry;
mod setup_desktop;
mod status;
mod surroundings;
mod sync_skills;
mod tunnel;
pub mod watch;

pub use dispatch::answer;
pub use registry::{CATALOG, find_spec, is_local};
