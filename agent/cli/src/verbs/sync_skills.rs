//! `sync_skills`: bringing each bridge's skill from a desktop to this machine's agents.

use adom_protocol::args::Nothing;
use adom_protocol::bridge::Skills;
use adom_protocol::{Code, Error, Fields, Result, VerbSpec};
use serde::Deserialize;

use super::{Local, typed};
use crate::client::call_desktop;
use crate::install::{Changes, Clients, skills};
use crate::invocation::Request;

const MAX_SKILLS: usize = 200;

pub(super) const VERB: Local = Local {
    names: &["sync_skills"],
    spec: || {
        VerbSpec::new(
            "bridges",
            "sync_skills",
            "Install the skill of each of a desktop's bridges, for the agents on this machine.",
        )
        .typed::<Nothing, Changes>()
        .notes("A skill whose bridge has gone is removed. One that you wrote or edited is kept.")
        .changes()
    },
    run: |request, spec| typed(request, spec, run),
};

#[derive(Deserialize)]
struct Pong {
    name: String,
}

fn run(request: &Request, _: Nothing) -> Result<Changes> {
    if request.is_broadcast() {
        return Err(Error::invalid("Skills are synchronized with one desktop at a time.")
            .hint("Give --target a name."));
    }
    let Pong { name } = call_desktop(&request.asking("ping", Fields::new()))?.into_result()?;
    let Skills { skills } = call_desktop(request)?.into_result()?;
    if skills.len() > MAX_SKILLS {
        return Err(Error::new(
            Code::TOO_LARGE,
            format!("The desktop offers more than {MAX_SKILLS} skills."),
        ));
    }
    let folders = Clients::find()?.skill_folders();
    let changes = folders
        .iter()
        .flat_map(|folder| skills::sync(folder, &name, &skills))
        .collect();
    Ok(Changes::of(changes, "If your client does not list a new skill yet, read its file."))
}
