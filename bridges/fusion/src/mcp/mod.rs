//! The client of the MCP server that Autodesk has built into Fusion.
//!
//! The `rmcp` library speaks the protocol. `http` carries its messages over the project's own HTTP
//! client, `failure` sorts what can go wrong, and `client` decides when a request may be repeated.

mod client;
mod failure;
mod http;

pub use client::{McpClient, Repeat};
