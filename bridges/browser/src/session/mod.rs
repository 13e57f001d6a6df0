//! Sessions. A session is one agent's set of tabs in one browser, under a name that it chose.
//!
//! - `key` says whose a session is, and what it is called.
//! - `tabs` defines [`Session`], and picks among its tabs.
//! - `registry` opens, finds and closes sessions.
//! - `lookup` finds the session that a call means, and gets permission to use it.

mod key;
mod lookup;
mod registry;
mod tabs;

pub use key::{Agent, SessionKey};
pub use lookup::{check_call, session_for_call};
pub use registry::Sessions;
pub use tabs::Session;
