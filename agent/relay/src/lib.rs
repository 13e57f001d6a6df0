//! The relay, which runs on the agent's machine and passes calls from agents to desktops.
//!
//! Desktops connect to its link port, and agents to its API port. It stores no calls, and it does
//! not know what a desktop's verbs mean.
//!
//! | Module | Job |
//! |---|---|
//! | `server` | binds the two ports, and wires the other parts together |
//! | `link_port` | accepts desktops' connections |
//! | `http_api`, `http_call` | accept agents' calls, over a WebSocket or as plain HTTP |
//! | [`verbs`] | answers the relay's own verbs |
//! | [`tunnels`], [`loopback`] | carry TCP connections between this machine and a desktop |
//! | `admission` | decides which desktops may connect, and revokes them |
//! | `routing` | chooses the desktop that a call is for |
//! | `desktops` | keeps the table of paired and connected desktops |
//! | `store` | keeps the relay's key, token, codes and pairings on disk |
//! | `codes` | decides which pairing codes still admit a desktop |

mod admission;
mod codes;
mod desktops;
mod http_api;
mod http_call;
mod link_port;
pub mod loopback;
mod routing;
mod server;
mod store;
#[cfg(test)]
mod testing;
pub mod tunnels;
pub mod verbs;

pub use admission::RestartNotice;
pub use codes::CodeKind;
pub use server::{Relay, Settings};
pub use store::Store;
