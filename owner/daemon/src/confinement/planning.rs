//! Deciding whether a call's command runs confined or *loose*, which is with all the owner's rights.

use std::path::{Path, PathBuf};

use adom_log::LogError;
use adom_protocol::{Class, Result};

use super::availability::check_grantable;
use crate::files::{downloads, resolve};
use crate::permission::Need;
use crate::verb::Plan;

impl Plan<'_> {
    /// Declares that the call will run a command in `cwd`, confined if that can be done.
    ///
    /// Returns the folder to which it will be confined. `None` means that it runs loose, and the
    /// call then needs `execute`. A caller that has `execute` always runs loose.
    pub fn run_command_in(&mut self, cwd: &Path) -> Result<Option<PathBuf>> {
        if self.has(Class::Execute)? {
            return Ok(None);
        }
        let Some(folder) = self.folder_to_confine_to(&resolve(cwd)?)? else {
            self.need(Class::Execute)?;
            return Ok(None);
        };
        self.need_to_run_in(&folder)?;
        Ok(Some(folder))
    }

    /// Declares that the call needs what a command that is confined to `folder` needs.
    pub fn need_to_run_in(&mut self, folder: &Path) -> Result<()> {
        self.add_need(Need::Run(folder.to_owned()))
    }

    /// Chooses the granted folder that holds `cwd`, or else one that the owner can be offered.
    fn folder_to_confine_to(&self, cwd: &Path) -> Result<Option<PathBuf>> {
        let clearance = self.clearance()?;
        let folder = match clearance.widest_run_grant_over(cwd) {
            Some(granted) => granted.to_owned(),
            None => self.project_around(cwd),
        };

        let is_granted = clearance.has(&Need::Run(folder.clone()));
        // A folder of secrets or settings is no project, and neither is all of Downloads.
        let is_offerable = || !clearance.is_behind_boundary(&folder) && !is_downloads(&folder);
        if !is_granted && !is_offerable() {
            return Ok(None);
        }
        let checked = check_grantable(self.services(), &folder);
        Ok(checked.or_debug("a command cannot be confined").map(|()| folder))
    }

    /// Returns the top of the nearest repository that holds `cwd`, or else `cwd` itself.
    ///
    /// A build in a subfolder usually needs the rest of its project, and so does git.
    fn project_around(&self, cwd: &Path) -> PathBuf {
        let repository = cwd.ancestors().find(|folder| folder.join(".git").exists());
        match repository {
            // Some people keep their whole home folder in git.
            Some(top) if check_grantable(self.services(), top).is_ok() => top.to_owned(),
            _ => cwd.to_owned(),
        }
    }
}

fn is_downloads(folder: &Path) -> bool {
    resolve(&downloads()).is_ok_and(|downloads| downloads == folder)
}
