//! Node and Python, for bridges that are written in them.

use std::path::PathBuf;

use adom_protocol::args::Nothing;
use adom_protocol::{Class, Result, VerbSpec};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::bridges::runtimes::{Found, NODE, PYTHON, Runtime};
use crate::{Cx, Plan, Verb};

pub fn verbs() -> Vec<Verb> {
    let spec = |name, summary| {
        VerbSpec::new("bridges", name, summary).class(Class::Execute).changes().timeout(900).notes("Only a download needs the permission. It is a portable build, checked by SHA-256 and kept in the daemon's own folder.")
    };
    vec![
        Verb::planned(
            spec(
                "runtimes",
                "Show the Node and Python that bridges run on, or fetch one that is missing.",
            ),
            plan,
            run,
        )
        .plans_its_class(),
        Verb::planned(
            spec("desktop_install_node", "Fetch Node for bridges, unless the desktop has it."),
            |_: Nothing, planning| plan(Args { install: Some(Name::Node), force: false }, planning),
            install_node,
        )
        .plans_its_class(),
    ]
}

#[derive(Deserialize, JsonSchema)]
struct Args {
    install: Option<Name>,
    /// Fetch it even if there is one.
    #[serde(default)]
    force: bool,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Name {
    Node,
    Python,
}

#[derive(Serialize, JsonSchema)]
struct Runtimes {
    /// Null when it is missing.
    node: Option<Found>,
    python: Option<Found>,
    /// Something was fetched.
    installed: bool,
}

fn plan(args: Args, plan: &mut Plan<'_>) -> Result<Option<&'static Runtime>> {
    let wanted = args
        .install
        .map(|name| if matches!(name, Name::Node) { &NODE } else { &PYTHON });
    let missing = wanted.filter(|runtime| args.force || runtime.find(&plan.daemon.home).is_none());
    if let Some(runtime) = missing {
        plan.need(Class::Execute)?;
        plan.show(&format!(
            "Download and run the build of {} that is listed at {}",
            runtime.name,
            runtime.checksums()
        ));
    }
    Ok(missing)
}

async fn run(cx: Cx, missing: Option<&'static Runtime>) -> Result<Runtimes> {
    cx.blocking(move |cx| {
        let home = &cx.daemon().home;
        let installed = missing.map(|runtime| runtime.install(home)).transpose()?.is_some();
        Ok(Runtimes { node: NODE.find(home), python: PYTHON.find(home), installed })
    })
    .await
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Node {
    #[serde(flatten)]
    runtimes: Runtimes,
    node_path: Option<PathBuf>,
    /// managed-portable, or system for a Node that the desktop had.
    source: &'static str,
}

async fn install_node(cx: Cx, missing: Option<&'static Runtime>) -> Result<Node> {
    let runtimes = run(cx, missing).await?;
    let node = runtimes.node.as_ref();
    let node_path = node.map(|node| node.path.clone());
    let source = if node.is_some_and(|node| node.managed) {
        "managed-portable"
    } else {
        "system"
    };
    Ok(Node { runtimes, node_path, source })
}
