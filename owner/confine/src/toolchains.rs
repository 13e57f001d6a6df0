//! Finding the compilers and interpreters that the owner has installed outside the system's folders.
//!
//! A command may read these and nothing else of the home folder. So each is named as narrowly as it
//! can be: `.cargo/bin` and not `.cargo`, which also holds the owner's token for crates.io.

use std::path::{Path, PathBuf};

use crate::system::SYSTEM_FOLDERS;

/// The places under the home folder where version managers and vendors install toolchains.
const KNOWN_PLACES: &[&str] = &[
    ".arduino15/packages",
    ".asdf/installs",
    ".asdf/plugins",
    ".asdf/shims",
    ".bun/bin",
    ".cargo/bin",
    ".deno/bin",
    ".espressif",
    ".local/bin",
    ".local/lib",
    ".local/pipx/venvs",
    ".local/share/fnm",
    ".local/share/mise",
    ".local/share/pipx/venvs",
    ".local/share/uv/python",
    ".local/share/uv/tools",
    ".local/xPacks",
    ".nvm/versions",
    ".pico-sdk",
    ".platformio/penv",
    ".pyenv",
    ".rbenv",
    ".rustup",
    ".sdkman/candidates",
    ".tool-versions",
    ".volta",
];
/// The variables with which the owner says where a toolchain or a vendor's SDK is.
pub const PLACE_VARIABLES: &[&str] = &[
    "ANDROID_HOME",
    "ANDROID_NDK_HOME",
    "GNUARMEMB_TOOLCHAIN_PATH",
    "GOROOT",
    "IDF_PATH",
    "IDF_TOOLS_PATH",
    "JAVA_HOME",
    "PICO_SDK_PATH",
    "PICO_TOOLCHAIN_PATH",
    "PYENV_ROOT",
    "RUSTUP_HOME",
    "ZEPHYR_BASE",
    "ZEPHYR_SDK_INSTALL_DIR",
];
/// What the programs in a `bin` keep beside it.
const INSTALLATION_PARTS: &[&str] = &["include", "lib", "lib64", "libexec", "pyvenv.cfg", "share"];

/// Lists the toolchains that exist. The list may repeat a place, or hold one inside another.
pub fn find(user_home: &Path) -> Vec<PathBuf> {
    let mut places: Vec<_> = KNOWN_PLACES.iter().map(|place| user_home.join(place)).collect();
    places.extend(PLACE_VARIABLES.iter().filter_map(std::env::var_os).map(PathBuf::from));
    for folder in search_path() {
        if is_outside_system(&folder, user_home) {
            places.extend(installation_around(&folder, user_home));
            places.push(folder);
        }
    }
    places.retain(|place| is_outside_system(place, user_home) && place.exists());
    places
}

/// Lists the folders of the owner's `PATH`.
pub fn search_path() -> Vec<PathBuf> {
    let variable = std::env::var_os("PATH").unwrap_or_default();
    std::env::split_paths(&variable)
        .filter(|folder| folder.is_absolute())
        .collect()
}

fn is_outside_system(place: &Path, user_home: &Path) -> bool {
    let is_in_system = SYSTEM_FOLDERS.iter().any(|system| place.starts_with(system));
    place.is_absolute() && (place.starts_with(user_home) || !is_in_system)
}

/// Lists what the programs in a folder of the `PATH` need from beside that folder.
fn installation_around(programs: &Path, user_home: &Path) -> Vec<PathBuf> {
    let Some(prefix) = programs.parent() else { return Vec::new() };
    // In these two, `share` and its like hold the owner's own data. A repository is the owner's
    // work, even if its `bin` is on the `PATH`.
    let is_owners_own =
        prefix == user_home || prefix == user_home.join(".local") || prefix.join(".git").exists();
    if !programs.ends_with("bin") || is_owners_own {
        return Vec::new();
    }

    let mut parts: Vec<_> = INSTALLATION_PARTS.iter().map(|part| prefix.join(part)).collect();
    for program in adom_os::paths_in(programs) {
        // A cross compiler such as `arm-none-eabi-gcc` keeps its libraries in `arm-none-eabi`.
        let name = program.file_name().unwrap_or_default().to_string_lossy();
        if let Some(target) = name.strip_suffix("-gcc")
            && target.contains('-')
        {
            parts.push(prefix.join(target));
        }
    }
    parts.retain(|part| part.exists());
    parts
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cross_compiler_brings_its_libraries_and_nothing_else_from_beside_it() {
        let home = tempfile::tempdir().unwrap();
        let prefix = home.path().join("gcc-arm");
        for folder in ["bin", "lib", "arm-none-eabi", "notes"] {
            std::fs::create_dir_all(prefix.join(folder)).unwrap();
        }
        std::fs::write(prefix.join("bin/arm-none-eabi-gcc"), "").unwrap();

        let mut found = installation_around(&prefix.join("bin"), home.path());
        found.sort();

        assert_eq!(found, [prefix.join("arm-none-eabi"), prefix.join("lib")]);
    }

    #[test]
    fn the_owners_data_beside_their_own_programs_is_no_toolchain() {
        let home = tempfile::tempdir().unwrap();
        std::fs::create_dir_all(home.path().join(".local/share/keyrings")).unwrap();

        assert!(installation_around(&home.path().join(".local/bin"), home.path()).is_empty());
    }
}
