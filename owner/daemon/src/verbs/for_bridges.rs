//! What only a bridge may ask, mostly for the call that it is serving. Agents do not see these verbs.

use std::path::PathBuf;
use std::sync::Arc;

use adom_protocol::args::Nothing;
use adom_protocol::bridge::{
    AppWindow, AppWindows, Area, FilesWritten, PermissionRequest, PermittedPaths, WriteFiles,
};
use adom_protocol::{Class, Error, Fields, Result, VerbSpec};
use adom_transfer::{Attributes, Checked};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::bridges::Served;
use crate::{Cx, Plan, Verb, files};

pub fn verbs() -> Vec<Verb> {
    let spec = |name| VerbSpec::new("bridges", name, "");
    let verbs = [
        Verb::planned(spec("bridge_need"), plan_need, need).unlogged(),
        Verb::planned(spec("bridge_write").changes().timeout(300), plan_write, write),
        Verb::new(spec("bridge_progress"), progress).unlogged(),
        Verb::new(spec("bridge_agent_loopback"), |cx, _: Nothing| async move {
            cx.daemon().agent_loopback(cx.principal()).await
        })
        .unlogged(),
        Verb::new(spec("bridge_owns_port"), owns_port).quiet(),
        Verb::new(spec("bridge_windows"), windows).unlogged(),
        Verb::new(spec("bridge_settings"), settings).unlogged(),
        Verb::new(spec("bridge_wrong_setting"), wrong_setting).unlogged(),
    ];
    verbs.into_iter().map(Verb::for_bridges).collect()
}

fn served(served: Option<&Arc<Served>>) -> Result<Arc<Served>> {
    served.cloned().ok_or_else(|| {
        Error::new(adom_protocol::Code::FORBIDDEN, "It needs a call that the bridge is serving.")
    })
}

fn plan_need(wants: PermissionRequest, plan: &mut Plan<'_>) -> Result<PermittedPaths> {
    wants.show.iter().for_each(|words| plan.show(words));
    wants.classes.into_iter().try_for_each(|class| plan.need(class))?;
    let cleared = PermittedPaths {
        read: wants
            .read
            .iter()
            .map(|path| plan.read(&files::expand(path)?))
            .collect::<Result<_>>()?,
        write: wants
            .write
            .iter()
            .map(|path| plan.write(&files::expand(path)?))
            .collect::<Result<_>>()?,
    };
    if wants.quietly && plan.will_ask() {
        Err(Error::new(adom_protocol::Code::NEEDS_APPROVAL, "The call does not have that."))
    } else {
        Ok(cleared)
    }
}

async fn need(cx: Cx, cleared: PermittedPaths) -> Result<PermittedPaths> {
    let served = served(cx.live().served.as_ref())?;
    let mut approved = served.approved.lock();
    let new: Vec<_> = cx
        .clearance()?
        .approved()
        .iter()
        .filter(|need| !approved.contains(need))
        .cloned()
        .collect();
    approved.extend(new);
    Ok(cleared)
}

fn plan_write(
    WriteFiles { files }: WriteFiles,
    plan: &mut Plan<'_>,
) -> Result<Vec<(String, PathBuf)>> {
    let app = Class::App(served(plan.served)?.bridge.clone());
    let mut places = Vec::new();
    for file in files {
        let to = files::expand(&file.to.to_string_lossy())?;
        places.push((
            file.from,
            if file.is_setting {
                plan.write_under(app.clone(), &to)?
            } else {
                plan.write(&to)?
            },
        ));
    }
    Ok(places)
}

async fn write(cx: Cx, places: Vec<(String, PathBuf)>) -> Result<FilesWritten> {
    cx.blocking(move |cx| {
        let (served, files) = (served(cx.live().served.as_ref())?, cx.files()?);
        files.atomically(|| {
            for (from, to) in places {
                let content = served.open(&from)?;
                let written = files
                    .write(&to, Attributes::default(), |file| Ok(Checked::copy(content, file)?));
                written.map_err(|error| files::about(&to, error))?;
            }
            Ok(())
        })?;
        Ok(FilesWritten { id: cx.number() })
    })
    .await
}

#[derive(Deserialize, JsonSchema)]
struct Progress {
    report: Fields,
}

async fn progress(cx: Cx, Progress { report }: Progress) -> Result<Nothing> {
    cx.progress(report);
    Ok(Nothing {})
}

async fn windows(cx: Cx, _: Nothing) -> Result<AppWindows> {
    let its = cx
        .blocking(|cx| served(cx.live().served.as_ref())?.windows())
        .await?
        .into_iter();
    let view = |adom_platform::Window { id, title, class, pid, rect, .. }| AppWindow {
        hwnd: id.0,
        title: adom_protocol::text::clipped(&title, 500),
        class_name: class.map(|class| adom_protocol::text::clipped(&class, 200)),
        pid,
        rect: Area { x: rect.x, y: rect.y, w: rect.w, h: rect.h },
    };
    Ok(AppWindows { windows: its.map(view).collect() })
}

#[derive(Serialize, JsonSchema)]
struct Settings {
    settings: Fields,
}

/// The keys of the owner's config that start with one of the bridge's verb prefixes.
async fn settings(cx: Cx, _: Nothing) -> Result<Settings> {
    let bridge = cx
        .daemon()
        .bridges
        .named(&served(cx.live().served.as_ref())?.bridge)?;
    let mut settings = cx.clearance()?.config().unknown.clone();
    settings.retain(|key, _| bridge.manifest.claims(key));
    Ok(Settings { settings })
}

#[derive(Deserialize, JsonSchema)]
struct WrongSetting {
    key: String,
    cause: String,
}

/// Always fails, with an error that gives the line of the owner's config on which a setting is.
async fn wrong_setting(cx: Cx, WrongSetting { key, cause }: WrongSetting) -> Result<Nothing> {
    cx.blocking(move |cx| Err(cx.daemon().config.invalid(&key, &cause)))
        .await
}

#[derive(Deserialize, JsonSchema)]
struct Port {
    port: u16,
}

#[derive(Serialize, JsonSchema)]
struct Ownership {
    /// The daemon, a tunnel or a bridge listens there, or an application that a setting such as `fusion_mcp_port` names.
    owned: bool,
}

async fn owns_port(cx: Cx, Port { port }: Port) -> Result<Ownership> {
    let is_named = cx
        .clearance()?
        .config()
        .unknown
        .iter()
        .any(|(key, value)| key.ends_with("_port") && *value == port);
    Ok(Ownership {
        owned: is_named || cx.daemon().is_own_port((std::net::Ipv4Addr::LOCALHOST, port).into()),
    })
}
