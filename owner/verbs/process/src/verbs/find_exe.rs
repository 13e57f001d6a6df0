//! `find_exe` finds a program without starting it.

use adom_daemon::{Cx, Plan, Verb};
use adom_protocol::{Result, VerbSpec};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::program::{Program, Search};

pub fn verb() -> Verb {
    let summary = "Find a program on the desktop without starting it.";
    let spec = VerbSpec::new("processes", "find_exe", summary)
        .notes(
            "Looking inside the owner's home folder asks first, unless that place is open to you \
             or on the PATH.",
        )
        .example(r#"{"name":"kicad-cli"}"#);
    Verb::planned(spec, plan, run)
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Args {
    /// A program's or an application's name, an absolute path, or a glob whose newest match wins.
    #[schemars(extend("aliases" = ["path"]))]
    name: String,
    /// Folders to try for a bare name, before the PATH.
    #[serde(default)]
    search_paths: Vec<String>,
}

fn plan(args: Args, plan: &mut Plan<'_>) -> Result<Search> {
    let search = Search::new(&args.name, &args.search_paths)?;
    for path in search.private_paths()? {
        plan.read(&path)?;
    }
    Ok(search)
}

async fn run(cx: Cx, search: Search) -> Result<Program> {
    cx.blocking(move |_| search.find()).await
}
