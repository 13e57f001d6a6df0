//! The installed executables, and exchanging them for a release's.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use adom_fetch::Limits;
use adom_protocol::{Code, Error, Result};

pub const LIMITS: Limits = Limits { bytes: 2 << 30, entries: 1000, allows_links: false };
const BUNDLE: &str = "Adom Bridge.app";

/// One thing that an update replaces.
struct Part {
    installed: PathBuf,
    /// In a release's archive.
    name: String,
}

pub struct Installation {
    parts: Vec<Part>,
    /// Beside the parts, since a rename cannot leave its disk.
    workshop: PathBuf,
}

impl Installation {
    /// `tag` keeps apart the daemons that share one.
    pub fn of(daemon: &Path, tag: &str) -> Self {
        let is_bundled = daemon
            .parent()
            .is_some_and(|folder| folder.ends_with("Contents/MacOS"));
        // A bundle's signature covers all of it.
        let bundle = daemon.ancestors().nth(3).filter(|_| is_bundled);
        let part = |installed, name| Part {
            installed,
            name: format!("{name}{}", std::env::consts::EXE_SUFFIX),
        };
        let parts = match bundle {
            Some(bundle) => vec![Part { installed: bundle.into(), name: BUNDLE.into() }],
            // The daemon is last, so that one which is cut off part way is still old, and updates again.
            None => [adom_os::WINDOW_PROGRAM, "adom-desktop"]
                .map(|name| part(adom_os::sibling(daemon, name), name))
                .into_iter()
                .filter(|part| part.installed.exists())
                .chain([part(daemon.into(), "adom-bridge")])
                .collect(),
        };
        Self {
            parts,
            workshop: bundle.unwrap_or(daemon).with_file_name(format!(".adom-update-{tag}")),
        }
    }

    /// Throws away what an earlier update left.
    pub fn tidy(&self) {
        let _ = std::fs::remove_dir_all(&self.workshop);
    }

    pub fn make_room(&self) -> Result<()> {
        self.tidy();
        let make = |name| std::fs::create_dir_all(self.workshop.join(name));
        ["unpacked", "new", "old"]
            .into_iter()
            .try_for_each(make)
            .map_err(|cause| {
                let folder = self.workshop.with_file_name("");
                Error::new(
                    Code::INSTALL_NOT_WRITABLE,
                    format!("{} cannot be changed: {cause}.", folder.display()),
                )
                .hint("The owner can update it as it was installed, such as with a newer package.")
            })
    }

    /// After [`Self::make_room`].
    pub fn stage(&self, archive: File) -> Result<()> {
        let unpacked = self.workshop.join("unpacked");
        if cfg!(windows) {
            adom_fetch::unpack_zip(archive, &unpacked, LIMITS)?;
        } else {
            adom_fetch::unpack_tar_gz(archive, &unpacked, LIMITS)?;
        }
        let places = [unpacked.clone(), unpacked.join(BUNDLE).join("Contents/MacOS")];
        self.parts.iter().try_for_each(|Part { name, .. }| {
            let spellings = |place: &PathBuf| [place.join(name), place.join(format!("{name}-cli"))];
            let found = places
                .iter()
                .flat_map(spellings)
                .find(|path| path.exists())
                .ok_or_else(|| {
                    Error::new(Code::INVALID_ARCHIVE, format!("The release has no {name}."))
                })?;
            Ok(std::fs::rename(found, self.workshop.join("new").join(name))?)
        })
    }

    /// The daemon's executable, as it waits to be swapped in.
    pub fn staged_daemon(&self) -> PathBuf {
        let new = self.workshop.join("new");
        match self.parts.last().map(|part| part.name.as_str()) {
            Some(BUNDLE) | None => new.join(BUNDLE).join("Contents/MacOS/adom-bridge"),
            Some(name) => new.join(name),
        }
    }

    pub fn swap(&self) -> io::Result<()> {
        self.parts.iter().try_for_each(|Part { installed, name }| {
            let [new, old] = ["new", "old"].map(|folder| self.workshop.join(folder).join(name));
            adom_os::replace(installed, &new, &old)
        })
    }

    /// Undoes as much of [`Self::swap`] as was done.
    pub fn roll_back(&self) -> io::Result<()> {
        self.parts.iter().rev().try_for_each(|Part { installed, name }| {
            let [new, old] = ["new", "old"].map(|folder| self.workshop.join(folder).join(name));
            if old.exists() && !new.exists() {
                adom_os::replace(installed, &old, &new)
            } else {
                Ok(())
            }
        })
    }
}

#[cfg(test)]
#[cfg(unix)]
mod tests {
    use std::process::Command;

    use super::*;

    fn write(root: &Path, names: &[&str], content: &str) {
        for path in names.iter().map(|name| root.join(name)) {
            std::fs::create_dir_all(path.with_file_name("")).unwrap();
            std::fs::write(path, content).unwrap();
        }
    }

    #[test]
    fn a_mac_release_replaces_a_bundle_whole_or_loose_executables_and_rolls_back() {
        let bundled = ["adom-bridge", "adom-desktop-cli"]
            .map(|name| format!("{BUNDLE}/Contents/MacOS/{name}"));
        let renamed = bundled.clone().map(|name| name.replace("Adom Bridge", "Mine"));
        for names in
            [renamed.each_ref().map(String::as_str), ["bin/adom-bridge", "bin/adom-desktop"]]
        {
            let folder = tempfile::tempdir().unwrap();
            let root = folder.path();
            write(root, &bundled.each_ref().map(String::as_str), "new");
            assert!(
                Command::new("tar")
                    .args(["czf", "release", BUNDLE])
                    .current_dir(root)
                    .status()
                    .unwrap()
                    .success()
            );
            write(root, &names, "old");
            let contents = || names.map(|name| std::fs::read_to_string(root.join(name)).unwrap());

            let installation = Installation::of(&root.join(names[0]), "a");
            installation.make_room().unwrap();
            installation.stage(File::open(root.join("release")).unwrap()).unwrap();
            assert!(installation.staged_daemon().is_file());
            installation.roll_back().unwrap();
            assert_eq!(contents(), ["old"; 2]);
            installation.swap().unwrap();
            assert_eq!(contents(), ["new"; 2]);
            installation.roll_back().unwrap();
            assert_eq!(contents(), ["old"; 2]);
        }
    }
}
