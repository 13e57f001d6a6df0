//! The parts that the relay's HTTP API and the daemon's direct API have in common.

mod access;
mod command;
mod websocket;

pub use access::{bearer_token, refuse_web_pages};
pub use command::{PostedCall, read_command, respond};
pub use websocket::{CallerRx, CallerTx, accept_websocket};
