//! What the CLI, the relay and the daemon say to each other. Nothing here does I/O.

pub mod args;
pub mod bridge;
mod call;
pub mod catalog;
mod class;
pub mod conversation;
mod error;
pub mod json;
mod pairing;
pub mod presence;
mod reply;
pub mod secret;
mod spec;
pub mod text;
pub mod tunnel;

pub use call::{BatchArgs, Call, CallId, Caller, Offered, Options};
pub use class::Class;
pub use error::{Code, Error, Result, Status};
pub use pairing::{JoinToken, PublicKey, ServerConfig, check_name};
pub use reply::Reply;
pub use spec::{Drive, Transfer, VerbSpec};

/// A JSON object: arguments before they are typed, and results after.
pub type Fields = serde_json::Map<String, serde_json::Value>;

pub const VERSION: &str = env!("CARGO_PKG_VERSION");

/// The `service` that the direct API's `/health` names.
pub const DAEMON_SERVICE: &str = "adom-desktop";
/// The `service` that the relay's `/health` names.
pub const RELAY_SERVICE: &str = "adom-relay";

/// The ports that the direct API tries, in order.
pub const DIRECT_PORTS: std::ops::RangeInclusive<u16> = 47200..=47209;
