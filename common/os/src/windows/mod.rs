//! The implementation for Windows.
#![allow(unsafe_code)]

mod applications;
mod files;
mod jobs;
mod private_folder;
mod sockets;
mod spawn;
mod this_process;
mod users;
pub mod win32;

pub use applications::reveal;
pub(crate) use applications::{default_browser, find_application};
pub(crate) use files::mapped_shares;
pub use files::{
    check_folder_writable, copy_access_list, create_unnamed_file, exchange, has_writer, mode_of,
    name_open_file, open_for_writing, replace, set_mode, status_changed,
};
pub use jobs::put_in_job;
pub(crate) use jobs::{kill_job, session_of, trusted_parent_of};
pub(crate) use private_folder::make_private_folder;
pub use sockets::is_same_user;
pub(crate) use spawn::decode_console;
pub use spawn::{
    ask_to_end, detach, inheritable_handles, may_end, new_session, replace_process, shell,
    signal_of, system_program, terminate,
};
pub use this_process::{
    discard_typed_ahead, is_root, keep_freed_memory, raise_open_file_limit, release_freed_memory,
    stop_requested,
};
