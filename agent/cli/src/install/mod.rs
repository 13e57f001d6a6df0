//! Writing the files that other programs on this machine read: skills, MCP entries and completions.

mod clients;
pub mod completions;
mod file;
mod mcp_entry;
mod report;
mod skill_text;
pub mod skills;

pub use clients::Clients;
pub use mcp_entry::ServerEntry;
pub use report::InstallReport;
