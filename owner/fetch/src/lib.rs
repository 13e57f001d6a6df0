//! Downloading bridges, runtimes and updates, and unpacking archives that may be hostile.
//!
//! The daemon and the bridges use this crate, on the owner's computer. Every function blocks.

mod archive;
mod web;

pub use archive::{Limits, unpack_tar_gz, unpack_zip};
pub use url::Url;
pub use web::{address, download, get};
