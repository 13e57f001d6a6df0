//! The `PATH` of the owner's login shell, for a process that launchd started with a minimal `PATH`.

use std::ffi::{OsStr, OsString};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::process::{Command, Stdio};

use adom_log::LogError;
use tempfile::NamedTempFile;

use super::timed_run::run_with_timeout;
use crate::unix::spawn::new_session;

const DEFAULT_SHELL: &str = "/bin/zsh";

/// Takes on the `PATH` of the owner's shell, if launchd started this process.
///
/// # Safety
///
/// It changes the environment, so the caller must be the process's only thread.
#[allow(unsafe_code)]
pub unsafe fn adopt_login_path() {
    let is_child_of_launchd = rustix::process::getppid().is_some_and(|parent| parent.is_init());
    if !is_child_of_launchd {
        return;
    }

    let shell = std::env::var_os("SHELL").unwrap_or_else(|| DEFAULT_SHELL.into());
    let path = read_login_path(Command::new(shell)).or_warn("cannot read the login shell's PATH");
    if let Some(path) = path {
        // SAFETY: the caller is the only thread, and reading the PATH has started no other.
        unsafe { std::env::set_var("PATH", path) };
    }
}

/// Has a login shell write its `PATH` to a file.
///
/// A pipe would not work, because start-up scripts print other text and leave child processes that
/// hold the pipe open.
fn read_login_path(mut shell: Command) -> io::Result<OsString> {
    let file = NamedTempFile::new()?;
    shell
        .args(["-i", "-l", "-c", r#"/usr/bin/printenv PATH > "$ADOM_PATH_FILE""#])
        .env("ADOM_PATH_FILE", file.path())
        .stdout(Stdio::null());
    new_session(&mut shell);
    run_with_timeout(&mut shell)?;

    let line = std::fs::read(file.path())?;
    let path = line.strip_suffix(b"\n").ok_or(io::ErrorKind::UnexpectedEof)?;
    Ok(OsStr::from_bytes(path).to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_path_comes_from_a_login_shell_that_prints_other_things() {
        let home = tempfile::tempdir().unwrap();
        let profile = "echo hello; export PATH='/opt/my tools':/bin";
        std::fs::write(home.path().join(".bash_profile"), profile).unwrap();
        let mut shell = Command::new("/bin/bash");
        shell.env("HOME", home.path());

        assert_eq!(read_login_path(shell).unwrap(), "/opt/my tools:/bin");
    }
}
