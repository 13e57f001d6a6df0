//! The implementation for Linux and macOS.
//!
//! `linux` and `macos` hold what each does its own way, and the other modules serve both.

mod attributes;
mod files;
#[cfg(target_os = "linux")]
mod linux;
// Linux has the same `lsof` and shells, so its tests cover most of this module too.
#[cfg(any(test, target_os = "macos"))]
#[cfg_attr(target_os = "linux", allow(dead_code))]
mod macos;
mod modes;
mod process_tree;
mod spawn;
mod this_process;

pub use files::{check_folder_writable, exchange, name_open_file, replace, reveal, status_changed};
pub(crate) use files::{make_private_folder, mapped_shares};
#[cfg(target_os = "linux")]
pub use linux::{
    copy_access_list, create_unnamed_file, default_browser, find_application, has_writer,
    is_same_user, open_for_writing, seccomp,
};
#[cfg(target_os = "macos")]
pub use macos::{
    adopt_login_path, copy_access_list, create_unnamed_file, default_browser, find_application,
    has_writer, is_same_user, open_for_writing,
};
pub use modes::{mode_of, set_mode};
pub use process_tree::put_in_job;
pub(crate) use process_tree::{kill_job, session_of, trusted_parent_of};
pub(crate) use spawn::decode_console;
pub use spawn::{
    ask_to_end, detach, inheritable_handles, may_end, new_session, replace_process, shell,
    signal_of, system_program, terminate,
};
pub use this_process::{
    discard_typed_ahead, is_root, keep_freed_memory, raise_open_file_limit, release_freed_memory,
    stop_requested,
};
