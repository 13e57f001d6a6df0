//! One call's work on one tab, which the verbs share.
//!
//! - `tab_call` finds the tab that a call means, and gets the permissions that the call needs.
//! - `action` runs something that may change the page, and reports what it led to.
//! - `navigation` goes to another page, and reports where the tab has arrived.
//! - `sign_in` fills in one of the owner's saved sign-ins.
//! - `typing` types at the focus, and remembers what lands in a password field.
//! - `address` reads an address as people type it.

mod action;
mod address;
mod navigation;
mod sign_in;
mod tab_call;
mod typing;

pub use action::{ActionArgs, ActionReport};
pub use address::parse_address;
pub use navigation::PageReport;
pub use tab_call::{TabArgs, TabCall};
