//! `hd_build_log` and `hd_build_tail` read the last build's log.

use adom_bridge_sdk::{Cx, Nothing, Result, Verb};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::spec::spec;
use crate::build::{self, LastBuild};
use crate::logs::LogPart;

pub fn log_verb() -> Verb {
    let summary = "Read the last build's log, up to its last 256 KiB.";
    Verb::new(spec("hd_build_log", summary), read_log)
}

#[derive(Serialize, JsonSchema)]
struct BuildLog {
    /// The log's text.
    log: String,
    /// Whether its start is left out. hd_build_tail reads any part.
    truncated: bool,
}

async fn read_log(cx: Cx, _: Nothing) -> Result<BuildLog> {
    // If nothing has been built, this gives a clearer error than a missing file would.
    LastBuild::load(&cx.host)?;
    let part = LogPart::read_end(&build::log::path(&cx.host))?;
    Ok(BuildLog { log: part.lines().join("\n"), truncated: part.start > 0 })
}

pub fn tail_verb() -> Verb {
    let spec = spec("hd_build_tail", "Read the build's log from where you left off.")
        .example(r#"{"offset":0}"#);
    Verb::new(spec, tail)
}

#[derive(Deserialize, JsonSchema)]
struct TailArgs {
    /// Where to start: the last reply's newOffset, or 0.
    #[serde(default)]
    offset: u64,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Tail {
    /// The lines from the offset on.
    lines: Vec<String>,
    /// The offset for the next call.
    new_offset: u64,
    /// The log's size so far.
    total_bytes: u64,
    /// Whether the build has ended, and these are its last lines.
    done: bool,
    /// Whether the build ended well.
    succeeded: bool,
}

async fn tail(cx: Cx, args: TailArgs) -> Result<Tail> {
    let last_build = LastBuild::load(&cx.host)?;
    let mut part = LogPart::read_from(&build::log::path(&cx.host), args.offset)?;
    // The last line may be incomplete, if the build is still writing it or the read stopped short.
    if last_build.is_running || part.is_at_limit() {
        part.drop_unfinished_line();
    }
    Ok(Tail {
        lines: part.lines(),
        new_offset: part.end(),
        total_bytes: part.file_size,
        done: !last_build.is_running && part.end() == part.file_size,
        succeeded: last_build.record.succeeded,
    })
}
