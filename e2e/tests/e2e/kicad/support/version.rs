//! The two versions of KiCad that are tested, and where each is installed.

use std::path::PathBuf;

use adom_e2e::executable;

/// A major version of KiCad.
#[derive(Clone, Copy, PartialEq)]
pub enum Version {
    /// The system's own package.
    Nine,
    /// A copy that `cargo xtask test` unpacks into the build folder.
    Ten,
}

impl Version {
    /// Returns the number that KiCad puts in the names of its folders and variables.
    pub fn number(self) -> u32 {
        match self {
            Self::Nine => 9,
            Self::Ten => 10,
        }
    }

    /// Returns the folder of this version's programs.
    pub fn programs(self) -> PathBuf {
        self.prefix().join("bin")
    }

    /// Returns the folder of this version's demo projects.
    pub fn demos(self) -> PathBuf {
        self.prefix().join("share/kicad/demos").canonicalize().unwrap()
    }

    fn prefix(self) -> PathBuf {
        if self == Self::Nine {
            return "/usr".into();
        }

        // The copy lies beside the folder that has the built executables, such as `target/debug`.
        let cli = executable("adom-desktop");
        let profile_folder = cli.parent().unwrap();
        let prefix = profile_folder.with_file_name("kicad-10");
        // `cargo xtask test` writes this file last, once the copy is whole.
        let is_unpacked = prefix.join("receipt").exists();
        assert!(is_unpacked, "KiCad 10 is not unpacked; run `cargo xtask test`");
        prefix
    }
}
