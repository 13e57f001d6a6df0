//! What macOS does its own way, mostly by running `lsof` and the owner's shell.

mod applications;
#[cfg(target_os = "macos")]
mod files;
mod login_path;
mod lsof;
mod timed_run;

#[cfg(target_os = "macos")]
pub use self::{
    applications::{default_browser, find_application},
    files::{copy_access_list, create_unnamed_file, has_writer},
    login_path::adopt_login_path,
    lsof::{is_same_user, open_for_writing},
};
