use std::path::PathBuf;

use adom_daemon::{Cx, Plan, Verb, files};
use adom_os::path_text;
use adom_protocol::Result;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub fn verb() -> Verb {
    let spec = crate::spec("move_file", "Move or rename a file or folder on the desktop.")
        .notes("A folder moves whole, so one with private files in it asks first. A link is moved as a link.")
        .example(r#"{"from":"~/Downloads/part.step","to":"~/Downloads/parts/"}"#)
        .changes()
        .timeout(600);
    Verb::planned(spec, plan, run)
}

#[derive(Deserialize, JsonSchema)]
struct Args {
    #[schemars(extend("aliases" = ["path", "source", "src"]))]
    from: String,
    /// Its new path. One that ends in / is the folder to move it into.
    #[schemars(extend("aliases" = ["dest", "destination"]))]
    to: String,
    /// Replace a file that is there, keeping it for file_undo.
    #[serde(default)]
    overwrite: bool,
}

struct Job {
    from: PathBuf,
    to: PathBuf,
    overwrite: bool,
}

#[derive(Serialize, JsonSchema)]
struct Moved {
    from: String,
    to: String,
    /// For file_undo.
    id: i64,
}

fn plan(args: Args, plan: &mut Plan<'_>) -> Result<Job> {
    let from = files::expand(&args.from)?;
    let mut to = files::expand(&args.to)?;
    if args.to.ends_with(['/', '\\']) {
        to.extend(from.file_name());
    }
    let from = plan.make("move", &from)?;
    let to = if args.overwrite {
        plan.delete("in place of", &to)?
    } else {
        plan.make("to", &to)?
    };
    plan.move_contents(&from, &to)?;
    Ok(Job { from, to, overwrite: args.overwrite })
}

async fn run(cx: Cx, Job { from, to, overwrite }: Job) -> Result<Moved> {
    cx.blocking(move |cx| {
        cx.files()?.rename(&from, &to, overwrite)?;
        Ok(Moved {
            from: path_text::to_text(from),
            to: path_text::to_text(to),
            id: cx.number(),
        })
    })
    .await
}
