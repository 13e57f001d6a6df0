//! `install`: making this machine's agents and shells aware of the CLI.

use adom_protocol::args::OneOrMany;
use adom_protocol::{Result, VerbSpec};
use schemars::JsonSchema;
use serde::Deserialize;

use super::{Local, typed};
use crate::install::{Changes, Clients, Server, completions, skills};
use crate::invocation::Request;

pub(super) const VERB: Local = Local {
    names: &["install"],
    spec: || {
        VerbSpec::new("setup", "install", "Set up the skill, the MCP server and shell completions, for the agent clients and shells on this machine.")
            .typed::<Args, Changes>()
            .notes("The rest of each config file stays as it is. It is safe to repeat, as after an update.")
            .changes()
    },
    run: |request, spec| typed(request, spec, run),
};

#[derive(Deserialize, JsonSchema)]
struct Args {
    /// Default: all three.
    only: Option<OneOrMany<Part>>,
}

#[derive(PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Part {
    Skills,
    Mcp,
    Completions,
}

fn run(request: &Request, args: Args) -> Result<Changes> {
    let only = args.only.map(OneOrMany::into_vec);
    let wants = |part| only.as_ref().is_none_or(|parts| parts.contains(&part));
    let (clients, mut changes) = (Clients::find()?, Vec::new());
    if wants(Part::Skills) {
        changes.extend(clients.skill_folders().iter().map(|folder| skills::put_core(folder)));
    }
    if wants(Part::Mcp) {
        changes.extend(clients.register(&Server::this(&request.home)?));
    }
    if wants(Part::Completions) {
        changes.extend(completions::put(&request.home)?);
    }
    Ok(Changes::of(
        changes,
        "Restart your agent client to load these. With a desktop connected, `adom-desktop sync_skills` adds its bridges' skills.",
    ))
}
