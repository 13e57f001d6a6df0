//! `adom-desktop mcp`, which offers the verbs as MCP tools on standard input and output.
//!
//! | Module | Job |
//! |---|---|
//! | `server` | speaks the protocol, and answers each tool call |
//! | `tools`, `schema` | choose the tools and describe them |
//! | `tool_call` | finds the verb that a tool call stands for |
//! | `open_calls`, `running_call` | run calls, and keep those that outlast the client's timeout |
//! | `progress`, `content` | turn progress and replies into the protocol's messages |

mod content;
mod open_calls;
mod progress;
mod running_call;
mod schema;
mod server;
mod tool_call;
mod tools;

pub use server::run;
