//! `install`, which makes this machine's agent clients and shells aware of the CLI.

use adom_protocol::args::OneOrMany;
use adom_protocol::{Reply, Result, VerbSpec};
use schemars::JsonSchema;
use serde::Deserialize;

use super::local_verb::{LocalCall, LocalVerb};
use crate::install::{Clients, InstallReport, ServerEntry, completions, skills};

const RESTART_HINT: &str = "Restart your agent client to load these. With a desktop connected, \
    `adom-desktop sync_skills` adds its bridges' skills.";

pub const INSTALL: LocalVerb = LocalVerb { names: &["install"], spec, run };

fn spec() -> VerbSpec {
    let summary = "Set up the skill, the MCP server and shell completions, for the agent clients \
                   and shells on this machine.";
    VerbSpec::new("setup", "install", summary)
        .typed::<Args, InstallReport>()
        .notes(
            "The rest of each config file stays as it is. It is safe to repeat, as after an \
             update.",
        )
        .changes()
}

#[derive(Deserialize, JsonSchema)]
struct Args {
    /// The parts to set up. Default: all three.
    only: Option<OneOrMany<Part>>,
}

#[derive(PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Part {
    Skills,
    Mcp,
    Completions,
}

fn run(call: &LocalCall<'_>) -> Result<Reply> {
    let Args { only } = call.args()?;
    let parts = match only {
        Some(parts) => parts.into_vec(),
        None => vec![Part::Skills, Part::Mcp, Part::Completions],
    };
    let home = &call.request.home;
    let clients = Clients::find()?;

    let mut files = Vec::new();
    if parts.contains(&Part::Skills) {
        for folder in clients.skill_folders() {
            files.push(skills::install_core_skill(&folder));
        }
    }
    if parts.contains(&Part::Mcp) {
        let entry = ServerEntry::for_this_program(home)?;
        files.extend(clients.register_mcp_server(&entry));
    }
    if parts.contains(&Part::Completions) {
        files.extend(completions::install(home, call.catalog)?);
    }
    Ok(Reply::of(InstallReport::new(files, RESTART_HINT)))
}
