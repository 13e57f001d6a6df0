//! The several spellings that Windows accepts for one path, and the names that it treats specially.

use std::io;

use super::refusal;
use super::shares::{SHARE_PREFIX, share_of};

/// These name a device in any folder and with any extension.
const DEVICES: [&str; 6] = ["CON", "PRN", "AUX", "NUL", "CONIN$", "CONOUT$"];
/// `COM` or `LPT` followed by one of these names a port, which is a device too.
const PORT_DIGITS: &str = "0123456789¹²³";
/// No name may hold one of these, or a control character.
const FORBIDDEN_CHARACTERS: &str = r#"<>"|\/"#;
/// These shares lead to a whole disk, or to something other than files.
const SYSTEM_SHARES: [&str; 4] = ["ADMIN$", "IPC$", "PIPE", "MAILSLOT"];

/// Rewrites an absolute path as `C:\a\b` or `\\server\share\a\b`, and checks each name in it.
pub fn normalize(path: &str) -> io::Result<String> {
    let path = without_verbatim_prefix(path.replace('/', "\\"));
    let root = root_of(&path)?;

    // Windows itself resolves `.` and `..` by their spelling, before it follows any link.
    let mut names = Vec::new();
    for name in path[root.len()..].split('\\') {
        match name {
            "" | "." => {}
            ".." => {
                names.pop();
            }
            _ => {
                check_name(name)?;
                names.push(name);
            }
        }
    }
    Ok(format!("{root}\\{}", names.join("\\")))
}

/// Turns `\\?\C:\a` into `C:\a` and `\\?\UNC\server\a` into `\\server\a`, and likewise for `\??\`.
fn without_verbatim_prefix(path: String) -> String {
    let Some(rest) = path.strip_prefix(r"\\?\").or(path.strip_prefix(r"\??\")) else {
        return path;
    };
    if let Some((start, from_server)) = rest.split_at_checked(r"UNC\".len())
        && start.eq_ignore_ascii_case(r"UNC\")
    {
        return format!("{SHARE_PREFIX}{from_server}");
    }
    let second_character = rest.get(1..2);
    let starts_with_drive = second_character == Some(":");
    if starts_with_drive { rest.to_owned() } else { path }
}

/// Returns the share or the upper-case drive that `path` starts with.
fn root_of(path: &str) -> io::Result<String> {
    if let Some(share) = share_of(path) {
        check_share(share)?;
        return Ok(share.to_owned());
    }
    match path.as_bytes() {
        [drive, b':', b'\\', ..] if drive.is_ascii_alphabetic() => Ok(path[..2].to_uppercase()),
        _ => Err(refusal::because(r"it does not start with a drive, such as C:\")),
    }
}

fn check_share(share: &str) -> io::Result<()> {
    let from_server = &share[SHARE_PREFIX.len()..];
    let (server, name) = from_server.split_once('\\').unwrap_or_default();
    // Windows shares each whole drive under a name such as `C$`.
    let is_drive_share = name.len() == 2 && name.ends_with('$');
    let is_system_share = SYSTEM_SHARES.contains(&name.to_uppercase().as_str());
    let has_ordinary_names = is_ordinary_name(server) && is_ordinary_name(name);

    if is_drive_share || is_system_share || !has_ordinary_names {
        return Err(refusal::because("it names a device or a system share"));
    }
    Ok(())
}

/// Says whether a server or a share may have this name. `?` is refused because `\\?\` starts the
/// path of a device.
fn is_ordinary_name(name: &str) -> bool {
    !name.is_empty() && !name.contains('?') && check_name(name).is_ok()
}

/// Refuses one name of a path, if Windows would take it for something else.
///
/// `*` and `?` are accepted, so that a path may be a glob. Windows itself refuses them in a file's
/// name.
pub fn check_name(name: &str) -> io::Result<()> {
    let fault = if name.contains(':') {
        "names an alternate data stream"
    } else if name.contains(is_forbidden) {
        "holds a character that Windows forbids"
    } else if name.ends_with(['.', ' ']) {
        "ends in a dot or a space, which Windows drops"
    } else if is_device(name) {
        "is the name of a device on Windows"
    } else {
        return Ok(());
    };
    Err(refusal::because(&format!("{name:?} {fault}")))
}

fn is_forbidden(character: char) -> bool {
    let is_control = character < ' ';
    is_control || FORBIDDEN_CHARACTERS.contains(character)
}

fn is_device(name: &str) -> bool {
    let before_first_dot = name.split('.').next().unwrap_or_default();
    let stem = before_first_dot.trim_end().to_uppercase();
    match stem.strip_prefix("COM").or(stem.strip_prefix("LPT")) {
        Some(port) => port.chars().count() == 1 && PORT_DIGITS.contains(port),
        None => DEVICES.contains(&stem.as_str()),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    /// A regular expression for short paths that are full of the characters that matter.
    const AWKWARD_PATHS: &str = r"(\\\\\?\\)?(c:\\|\\\\|UNC\\)?[aé.:$ \\/]{0,12}";

    #[test]
    fn every_spelling_of_a_path_on_a_drive_becomes_one() {
        let spellings =
            [r"C:\a\b.txt", "c:/a//./b.txt", r"\\?\c:\a\b.txt", r"\??\C:\..\a\x\..\b.txt\"];
        for spelling in spellings {
            assert_eq!(normalize(spelling).unwrap(), r"C:\a\b.txt");
        }
    }

    #[test]
    fn every_spelling_of_a_path_on_a_share_becomes_one() {
        for spelling in [r"\\nas\parts\a", r"\\?\unc\nas\parts\a", "//nas/parts/../a"] {
            assert_eq!(normalize(spelling).unwrap(), r"\\nas\parts\a");
        }
    }

    #[test]
    fn names_that_only_resemble_devices_pass() {
        let path = r"D:\console\com10\*\nullable.c";
        assert_eq!(normalize(path).unwrap(), path);
    }

    #[test]
    fn devices_are_refused() {
        for path in [
            r"C:\a\NUL",
            r"C:\con.txt",
            r"C:\Com¹ .x\a",
            r"\\.\C:\a",
            r"\\.\pipe\a",
            r"\\?\GLOBALROOT\Device\a",
            r"\\?\Volume{1}\a",
        ] {
            assert!(normalize(path).is_err(), "{path}");
        }
    }

    #[test]
    fn streams_dropped_endings_system_shares_and_relative_paths_are_refused() {
        for path in [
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
        ] {
            assert!(normalize(path).is_err(), "{path}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: RngSeed::Fixed(5),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

        #[test]
        fn a_normalized_path_stays_as_it_is(path in AWKWARD_PATHS) {
            if let Ok(normalized) = normalize(&path) {
                let after_drive = &normalized[2..];
                prop_assert!(!after_drive.contains(':'));
                prop_assert!(!normalized.split('\\').any(|name| name.ends_with('.')));
                prop_assert_eq!(normalize(&normalized).unwrap(), normalized);
            }
        }
    }
}
