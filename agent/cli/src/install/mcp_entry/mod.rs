//! Adding this program to a client's list of MCP servers.
//!
//! The rest of the client's config file stays exactly as it is, comments included.

mod config_file;
mod entry;
mod json;
mod refusal;
mod toml;

pub use config_file::ConfigFormat;
pub use entry::ServerEntry;
pub use json::JsonLayout;
