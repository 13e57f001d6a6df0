//! The verbs that list bridges, and that pause, stop and inspect their processes.

use std::sync::Arc;

use adom_owner_api::{BridgeView, LogExcerpt};
use adom_protocol::args::Nothing;
use adom_protocol::bridge::{Skill, Skills};
use adom_protocol::{Class, Result, VerbSpec};
use futures_util::future::join_all;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::declare::PartsHandle;
use crate::bridges::{Bridge, BridgeHost, PausedBy};
use crate::principal::Principal;
use crate::verb::{Cx, Plan, Verb};

const DEFAULT_LOG_BYTES: usize = 8192;
/// A UTF-8 character has up to four bytes, and each read must have room for a whole character.
const MIN_LOG_BYTES: usize = 4;
const MAX_LOG_BYTES: usize = 256 << 10;

/// Describes a verb of the `bridges` topic.
pub fn spec(name: &str, summary: &str) -> VerbSpec {
    VerbSpec::new("bridges", name, summary)
}

/// Describes a verb that takes a bridge's name.
pub fn named_spec(name: &str, summary: &str) -> VerbSpec {
    spec(name, summary).example(r#"{"name":"hello-python"}"#)
}

/// Describes a verb that takes a bridge's name, and needs the permission for that bridge.
fn app_permission_spec(name: &str, summary: &str) -> VerbSpec {
    named_spec(name, summary).notes("It needs that bridge's permission, app:<name>.")
}

/// Declares `bridge_list` and `bridge_info`.
pub fn listing_verbs(parts: &PartsHandle) -> Vec<Verb> {
    let list_spec = spec(
        "bridge_list",
        "List the bridges, which add verbs for an application. None is started.",
    );
    let info_spec =
        named_spec("bridge_info", "Show one bridge, with its verbs.").alias("bridge_detail");
    vec![parts.verb(list_spec, list).quiet(), parts.verb(info_spec, info).quiet()]
}

/// Declares the verbs that pause and stop bridges, and read their logs.
pub fn control_verbs(parts: &PartsHandle) -> Vec<Verb> {
    let pause_spec = app_permission_spec(
        "bridge_pause",
        "Make a bridge's verbs fail at once. Its process stays.",
    );
    let resume_spec = app_permission_spec("bridge_resume", "Let a paused bridge's verbs run.");
    let kill_spec = app_permission_spec(
        "bridge_kill",
        "End a bridge's process, sparing its application. It starts again when it is needed.",
    );
    let stop_all_spec = spec(
        "bridge_stop_all",
        "End every bridge's process until its next use, persistent ones too.",
    );
    let log_spec = app_permission_spec(
        "bridge_log_read",
        "Read what a bridge has printed: the last of it, or on from a cursor.",
    );
    vec![
        parts.planned(pause_spec.changes(), plan_named, pause),
        parts.planned(resume_spec.changes(), plan_resume, resume),
        parts.planned(kill_spec.changes(), plan_kill, kill),
        parts.planned(stop_all_spec.changes(), plan_stop_all, stop_all),
        parts.planned(log_spec, plan_log_read, read_log).unlogged(),
    ]
}

/// Declares `sync_skills`.
pub fn sync_skills_verb(parts: &PartsHandle) -> Verb {
    parts
        .verb(spec("sync_skills", "Give each bridge's skill."), sync_skills)
        .quiet()
}

/// The arguments of a verb that takes only a bridge's name.
#[derive(Deserialize, JsonSchema)]
pub struct NameArgs {
    /// The bridge's name, from bridge_list.
    #[schemars(extend("aliases" = ["bridge"]))]
    pub name: String,
}

/// A bridge with the names of its verbs.
#[derive(Serialize, JsonSchema)]
pub struct BridgeInfo {
    #[serde(flatten)]
    bridge: BridgeView,
    /// The names of its verbs.
    verbs: Vec<String>,
}

impl BridgeInfo {
    /// Describes a bridge of `host`.
    pub fn of(host: &BridgeHost, bridge: &Bridge) -> Self {
        let verbs = bridge.specs().map(|spec| spec.name.clone()).collect();
        Self { bridge: host.view(bridge), verbs }
    }
}

#[derive(Serialize, JsonSchema)]
struct BridgeList {
    /// Every bundled or installed bridge.
    bridges: Vec<BridgeView>,
}

async fn list(_: Cx, host: Arc<BridgeHost>, _: Nothing) -> Result<BridgeList> {
    Ok(BridgeList { bridges: host.views() })
}

async fn info(_: Cx, host: Arc<BridgeHost>, args: NameArgs) -> Result<BridgeInfo> {
    let bridge = host.table.require(&args.name)?;
    Ok(BridgeInfo::of(&host, &bridge))
}

/// Finds the named bridge, and declares the need for its permission class.
fn plan_named(args: NameArgs, host: &BridgeHost, plan: &mut Plan<'_>) -> Result<Arc<Bridge>> {
    let bridge = host.table.require(&args.name)?;
    plan.need(Class::App(bridge.name().into()))?;
    Ok(bridge)
}

#[derive(Serialize, JsonSchema)]
struct PauseState {
    /// Whether the bridge is paused now.
    paused: bool,
}

async fn pause(cx: Cx, host: Arc<BridgeHost>, bridge: Arc<Bridge>) -> Result<PauseState> {
    cx.blocking(move |cx| host.pause(&bridge, owner_or_agent(cx.principal())))
        .await?;
    Ok(PauseState { paused: true })
}

fn plan_resume(args: NameArgs, host: &BridgeHost, plan: &mut Plan<'_>) -> Result<Arc<Bridge>> {
    let bridge = plan_named(args, host, plan)?;
    host.check_may_resume(&bridge, owner_or_agent(plan.principal()))?;
    Ok(bridge)
}

async fn resume(cx: Cx, host: Arc<BridgeHost>, bridge: Arc<Bridge>) -> Result<PauseState> {
    cx.blocking(move |cx| host.resume(&bridge, owner_or_agent(cx.principal())))
        .await?;
    Ok(PauseState { paused: false })
}

fn owner_or_agent(principal: Principal) -> PausedBy {
    if principal == Principal::Owner {
        PausedBy::Owner
    } else {
        PausedBy::Agent
    }
}

#[derive(Serialize, JsonSchema)]
struct Killed {
    /// False when it was not running.
    killed: bool,
}

/// Returns the bridge to kill. If it is not running there is none, and nothing to ask about.
fn plan_kill(
    args: NameArgs,
    host: &BridgeHost,
    plan: &mut Plan<'_>,
) -> Result<Option<Arc<Bridge>>> {
    let bridge = host.table.require(&args.name)?;
    let class = Class::App(bridge.name().into());
    if bridge.supervisor.process().is_none() && !plan.has(class.clone())? {
        return Ok(None);
    }
    plan.need(class)?;
    Ok(Some(bridge))
}

async fn kill(_: Cx, _: Arc<BridgeHost>, bridge: Option<Arc<Bridge>>) -> Result<Killed> {
    let Some(bridge) = bridge else { return Ok(Killed { killed: false }) };
    let killed = bridge.supervisor.kill().await;
    Ok(Killed { killed })
}

#[derive(Serialize, JsonSchema)]
struct Stopped {
    /// The names of the bridges that were running.
    stopped: Vec<String>,
}

fn plan_stop_all(_: Nothing, host: &BridgeHost, plan: &mut Plan<'_>) -> Result<Vec<Arc<Bridge>>> {
    let mut running = host.table.all();
    running.retain(|bridge| bridge.supervisor.process().is_some());
    for bridge in &running {
        plan.need(Class::App(bridge.name().into()))?;
    }
    Ok(running)
}

async fn stop_all(_: Cx, _: Arc<BridgeHost>, bridges: Vec<Arc<Bridge>>) -> Result<Stopped> {
    join_all(bridges.iter().map(|bridge| bridge.supervisor.stop_until_next_use())).await;
    Ok(Stopped { stopped: bridges.iter().map(|bridge| bridge.name().into()).collect() })
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct LogArgs {
    #[serde(flatten)]
    bridge: NameArgs,
    /// Where to read from: an earlier reply's nextOffset.
    since_offset: Option<u64>,
    /// The most bytes to read. Default 8192, at most 262144.
    max_bytes: Option<usize>,
}

struct LogRead {
    bridge: Arc<Bridge>,
    since_offset: Option<u64>,
    max_bytes: usize,
}

fn plan_log_read(args: LogArgs, host: &BridgeHost, plan: &mut Plan<'_>) -> Result<LogRead> {
    let max_bytes = args.max_bytes.unwrap_or(DEFAULT_LOG_BYTES);
    Ok(LogRead {
        bridge: plan_named(args.bridge, host, plan)?,
        since_offset: args.since_offset,
        max_bytes: max_bytes.clamp(MIN_LOG_BYTES, MAX_LOG_BYTES),
    })
}

async fn read_log(cx: Cx, _: Arc<BridgeHost>, read: LogRead) -> Result<LogExcerpt> {
    cx.blocking(move |_| Ok(read.bridge.log.read(read.since_offset, read.max_bytes)?))
        .await
}

async fn sync_skills(cx: Cx, host: Arc<BridgeHost>, _: Nothing) -> Result<Skills> {
    cx.blocking(move |_| Ok(read_skills(&host))).await
}

fn read_skills(host: &BridgeHost) -> Skills {
    let mut skills = Vec::new();
    for bridge in host.table.all() {
        let text = host.skill_of(&bridge).unwrap_or_default();
        if !text.is_empty() {
            let version = bridge.manifest.version.to_string();
            skills.push(Skill { bridge: bridge.name().into(), version, text });
        }
    }
    Skills { skills }
}
