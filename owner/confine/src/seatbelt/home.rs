//! The folder that a command takes for the home folder.
//!
//! Seatbelt answers "not permitted" where Linux's sandbox has no file at all, and git and other
//! tools give up on that answer. So the command gets a home that has only links to what it may use.

use std::io;
use std::os::unix::fs::symlink;
use std::path::Path;

/// The caches that tools look for in the home folder, whatever the environment says.
const HOME_CACHES: &[&str] = &[".cache", ".m2", ".node-gyp", "Library/Caches"];

/// Gives `home` a link to each of the `shown` places that is in `user_home`, and to `caches`.
pub fn furnish(home: &Path, user_home: &Path, shown: &[&Path], caches: &Path) -> io::Result<()> {
    for place in shown {
        if let Ok(relative) = place.strip_prefix(user_home) {
            add_link(home, relative, place)?;
        }
    }
    for cache in HOME_CACHES {
        add_link(home, Path::new(cache), caches)?;
    }
    Ok(())
}

fn add_link(home: &Path, relative: &Path, target: &Path) -> io::Result<()> {
    // Behind an earlier link is either the owner's own folder, or one that a command controls.
    if relative.ancestors().any(|above| home.join(above).is_symlink()) {
        return Ok(());
    }
    let link = home.join(relative);
    std::fs::create_dir_all(link.parent().unwrap_or(home))?;
    match symlink(target, link) {
        Err(cause) if cause.kind() == io::ErrorKind::AlreadyExists => Ok(()),
        result => result,
    }
}
