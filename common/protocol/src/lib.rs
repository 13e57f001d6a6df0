//! The messages that the CLI, the relay, the daemon and the bridges exchange. Both sides of the
//! link use this crate, and nothing in it does I/O.
//!
//! - An agent sends a [`Call`] and gets a [`Reply`]. A failure is an [`Error`], whose [`Code`] is
//!   from the catalog in [`codes`].
//! - A [`VerbSpec`] declares a verb, with the permission [`Class`] that it needs. [`args`] checks a
//!   call against the declaration, and [`catalog`] turns declarations into help.
//! - [`conversation`] holds the messages that pass during a call, and lets a call resume after the
//!   link has dropped.
//! - [`ServerConfig`] is what a pairing code holds.
//! - [`Role`] is the kind of a control, as the daemon reports it and as a bridge asks for it.
//! - [`bridge`], [`presence`] and [`tunnel`] hold the messages of those three features.

pub mod args;
pub mod bridge;
mod call;
pub mod catalog;
mod class;
pub mod codes;
pub mod conversation;
mod error;
pub mod json;
mod pairing;
pub mod presence;
mod reply;
mod role;
mod schema;
pub mod secret;
mod spec;
pub mod text;
pub mod tunnel;

pub use call::{BatchArgs, Call, CallId, Caller, OfferedFile, Options};
pub use class::Class;
pub use codes::{Code, Status};
pub use error::{Error, Result};
pub use pairing::{JoinToken, PublicKey, ServerConfig, check_name};
pub use reply::Reply;
pub use role::Role;
pub use spec::{CheckedArgs, Drive, Transfer, VerbSpec};

/// A JSON object, such as a call's arguments before they are typed, or a result once it is sent.
pub type Fields = serde_json::Map<String, serde_json::Value>;

/// The version of Adom Bridge.
pub const VERSION: &str = env!("CARGO_PKG_VERSION");

/// The `service` that the daemon's `/health` reports.
pub const DAEMON_SERVICE: &str = "adom-desktop";
/// The `service` that the relay's `/health` reports.
pub const RELAY_SERVICE: &str = "adom-relay";

/// The ports that the daemon tries for its direct API, in order.
pub const DIRECT_PORTS: std::ops::RangeInclusive<u16> = 47200..=47209;
