//! What Adom Bridge needs from the operating system, apart from the screen.
//!
//! Both sides run this crate: the agent's machine and the owner's computer.
//!
//! - [`Home`], [`store`], [`published`] and [`Lock`] manage the state folder and its files.
//! - [`names`], [`path_text`] and [`wildcard`] deal with the spelling of paths.
//! - [`processes`] ends a command together with everything that it started, and [`output`] decodes
//!   what a Windows program prints.
//! - [`network`] tells public addresses from local ones.
//! - [`applications`] and [`hydrogen`] find other programs.
//! - The `unix` and `windows` folders implement the same functions, once for each kind of system.
//!   They hold all of the crate's `unsafe` code. The one in use is imported as `native`.

#[cfg(any(test, not(target_os = "linux")))]
mod application_search;
pub mod applications;
mod attributes;
mod environment;
mod executable;
mod folding;
mod home;
pub mod hydrogen;
mod links;
mod lock;
pub mod names;
pub mod network;
pub mod output;
pub mod path_text;
mod pipes;
mod probe;
pub mod processes;
pub mod published;
mod standard_streams;
pub mod store;
#[cfg(unix)]
mod unix;
pub mod wildcard;
#[cfg(windows)]
mod windows;

pub use attributes::OwnerAndAttributes;
pub use environment::set_env;
pub use executable::{WINDOW_PROGRAM, current_executable, release_target, sibling_executable};
pub use home::{Home, user_home_dir};
pub use links::make_link;
pub use lock::Lock;
pub use native::{
    ask_to_end, check_folder_writable, copy_access_list, create_unnamed_file, detach,
    discard_typed_ahead, exchange, has_writer, inheritable_handles, is_root, is_same_user,
    keep_freed_memory, may_end, mode_of, name_open_file, new_session, open_for_writing,
    raise_open_file_limit, release_freed_memory, replace, replace_process, reveal, set_mode, shell,
    signal_of, status_changed, stop_requested, system_program, terminate,
};
pub use pipes::PipeHandles;
pub use probe::{modified_time, paths_in};
pub use standard_streams::{print_error, print_line};

#[cfg(unix)]
use self::unix as native;
#[cfg(target_os = "macos")]
pub use self::unix::adopt_login_path;
#[cfg(target_os = "linux")]
pub use self::unix::seccomp;
#[cfg(windows)]
use self::windows as native;
#[cfg(windows)]
pub use self::windows::win32;
