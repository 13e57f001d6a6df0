//! The verbs that only a bridge may call, mostly for the call that it is serving.
//!
//! Agents do not see these. Their names, arguments and results are those of the [`Callback`] types.

use std::net::Ipv4Addr;
use std::path::PathBuf;
use std::sync::Arc;

use adom_changes::paths::about;
use adom_owner_api::expand_path;
use adom_platform::Window;
use adom_protocol::args::Nothing;
use adom_protocol::bridge::{
    AgentLoopback, AppWindow, AppWindows, Area, BridgeSettings, Callback, FilesWritten,
    GetAgentLoopback, GetSettings, ListAppWindows, OwnsPort, PermissionRequest, PermittedPaths,
    PortOwnership, ReportProgress, ReportWrongSetting, WriteFiles,
};
use adom_protocol::text::clipped;
use adom_protocol::{Code, Error, Result, VerbSpec};
use adom_transfer::{Attributes, Checksum};

use super::declare::PartsHandle;
use crate::calls::{ActiveCall, Delegation};
use crate::tunnels::{AgentLoopbacks, OwnPorts};
use crate::verb::{Cx, Plan, Verb};

const WRITE_TIMEOUT_SECONDS: u64 = 300;
const MAX_TITLE_BYTES: usize = 500;
const MAX_CLASS_NAME_BYTES: usize = 200;

/// Declares a verb for each [`Callback`] that only a bridge may make.
pub fn verbs(parts: &PartsHandle) -> Vec<Verb> {
    let write_spec = spec::<WriteFiles>().changes().timeout(WRITE_TIMEOUT_SECONDS);
    let verbs = [
        Verb::planned(spec::<PermissionRequest>(), plan_permissions, keep_permissions).unlogged(),
        Verb::planned(write_spec, plan_write, write_files),
        Verb::new(spec::<ReportProgress>(), report_progress).unlogged(),
        parts.verb(spec::<GetAgentLoopback>(), agent_loopback).unlogged(),
        parts.verb(spec::<OwnsPort>(), owns_port).quiet(),
        Verb::new(spec::<ListAppWindows>(), list_app_windows).unlogged(),
        Verb::new(spec::<GetSettings>(), settings).unlogged(),
        Verb::new(spec::<ReportWrongSetting>(), report_wrong_setting).unlogged(),
    ];
    verbs.into_iter().map(Verb::for_bridges).collect()
}

/// Describes the verb of a callback. It is listed nowhere, so it needs no summary.
fn spec<C: Callback>() -> VerbSpec {
    let no_summary = "";
    VerbSpec::new("bridges", C::VERB, no_summary)
}

/// Returns the permissions and the scratch folder that the served call has lent to the bridge. It
/// fails if the bridge is serving no call.
fn delegation_of(call: &ActiveCall) -> Result<&Delegation> {
    call.delegation
        .as_deref()
        .ok_or_else(|| Error::new(Code::FORBIDDEN, "It needs a call that the bridge is serving."))
}

fn plan_permissions(request: PermissionRequest, plan: &mut Plan<'_>) -> Result<PermittedPaths> {
    if let Some(purpose) = &request.show {
        plan.show(purpose);
    }
    for class in request.classes {
        plan.need(class)?;
    }
    let mut paths = PermittedPaths { read: Vec::new(), write: Vec::new() };
    for path in &request.read {
        paths.read.push(plan.read_unchecked(&expand_path(path)?)?);
    }
    for path in &request.write {
        paths.write.push(plan.write(&expand_path(path)?)?);
    }

    // A bridge that sets `quietly` wants a refusal in place of a prompt to the owner.
    if request.quietly && plan.will_ask() {
        return Err(Error::new(Code::NEEDS_APPROVAL, "The call does not have that."));
    }
    Ok(paths)
}

/// Lends what the owner has just approved to the bridge, for the rest of the call that it serves.
async fn keep_permissions(cx: Cx, paths: PermittedPaths) -> Result<PermittedPaths> {
    let delegation = delegation_of(cx.call())?;
    delegation.add_approved(cx.clearance()?.approved());
    Ok(paths)
}

/// One file that a bridge has asked to have put in place.
struct PlannedFile {
    /// Its name in the temporary folder that the bridge and the daemon share for this call.
    scratch_name: String,
    destination: PathBuf,
}

fn plan_write(request: WriteFiles, plan: &mut Plan<'_>) -> Result<Vec<PlannedFile>> {
    let app_class = delegation_of(plan.call())?.app_class();
    let mut planned = Vec::new();
    for file in request.files {
        let path = expand_path(&file.to.to_string_lossy())?;
        // The permission for an application covers that application's own settings.
        let destination = if file.is_setting {
            plan.write_with_class(app_class.clone(), &path)?
        } else {
            plan.write(&path)?
        };
        planned.push(PlannedFile { scratch_name: file.from, destination });
    }
    Ok(planned)
}

async fn write_files(cx: Cx, planned: Vec<PlannedFile>) -> Result<FilesWritten> {
    cx.blocking(move |cx| write_all_or_none(cx, planned)).await?;
    Ok(FilesWritten { id: cx.journal_id() })
}

fn write_all_or_none(cx: &Cx, planned: Vec<PlannedFile>) -> Result<()> {
    let delegation = delegation_of(cx.call())?;
    let files = cx.files()?;
    files.atomically(|| {
        for PlannedFile { scratch_name, destination } in planned {
            let content = delegation.open_scratch_file(&scratch_name)?;
            let written = files.write(&destination, Attributes::default(), |file| {
                Ok(Checksum::copy(content, file)?)
            });
            written.map_err(|error| about(&destination, error))?;
        }
        Ok(())
    })
}

async fn report_progress(cx: Cx, request: ReportProgress) -> Result<Nothing> {
    cx.progress(request.report);
    Ok(Nothing {})
}

/// Returns the route by which the bridge can reach the loopback ports of the agent's machine.
async fn agent_loopback(
    cx: Cx,
    loopbacks: Arc<AgentLoopbacks>,
    _: GetAgentLoopback,
) -> Result<AgentLoopback> {
    loopbacks.route_to(cx.principal()).await
}

/// Says whether a loopback port belongs to the daemon, to a bridge, or to a bridge's application.
async fn owns_port(cx: Cx, own_ports: Arc<OwnPorts>, request: OwnsPort) -> Result<PortOwnership> {
    // A setting such as `fusion_mcp_port` names the port of a bridge's application. Bridges'
    // settings are among the keys of the config that the daemon does not know.
    let settings = &cx.clearance()?.config().unknown;
    let is_in_settings = settings
        .iter()
        .any(|(key, value)| key.ends_with("_port") && *value == request.port);
    let is_daemons_or_bridges = own_ports.contains((Ipv4Addr::LOCALHOST, request.port).into());
    Ok(PortOwnership { owned: is_in_settings || is_daemons_or_bridges })
}

async fn list_app_windows(cx: Cx, _: ListAppWindows) -> Result<AppWindows> {
    let windows = cx
        .blocking(|cx| delegation_of(cx.call())?.app_windows(cx.desktop()))
        .await?;
    Ok(AppWindows { windows: windows.into_iter().map(to_app_window).collect() })
}

fn to_app_window(window: Window) -> AppWindow {
    let rect = window.rect;
    AppWindow {
        hwnd: window.id.0,
        title: clipped(&window.title, MAX_TITLE_BYTES),
        class_name: window.class.map(|class| clipped(&class, MAX_CLASS_NAME_BYTES)),
        pid: window.pid,
        rect: Area { x: rect.x, y: rect.y, w: rect.w, h: rect.h },
    }
}

/// Returns the keys of the owner's config that start with one of the bridge's verb prefixes.
async fn settings(cx: Cx, _: GetSettings) -> Result<BridgeSettings> {
    let manifest = &delegation_of(cx.call())?.bridge;
    let mut settings = cx.clearance()?.config().unknown.clone();
    settings.retain(|key, _| manifest.claims(key));
    Ok(BridgeSettings { settings })
}

/// Always fails, with an error that gives the line of the owner's config on which a setting is.
async fn report_wrong_setting(cx: Cx, report: ReportWrongSetting) -> Result<Nothing> {
    cx.blocking(move |cx| Err(cx.services().config.invalid_setting(&report.key, &report.cause)))
        .await
}
