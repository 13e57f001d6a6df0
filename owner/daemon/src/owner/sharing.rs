//! The owner's requests to share a folder with every agent, and to stop sharing it.

use std::path::Path;

use adom_changes::paths::resolve;
use adom_owner_api::expand_path;
use adom_protocol::{Code, Error, Result};

use crate::parts::Parts;

/// Whether a folder is to be shared.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Sharing {
    On,
    Off,
}

/// Adds a folder to the config's shared folders, or removes it.
pub async fn set(parts: &Parts, folder: &Path, sharing: Sharing) -> Result<()> {
    let folder = resolve(folder)?;
    // A folder that has since been deleted can still be unshared.
    let is_acceptable = sharing == Sharing::Off || folder.is_dir();
    let text = match folder.to_str() {
        Some(text) if is_acceptable => text,
        _ => return Err(Error::invalid(format!("{} is not a folder.", folder.display()))),
    };

    parts.services.config.edit(|config| {
        let count_before = config.shared_folders.len();
        config.shared_folders.retain(|entry| !leads_to(entry, &folder));
        let was_shared = config.shared_folders.len() < count_before;

        if sharing == Sharing::On {
            config.shared_folders.push(text.to_owned());
        } else if !was_shared {
            return Err(Error::new(Code::NOT_FOUND, format!("{text} is not a shared folder.")));
        }
        Ok(())
    })?;
    // This answers the prompts that a newly shared folder covers.
    parts.connections.apply_config().await
}

/// Says whether an entry in the config, however it is spelled, means the resolved `folder`.
fn leads_to(entry: &str, folder: &Path) -> bool {
    let Ok(expanded) = expand_path(entry) else { return false };
    resolve(&expanded).is_ok_and(|resolved| resolved == folder)
}
