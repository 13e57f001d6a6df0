//! KiCad's version numbers, and which of several versions to prefer.

use std::cmp::Reverse;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use adom_os::modified_time;

/// Nightly builds have this minor number.
const NIGHTLY_MINOR: u32 = 99;

/// The numbers of a version. They compare as numbers, so 10 is later than 9.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Version {
    pub major: u32,
    pub minor: u32,
    patch: u32,
}

impl Version {
    /// Reads the start of a text such as `9.0.8+dfsg-1`. A number that is missing is 0.
    pub fn parse(text: &str) -> Self {
        let pieces = text.split(|c: char| !c.is_ascii_digit());
        let mut numbers = pieces.map(|digits| digits.parse().unwrap_or(0));
        let major = numbers.next().unwrap_or(0);
        let minor = numbers.next().unwrap_or(0);
        let patch = numbers.next().unwrap_or(0);
        Self { major, minor, patch }
    }

    /// Returns a key that sorts the newest release first. Nightly builds come last, since no
    /// release can open the files that they save.
    pub fn preference(self) -> impl Ord + use<> {
        let is_nightly = self.minor == NIGHTLY_MINOR;
        (is_nightly, Reverse(self))
    }
}

/// The key under which an installation's version is cached. Asking KiCad for its version takes a
/// third of a second. The key includes the modification time, so an upgrade gives a new key.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct VersionKey {
    path: PathBuf,
    modified: Option<SystemTime>,
}

impl VersionKey {
    /// Returns the key of the installation that is at `path` at present.
    pub fn of(path: &Path) -> Self {
        Self { path: path.to_owned(), modified: modified_time(path) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ten_comes_after_nine() {
        assert!(Version::parse("10.0.1-rc1") > Version::parse("9.0.8+dfsg-1"));
    }
}
