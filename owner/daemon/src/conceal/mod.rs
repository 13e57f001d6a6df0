//! Keeping passwords out of what the daemon stores and shows.
//!
//! A call is journalled before it runs, when nobody knows yet what kind of field its text will land
//! in. So no typed text is stored at all.
//!
//! - `urls` masks the credentials in the addresses of any text.
//! - `keys` masks the key presses that spell text.
//! - `arguments` finds the secrets among a call's arguments.
//! - `replies` masks a reply, lightly for its caller and fully for the journal.

mod arguments;
mod keys;
pub mod replies;
pub mod urls;

pub use arguments::CallSecrets;
