//! The verbs that say what this desktop is, and what it can do.

use std::collections::BTreeMap;
use std::sync::Arc;

use adom_platform::Capability;
use adom_protocol::args::Nothing;
use adom_protocol::catalog::{Detail, by_topic};
use adom_protocol::{Fields, Result, VERSION, VerbSpec};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::declare::PartsHandle;
use crate::bridges::{AppStatus, app_statuses};
use crate::catalog::VerbCatalog;
use crate::support::system::{downloads, hostname, os_name};
use crate::verb::{Cx, Verb};

const PING_TIMEOUT_SECONDS: u64 = 5;

/// Declares `ping`, `status` and `list_commands`.
pub fn verbs(parts: &PartsHandle) -> Vec<Verb> {
    let ping_spec = VerbSpec::new("connectivity", "ping", "Check that a desktop answers.")
        .timeout(PING_TIMEOUT_SECONDS);
    let status_spec = VerbSpec::new(
        "connectivity",
        "status",
        "Show a desktop's system, folders and the capabilities that work now.",
    )
    .notes(
        "Through a relay the reply also has `clients`, the connected desktops. \
         With several and no --target, it has only those.",
    );
    let list_spec = VerbSpec::new(
        "system",
        "list_commands",
        "List the verbs that a desktop has, which may be newer than this CLI's.",
    );
    vec![
        Verb::new(ping_spec, ping).quiet(),
        parts.verb(status_spec, status).quiet(),
        parts.verb(list_spec, list_commands).quiet(),
    ]
}

#[derive(Serialize, JsonSchema)]
struct Pong {
    /// Always `pong`.
    echo: &'static str,
    /// Always true.
    connected: bool,
    /// The desktop's name.
    name: String,
}

async fn ping(cx: Cx, _: Nothing) -> Result<Pong> {
    Ok(Pong { echo: "pong", connected: true, name: cx.services().identity.name() })
}

#[derive(Serialize, JsonSchema)]
struct Status {
    /// The desktop that answered.
    desktop: DesktopStatus,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct DesktopStatus {
    /// The name that --target takes.
    name: String,
    /// The computer's host name.
    hostname: String,
    /// Linux, macOS or Windows.
    os: &'static str,
    /// The daemon's version.
    version: &'static str,
    /// `x11`, `wayland`, `macos`, `windows` or `none`.
    session: &'static str,
    /// The features that work right now.
    capabilities: Vec<&'static str>,
    /// Whether the owner has paused all agents.
    paused: bool,
    /// The owner's well-known folders.
    paths: Paths,
    /// What each bridge reports of its application.
    apps: BTreeMap<String, AppStatus>,
}

#[derive(Serialize, JsonSchema)]
struct Paths {
    /// The home folder, which ~ stands for.
    home: String,
    /// The Downloads folder, whose last day of arrivals needs no grant.
    downloads: String,
    /// The temp folder.
    temp: String,
}

async fn status(cx: Cx, catalog: Arc<VerbCatalog>, _: Nothing) -> Result<Status> {
    cx.blocking(move |cx| Ok(Status { desktop: desktop_status(cx, &catalog)? }))
        .await
}

fn desktop_status(cx: &Cx, catalog: &VerbCatalog) -> Result<DesktopStatus> {
    let services = cx.services();
    let mut capabilities = vec!["files", "shell"];
    capabilities.extend(cx.desktop().capabilities().into_iter().map(Capability::name));
    capabilities.extend(catalog.registry.working_capabilities(cx));
    let paths = Paths {
        home: adom_os::user_home_dir()?.display().to_string(),
        downloads: downloads().display().to_string(),
        temp: std::env::temp_dir().display().to_string(),
    };

    Ok(DesktopStatus {
        name: services.identity.name(),
        hostname: hostname(),
        os: os_name(),
        version: VERSION,
        session: cx.desktop().window_system().name(),
        capabilities,
        paused: services.gate.is_paused(),
        paths,
        apps: app_statuses(&catalog.bridges, &services.config.last_good()),
    })
}

#[derive(Deserialize, JsonSchema)]
struct ListArgs {
    /// Give each verb's arguments and result too.
    #[serde(default)]
    full: bool,
}

#[derive(Serialize, JsonSchema)]
struct Commands {
    /// The verbs, by topic.
    commands: Fields,
    /// The names of the bridges that this desktop has.
    installed_bridges_on_target: Vec<String>,
}

async fn list_commands(cx: Cx, catalog: Arc<VerbCatalog>, args: ListArgs) -> Result<Commands> {
    let specs = catalog.specs();
    // `list_commands` itself is left out, since the CLI offers it under another name.
    let other_specs = specs.iter().filter(|spec| spec.name != cx.call().verb);
    let bridges = catalog.bridges.table.all();
    let detail = if args.full { Detail::Full } else { Detail::Summary };
    Ok(Commands {
        commands: by_topic(other_specs, detail),
        installed_bridges_on_target: bridges.iter().map(|bridge| bridge.name().into()).collect(),
    })
}
