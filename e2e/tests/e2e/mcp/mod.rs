//! The MCP server, and what `install` and `sync_skills` give an agent.

mod install;
mod server;
mod skills;
