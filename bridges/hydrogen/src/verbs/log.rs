//! `hd_log` reads the end of Hydrogen's own log.

use std::path::{Path, PathBuf};

use adom_bridge_sdk::{Code, Cx, Error, Host, Result, Verb};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::spec::spec;
use crate::application::{self, PROGRAM};
use crate::build::FileStamp;
use crate::logs;
use crate::settings::{Settings, in_home};

const DEFAULT_LINES: usize = 30;

pub fn verb() -> Verb {
    let spec = spec("hd_log", "Read the end of Hydrogen's log, even while it is down.")
        .example(r#"{"tail":30}"#);
    Verb::new(spec, run)
}

#[derive(Deserialize, JsonSchema)]
struct Args {
    /// How many lines to read, from the log's last 256 KiB. Default 30.
    tail: Option<usize>,
}

#[derive(Serialize, JsonSchema)]
struct LogEnd {
    /// The log file that was read.
    path: PathBuf,
    /// Its last lines.
    lines: Vec<String>,
}

async fn run(cx: Cx, args: Args) -> Result<LogEnd> {
    let settings: Settings = cx.settings().await?;
    let Some(path) = settings.log_file().or_else(|| newest_log(&cx.host)) else {
        return Err(Error::new(Code::NOT_FOUND, "Hydrogen has no log here.")
            .hint("The owner can name it with `hd_log_file` in config.json."));
    };
    let lines = logs::last_lines(&path, args.tail.unwrap_or(DEFAULT_LINES))?;
    Ok(LogEnd { path, lines })
}

/// Finds the newest log with anything in it, among Hydrogen's own and its captured output.
fn newest_log(host: &Host) -> Option<PathBuf> {
    let config_folder = in_home(Path::new(".config")).join(PROGRAM);
    let mut candidates = Vec::new();
    for folder in [config_folder.join("logs"), config_folder] {
        // Either folder may not exist.
        let Ok(entries) = folder.read_dir() else { continue };
        candidates.extend(entries.flatten().map(|entry| entry.path()));
    }
    candidates.push(application::output_file(host));

    candidates
        .into_iter()
        .filter(|path| has_log_extension(path) && FileStamp::of(path).size > 0)
        .max_by_key(|path| FileStamp::of(path).modified)
}

fn has_log_extension(path: &Path) -> bool {
    path.extension()
        .is_some_and(|extension| extension.eq_ignore_ascii_case("log"))
}
