//! What both executables need from the operating system, apart from the screen.

pub mod applications;
mod extras;
mod home;
pub mod hydrogen;
mod lock;
pub mod names;
pub mod output;
pub mod path_text;
pub mod processes;
pub mod published;
pub mod store;
pub mod wildcard;

#[cfg(unix)]
#[path = "unix/mod.rs"]
mod native;
#[cfg(windows)]
#[path = "windows/mod.rs"]
mod native;

pub use extras::Extras;
pub use home::Home;
pub use lock::Lock;
pub use native::{
    adopt_login_path, ask_to_end, check_folder_writable, copy_access_list, create_unnamed_file,
    detach, discard_typed_ahead, exchange, has_writer, inheritable_handles, is_root, is_same_user,
    keep_freed_memory, make_link, mode_of, name_open_file, new_session, open_for_writing,
    raise_open_file_limit, release_freed_memory, replace, replace_process, reveal, set_mode, shell,
    signal_of, status_changed, stop_requested, system_program, terminate,
};

/// Writes a line to standard error. Unlike `eprintln!`, it survives a closed pipe and a full disk.
pub fn say(line: &str) {
    use std::io::Write;
    let _ = writeln!(std::io::stderr(), "{line}");
}

/// [`say`], to standard output.
pub fn print(line: &str) {
    use std::io::Write;
    let _ = writeln!(std::io::stdout(), "{line}");
}

/// Sets a command's variables, and removes those whose value is `None`.
pub fn set_env<'a>(
    command: &mut std::process::Command,
    env: impl Iterator<Item = (&'a str, Option<&'a str>)>,
) {
    for (name, value) in env {
        match value {
            Some(value) => command.env(name, value),
            None => command.env_remove(name),
        };
    }
}

/// Where this executable was at the first call. Once it has been replaced, the system gives another place or none.
pub fn program() -> std::io::Result<&'static std::path::Path> {
    static PROGRAM: std::sync::LazyLock<Option<std::path::PathBuf>> =
        std::sync::LazyLock::new(|| std::env::current_exe().and_then(dunce::canonicalize).ok());
    PROGRAM
        .as_deref()
        .ok_or_else(|| std::io::Error::other("this program cannot find its own executable"))
}

/// The kind of computer, as releases name it.
pub fn target() -> String {
    format!("{}-{}", std::env::consts::OS, std::env::consts::ARCH)
}

/// The executable that shows the daemon's windows, and is installed beside it.
pub const WINDOW_PROGRAM: &str = "adom-bridge-window";

pub fn sibling(program: &std::path::Path, name: &str) -> std::path::PathBuf {
    program.with_file_name(format!("{name}{}", std::env::consts::EXE_SUFFIX))
}
