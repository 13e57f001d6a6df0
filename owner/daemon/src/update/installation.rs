//! The installed executables, and exchanging them for a release's.
//!
//! The work is done in a staging folder beside the executables, since a rename cannot leave its
//! disk. A release is unpacked there, its parts are moved to `new`, and the installed parts are
//! moved to `old`.

use std::env::consts::EXE_SUFFIX;
use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use adom_fetch::Limits;
use adom_log::LogError;
use adom_protocol::{Code, Error, Result};

/// The most that a release's archive may hold.
pub const LIMITS: Limits = Limits { bytes: 2 << 30, entries: 1000, allows_links: false };

const DAEMON_PROGRAM: &str = "adom-bridge";
const CLI_PROGRAM: &str = "adom-desktop";
const MAC_BUNDLE: &str = "Adom Bridge.app";
/// The folder within a Mac's bundle that holds its executables.
const BUNDLE_PROGRAMS: &str = "Contents/MacOS";

const UNPACKED_FOLDER: &str = "unpacked";
const NEW_FOLDER: &str = "new";
const OLD_FOLDER: &str = "old";

/// One executable, or one whole bundle, that an update replaces.
struct Part {
    installed_path: PathBuf,
    /// Its name in a release's archive.
    name: String,
}

impl Part {
    fn executable(installed_path: PathBuf, program: &str) -> Self {
        Self { installed_path, name: format!("{program}{EXE_SUFFIX}") }
    }
}

/// The files that make up the installed product. Its operations block.
pub struct Installation {
    /// The parts in the order in which they are replaced. The one with the daemon is last.
    parts: Vec<Part>,
    staging: PathBuf,
}

impl Installation {
    /// Finds the installation that the executable `daemon` belongs to.
    ///
    /// `tag` goes in the staging folder's name, so that daemons which share one installation each
    /// have a staging folder of their own.
    pub(super) fn of(daemon: &Path, tag: &str) -> Self {
        let staging_name = format!(".adom-update-{tag}");
        if let Some(bundle) = bundle_of(daemon) {
            // A bundle's signature covers all of it, so it is replaced whole.
            let part = Part { installed_path: bundle.into(), name: MAC_BUNDLE.into() };
            return Self { parts: vec![part], staging: bundle.with_file_name(staging_name) };
        }

        let mut parts = Vec::new();
        for program in [adom_os::WINDOW_PROGRAM, CLI_PROGRAM] {
            let path = adom_os::sibling_executable(daemon, program);
            if path.exists() {
                parts.push(Part::executable(path, program));
            }
        }
        // The daemon goes last. If a swap is cut off part way, the old daemon is then still in
        // place, and will try the update again.
        parts.push(Part::executable(daemon.into(), DAEMON_PROGRAM));
        Self { parts, staging: daemon.with_file_name(staging_name) }
    }

    /// Removes the staging folder, with whatever an earlier update left in it.
    pub(super) fn remove_staging(&self) {
        std::fs::remove_dir_all(&self.staging).or_debug("no staged update was removed");
    }

    /// Makes an empty staging folder. It fails if the installation cannot be changed.
    pub(super) fn prepare_staging(&self) -> Result<()> {
        self.remove_staging();
        for name in [UNPACKED_FOLDER, NEW_FOLDER, OLD_FOLDER] {
            let made = std::fs::create_dir_all(self.staging.join(name));
            made.map_err(|cause| self.not_writable_error(&cause))?;
        }
        Ok(())
    }

    fn not_writable_error(&self, cause: &io::Error) -> Error {
        // The empty name leaves the folder that holds the staging folder and the installed parts.
        let folder = self.staging.with_file_name("");
        let message = format!("{} cannot be changed: {cause}.", folder.display());
        Error::new(Code::INSTALL_NOT_WRITABLE, message)
            .hint("The owner can update it as it was installed, such as with a newer package.")
    }

    /// Unpacks a release into the prepared staging folder, ready for [`Self::swap`].
    pub(super) fn stage(&self, archive: File) -> Result<()> {
        let unpacked = self.staging.join(UNPACKED_FOLDER);
        if cfg!(windows) {
            adom_fetch::unpack_zip(archive, &unpacked, LIMITS)?;
        } else {
            adom_fetch::unpack_tar_gz(archive, &unpacked, LIMITS)?;
        }
        for part in &self.parts {
            std::fs::rename(find_in_release(&unpacked, &part.name)?, self.new_path(part))?;
        }
        Ok(())
    }

    /// Returns the path of the new daemon's executable, as it waits to be swapped in.
    pub fn staged_daemon(&self) -> PathBuf {
        let part_with_daemon = self.parts.last();
        match part_with_daemon {
            Some(part) if part.name != MAC_BUNDLE => self.new_path(part),
            _ => {
                let bundle = self.staging.join(NEW_FOLDER).join(MAC_BUNDLE);
                bundle.join(BUNDLE_PROGRAMS).join(DAEMON_PROGRAM)
            }
        }
    }

    /// Puts the staged parts in the place of the installed ones, which are kept.
    pub fn swap(&self) -> io::Result<()> {
        for part in &self.parts {
            adom_os::replace(&part.installed_path, &self.new_path(part), &self.old_path(part))?;
        }
        Ok(())
    }

    /// Undoes as much of [`Self::swap`] as was done.
    pub fn roll_back(&self) -> io::Result<()> {
        for part in self.parts.iter().rev() {
            let new = self.new_path(part);
            let old = self.old_path(part);
            let was_swapped = old.exists() && !new.exists();
            // This is the swap in reverse: `old` is installed, and the release returns to `new`.
            if was_swapped {
                adom_os::replace(&part.installed_path, &old, &new)?;
            }
        }
        Ok(())
    }

    fn new_path(&self, part: &Part) -> PathBuf {
        self.staging.join(NEW_FOLDER).join(&part.name)
    }

    fn old_path(&self, part: &Part) -> PathBuf {
        self.staging.join(OLD_FOLDER).join(&part.name)
    }
}

/// Returns the Mac's application bundle that an executable is in, if it is in one.
fn bundle_of(executable: &Path) -> Option<&Path> {
    let folder = executable.parent()?;
    if !folder.ends_with(BUNDLE_PROGRAMS) {
        return None;
    }
    folder.parent()?.parent()
}

/// Finds a part in an unpacked release. A Mac's release has its executables inside the bundle,
/// where the CLI's name ends in `-cli`.
fn find_in_release(unpacked: &Path, name: &str) -> Result<PathBuf> {
    let in_bundle = unpacked.join(MAC_BUNDLE).join(BUNDLE_PROGRAMS);
    for folder in [unpacked, &in_bundle] {
        for path in [folder.join(name), folder.join(format!("{name}-cli"))] {
            if path.exists() {
                return Ok(path);
            }
        }
    }
    Err(Error::new(Code::INVALID_ARCHIVE, format!("The release has no {name}.")))
}

#[cfg(test)]
#[cfg(unix)]
mod tests {
    use std::process::Command;

    use super::*;

    const RELEASED_FILES: [&str; 2] = [
        "Adom Bridge.app/Contents/MacOS/adom-bridge",
        "Adom Bridge.app/Contents/MacOS/adom-desktop-cli",
    ];

    fn write_all(root: &Path, names: [&str; 2], content: &str) {
        for name in names {
            let path = root.join(name);
            std::fs::create_dir_all(path.parent().unwrap()).unwrap();
            std::fs::write(path, content).unwrap();
        }
    }

    fn make_mac_release(root: &Path) -> File {
        write_all(root, RELEASED_FILES, "new");
        let mut tar = Command::new("tar");
        tar.args(["czf", "release", MAC_BUNDLE]).current_dir(root);
        assert!(tar.status().unwrap().success());
        File::open(root.join("release")).unwrap()
    }

    /// Installs a daemon and a CLI at these paths, and updates them from a Mac's release and back.
    fn check_swap_and_roll_back(installed: [&str; 2]) {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path();
        let release = make_mac_release(root);
        write_all(root, installed, "old");
        let contents = || installed.map(|name| std::fs::read_to_string(root.join(name)).unwrap());

        let [daemon, _cli] = installed;
        let installation = Installation::of(&root.join(daemon), "tag");
        installation.prepare_staging().unwrap();
        installation.stage(release).unwrap();
        assert!(installation.staged_daemon().is_file());

        // Rolling back before a swap changes nothing.
        installation.roll_back().unwrap();
        assert_eq!(contents(), ["old"; 2]);
        installation.swap().unwrap();
        assert_eq!(contents(), ["new"; 2]);
        installation.roll_back().unwrap();
        assert_eq!(contents(), ["old"; 2]);
    }

    #[test]
    fn a_mac_release_replaces_a_renamed_bundle_whole_and_rolls_back() {
        check_swap_and_roll_back([
            "Mine.app/Contents/MacOS/adom-bridge",
            "Mine.app/Contents/MacOS/adom-desktop-cli",
        ]);
    }

    #[test]
    fn a_mac_release_replaces_loose_executables_and_rolls_back() {
        check_swap_and_roll_back(["bin/adom-bridge", "bin/adom-desktop"]);
    }
}
