//! What Linux does its own way, mostly through `/proc`.

mod applications;
mod files;
pub mod seccomp;
mod socket_diag;
mod sockets;

pub use applications::{default_browser, find_application};
pub use files::{copy_access_list, create_unnamed_file, has_writer, open_for_writing};
pub use sockets::is_same_user;
