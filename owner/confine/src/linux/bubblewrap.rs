//! The command line with which bubblewrap builds a command's sandbox.
//!
//! The sandbox starts with an empty root. Each mount covers what is beneath it, so the order of the
//! steps matters: the system, then the toolchains, then the folder, and last the covers over its
//! secrets.

use std::ffi::OsStr;
use std::fs::OpenOptions;
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use adom_os::processes::JOB_VARIABLE;
use adom_protocol::{Code, Error, Result};

use super::handover::{INIT_ARGUMENT, RUNNING_INSIDE};
use crate::folder::Secrets;
use crate::own_folders::OwnFolders;
use crate::request::Request;
use crate::system::SYSTEM_FOLDERS;
use crate::view::View;

/// The places, inside the sandbox, of this executable and of the command's own folders.
const INIT_INSIDE: &str = "/run/adom/init";
pub const CACHES_INSIDE: &str = "/run/adom/cache";
pub const TEMP_INSIDE: &str = "/run/adom/tmp";
pub const USUAL_TEMP: &str = "/tmp";

/// The caches that tools look for in the home folder, whatever the environment says.
const HOME_CACHES: &[&str] = &[".cache", ".m2", ".node-gyp"];
/// What root can read of the system, though it is secret. No other user can read these anyway.
const ROOTS_SECRETS: &[&str] = &[
    "/etc/gshadow",
    "/etc/gshadow-",
    "/etc/shadow",
    "/etc/shadow-",
    "/etc/NetworkManager/system-connections",
    "/etc/ssh",
    "/etc/ssl/private",
    "/etc/wireguard",
];
const NO_PERMISSIONS: u32 = 0;

/// One of the folders that the command has to itself.
#[derive(Clone)]
pub struct OwnMount {
    /// Where the command finds it.
    pub inside: PathBuf,
    /// Where the daemon finds it.
    pub outside: PathBuf,
}

/// Everything that decides what is mounted where.
pub struct Layout<'a> {
    pub request: &'a Request,
    pub view: &'a View,
    pub secrets: &'a Secrets,
    pub own: &'a OwnFolders,
}

/// A bubblewrap command line in the making.
struct Mounts(Command);

impl Mounts {
    fn add(&mut self, option: &str, source: impl AsRef<OsStr>, destination: impl AsRef<OsStr>) {
        self.0.arg(option).arg(source).arg(destination);
    }

    /// Hides all that is in a folder.
    fn empty(&mut self, folder: &Path) {
        self.0.arg("--tmpfs").arg(folder);
    }

    /// Makes a file or a folder fail to open. `closed_file` is a file that nobody may open.
    fn close(&mut self, path: &Path, closed_file: &Path) {
        if path.is_dir() {
            self.0.args(["--perms", "0000", "--tmpfs"]).arg(path);
        } else {
            self.add("--ro-bind", closed_file, path);
        }
    }
}

/// Returns where the command finds its caches.
pub fn caches_inside() -> &'static Path {
    Path::new(CACHES_INSIDE)
}

impl Layout<'_> {
    /// Returns where the command finds its temp folder.
    ///
    /// That is `/tmp`, unless something has to be mounted inside `/tmp`. Landlock's right to write
    /// in a folder holds for all that is beneath it, and so would reach that mount too.
    pub fn temp_inside(&self) -> &'static Path {
        let View { folder, user_home, readable } = self.view;
        let mut mounted = [folder, user_home].into_iter().chain(readable);
        let is_usual_temp_in_use = mounted.any(|path| path.starts_with(USUAL_TEMP));
        Path::new(if is_usual_temp_in_use { TEMP_INSIDE } else { USUAL_TEMP })
    }

    /// Lists the folders in which the kernel lets the command write.
    pub fn own_mounts(&self) -> Vec<OwnMount> {
        vec![
            OwnMount { inside: self.temp_inside().to_owned(), outside: self.own.temp.clone() },
            OwnMount { inside: CACHES_INSIDE.into(), outside: self.own.caches.clone() },
        ]
    }

    /// Lists every path under which the command finds something of its own, links included.
    pub fn own_paths(&self) -> Vec<PathBuf> {
        let mut paths: Vec<_> = self.own_mounts().into_iter().map(|mount| mount.inside).collect();
        paths.extend(HOME_CACHES.iter().map(|cache| self.view.user_home.join(cache)));
        paths.extend(["/dev".into(), "/proc".into()]);
        paths
    }

    /// Makes the command that builds the sandbox, and starts `init` in it.
    pub fn command(&self, git_config: &str) -> Result<Command> {
        let mut mounts = Mounts(self.bare_command()?);
        mounts
            .0
            .args(["--unshare-user", "--unshare-pid", "--unshare-net", "--unshare-ipc"]);
        mounts
            .0
            .args(["--cap-drop", "ALL", "--proc", "/proc", "--dev", "/dev"]);

        let closed_file = self.own.running.path().join("closed");
        OpenOptions::new()
            .write(true)
            .create_new(true)
            .mode(NO_PERMISSIONS)
            .open(&closed_file)?;

        self.mount_system(&mut mounts, &closed_file);
        self.mount_own_folders(&mut mounts, git_config)?;
        for place in &self.view.readable {
            mounts.add("--ro-bind-try", place, place);
        }
        mounts.add("--bind", &self.view.folder, &self.view.folder);
        self.cover_secrets(&mut mounts, &closed_file)?;

        let Mounts(mut command) = mounts;
        command.args(["--remount-ro", "/", "--chdir", "/", INIT_INSIDE, INIT_ARGUMENT]);
        command.arg(self.temp_inside());
        Ok(command)
    }

    /// Makes a command that runs bubblewrap, with no variable but the mark of the command's
    /// processes. A variable such as `LD_PRELOAD` would act before anything is confined.
    fn bare_command(&self) -> Result<Command> {
        let bubblewrap = which::which("bwrap").map_err(|_| {
            Error::new(Code::CONFINEMENT_UNAVAILABLE, "Confining commands needs bubblewrap.")
                .hint("The owner can install the package `bubblewrap`.")
        })?;
        let mut command = Command::new(&bubblewrap);
        if self.request.has_terminal {
            // Ctrl-C goes to every process on the terminal, and must end only the command's own.
            command = Command::new("/bin/sh");
            command
                .args(["-c", r#"trap '' INT QUIT; exec "$0" "$@""#])
                .arg(&bubblewrap);
        }

        // Each is removed by name, because a terminal's library cannot see a cleared environment.
        for (name, _value) in std::env::vars_os() {
            command.env_remove(name);
        }
        for (name, value) in self.request.command.get_envs() {
            if name == JOB_VARIABLE {
                command.env(name, value.unwrap_or_default());
            }
        }
        command.current_dir("/");
        Ok(command)
    }

    fn mount_system(&self, mounts: &mut Mounts, closed_file: &Path) {
        for folder in SYSTEM_FOLDERS.iter().map(Path::new) {
            if let Ok(target) = folder.read_link() {
                mounts.add("--symlink", target, folder);
            } else if folder.is_dir() {
                mounts.add("--ro-bind", folder, folder);
            }
        }

        let user_home = &self.view.user_home;
        let state_folder = self.request.state_folder.root();
        let is_in_system = |path: &Path| SYSTEM_FOLDERS.iter().any(|it| path.starts_with(it));
        if is_in_system(user_home) {
            mounts.empty(user_home);
        }
        if is_in_system(state_folder) && !state_folder.starts_with(user_home) {
            mounts.empty(state_folder);
        }
        if adom_os::is_root() {
            for secret in ROOTS_SECRETS.iter().map(Path::new).filter(|path| path.exists()) {
                mounts.close(secret, closed_file);
            }
        }
    }

    fn mount_own_folders(&self, mounts: &mut Mounts, git_config: &str) -> Result<()> {
        let running = self.own.running.path();
        mounts.add("--ro-bind", adom_os::current_executable()?, INIT_INSIDE);
        mounts.add("--ro-bind", running, RUNNING_INSIDE);
        for OwnMount { inside, outside } in self.own_mounts() {
            mounts.add("--bind", outside, inside);
        }

        let user_home = &self.view.user_home;
        std::fs::write(running.join("gitconfig"), git_config)?;
        let git_config_inside = Path::new(RUNNING_INSIDE).join("gitconfig");
        mounts.add("--symlink", git_config_inside, user_home.join(".gitconfig"));
        for cache in HOME_CACHES {
            let link = user_home.join(cache);
            let mut mounted = self.view.readable.iter().chain([&self.view.folder]);
            if !mounted.any(|path| path.starts_with(&link)) {
                mounts.add("--symlink", CACHES_INSIDE, link);
            }
        }
        Ok(())
    }

    fn cover_secrets(&self, mounts: &mut Mounts, closed_file: &Path) -> Result<()> {
        for secret in &self.secrets.closed {
            mounts.close(secret, closed_file);
        }
        for (index, config) in self.secrets.redacted.iter().enumerate() {
            let copy = self.own.running.path().join(format!("redacted-{index}"));
            std::fs::write(&copy, &config.text)?;
            mounts.add("--ro-bind", copy, &config.path);
        }
        Ok(())
    }
}
