//! `config.json`, which holds the owner's settings, relays and shared folders.
//!
//! The owner may edit the file by hand while the daemon runs.

mod content;
mod file;

pub use content::Config;
pub(crate) use content::check_server;
pub(crate) use file::ConfigFile;
pub use file::load;
