//! The folders that belong to the operating system, or to the sandbox itself.

use std::path::Path;

/// The folders of the system's own programs and settings, which every command may read.
pub const SYSTEM_FOLDERS: &[&str] = if cfg!(target_os = "macos") {
    MACOS_FOLDERS
} else {
    LINUX_FOLDERS
};
/// These have their links resolved. All of `/System` would include the volume of the owner's files.
pub const MACOS_FOLDERS: &[&str] = &[
    "/Applications",
    "/Library/Apple",
    "/Library/Developer",
    "/Library/Frameworks",
    "/Library/Java",
    "/Library/Perl",
    "/Library/Preferences/com.apple.dt.Xcode.plist",
    "/Library/Python",
    "/Library/Ruby",
    "/System/Cryptexes",
    "/System/Library",
    "/System/Volumes/Preboot/Cryptexes",
    "/bin",
    "/nix",
    "/opt",
    "/private/etc",
    "/private/var/db/dyld",
    "/private/var/db/timezone",
    "/private/var/select",
    "/sbin",
    "/usr",
];
const LINUX_FOLDERS: &[&str] = &[
    "/usr",
    "/bin",
    "/sbin",
    "/lib",
    "/lib32",
    "/lib64",
    "/etc",
    "/opt",
    "/nix",
    "/sys",
    "/home/linuxbrew",
];
/// The folder, inside the sandbox, in which the command has its own temp folder and caches.
const SANDBOX_FOLDER: &str = "/run/adom";
/// The folders that a sandbox fills with things of its own.
pub const REPLACED_FOLDERS: &[&str] = &["/dev", "/proc", SANDBOX_FOLDER];

/// Says whether `folder` is so much a part of the system that no command can be confined to it.
pub fn is_system_place(folder: &Path) -> bool {
    let holds_system_folder = SYSTEM_FOLDERS
        .iter()
        .chain(REPLACED_FOLDERS)
        .any(|system| Path::new(system).starts_with(folder));
    let is_in_machinery = REPLACED_FOLDERS
        .iter()
        .chain(&["/sys", "/etc", "/private/etc"])
        .any(|system| folder.starts_with(system));
    // This is where `/tmp` leads on macOS.
    let is_temp_folder = folder == Path::new("/private/tmp");
    holds_system_folder || is_in_machinery || is_temp_folder
}
