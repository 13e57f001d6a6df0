//! Learning a browser's version without opening a window.

use std::path::Path;
use std::process::Stdio;
use std::time::Duration;

use adom_log::LogError;
use adom_os::applications::Bundle;

const VERSION_TIMEOUT: Duration = Duration::from_secs(5);

/// Returns the version of the browser at `program`, if that can be learned.
pub async fn version_of(program: &Path) -> Option<String> {
    if let Some(bundle) = Bundle::at(program) {
        return bundle.version;
    }
    if cfg!(windows) {
        // On Windows, `--version` opens a window.
        return installed_version(program.parent()?);
    }
    printed_version(program).await
}

/// Runs the browser with `--version`, and returns the first number that it prints.
async fn printed_version(program: &Path) -> Option<String> {
    let mut command = tokio::process::Command::new(program);
    command.arg("--version").stdin(Stdio::null()).kill_on_drop(true);
    let output = tokio::time::timeout(VERSION_TIMEOUT, command.output())
        .await
        .or_debug("a browser did not print its version in time")?
        .or_debug("cannot ask a browser for its version")?;

    String::from_utf8_lossy(&output.stdout)
        .split_whitespace()
        .find(|word| word.starts_with(|first: char| first.is_ascii_digit()))
        .map(str::to_owned)
}

/// Reads a browser's version from the folder that it is installed in.
fn installed_version(folder: &Path) -> Option<String> {
    let entries = folder.read_dir().or_debug("cannot list a browser's folder")?;

    // Browsers built on Chromium keep their files in a folder that is named for the version.
    let newest = entries
        .flatten()
        .filter_map(|entry| entry.file_name().into_string().ok())
        .filter(|name| version_numbers(name).is_some())
        .max_by_key(|name| version_numbers(name));
    newest.or_else(|| firefox_version(folder))
}

fn version_numbers(name: &str) -> Option<Vec<u32>> {
    name.split('.').map(|part| part.parse().ok()).collect()
}

fn firefox_version(folder: &Path) -> Option<String> {
    let ini = ini::Ini::load_from_file_noescape(folder.join("application.ini")).ok()?;
    ini.get_from(Some("App"), "Version").map(str::to_owned)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_windows_browsers_version_is_read_without_starting_it() {
        let folder = tempfile::tempdir().unwrap();
        let ini = folder.path().join("application.ini");
        std::fs::write(ini, "[App]\r\nVersion=140.2\r\n").unwrap();
        assert_eq!(installed_version(folder.path()).unwrap(), "140.2");

        // Versions are compared as numbers, since as text "99" would sort after "146".
        for name in ["99.0.1", "146.0.3", "SetupMetrics"] {
            std::fs::create_dir(folder.path().join(name)).unwrap();
        }
        assert_eq!(installed_version(folder.path()).unwrap(), "146.0.3");
    }
}
