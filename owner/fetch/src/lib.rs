//! Checked downloads, and archives that may be hostile. Everything here blocks.

mod archive;
mod web;

pub use archive::{Limits, unpack_tar_gz, unpack_zip};
pub use url::Url;
pub use web::{address, agent, download, get};
