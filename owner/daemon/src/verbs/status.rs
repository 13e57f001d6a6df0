//! What this desktop is, and what it can do.

use std::collections::BTreeMap;

use crate::bridges::App;
use adom_os::Home;
use adom_protocol::args::Nothing;
use adom_protocol::{Fields, Result, VERSION, VerbSpec, catalog};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Cx, Verb, files};

pub fn verbs() -> Vec<Verb> {
    vec![
        Verb::new(VerbSpec::new("connectivity", "ping", "Check that a desktop answers.").timeout(5), ping).quiet(),
        Verb::new(
            VerbSpec::new("connectivity", "status", "Show a desktop's system, folders and the capabilities that work now.")
                .notes("Through a relay the reply also has `clients`, the connected desktops. With several and no --target, it has only those."),
            status,
        )
        .quiet(),
        Verb::new(
            VerbSpec::new("system", "list_commands", "List the verbs that a desktop has, which may be newer than this CLI's."),
            list_commands,
        )
        .quiet(),
    ]
}

#[derive(Serialize, JsonSchema)]
struct Pong {
    echo: &'static str,
    connected: bool,
    name: String,
}

async fn ping(cx: Cx, _: Nothing) -> Result<Pong> {
    Ok(Pong { echo: "pong", connected: true, name: cx.daemon().name() })
}

#[derive(Serialize, JsonSchema)]
struct Status {
    desktop: Desktop,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Desktop {
    name: String,
    hostname: String,
    os: &'static str,
    version: &'static str,
    session: &'static str,
    capabilities: Vec<&'static str>,
    paused: bool,
    paths: Paths,
    /// What each bridge reports of its application.
    apps: BTreeMap<String, App>,
}

#[derive(Serialize, JsonSchema)]
struct Paths {
    home: String,
    downloads: String,
    temp: String,
}

async fn status(cx: Cx, _: Nothing) -> Result<Status> {
    let screen = cx
        .blocking(|cx| {
            Ok([cx.desktop().capabilities(), cx.daemon().registry.capabilities(cx)].concat())
        })
        .await?;
    let [home, downloads, temp] = [Home::of_user()?, files::downloads(), std::env::temp_dir()]
        .map(|path| path.display().to_string());
    let desktop = Desktop {
        name: cx.daemon().name(),
        hostname: crate::hostname(),
        os: crate::os_name(),
        version: VERSION,
        session: cx.desktop().session(),
        capabilities: [vec!["files", "shell"], screen].concat(),
        paused: cx.daemon().gate.is_paused(),
        paths: Paths { home, downloads, temp },
        apps: cx.blocking(|cx| Ok(cx.daemon().apps())).await?,
    };
    Ok(Status { desktop })
}

#[derive(Deserialize, JsonSchema)]
struct Listing {
    /// Give each verb's arguments and result too.
    #[serde(default)]
    full: bool,
}

#[derive(Serialize, JsonSchema)]
struct Commands {
    /// Verbs by topic.
    commands: Fields,
    /// The names of the bridges that this desktop has.
    installed_bridges_on_target: Vec<String>,
}

async fn list_commands(cx: Cx, listing: Listing) -> Result<Commands> {
    // Callers know this verb by the CLI's name for it.
    let specs = cx.daemon().specs();
    let others = specs.iter().filter(|spec| spec.name != cx.live().verb);
    let bridges = cx
        .daemon()
        .bridges
        .all()
        .iter()
        .map(|bridge| bridge.name().to_owned())
        .collect();
    Ok(Commands {
        commands: catalog::by_topic(others, listing.full),
        installed_bridges_on_target: bridges,
    })
}
