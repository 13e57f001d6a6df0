//! `set_project_watch` and `trigger_project_watch`, which start, list, update and stop mirrors.
//!
//! A mirror is a folder on this machine that follows a folder on a desktop. Replies call it a
//! *watch*.

use std::path::PathBuf;

use adom_log::LogError;
use adom_os::Home;
use adom_protocol::{Caller, Class, Code, Error, Reply, Result, VerbSpec};
use schemars::JsonSchema;
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::local_verb::{LocalCall, LocalVerb};
use crate::call::{call_desktop, desktop_name};
use crate::client::Endpoint;
use crate::files::local_path;
use crate::mirror::{LeftAlone, Mirror, MirrorStatus};
use crate::request::{Request, to_args};

const MAX_MIRRORS: usize = 32;

pub const SET_PROJECT_WATCH: LocalVerb =
    LocalVerb { names: &["set_project_watch"], spec: set_spec, run: set };

pub const TRIGGER_PROJECT_WATCH: LocalVerb =
    LocalVerb { names: &["trigger_project_watch"], spec: trigger_spec, run: trigger };

fn set_spec() -> VerbSpec {
    let summary = "Keep a desktop folder mirrored to this machine as the owner saves; with no \
                   path, list the mirrors.";
    VerbSpec::new("files", "set_project_watch", summary)
        .typed::<SetArgs, Watches>()
        .notes(
            "It pulls as sync_dir does, so a file that you edit stops following and is listed in \
             `conflicts`. It deletes only files that it brought. A private folder asks for a \
             24-hour grant.",
        )
        .example(concat!(
            r#"{"path":"~/boards/rev-b","saveTo":"./rev-b","#,
            r#""reason":"Review the board as you work."}"#,
        ))
        .class(Class::Files)
}

fn trigger_spec() -> VerbSpec {
    let summary = "Bring the mirrors up to date now, and restart any that a reboot ended.";
    VerbSpec::new("files", "trigger_project_watch", summary)
        .typed::<Folders, Watches>()
        .class(Class::Files)
}

/// The two folders of a mirror. A folder that is left out matches every mirror.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Folders {
    /// The folder on the desktop.
    path: Option<String>,
    /// The folder on this machine.
    #[schemars(extend("aliases" = ["localPath", "local"]))]
    save_to: Option<String>,
}

impl Folders {
    fn matching_mirrors(&self, home: &Home) -> Result<Vec<Mirror>> {
        let local_folder = self.save_to.as_deref().map(local_path).transpose()?;
        let mut mirrors = Mirror::load_all(home)?;
        if let Some(path) = &self.path {
            mirrors.retain(|mirror| mirror.path == *path);
        }
        if let Some(local_folder) = local_folder {
            mirrors.retain(|mirror| mirror.save_to == local_folder);
        }
        Ok(mirrors)
    }
}

#[derive(Deserialize, JsonSchema)]
struct SetArgs {
    #[serde(flatten)]
    folders: Folders,
    /// false stops the mirrors that match, and leaves their files.
    enabled: Option<bool>,
}

#[derive(Serialize, JsonSchema)]
struct Watches {
    /// The mirrors, each with its folders and its state.
    watches: Vec<Watch>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Watch {
    /// The folder on the desktop.
    path: String,
    /// The folder on this machine.
    save_to: PathBuf,
    /// The desktop's name. Absent for a daemon on this computer.
    #[serde(skip_serializing_if = "Option::is_none")]
    target: Option<String>,
    /// Whether its process is running. trigger_project_watch restarts one that is not.
    running: bool,
    #[serde(flatten)]
    status: Option<MirrorStatus>,
}

impl Watch {
    fn describe(mirror: Mirror, home: &Home) -> Result<Self> {
        let status = mirror.status(home)?;
        Ok(Self {
            path: mirror.path,
            save_to: mirror.save_to,
            target: mirror.target,
            running: status.is_some(),
            status,
        })
    }

    /// Describes a mirror that this call has just pulled. `left_alone` comes from that pull,
    /// because the mirror's own process may not have pulled yet.
    fn describe_after_pull(mirror: Mirror, home: &Home, left_alone: LeftAlone) -> Result<Self> {
        let mut watch = Self::describe(mirror, home)?;
        if let Some(status) = &mut watch.status {
            status.left_alone = left_alone;
        }
        Ok(watch)
    }
}

fn set(call: &LocalCall<'_>) -> Result<Reply> {
    let SetArgs { folders, enabled } = call.args()?;
    let home = &call.request.home;

    if enabled == Some(false) {
        for mirror in folders.matching_mirrors(home)? {
            mirror.stop(home)?;
        }
        return list_all(home);
    }
    let has_no_args = folders.path.is_none() && folders.save_to.is_none() && enabled.is_none();
    if has_no_args {
        return list_all(home);
    }
    let Folders { path: Some(path), save_to: Some(save_to) } = folders else {
        return Err(Error::invalid("Give both `path` and `saveTo`."));
    };
    let watch = start(call.request, path, local_path(&save_to)?)?;
    Ok(Reply::of(Watches { watches: vec![watch] }))
}

fn list_all(home: &Home) -> Result<Reply> {
    let mut watches = Vec::new();
    for mirror in Mirror::load_all(home)? {
        watches.push(Watch::describe(mirror, home)?);
    }
    Ok(Reply::of(Watches { watches }))
}

/// Pulls the folder once, and starts its mirror in place of any that has the same local folder.
fn start(request: &Request, path: String, save_to: PathBuf) -> Result<Watch> {
    let home = &request.home;
    let existing = Mirror::load_all(home)?;
    let other_count = existing.iter().filter(|mirror| mirror.save_to != save_to).count();
    if request.is_broadcast() || other_count >= MAX_MIRRORS {
        let message = format!("A mirror is of one desktop, and there may be {MAX_MIRRORS}.");
        return Err(Error::invalid(message));
    }

    // The mirror stays with this desktop, whichever others connect later.
    let desktop = desktop_name(request)?;
    let endpoint = Endpoint::for_request(request)?;
    let target = if endpoint.is_relay() { Some(desktop) } else { None };
    request_access(request, target.clone(), &path)?;

    let caller = caller_in_args(request).unwrap_or_else(|| request.call.caller.clone());
    let mirror = Mirror { path, save_to, target, caller };
    let left_alone = mirror.pull(home)?;
    // A mirror is identified by its local folder, so this stops any earlier mirror of that folder.
    mirror.stop(home)?;
    mirror.start(home)?;
    Watch::describe_after_pull(mirror, home, left_alone)
}

#[derive(Serialize)]
struct RequestAccessArgs<'a> {
    folders: &'a str,
    #[serde(rename = "for")]
    duration: &'static str,
    reason: Option<&'a Value>,
    caller: Option<&'a Value>,
}

#[derive(Serialize)]
struct ListArgs<'a> {
    path: &'a str,
    limit: usize,
    caller: Option<&'a Value>,
}

/// Asks the owner for a day's access to the folder, so that the mirror's pulls need no prompts.
fn request_access(request: &Request, target: Option<String>, folder: &str) -> Result<()> {
    let args = RequestAccessArgs {
        folders: folder,
        duration: "24h",
        reason: request.call.args.get("reason"),
        caller: request.call.args.get("caller"),
    };
    let access_request = request.for_verb("request_access", to_args(args)).with_target(target);
    match call_desktop(&access_request)?.into_result::<IgnoredAny>() {
        // A folder that has just arrived in Downloads can be read without a grant.
        Err(error) if error.code == Code::REASON_REQUIRED => {
            let listing =
                ListArgs { path: folder, limit: 1, caller: request.call.args.get("caller") };
            let list_request = access_request.for_verb("list_dir", to_args(listing));
            call_desktop(&list_request)?.into_result::<IgnoredAny>()?;
            Ok(())
        }
        Err(error) => Err(error),
        Ok(_grants) => Ok(()),
    }
}

fn caller_in_args(request: &Request) -> Option<Caller> {
    let given = request.call.args.get("caller")?;
    Caller::deserialize(given).or_debug("the `caller` argument names nobody")
}

fn trigger(call: &LocalCall<'_>) -> Result<Reply> {
    let folders: Folders = call.args()?;
    let home = &call.request.home;
    let mirrors = folders.matching_mirrors(home)?;
    if mirrors.is_empty() {
        return Err(Error::new(Code::NOT_FOUND, "No such folder is mirrored.")
            .hint("set_project_watch starts a mirror."));
    }

    let mut watches = Vec::new();
    let mut first_conflict = None;
    for mirror in mirrors {
        let left_alone = mirror.pull(home)?;
        let is_running = mirror.status(home)?.is_some();
        if !is_running {
            mirror.start(home)?;
        }
        if first_conflict.is_none() {
            first_conflict = left_alone.conflicts.first().map(|name| mirror.save_to.join(name));
        }
        watches.push(Watch::describe_after_pull(mirror, home, left_alone)?);
    }

    let Some(path) = first_conflict else { return Ok(Reply::of(Watches { watches })) };
    let message =
        format!("{} was edited on this machine, so it was not brought up to date.", path.display());
    let hint = "Move what `conflicts` lists out of the mirror, or pull with sync_dir and \
                \"overwrite\":true.";
    Err(Error::new(Code::CONFLICT, message)
        .hint(hint)
        .with_all(Watches { watches }))
}
