//! Windows's network shares, which are written `\\server\share`.

use std::io;

use super::refusal;
use crate::folding::fold;
use crate::native;

/// What a share's path starts with, before the server's name.
pub const SHARE_PREFIX: &str = r"\\";
/// The servers under which Windows shows the files of its Linux subsystem.
const WSL_SERVERS: [&str; 2] = [r"\\wsl$\", r"\\wsl.localhost\"];

/// Returns the `\\server\share` that `path` starts with, if it does.
pub fn share_of(path: &str) -> Option<&str> {
    let from_server = path.strip_prefix(SHARE_PREFIX)?;
    // The first backslash ends the server's name, and the second ends the share's.
    let second_backslash = from_server.match_indices('\\').nth(1);
    let Some((offset, _)) = second_backslash else { return Some(path) };
    let share_end = SHARE_PREFIX.len() + offset;
    Some(&path[..share_end])
}

/// Refuses a share that the owner does not already use.
///
/// Merely looking at a share signs the owner in to its server, so an agent may not name a new one.
pub fn require_known(share: &str) -> io::Result<()> {
    let wanted = fold(share);
    let is_wsl = WSL_SERVERS.iter().any(|server| wanted.starts_with(server));
    let is_in_use = paths_in_use()
        .iter()
        .filter_map(|path| share_of(path))
        .any(|known| fold(known) == wanted);

    if is_wsl || is_in_use {
        return Ok(());
    }
    Err(refusal::because(
        "it is on a network share that the owner has not mapped to a drive letter",
    ))
}

/// Lists the mapped network drives, and the owner's own folders, which may be on a share too.
fn paths_in_use() -> Vec<String> {
    let own_folders = [dirs::home_dir(), dirs::download_dir(), dirs::config_dir()];
    let mut paths = native::mapped_shares();
    for folder in own_folders.iter().flatten() {
        paths.push(folder.display().to_string());
    }
    paths
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_new_share_is_refused_and_the_linux_subsystem_is_not() {
        assert!(require_known(r"\\elsewhere\share").is_err());
        assert!(require_known(r"\\WSL$\Ubuntu").is_ok());
    }
}
