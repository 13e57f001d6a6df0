//! Paths on the owner's computer that both the daemon and its clients have to work out.

use std::path::PathBuf;

use adom_os::{Home, names, path_text};
use adom_protocol::text::clipped;
use adom_protocol::{Error, Result};

const MAX_PATH_BYTES: usize = 4096;
/// An error quotes at most this much of a path.
const MAX_QUOTED_BYTES: usize = 200;
const SEPARATORS: [char; 2] = ['/', '\\'];

/// Returns the file that holds the token which each [`Request`](crate::Request) must carry.
///
/// The token changes each time that the daemon starts.
pub fn token_file(home: &Home) -> PathBuf {
    home.join("owner-token")
}

/// Turns a path as a person or an agent types it into an absolute one.
///
/// It may start with `~`, or with the Windows name of a well-known folder such as `%TEMP%`.
pub fn expand_path(text: &str) -> Result<PathBuf> {
    if text.len() > MAX_PATH_BYTES || text.contains('\0') {
        let message = format!("A path has at most {MAX_PATH_BYTES} bytes, none of them NUL.");
        return Err(Error::invalid(message));
    }

    let path = expand_first_component(text)?;
    if !path.is_absolute() {
        let hint = if cfg!(windows) {
            "Start it with a drive, such as C:/, or with ~/."
        } else {
            "Start it with / or ~/."
        };
        return Err(invalid_path(text, "is not an absolute path on the desktop").hint(hint));
    }

    // Collecting the components drops any `.`, and any repeated or trailing separator.
    match names::normalize(path) {
        Ok(path) => Ok(path.components().collect()),
        Err(cause) => Err(invalid_path(text, &format!("cannot be used: {cause}"))),
    }
}

/// Replaces the path's first component, if that stands for a well-known folder.
fn expand_first_component(text: &str) -> Result<PathBuf> {
    let (first, rest) = text.split_once(SEPARATORS).unwrap_or((text, ""));
    let Some(mut path) = well_known_folder(first)? else {
        return Ok(path_text::to_path(text));
    };

    // A path that starts with a name such as `%TEMP%` may use backslashes on any system.
    let backslash_is_separator = first.starts_with('%') || cfg!(windows);
    if backslash_is_separator {
        for name in rest.split(SEPARATORS) {
            path.push(path_text::to_path(name));
        }
    } else {
        // Pushing a path that starts with a slash would replace the folder.
        path.push(path_text::to_path(rest.trim_start_matches('/')));
    }
    Ok(path)
}

fn well_known_folder(name: &str) -> Result<Option<PathBuf>> {
    let folder = match name.to_uppercase().as_str() {
        "~" | "%USERPROFILE%" => Some(adom_os::user_home_dir()?),
        "%TEMP%" | "%TMP%" => Some(std::env::temp_dir()),
        "%APPDATA%" => dirs::config_dir(),
        "%LOCALAPPDATA%" => dirs::data_local_dir(),
        _ => None,
    };
    Ok(folder)
}

fn invalid_path(text: &str, problem: &str) -> Error {
    Error::invalid(format!("{:?} {problem}.", clipped(text, MAX_QUOTED_BYTES)))
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn well_known_folders_expand() {
        let home = adom_os::user_home_dir().unwrap();

        assert_eq!(expand_path("~").unwrap(), home);
        assert_eq!(expand_path("~//etc/./x/").unwrap(), home.join("etc/x"));
        assert_eq!(
            expand_path(r"%userprofile%\Downloads\a b.zip").unwrap(),
            home.join("Downloads/a b.zip")
        );
        assert_eq!(expand_path("%TEMP%/a").unwrap(), std::env::temp_dir().join("a"));
    }

    #[test]
    fn relative_and_malformed_paths_are_refused() {
        for text in ["", "a/b", "~other/a", "/a\0b"] {
            assert!(expand_path(text).is_err(), "{text:?}");
        }
    }
}
