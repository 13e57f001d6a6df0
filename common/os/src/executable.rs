//! The running executable, and the executables that are installed beside it.

use std::env::consts::{ARCH, EXE_SUFFIX, OS};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use adom_log::LogError;

/// The name of the executable that shows the daemon's windows, which is installed beside it.
pub const WINDOW_PROGRAM: &str = "adom-bridge-window";

/// Returns the path that this executable had when this function was first called.
///
/// The path is remembered because the system reports another path, or none, once an update has
/// replaced the file.
pub fn current_executable() -> io::Result<&'static Path> {
    static PROGRAM: LazyLock<Option<PathBuf>> =
        LazyLock::new(|| locate_program().or_warn("cannot find this program's executable"));

    PROGRAM
        .as_deref()
        .ok_or_else(|| io::Error::other("this program cannot find its own executable"))
}

fn locate_program() -> io::Result<PathBuf> {
    let path = std::env::current_exe()?;
    dunce::canonicalize(path)
}

/// Returns the path of the executable called `name` in the same folder as `program`.
pub fn sibling_executable(program: &Path, name: &str) -> PathBuf {
    program.with_file_name(format!("{name}{EXE_SUFFIX}"))
}

/// Returns the kind of computer as releases name it, such as `linux-x86_64`.
pub fn release_target() -> String {
    format!("{OS}-{ARCH}")
}
