//! What makes two names one, and which names Windows would read as something else.

use std::io;
use std::path::{Path, PathBuf};

use unicode_normalization::UnicodeNormalization;

use crate::native;

/// The usual disks of macOS and Windows take names that [`fold`] alike for one.
pub const ARE_FOLDED: bool = cfg!(any(windows, target_os = "macos"));

const DEVICES: [&str; 6] = ["CON", "PRN", "AUX", "NUL", "CONIN$", "CONOUT$"];
/// Shares that lead to a whole disk, or to something other than files.
const SYSTEM_SHARES: [&str; 4] = ["ADMIN$", "IPC$", "PIPE", "MAILSLOT"];
/// macOS shows its data volume both here and at the root.
const DATA_VOLUME: &str = "/System/Volumes/Data";
/// Each reaches any file of a Mac by another path.
const MAC_BYWAYS: [&str; 4] = ["/.vol", "/.file", "/.nofollow", "/.resolve"];

/// The same for names that differ only in letter case or in how their accents are composed.
pub fn fold(name: &str) -> String {
    if name.is_ascii() {
        name.to_ascii_lowercase()
    } else {
        name.nfd()
            .flat_map(char::to_lowercase)
            .flat_map(char::to_uppercase)
            .flat_map(char::to_lowercase)
            .nfd()
            .collect()
    }
}

pub fn fold_path(path: &Path) -> PathBuf {
    fold(&path.to_string_lossy()).into()
}

/// An absolute path in the one spelling that paths are compared in. It refuses one that is not simply a file's.
pub fn plain(path: PathBuf) -> io::Result<PathBuf> {
    if cfg!(windows) {
        let text = plain_on_windows(path.to_str().ok_or_else(|| refused("it is not Unicode"))?)?;
        share_of(&text).map_or(Ok(()), require_known_share)?;
        Ok(text.into())
    } else if cfg!(target_os = "macos") {
        plain_on_mac(&path)
    } else {
        Ok(path)
    }
}

/// Refuses the name of a file to be made, if this system would take it for something else.
pub fn check(name: &std::ffi::OsStr) -> io::Result<()> {
    if cfg!(windows) {
        check_on_windows(&name.to_string_lossy())
    } else {
        Ok(())
    }
}

/// Merely looking at a share signs the owner in to its server, so an agent may not name a new one.
fn require_known_share(share: &str) -> io::Result<()> {
    let is_wsl = [r"\\wsl$\", r"\\wsl.localhost\"]
        .iter()
        .any(|host| fold(share).starts_with(host));
    let own_folders = [dirs::home_dir(), dirs::download_dir(), dirs::config_dir()]
        .into_iter()
        .flatten();
    let mut known = native::mapped_shares()
        .into_iter()
        .chain(own_folders.map(|folder| folder.display().to_string()));
    if is_wsl || known.any(|path| share_of(&path).is_some_and(|known| fold(known) == fold(share))) {
        return Ok(());
    }
    Err(refused("it is on a network share that the owner has not mapped to a drive letter"))
}

/// The `\\server\share` that a path starts with.
fn share_of(path: &str) -> Option<&str> {
    let end = path
        .strip_prefix(r"\\")?
        .match_indices('\\')
        .nth(1)
        .map_or(path.len(), |(at, _)| at + 2);
    Some(&path[..end])
}

fn plain_on_windows(path: &str) -> io::Result<String> {
    let path = path.replace('/', "\\");
    let path = match path.strip_prefix(r"\\?\").or(path.strip_prefix(r"\??\")) {
        Some(rest) if rest.get(..4).is_some_and(|start| start.eq_ignore_ascii_case(r"UNC\")) => {
            format!(r"\{}", &rest[3..])
        }
        Some(rest) if rest.get(1..2) == Some(":") => rest.to_owned(),
        _ => path,
    };
    let (root, rest) = match (share_of(&path), path.as_bytes()) {
        (Some(share), _) => {
            let (server, name) = share[2..].split_once('\\').unwrap_or_default();
            let is_system = SYSTEM_SHARES.contains(&name.to_uppercase().as_str())
                || name.len() == 2 && name.ends_with('$');
            if is_system
                || [server, name].iter().any(|part| {
                    part.is_empty() || part.contains('?') || check_on_windows(part).is_err()
                })
            {
                return Err(refused("it names a device or a system share"));
            }
            (share.to_owned(), &path[share.len()..])
        }
        (None, [drive, b':', b'\\', ..]) if drive.is_ascii_alphabetic() => {
            (path[..2].to_uppercase(), &path[2..])
        }
        _ => return Err(refused(r"it does not start with a drive, such as C:\")),
    };
    // Windows itself settles dots by their spelling, before it follows any link.
    let mut names = Vec::new();
    for name in rest.split('\\') {
        match name {
            "" | "." => {}
            ".." => drop(names.pop()),
            _ => names.push(check_on_windows(name).map(|()| name)?),
        }
    }
    Ok(format!("{root}\\{}", names.join("\\")))
}

/// `*` and `?` pass, for globs. Windows refuses them in a name by itself.
fn check_on_windows(name: &str) -> io::Result<()> {
    let stem = name.split('.').next().unwrap_or_default().trim_end().to_uppercase();
    let port = stem.strip_prefix("COM").or(stem.strip_prefix("LPT"));
    let why = if name.contains(':') {
        "names an alternate data stream"
    } else if name.contains(|c| c < ' ' || r#"<>"|\/"#.contains(c)) {
        "holds a character that Windows forbids"
    } else if name.ends_with(['.', ' ']) {
        "ends in a dot or a space, which Windows drops"
    } else if DEVICES.contains(&stem.as_str())
        || port.is_some_and(|port| port.chars().count() == 1 && "0123456789¹²³".contains(port))
    {
        "is the name of a device on Windows"
    } else {
        return Ok(());
    };
    Err(refused(&format!("{name:?} {why}")))
}

fn plain_on_mac(path: &Path) -> io::Result<PathBuf> {
    let folded = fold_path(path);
    let path = if folded.starts_with(fold(DATA_VOLUME)) {
        Path::new("/").join(
            path.iter()
                .skip(Path::new(DATA_VOLUME).iter().count())
                .collect::<PathBuf>(),
        )
    } else {
        path.to_owned()
    };
    if MAC_BYWAYS.iter().any(|byway| fold_path(&path).starts_with(byway)) {
        return Err(refused("it reaches files by a way that is not their own path"));
    }
    Ok(path)
}

fn refused(why: &str) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidInput, why)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    #[test]
    fn every_spelling_of_a_windows_path_becomes_one() {
        for spelling in
            [r"C:\a\b.txt", "c:/a//./b.txt", r"\\?\c:\a\b.txt", r"\??\C:\..\a\x\..\b.txt\"]
        {
            assert_eq!(plain_on_windows(spelling).unwrap(), r"C:\a\b.txt");
        }
        for spelling in [r"\\nas\parts\a", r"\\?\unc\nas\parts\a", "//nas/parts/../a"] {
            assert_eq!(plain_on_windows(spelling).unwrap(), r"\\nas\parts\a");
        }
        assert_eq!(
            plain_on_windows(r"D:\console\com10\*\nullable.c").unwrap(),
            r"D:\console\com10\*\nullable.c"
        );
    }

    #[test]
    fn windows_devices_streams_and_relative_paths_are_refused() {
        let devices = [
            r"C:\a\NUL",
            r"C:\con.txt",
            r"C:\Com¹ .x\a",
            r"\\.\C:\a",
            r"\\.\pipe\a",
            r"\\?\GLOBALROOT\Device\a",
            r"\\?\Volume{1}\a",
        ];
        let others = [
            r"C:\a.txt:hidden",
            r"C:\.adom::$INDEX_ALLOCATION\a",
            r"C:\id_rsa.",
            r"C:\id_rsa ",
            "C:a",
            r"\a",
            "a",
            r"\\localhost\c$\a",
            r"\\nas",
            "é",
        ];
        for path in devices.iter().chain(&others) {
            assert!(plain_on_windows(path).is_err(), "{path}");
        }
        assert!(
            require_known_share(r"\\elsewhere\share").is_err()
                && require_known_share(r"\\WSL$\Ubuntu").is_ok()
        );
    }

    #[test]
    #[cfg(unix)]
    fn a_macs_other_ways_to_a_file_are_undone_or_refused() {
        let plain = |path: &str| plain_on_mac(Path::new(path)).ok();
        assert_eq!(plain("/system/Volumes/Data/Users/o/.adom"), Some("/Users/o/.adom".into()));
        assert_eq!(plain("/System/Volumes/Database"), Some("/System/Volumes/Database".into()));
        assert_eq!(
            [plain("/.vol/1/2"), plain("/System/Volumes/Data/.NOFOLLOW/Users")],
            [None, None]
        );
    }

    #[test]
    fn case_and_composition_fold_away() {
        assert_eq!(
            [fold("BÜRO"), fold(".ſSH"), fold(".ẞh")],
            [fold("bu\u{308}ro"), fold(".ssh"), fold(".ssh")]
        );
        assert_ne!(fold("büro"), fold("buro"));
    }

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(5), failure_persistence: None, ..Config::default() })]

        #[test]
        fn a_plain_windows_path_stays_as_it_is(path in r"(\\\\\?\\)?(c:\\|\\\\|UNC\\)?[aé.:$ \\/]{0,12}") {
            if let Ok(plain) = plain_on_windows(&path) {
                prop_assert!(!plain[2..].contains(':') && !plain.split('\\').any(|name| name.ends_with('.')));
                prop_assert_eq!(plain_on_windows(&plain).unwrap(), plain);
            }
        }
    }
}
