//! The file of a profile's cookies, and the record of whether the keychain protects it.
//!
//! While cookies are being converted, the old file is *set aside*. It comes back unless the
//! conversion is known to have finished, so not even a crash loses a sign-in.

use std::io;
use std::path::PathBuf;

use adom_os::store;

use super::flags;

/// An empty file whose presence says that the keychain holds the key to the profile's cookies.
const MARKER: &str = "uses-keychain";
/// Where browsers keep their cookies, which differs by system and by version.
const COOKIE_FILES: [&str; 2] = ["Default/Cookies", "Default/Network/Cookies"];
const SET_ASIDE_EXTENSION: &str = "unconverted";

/// Where the key to a browser's cookies is.
#[derive(Clone, Copy)]
pub enum Protection {
    /// It is a constant in the browser.
    None,
    /// It is in the system's keychain.
    Keychain,
}

impl Protection {
    /// Returns the flags that give a browser this protection.
    pub fn flags(self) -> &'static [&'static str] {
        match self {
            Self::None => flags::WITHOUT_KEYCHAIN,
            Self::Keychain => flags::WITH_KEYCHAIN,
        }
    }
}

/// The cookies of a profile that no browser has open.
pub struct CookieStore {
    user_data_folder: PathBuf,
}

impl CookieStore {
    /// Opens the store of a profile, which may be new, and clears up after a conversion that was
    /// cut short.
    pub fn open(user_data_folder: PathBuf) -> io::Result<Self> {
        std::fs::create_dir_all(&user_data_folder)?;
        let store = Self { user_data_folder };
        if store.is_protected() {
            store.remove_set_aside()?;
        } else {
            store.roll_back()?;
        }
        Ok(store)
    }

    /// Says whether the cookies can be read only with the keychain.
    pub fn is_protected(&self) -> bool {
        self.user_data_folder.join(MARKER).exists()
    }

    /// Says whether there are cookies that were written without the keychain.
    pub fn needs_conversion(&self) -> bool {
        // On Windows a browser always uses the system's protection, whatever its flags.
        !cfg!(windows) && self.files().any(|file| file.exists())
    }

    /// Moves the cookies out of the browser's sight, so that it starts a new file.
    pub fn set_aside(&self) -> io::Result<()> {
        for file in self.files().filter(|file| file.exists()) {
            std::fs::rename(&file, file.with_extension(SET_ASIDE_EXTENSION))?;
            store::remove(&file.with_file_name("Cookies-journal"))?;
        }
        Ok(())
    }

    /// Brings back any cookies that were set aside.
    pub fn roll_back(&self) -> io::Result<()> {
        for file in self.files() {
            let set_aside = file.with_extension(SET_ASIDE_EXTENSION);
            if set_aside.exists() {
                // SQLite would apply the new file's journal to the old file.
                store::remove(&file.with_file_name("Cookies-journal"))?;
                std::fs::rename(set_aside, file)?;
            }
        }
        Ok(())
    }

    /// Records that the keychain protects the cookies, and deletes any that were set aside.
    pub fn mark_protected(&self) -> io::Result<()> {
        store::write(&self.user_data_folder.join(MARKER), b"")?;
        self.remove_set_aside()
    }

    fn remove_set_aside(&self) -> io::Result<()> {
        for file in self.files() {
            store::remove(&file.with_extension(SET_ASIDE_EXTENSION))?;
        }
        Ok(())
    }

    fn files(&self) -> impl Iterator<Item = PathBuf> {
        COOKIE_FILES.iter().map(|name| self.user_data_folder.join(name))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_conversion_that_was_cut_short_gives_the_old_cookies_back() {
        let folder = tempfile::tempdir().unwrap();
        let file = folder.path().join(COOKIE_FILES[0]);
        std::fs::create_dir(folder.path().join("Default")).unwrap();
        std::fs::write(&file, "old").unwrap();
        CookieStore::open(folder.path().into()).unwrap().set_aside().unwrap();
        std::fs::write(&file, "half of the new").unwrap();

        let store = CookieStore::open(folder.path().into()).unwrap();

        assert!(!store.is_protected());
        assert_eq!(std::fs::read_to_string(file).unwrap(), "old");
    }
}
