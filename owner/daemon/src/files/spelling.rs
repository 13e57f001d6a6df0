//! From a path as a caller writes it to the place that it means.

use std::path::PathBuf;

use adom_os::{Home, names, path_text};
use adom_protocol::text::clipped;
use adom_protocol::{Error, Result};

const MAX_PATH_BYTES: usize = 4096;

/// Expands `~` and the Windows-style names of well-known folders. The result is absolute.
pub fn expand(text: &str) -> Result<PathBuf> {
    if text.len() > MAX_PATH_BYTES || text.contains('\0') {
        return Err(Error::invalid(format!(
            "A path has at most {MAX_PATH_BYTES} bytes, none of them NUL."
        )));
    }
    let (first, rest) = text.split_once(['/', '\\']).unwrap_or((text, ""));
    let base = match first.to_uppercase().as_str() {
        "~" | "%USERPROFILE%" => Some(Home::of_user()?),
        "%TEMP%" | "%TMP%" => Some(std::env::temp_dir()),
        "%APPDATA%" => dirs::config_dir(),
        "%LOCALAPPDATA%" => dirs::data_local_dir(),
        _ => None,
    };
    let path = match base {
        // Whoever starts with a Windows name may well go on with Windows separators.
        Some(base) if first.starts_with('%') || cfg!(windows) => rest
            .split(['/', '\\'])
            .fold(base, |path, part| path.join(path_text::to_path(part))),
        Some(base) => base.join(path_text::to_path(rest.trim_start_matches('/'))),
        None => path_text::to_path(text),
    };
    let refuse = |why: String| Error::invalid(format!("{:?} {why}.", clipped(text, 200)));
    if !path.is_absolute() {
        let hint = if cfg!(windows) {
            "Start it with a drive, such as C:/, or with ~/."
        } else {
            "Start it with / or ~/."
        };
        return Err(refuse("is not an absolute path on the desktop".into()).hint(hint));
    }
    let path = names::plain(path).map_err(|cause| refuse(format!("cannot be used: {cause}")))?;
    Ok(path.components().collect())
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn well_known_folders_expand_and_relative_paths_are_refused() {
        let home = Home::of_user().unwrap();
        assert_eq!(expand("~").unwrap(), home);
        assert_eq!(expand("~//etc/./x/").unwrap(), home.join("etc/x"));
        assert_eq!(
            expand(r"%userprofile%\Downloads\a b.zip").unwrap(),
            home.join("Downloads/a b.zip")
        );
        assert_eq!(expand("%TEMP%/a").unwrap(), std::env::temp_dir().join("a"));
        for text in ["", "a/b", "~other/a", "/a\0b"] {
            assert!(expand(text).is_err(), "{text:?}");
        }
    }
}
