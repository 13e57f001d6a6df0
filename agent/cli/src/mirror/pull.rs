//! The calls that a mirror makes to its desktop.
//!
//! A mirror is a folder on this machine that follows a folder on a desktop.

use adom_os::{Home, Lock, path_text};
use adom_protocol::{Error, Result};
use adom_transfer::Problems;
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};

use super::record::{LeftAlone, MIRRORS_FOLDER, Mirror, PULL_LOCK};
use crate::call::call_desktop;
use crate::request::{Request, new_call, to_args};

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct SyncDirArgs<'a> {
    direction: &'static str,
    path: &'a str,
    local_path: String,
    delete: bool,
}

/// The details in the error of a `sync_dir` that did not bring everything.
#[derive(Default, Deserialize)]
#[serde(default)]
struct SyncDirFailure {
    conflicts: Vec<String>,
    skipped: Problems,
    errors: Problems,
}

#[derive(Serialize)]
struct ProjectChangesArgs<'a> {
    path: &'a str,
    state: Option<&'a str>,
}

#[derive(Deserialize)]
struct ProjectChanges {
    state: String,
}

impl Mirror {
    /// Pulls what has changed. It also removes each file that an earlier pull brought, if that file
    /// is now gone from the desktop.
    pub fn pull(&self, home: &Home) -> Result<LeftAlone> {
        // The lock allows one pull at a time. Two at once would each mistake the other's files for
        // local edits.
        home.create_folder(MIRRORS_FOLDER)?;
        let _lock = Lock::take(&self.file(home, PULL_LOCK))?;

        let args = SyncDirArgs {
            direction: "pull",
            path: &self.path,
            local_path: path_text::to_text(&self.save_to),
            delete: true,
        };
        let mut request = self.request(home, "sync_dir", args);
        request.is_from_mirror = true;

        match call_desktop(&request)?.into_result::<IgnoredAny>() {
            Ok(_) => Ok(LeftAlone::default()),
            Err(error) => tolerate_files_left_alone(error),
        }
    }

    /// Waits a while for the desktop's folder to differ from `known_state`, and returns its state.
    ///
    /// A state is a token that changes whenever anything in the folder does.
    pub(super) fn wait_for_change(&self, home: &Home, known_state: Option<&str>) -> Result<String> {
        let args = ProjectChangesArgs { path: &self.path, state: known_state };
        let request = self.request(home, "project_changes", args);
        let ProjectChanges { state } = call_desktop(&request)?.into_result()?;
        Ok(state)
    }

    fn request(&self, home: &Home, verb: &str, args: impl Serialize) -> Request {
        let call = new_call(self.caller.clone(), verb, to_args(args));
        Request::new(home.clone(), self.target.clone(), call)
    }
}

/// Turns a sync's error into a success if its only cause is conflicts or skipped files.
fn tolerate_files_left_alone(error: Error) -> Result<LeftAlone> {
    let SyncDirFailure { conflicts, skipped, errors } =
        SyncDirFailure::deserialize(&*error.fields).map_err(Error::internal)?;

    let left_files_alone = !conflicts.is_empty() || !skipped.is_empty();
    if left_files_alone && errors.is_empty() {
        return Ok(LeftAlone { conflicts, skipped: skipped.paths() });
    }
    Err(error)
}
