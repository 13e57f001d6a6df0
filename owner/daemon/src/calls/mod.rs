//! The calls that are in progress, and the state that their callers and verbs share.
//!
//! Nothing here decides or runs anything. That is the job of the `dispatch` module.

mod active_call;
mod channel;
mod conversation;
mod delegation;
mod input;
mod streams;
mod table;
mod workload;

pub use active_call::{ActiveCall, CallSource, encode_reply, fingerprint};
pub use channel::Waiter;
pub use conversation::{Attachment, Conversation, Disconnection};
pub use delegation::Delegation;
pub use input::{InputQueue, InputTurn};
pub use streams::{Inbound, Outbound};
pub use table::CallTable;
pub use workload::{JobInProgress, Workload};
