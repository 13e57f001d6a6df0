//! The library for writing a bridge in Rust. It runs on the owner's computer.
//!
//! A bridge is a program that adds verbs for one application. The daemon starts it, checks each
//! call's arguments and permissions against the bridge's manifest, and then passes the call on.
//! This library derives that manifest from the handlers' types, so a verb is declared only once.
//!
//! # A whole bridge
//!
//! ```no_run
//! use std::process::ExitCode;
//!
//! use adom_bridge_sdk::{Bridge, Cx, Result, Verb, spec};
//! use schemars::JsonSchema;
//! use serde::{Deserialize, Serialize};
//!
//! #[derive(Deserialize, JsonSchema)]
//! struct GreetArgs {
//!     /// Who to greet.
//!     name: String,
//! }
//!
//! #[derive(Serialize, JsonSchema)]
//! struct GreetResult {
//!     /// The greeting.
//!     text: String,
//! }
//!
//! async fn greet(_cx: Cx, args: GreetArgs) -> Result<GreetResult> {
//!     Ok(GreetResult { text: format!("Hello, {}!", args.name) })
//! }
//!
//! fn main() -> ExitCode {
//!     let bridge = Bridge {
//!         name: "greeter",
//!         version: "1.0.0",
//!         prefixes: &["greeter_"],
//!         verbs: vec![Verb::new(spec("greeter", "greeter_greet", "Greet someone."), greet)],
//!         ..Bridge::default()
//!     };
//!     bridge.main()
//! }
//! ```
//!
//! `cargo run -- --package FOLDER` writes the folder that `bridge_install` takes. The guide is
//! `docs/bridges.md`, and `bridges/hello-rust` is a larger example.
//!
//! # Where to look
//!
//! | To | Use |
//! |---|---|
//! | declare a verb | [`Verb::new`] and [`spec`] |
//! | take a path as an argument | [`ReadPath`] and [`WritePath`] |
//! | call the daemon's verbs | [`Cx::send`], with a request from [`desktop`] or [`controls`] |
//! | ask for more permissions | [`Cx::need`] |
//! | write files, or hand them to the caller | [`Cx::write`], [`Cx::deliver`], [`Destination`] |
//! | refuse a hopeless call before the owner is asked | [`Bridge::check`] |
//! | report progress | [`Cx::progress`] |
//! | keep state between calls | [`Host::state`] |
//! | work with the application's windows | [`windows`] |
//! | find and start the application | [`find_installed`] and [`start_for_owner`] |
//! | page and filter a long list | [`Paging`] and [`Patterns`] |

mod application;
mod bridge;
mod check;
mod context;
pub mod controls;
pub mod desktop;
mod host;
mod listing;
mod output;
mod paths;
mod run;
mod server;
mod verb;
pub mod windows;

pub use adom_protocol::args::{Nothing, OneOrMany};
pub use adom_protocol::bridge::{
    Callback, Detect, Health, Led, PermissionRequest, PermittedPaths, Placement,
};
pub use adom_protocol::{
    Class, Code, Drive, Error, Fields, Reply, Result, Transfer, VerbSpec, text,
};
pub use application::{find_installed, start_for_owner};
pub use bridge::Bridge;
pub use check::ProposedCall;
pub use context::{Cx, Progress};
pub use host::Host;
pub use listing::{Page, Paging, Patterns};
pub use output::{Destination, SavedFiles};
pub use paths::{ReadPath, WritePath};
pub use verb::{Verb, spec};
