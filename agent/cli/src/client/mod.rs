//! Connecting to a relay or to a daemon, and exchanging a call's messages with it.

mod conversation;
mod endpoint;
mod file_stream;
mod relay;
mod reminder;
mod socket;

pub use conversation::{Conversation, Event};
pub use endpoint::{Endpoint, relay_answers};
pub use file_stream::{FileReader, FileWriter};
pub use relay::{call_relay, list_targets};
