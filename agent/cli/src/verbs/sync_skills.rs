//! `sync_skills`, which brings each bridge's skill from a desktop to this machine's agent clients.

use adom_protocol::args::Nothing;
use adom_protocol::bridge::Skills;
use adom_protocol::{Code, Error, Reply, Result, VerbSpec};

use super::local_verb::{LocalCall, LocalVerb};
use crate::call::{call_desktop, desktop_name};
use crate::install::skills::sync_bridge_skills;
use crate::install::{Clients, InstallReport};

const MAX_SKILLS: usize = 200;
const NEW_SKILL_HINT: &str = "If your client does not list a new skill yet, read its file.";

pub const SYNC_SKILLS: LocalVerb = LocalVerb { names: &["sync_skills"], spec, run };

fn spec() -> VerbSpec {
    let summary =
        "Install the skill of each of a desktop's bridges, for the agents on this machine.";
    VerbSpec::new("bridges", "sync_skills", summary)
        .typed::<Nothing, InstallReport>()
        .notes("A skill whose bridge has gone is removed. One that you wrote or edited is kept.")
        .changes()
}

fn run(call: &LocalCall<'_>) -> Result<Reply> {
    let Nothing {} = call.args()?;
    let request = call.request;
    if request.is_broadcast() {
        return Err(Error::invalid("Skills are synchronized with one desktop at a time.")
            .hint("Give --target a name."));
    }

    let desktop = desktop_name(request)?;
    // The desktop has a verb of the same name, which gives the skills' texts.
    let Skills { skills } = call_desktop(request)?.into_result()?;
    if skills.len() > MAX_SKILLS {
        let message = format!("The desktop offers more than {MAX_SKILLS} skills.");
        return Err(Error::new(Code::TOO_LARGE, message));
    }

    let mut files = Vec::new();
    for folder in Clients::find()?.skill_folders() {
        files.extend(sync_bridge_skills(&folder, &desktop, &skills));
    }
    Ok(Reply::of(InstallReport::new(files, NEW_SKILL_HINT)))
}
