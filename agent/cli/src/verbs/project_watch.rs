//! Setting up, listing and stopping mirrors.

use std::path::PathBuf;

use adom_protocol::{Class, Code, Error, Fields, Reply, Result, VerbSpec};
use schemars::JsonSchema;
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{Local, typed};
use crate::client::call_desktop;
use crate::client::endpoint::Endpoint;
use crate::files::local_path;
use crate::invocation::Request;
use crate::mirror::{Health, Mirror, Round};

const MAX_MIRRORS: usize = 32;

pub(super) const SET: Local = Local {
    names: &["set_project_watch"],
    spec: || {
        VerbSpec::new("files", "set_project_watch", "Keep a desktop folder mirrored to this machine as the owner saves; with no path, list the mirrors.")
            .typed::<Setting, Watches>()
            .notes("It pulls as sync_dir does, so a file that you edit stops following and is listed in `conflicts`. It deletes only files that it brought. A private folder asks for a 24-hour grant.")
            .example(r#"{"path":"~/boards/rev-b","saveTo":"./rev-b","reason":"Review the board as you work."}"#)
            .class(Class::Files)
    },
    run: |request, spec| typed(request, spec, set),
};

pub(super) const TRIGGER: Local = Local {
    names: &["trigger_project_watch"],
    spec: || {
        VerbSpec::new(
            "files",
            "trigger_project_watch",
            "Bring the mirrors up to date now, and restart any that a reboot ended.",
        )
        .typed::<Which, Watches>()
        .class(Class::Files)
    },
    run: |request, spec| typed(request, spec, trigger),
};

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Which {
    /// The folder on the desktop.
    path: Option<String>,
    /// The folder on this machine.
    #[schemars(extend("aliases" = ["localPath", "local"]))]
    save_to: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
struct Setting {
    #[serde(flatten)]
    which: Which,
    /// false stops the mirrors that fit, and leaves their files.
    enabled: Option<bool>,
}

#[derive(Serialize, JsonSchema)]
struct Watches {
    watches: Vec<Watch>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Watch {
    path: String,
    save_to: PathBuf,
    #[serde(skip_serializing_if = "Option::is_none")]
    target: Option<String>,
    running: bool,
    #[serde(flatten)]
    health: Option<Health>,
}

impl Which {
    fn fitting(&self, request: &Request) -> Result<Vec<Mirror>> {
        let (save_to, mut mirrors) =
            (self.save_to.as_deref().map(local_path).transpose()?, Mirror::all(&request.home)?);
        mirrors.retain(|mirror| {
            self.path.as_ref().is_none_or(|path| *path == mirror.path)
                && save_to.as_ref().is_none_or(|folder| *folder == mirror.save_to)
        });
        Ok(mirrors)
    }
}

fn describe(request: &Request, mirror: Mirror) -> Result<Watch> {
    let health = mirror.health(&request.home)?;
    Ok(Watch {
        path: mirror.path,
        save_to: mirror.save_to,
        target: mirror.target,
        running: health.is_some(),
        health,
    })
}

/// Describes a mirror that this call has just brought up to date, which its own process may not have done yet.
fn describe_after(request: &Request, mirror: Mirror, round: Round) -> Result<Watch> {
    let mut watch = describe(request, mirror)?;
    if let Some(health) = &mut watch.health {
        health.last_round = round;
    }
    Ok(watch)
}

fn set(request: &Request, Setting { which, enabled }: Setting) -> Result<Watches> {
    match (enabled, &which.path, &which.save_to) {
        (Some(false), ..) => which
            .fitting(request)?
            .iter()
            .try_for_each(|mirror| mirror.stop(&request.home))?,
        (_, Some(path), Some(save_to)) => {
            return Ok(Watches { watches: vec![start(request, path, local_path(save_to)?)?] });
        }
        (None, None, None) => {}
        _ => return Err(Error::invalid("Give both `path` and `saveTo`.")),
    }
    let mirrors = Mirror::all(&request.home)?.into_iter();
    Ok(Watches {
        watches: mirrors
            .map(|mirror| describe(request, mirror))
            .collect::<Result<_>>()?,
    })
}

fn start(request: &Request, path: &str, save_to: PathBuf) -> Result<Watch> {
    #[derive(Deserialize)]
    struct Pong {
        name: String,
    }
    let others = Mirror::all(&request.home)?
        .into_iter()
        .filter(|other| other.save_to != save_to)
        .count();
    if request.is_broadcast() || others >= MAX_MIRRORS {
        return Err(Error::invalid(format!(
            "A mirror is of one desktop, and there may be {MAX_MIRRORS}."
        )));
    }
    // It stays with this desktop, whichever others connect later.
    let Pong { name } = call_desktop(&request.asking("ping", Fields::new()))?.into_result()?;
    let target = Endpoint::choose(&request.home, request.target.is_some())?
        .is_relay
        .then_some(name);
    let given = |name: &str| request.call.args.get(name).cloned();
    let access = Reply::of(
        json!({ "folders": path, "for": "24h", "reason": given("reason"), "caller": given("caller") }),
    )
    .fields;
    call_desktop(&Request { target: target.clone(), ..request.asking("request_access", access) })?
        .into_result::<IgnoredAny>()?;

    let caller = given("caller")
        .and_then(|caller| serde_json::from_value(caller).ok())
        .unwrap_or_else(|| request.call.caller.clone());
    let mirror = Mirror { path: path.to_owned(), save_to, target, caller };
    let round = mirror.sync(&request.home)?;
    mirror.stop(&request.home)?;
    mirror.start(&request.home)?;
    describe_after(request, mirror, round)
}

fn trigger(request: &Request, which: Which) -> Result<Watches> {
    let mirrors = which.fitting(request)?;
    if mirrors.is_empty() {
        return Err(Error::new(Code::NOT_FOUND, "No such folder is mirrored.")
            .hint("set_project_watch starts a mirror."));
    }
    let mut watches = Vec::new();
    let mut first_conflict = None;
    for mirror in mirrors {
        let round = mirror.sync(&request.home)?;
        if mirror.health(&request.home)?.is_none() {
            mirror.start(&request.home)?;
        }
        first_conflict =
            first_conflict.or(round.conflicts.first().map(|name| mirror.save_to.join(name)));
        watches.push(describe_after(request, mirror, round)?);
    }
    let Some(path) = first_conflict else { return Ok(Watches { watches }) };
    let message =
        format!("{} was edited on this machine, so it was not brought up to date.", path.display());
    let hint = r#"Move what `conflicts` lists out of the mirror, or pull with sync_dir and "overwrite":true."#;
    Err(Error::new(Code::CONFLICT, message)
        .hint(hint)
        .with_all(Watches { watches }))
}
