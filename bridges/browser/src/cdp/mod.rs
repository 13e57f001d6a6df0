//! A client for the Chrome DevTools Protocol (CDP). It knows nothing of tabs or verbs.
//!
//! - `command` ties a command's parameters to its method name and its reply.
//! - `domains` defines the commands that the bridge sends, and `event` the events that it reads.
//! - `client` numbers commands and matches replies to them.
//! - [`pipe`] and [`websocket`] carry the client's messages.
//! - `decode` reads the browser's JSON and Base64.

mod client;
mod command;
mod decode;
mod domains;
mod event;
pub mod pipe;
pub mod websocket;

pub use client::{BROWSER_SESSION, Client, SessionEvent, browser_closed};
pub use command::Command;
pub use decode::decode_base64;
pub use domains::{
    accessibility, browser, diagnostics, dom, emulation, fetch, input, interception, io, network,
    page, runtime, storage, target,
};
pub use event::Event;
