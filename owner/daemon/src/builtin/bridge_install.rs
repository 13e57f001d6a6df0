//! The verbs that install, remove and update bridges.

use std::sync::Arc;

use adom_fetch::Url;
use adom_owner_api::expand_path;
use adom_protocol::{Class, Error, Result};
use futures_util::future::join_all;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::bridges::{BridgeInfo, NameArgs, named_spec, spec};
use super::declare::PartsHandle;
use crate::bridges::{
    BridgeInstaller, InstallMode, Package, SourceFolder, UpdateReport, UpdateStep, update_bridge,
};
use crate::verb::{Cx, Plan, Verb};

const INSTALL_TIMEOUT_SECONDS: u64 = 600;
const CHECK_TIMEOUT_SECONDS: u64 = 60;
const INSTALL_EXAMPLE: &str = concat!(
    r#"{"manifestUrl":"https://example.com/hello-bridge-manifest.json","#,
    r#""reason":"Add the hello bridge."}"#,
);

/// Declares `bridge_install` and `bridge_uninstall`.
pub fn install_verbs(parts: &PartsHandle) -> Vec<Verb> {
    let install_spec = spec(
        "bridge_install",
        "Install or replace a bridge, from a release manifest or a folder on the desktop.",
    )
    .notes(
        "It is used only if it passes its health check. One from a manifest is then updated \
         from that address, at each start and every 4 hours.",
    )
    .example(INSTALL_EXAMPLE)
    .class(Class::Execute)
    .changes()
    .timeout(INSTALL_TIMEOUT_SECONDS);
    let uninstall_spec = named_spec(
        "bridge_uninstall",
        "Remove an installed bridge. A bundled one goes back to its bundled version.",
    )
    .class(Class::Execute)
    .changes();
    vec![
        parts.planned(install_spec, plan_install, install),
        parts.planned(uninstall_spec, plan_uninstall, uninstall),
    ]
}

/// Declares `bridge_check_updates` and `refresh_bridges`.
pub fn update_verbs(parts: &PartsHandle) -> Vec<Verb> {
    let check_spec = spec(
        "bridge_check_updates",
        "Compare each bridge's version with its manifest's. Nothing is installed.",
    )
    .timeout(CHECK_TIMEOUT_SECONDS);
    let refresh_spec = spec(
        "refresh_bridges",
        "Update bridges now, each from the address that the owner approved.",
    )
    .changes()
    .timeout(INSTALL_TIMEOUT_SECONDS);
    vec![parts.verb(check_spec, check_updates), parts.verb(refresh_spec, refresh)]
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct InstallArgs {
    /// The release manifest's address: https, or http on the desktop's own loopback.
    #[schemars(extend("aliases" = ["url"]))]
    manifest_url: Option<String>,
    /// Instead: a folder that holds bridge.json. It is copied, less its hidden files.
    #[schemars(extend("aliases" = ["folder"]))]
    path: Option<String>,
    /// Install it even if it is no newer than the one in use.
    #[serde(default)]
    force: bool,
}

struct PlannedInstall {
    source: PlannedSource,
    mode: InstallMode,
}

/// Where a bridge is to come from.
///
/// Planning neither fetches the address nor reports what is wrong with a private folder, so the
/// caller learns nothing about either until the owner has approved.
enum PlannedSource {
    /// This release manifest, which has not been fetched.
    ManifestUrl(Url),
    /// This folder as it was scanned, or why it could not be.
    Folder(Result<SourceFolder>),
}

impl PlannedSource {
    /// Makes the package, fetching its release manifest if it has one. It blocks.
    fn into_package(self) -> Result<Package> {
        match self {
            Self::ManifestUrl(url) => Package::from_manifest_url(url),
            Self::Folder(scanned) => Ok(Package::Folder(scanned?)),
        }
    }
}

#[derive(Serialize, JsonSchema)]
struct Installed {
    /// False when that version was in use already.
    installed: bool,
    #[serde(flatten)]
    info: BridgeInfo,
}

fn plan_install(
    args: InstallArgs,
    _: &BridgeInstaller,
    plan: &mut Plan<'_>,
) -> Result<PlannedInstall> {
    let source = match (args.manifest_url, args.path) {
        (Some(url), None) => {
            let no_base_url = None;
            let url = adom_fetch::address(&url, no_base_url)?;
            plan.show(&format!(
                "Install and run the bridge at {url}\nand keep it updated from there."
            ));
            PlannedSource::ManifestUrl(url)
        }
        (None, Some(path)) => {
            plan.show("Install and run the bridge in this folder.");
            let folder = plan.read_unchecked(&expand_path(&path)?)?;
            let scanned = SourceFolder::scan(folder);
            if plan.will_ask() && !plan.will_ask_for_a_path() {
                scanned.as_ref().map_err(Error::clone)?.check_manifest()?;
            }
            PlannedSource::Folder(scanned)
        }
        _ => return Err(Error::invalid("Give `manifestUrl` or `path`.")),
    };
    let mode = if args.force {
        InstallMode::Force
    } else {
        InstallMode::Normal
    };
    Ok(PlannedInstall { source, mode })
}

async fn install(
    cx: Cx,
    installer: Arc<BridgeInstaller>,
    PlannedInstall { source, mode }: PlannedInstall,
) -> Result<Installed> {
    let package = cx.blocking(|_| source.into_package()).await?;
    let outcome = installer.install(package, mode).await?;
    let info = BridgeInfo::of(&installer.host, &outcome.bridge);
    Ok(Installed { installed: outcome.was_installed, info })
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Removed {
    /// The bundled version that is in use now, if there is one.
    #[serde(skip_serializing_if = "Option::is_none")]
    reverted_to: Option<String>,
}

fn plan_uninstall(
    args: NameArgs,
    installer: &BridgeInstaller,
    _: &mut Plan<'_>,
) -> Result<NameArgs> {
    installer.check_is_removable(&args.name)?;
    Ok(args)
}

async fn uninstall(_: Cx, installer: Arc<BridgeInstaller>, args: NameArgs) -> Result<Removed> {
    let bundled = installer.uninstall(&args.name).await?;
    Ok(Removed { reverted_to: bundled.map(|bridge| bridge.manifest.version.to_string()) })
}

#[derive(Deserialize, JsonSchema)]
struct UpdateArgs {
    /// The bridge's name. Default: all of them.
    name: Option<String>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Updates {
    /// False when any bridge failed.
    success: bool,
    /// What was found for each bridge.
    bridges: Vec<UpdateReport>,
    /// How many bridges have a newer version left to install.
    updates_available: usize,
}

async fn check_updates(
    _: Cx,
    installer: Arc<BridgeInstaller>,
    args: UpdateArgs,
) -> Result<Updates> {
    update_bridges(&installer, args, UpdateStep::Check).await
}

async fn refresh(_: Cx, installer: Arc<BridgeInstaller>, args: UpdateArgs) -> Result<Updates> {
    update_bridges(&installer, args, UpdateStep::Install).await
}

async fn update_bridges(
    installer: &Arc<BridgeInstaller>,
    args: UpdateArgs,
    step: UpdateStep,
) -> Result<Updates> {
    let table = &installer.host.table;
    let bridges = match args.name {
        Some(name) => vec![table.require(&name)?],
        None => table.all(),
    };
    let reports =
        join_all(bridges.iter().map(|bridge| update_bridge(installer, bridge, step))).await;
    Ok(Updates {
        success: reports.iter().all(|report| report.error.is_none()),
        updates_available: reports.iter().filter(|report| report.update_available).count(),
        bridges: reports,
    })
}
