//! The MCP server, and what `install` and `sync_skills` give an agent.

mod install;
mod long_calls;
mod skills;
mod tools;
