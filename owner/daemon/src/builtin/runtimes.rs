//! The verbs that show and fetch the Node and Python that bridges run on.

use std::path::PathBuf;

use adom_protocol::args::Nothing;
use adom_protocol::{Class, Result, VerbSpec};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::bridges::runtimes::{FoundRuntime, NODE, PYTHON, Runtime};
use crate::verb::{Cx, Plan, Verb};

const DOWNLOAD_TIMEOUT_SECONDS: u64 = 900;

/// The runtime that a call is to download, if any.
type Download = Option<&'static Runtime>;

/// Declares `runtimes` and `desktop_install_node`.
pub fn verbs() -> Vec<Verb> {
    let runtimes_spec = spec(
        "runtimes",
        "Show the Node and Python that bridges run on, or fetch one that is missing.",
    );
    let node_spec =
        spec("desktop_install_node", "Fetch Node for bridges, unless the desktop has it.");
    vec![
        // The `execute` permission is needed only for a download, so it is the plan that asks.
        Verb::planned(runtimes_spec, plan_runtimes, runtimes).plans_its_class(),
        Verb::planned(node_spec, plan_install_node, install_node).plans_its_class(),
    ]
}

fn spec(name: &str, summary: &str) -> VerbSpec {
    VerbSpec::new("bridges", name, summary)
        .class(Class::Execute)
        .changes()
        .timeout(DOWNLOAD_TIMEOUT_SECONDS)
        .notes(
            "Only a download needs the permission. \
             It is a portable build, checked by SHA-256 and kept in the daemon's own folder.",
        )
}

#[derive(Deserialize, JsonSchema)]
struct RuntimesArgs {
    /// The runtime to fetch if it is missing.
    install: Option<RuntimeName>,
    /// Fetch it even if there is one.
    #[serde(default)]
    force: bool,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum RuntimeName {
    Node,
    Python,
}

#[derive(Serialize, JsonSchema)]
struct Runtimes {
    /// The Node that bridges run on. Null when it is missing.
    node: Option<FoundRuntime>,
    /// The Python that bridges run on. Null when it is missing.
    python: Option<FoundRuntime>,
    /// Whether anything was fetched.
    installed: bool,
}

fn plan_runtimes(args: RuntimesArgs, plan: &mut Plan<'_>) -> Result<Download> {
    let runtime = match args.install {
        Some(RuntimeName::Node) => &NODE,
        Some(RuntimeName::Python) => &PYTHON,
        None => return Ok(None),
    };
    if !args.force {
        let found = runtime.find(&plan.services().home);
        if found.is_some() {
            return Ok(None);
        }
    }

    plan.need(Class::Execute)?;
    let list = runtime.checksums_url();
    plan.show(&format!("Download and run the build of {} that is listed at {list}", runtime.name));
    Ok(Some(runtime))
}

async fn runtimes(cx: Cx, download: Download) -> Result<Runtimes> {
    cx.blocking(move |cx| {
        let home = &cx.services().home;
        if let Some(runtime) = download {
            runtime.install(home)?;
        }
        let installed = download.is_some();
        Ok(Runtimes { node: NODE.find(home), python: PYTHON.find(home), installed })
    })
    .await
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct InstalledNode {
    #[serde(flatten)]
    runtimes: Runtimes,
    /// The path of Node's program.
    node_path: Option<PathBuf>,
    /// `managed-portable`, or `system` for a Node that the desktop had.
    source: NodeSource,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
enum NodeSource {
    ManagedPortable,
    System,
}

fn plan_install_node(_: Nothing, plan: &mut Plan<'_>) -> Result<Download> {
    plan_runtimes(RuntimesArgs { install: Some(RuntimeName::Node), force: false }, plan)
}

async fn install_node(cx: Cx, download: Download) -> Result<InstalledNode> {
    let runtimes = runtimes(cx, download).await?;
    let node_path = runtimes.node.as_ref().map(|node| node.path.clone());
    let source = match &runtimes.node {
        Some(node) if node.managed => NodeSource::ManagedPortable,
        _ => NodeSource::System,
    };
    Ok(InstalledNode { runtimes, node_path, source })
}
