//! The protocol's commands and types, in one module for each of its domains.
//!
//! The names follow <https://chromedevtools.github.io/devtools-protocol/>. A reply ignores the
//! fields that it does not list, and takes a default for those that the browser leaves out.

pub mod accessibility;
pub mod browser;
pub mod diagnostics;
pub mod dom;
pub mod emulation;
pub mod fetch;
pub mod input;
pub mod interception;
pub mod io;
pub mod network;
pub mod page;
pub mod runtime;
pub mod storage;
pub mod target;
