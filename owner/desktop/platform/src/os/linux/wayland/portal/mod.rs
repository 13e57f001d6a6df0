//! The desktop portal, a D-Bus service through which GNOME and KDE let a program see the screen and
//! send input once the owner has agreed in a dialog.
//!
//! - `adapter` captures the screen and sends input, and `typist` types text.
//! - `consent` asks the owner when need be, and keeps the `session` that they grant.
//! - `remote_input` sends a session's input events, and `pipewire` fetches its pictures.
//! - `layouts` knows which characters the owner's keyboard layouts can type.
//! - `token` remembers the owner's consent between runs.
//! - `bus` is the connection to the portal, and `errors` describes its failures.

mod adapter;
mod bus;
mod consent;
mod errors;
mod layouts;
mod pipewire;
mod remote_input;
mod session;
mod token;
mod typist;

pub use self::adapter::{Portal, support};
