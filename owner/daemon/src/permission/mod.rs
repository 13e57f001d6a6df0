//! The vocabulary of permissions: what a call needs, and what a grant gives.
//!
//! These are plain values. The `gate` module keeps the grants and makes the decisions.

mod grant;
mod need;

pub use grant::{Grant, Holder};
pub use need::Need;
