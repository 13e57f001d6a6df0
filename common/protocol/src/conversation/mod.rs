//! The conversation: everything that a caller and a desktop send each other during one call.
//!
//! The relay copies these messages without reading them. Each side counts the notes and data that
//! it sends, and keeps them in a [`Ledger`] until the other side has acknowledged them. So when the
//! link drops and comes back, both go on from where they were, and no verb has to know of it.

mod ledger;
mod message;
mod sync;

use std::time::Duration;

pub use ledger::{Ledger, WINDOW};
pub use message::{Message, Note, Purpose, Resend, Route, Signal, protocol_violation};
pub use sync::{SyncOrders, SyncStep};

/// The size limit of a message, in bytes. The largest are calls and replies.
pub const MAX_MESSAGE: usize = 32 << 20;
/// How many bytes of a file one message carries. With its headers, it fills one encrypted record.
pub const CHUNK: usize = 65_000;
/// An idle desktop sends something this often, so that silence means a dead connection.
pub const KEEPALIVE: Duration = Duration::from_secs(5);
/// How long a caller keeps trying to get back to a call after the link has dropped.
pub const RESUME_WITHIN: Duration = Duration::from_secs(120);
