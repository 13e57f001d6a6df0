//! Finding, installing and running the programs that tests use.

use std::path::{Path, PathBuf};
use std::process::Command;

use crate::files::{scratch, write};

/// The system's Python, which has Debian's bindings for GTK and Qt.
pub(crate) const SYSTEM_PYTHON: &str = "/usr/bin/python3";

/// Returns the path of one of the project's executables, from the same build as the caller.
pub fn executable(name: &str) -> PathBuf {
    // A benchmark lies beside the executables, and a test lies one folder below them, in `deps`.
    let caller = std::env::current_exe().unwrap();
    let own_folder = caller.parent();
    let folder_above = own_folder.and_then(Path::parent);
    for folder in [own_folder, folder_above].into_iter().flatten() {
        let path = folder.join(name);
        if path.is_file() {
            return path;
        }
    }
    panic!("{name} is not built; run `cargo xtask test`");
}

/// Returns Cargo's target folder, where `cargo xtask` also installs the tests' tools.
pub fn target_folder() -> PathBuf {
    let cli = executable("adom-desktop");
    let profile_folder = cli.parent().unwrap();
    profile_folder.parent().unwrap().to_owned()
}

/// Returns the path of the Python that has the MCP SDK, gerbonara and the other peer libraries.
pub fn python() -> PathBuf {
    let python = target_folder().join("python/bin/python");
    assert!(python.exists(), "the Python peers are not installed; run `cargo xtask test`");
    python
}

/// Returns the path of a system program, which may lie outside an ordinary user's `PATH`.
pub fn system_program(name: &str) -> PathBuf {
    let search_path = std::env::var_os("PATH").unwrap_or_default();
    let mut folders: Vec<_> = std::env::split_paths(&search_path).collect();
    folders.push("/usr/sbin".into());

    for folder in folders {
        let path = folder.join(name);
        if path.is_file() {
            return path;
        }
    }
    panic!("{name} is not installed; run `cargo xtask test`");
}

/// Returns the path of a file in this crate, such as `fixtures/shop.py`.
pub fn crate_path(relative: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(relative)
}

/// Returns the path of a file or folder in the repository.
pub(crate) fn repository_path(relative: &str) -> PathBuf {
    let repository = Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap();
    repository.join(relative)
}

/// Returns the source folder of one of the project's bridges.
pub fn bridge_folder(name: &str) -> PathBuf {
    repository_path("bridges").join(name)
}

/// Runs a command, asserts that it succeeds, and returns its standard output.
#[track_caller]
pub fn stdout_of(command: &mut Command) -> String {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{command:?}: {output:?}");
    String::from_utf8(output.stdout).unwrap()
}

/// Runs a command without capturing its output, and asserts that it succeeds.
#[track_caller]
pub(crate) fn run_to_success(command: &mut Command) {
    let status = command.status().unwrap();
    assert!(status.success(), "{command:?}: {status}");
}

/// Writes an executable shell script, and returns its path.
pub fn write_script(path: impl AsRef<Path>, body: &str) -> PathBuf {
    let path = path.as_ref();
    let staging = scratch();
    let source = write(staging.path().join("script"), format!("#!/bin/sh\n{body}\n"));

    // Another process, `install`, makes the final copy. If this process wrote it, a child that
    // another thread forks at that moment would hold the file open for writing. The file then could
    // not be executed.
    stdout_of(Command::new("install").arg("-D").arg(source).arg(path));
    path.to_owned()
}

/// Copies one of the project's executables to `destination`, without its symbols.
pub fn strip(name: &str, destination: &Path) {
    std::fs::create_dir_all(destination.parent().unwrap()).unwrap();
    let source = executable(name);
    stdout_of(Command::new("strip").arg("-o").arg(destination).arg(source));
}
