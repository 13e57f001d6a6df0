//! Seeing and managing bridges.

use std::sync::Arc;

use adom_protocol::args::Nothing;
use adom_protocol::bridge::{Skill, Skills};
use adom_protocol::{Class, Error, Result, VerbSpec};
use futures_util::future::join_all;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::bridges::{Bridge, BridgeView, Excerpt, Folder, Intent, Package, Pauser, Update};
use crate::{Cx, Plan, Principal, Verb, files};

const MAX_LOG_BYTES: usize = 256 << 10;

pub fn verbs() -> Vec<Verb> {
    let spec = |name, summary| VerbSpec::new("bridges", name, summary);
    let named = |name, summary| spec(name, summary).example(r#"{"name":"hello-python"}"#);
    let guarded = |name, summary| {
        named(name, summary).notes("It needs that bridge's permission, app:<name>.")
    };
    vec![
        Verb::new(spec("bridge_list", "List the bridges, which add verbs for an application. None is started."), list).quiet(),
        Verb::new(named("bridge_info", "Show one bridge, with its verbs.").alias("bridge_detail"), info).quiet(),
        Verb::planned(
            spec("bridge_install", "Install or replace a bridge, from a release manifest or a folder on the desktop.")
                .notes("It is used only if it passes its health check. One from a manifest is then updated from that address, at each start and every 4 hours.")
                .example(r#"{"manifestUrl":"https://example.com/hello-bridge-manifest.json","reason":"Add the hello bridge."}"#)
                .class(Class::Execute).changes().timeout(600),
            plan_install, install),
        Verb::new(named("bridge_uninstall", "Remove an installed bridge. A bundled one goes back to its bundled version.").class(Class::Execute).changes(), uninstall),
        Verb::planned(guarded("bridge_pause", "Make a bridge's verbs fail at once. Its process stays.").changes(), plan_named, |cx, bridge| pause(cx, bridge, true)),
        Verb::planned(guarded("bridge_resume", "Let a paused bridge's verbs run.").changes(), plan_named, |cx, bridge| pause(cx, bridge, false)),
        Verb::planned(guarded("bridge_kill", "End a bridge's process, sparing its application. It starts again when it is needed.").changes(), plan_named, kill),
        Verb::planned(spec("bridge_stop_all", "End every bridge's process until its next use, persistent ones too.").changes(), plan_stop_all, stop_all),
        Verb::planned(guarded("bridge_log_read", "Read what a bridge has printed: the last of it, or on from a cursor."), plan_log, read_log).unlogged(),
        Verb::new(spec("bridge_check_updates", "Compare each bridge's version with its manifest's. Nothing is installed.").timeout(60), |cx, which| update(cx, which, false)),
        Verb::new(spec("refresh_bridges", "Update bridges now, each from the address that the owner approved.").changes().timeout(600), |cx, which| update(cx, which, true)),
        Verb::new(spec("sync_skills", "Give each bridge's skill."), skills).quiet(),
    ]
}

#[derive(Serialize, JsonSchema)]
struct Listed {
    bridges: Vec<BridgeView>,
}

async fn list(cx: Cx, _: Nothing) -> Result<Listed> {
    Ok(Listed { bridges: cx.daemon().bridge_views() })
}

#[derive(Deserialize, JsonSchema)]
struct Named {
    #[schemars(extend("aliases" = ["bridge"]))]
    name: String,
}

#[derive(Serialize, JsonSchema)]
struct Info {
    #[serde(flatten)]
    bridge: BridgeView,
    verbs: Vec<String>,
}

fn describe(cx: &Cx, bridge: &Bridge) -> Info {
    Info {
        bridge: cx.daemon().bridge_view(bridge),
        verbs: bridge.specs().map(|spec| spec.name.clone()).collect(),
    }
}

async fn info(cx: Cx, Named { name }: Named) -> Result<Info> {
    Ok(describe(&cx, &*cx.daemon().bridges.named(&name)?))
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Install {
    /// https, or http on the desktop's own loopback.
    #[schemars(extend("aliases" = ["url"]))]
    manifest_url: Option<String>,
    /// Instead: a folder that holds bridge.json. It is copied, less its hidden files.
    #[schemars(extend("aliases" = ["folder"]))]
    path: Option<String>,
    /// Even if it is no newer than the one in use.
    #[serde(default)]
    force: bool,
}

#[derive(Serialize, JsonSchema)]
struct Installed {
    /// False when that version was in use already.
    installed: bool,
    #[serde(flatten)]
    info: Info,
}

type Fetch = Box<dyn FnOnce() -> Result<Package> + Send>;

/// Nothing is fetched, and nothing said of the folder, before the owner has answered.
fn plan_install(args: Install, plan: &mut Plan<'_>) -> Result<(Fetch, bool)> {
    let fetch: Fetch = match (args.manifest_url, args.path) {
        (Some(url), None) => {
            let url = adom_fetch::address(&url, None)?;
            plan.show(&format!(
                "Install and run the bridge at {url}\nand keep it updated from there."
            ));
            Box::new(move || Package::at(url))
        }
        (None, Some(path)) => {
            plan.show("Install and run the bridge in this folder.");
            let folder = Folder::survey(plan.read(&files::expand(&path)?)?);
            Box::new(move || folder.map(Package::Folder))
        }
        _ => return Err(Error::invalid("Give `manifestUrl` or `path`.")),
    };
    Ok((fetch, args.force))
}

async fn install(cx: Cx, (fetch, force): (Fetch, bool)) -> Result<Installed> {
    let (bridge, installed) = cx
        .daemon()
        .install_bridge(
            cx.blocking(|_| fetch()).await?,
            if force { Intent::Force } else { Intent::Install },
        )
        .await?;
    Ok(Installed { installed, info: describe(&cx, &bridge) })
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Removed {
    /// The bundled version that is in use now.
    #[serde(skip_serializing_if = "Option::is_none")]
    reverted_to: Option<String>,
}

async fn uninstall(cx: Cx, Named { name }: Named) -> Result<Removed> {
    Ok(Removed {
        reverted_to: cx
            .daemon()
            .uninstall_bridge(&name)
            .await?
            .map(|bundled| bundled.manifest.version.to_string()),
    })
}

fn plan_named(Named { name }: Named, plan: &mut Plan<'_>) -> Result<Arc<Bridge>> {
    let bridge = plan.daemon.bridges.named(&name)?;
    plan.need(Class::App(bridge.name().into())).map(|()| bridge)
}

#[derive(Serialize, JsonSchema)]
struct Paused {
    paused: bool,
}

async fn pause(cx: Cx, bridge: Arc<Bridge>, paused: bool) -> Result<Paused> {
    let by = if cx.principal() == Principal::Owner {
        Pauser::Owner
    } else {
        Pauser::Agent
    };
    cx.blocking(move |cx| cx.daemon().pause_bridge(&bridge, by, paused))
        .await
        .map(|()| Paused { paused })
}

#[derive(Serialize, JsonSchema)]
struct Killed {
    /// False when it was not running.
    killed: bool,
}

async fn kill(_: Cx, bridge: Arc<Bridge>) -> Result<Killed> {
    Ok(Killed { killed: bridge.kill().await })
}

#[derive(Serialize, JsonSchema)]
struct Stopped {
    stopped: Vec<String>,
}

fn plan_stop_all(_: Nothing, plan: &mut Plan<'_>) -> Result<Vec<Arc<Bridge>>> {
    let running = plan
        .daemon
        .bridges
        .all()
        .into_iter()
        .filter(|bridge| bridge.process().is_some());
    running
        .map(|bridge| plan.need(Class::App(bridge.name().into())).map(|()| bridge))
        .collect()
}

async fn stop_all(_: Cx, bridges: Vec<Arc<Bridge>>) -> Result<Stopped> {
    join_all(bridges.iter().map(|bridge| bridge.stop_until_used())).await;
    Ok(Stopped { stopped: bridges.iter().map(|bridge| bridge.name().into()).collect() })
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Cursor {
    #[serde(flatten)]
    bridge: Named,
    /// An earlier reply's nextOffset.
    since_offset: Option<u64>,
    /// Default 8192, at most 262144.
    max_bytes: Option<usize>,
}

fn plan_log(cursor: Cursor, plan: &mut Plan<'_>) -> Result<(Arc<Bridge>, Option<u64>, usize)> {
    Ok((
        plan_named(cursor.bridge, plan)?,
        cursor.since_offset,
        cursor.max_bytes.unwrap_or(8192).clamp(4, MAX_LOG_BYTES),
    ))
}

async fn read_log(
    cx: Cx,
    (bridge, since, most_bytes): (Arc<Bridge>, Option<u64>, usize),
) -> Result<Excerpt> {
    cx.blocking(move |_| bridge.read_log(since, most_bytes)).await
}

#[derive(Deserialize, JsonSchema)]
struct Which {
    /// Default: all of them.
    name: Option<String>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Updates {
    success: bool,
    bridges: Vec<Update>,
    updates_available: usize,
}

async fn update(cx: Cx, Which { name }: Which, installs: bool) -> Result<Updates> {
    let daemon = cx.daemon();
    let chosen = name.map_or_else(
        || Ok(daemon.bridges.all()),
        |name| daemon.bridges.named(&name).map(|bridge| vec![bridge]),
    )?;
    let bridges =
        join_all(chosen.iter().map(|bridge| daemon.update_bridge(bridge, installs))).await;
    Ok(Updates {
        success: bridges.iter().all(|bridge| bridge.error.is_none()),
        updates_available: bridges.iter().filter(|bridge| bridge.update_available).count(),
        bridges,
    })
}

async fn skills(cx: Cx, _: Nothing) -> Result<Skills> {
    cx.blocking(|cx| {
        let bridges = &cx.daemon().bridges;
        let skill = |bridge: &Arc<Bridge>| {
            Some(Skill {
                text: bridges.skill(bridge).filter(|text| !text.is_empty())?,
                bridge: bridge.name().into(),
                version: bridge.manifest.version.to_string(),
            })
        };
        Ok(Skills { skills: bridges.all().iter().filter_map(skill).collect() })
    })
    .await
}
