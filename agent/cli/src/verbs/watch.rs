//! The declaration of `watch`, which runs a verb and prints its progress. `crate::watch` runs it.

use adom_protocol::{Code, Error, Fields, Reply, Result, VerbSpec};
use schemars::JsonSchema;
use serde::Deserialize;

use super::local_verb::{LocalCall, LocalVerb};

pub const NAME: &str = "watch";

pub(super) const WATCH: LocalVerb = LocalVerb { names: &[NAME], spec, run: refuse };

pub fn spec() -> VerbSpec {
    VerbSpec::new("system", NAME, "Run a verb, and print its progress as lines of JSON.")
        .typed::<WatchArgs, EventLine>()
        .notes(
            "Each line has an `event`: started, any number of progress, and last complete, with \
             the reply as `result`, or error.",
        )
        .example(concat!(
            r#"{"command":"pull_file","#,
            r#""args":{"filePaths":["~/Downloads/big.zip"],"saveTo":"."},"interval":1}"#,
        ))
}

#[derive(Deserialize, JsonSchema)]
pub struct WatchArgs {
    /// The verb to run.
    #[schemars(extend("aliases" = ["verb"]))]
    pub command: String,
    /// The verb's arguments.
    #[serde(default)]
    pub args: Fields,
    /// Seconds between progress lines, from 1 to 30. Default 2.
    #[schemars(extend("aliases" = ["intervalSeconds"]))]
    pub interval: Option<f64>,
}

#[derive(JsonSchema)]
#[serde(rename_all = "camelCase")]
#[allow(dead_code, reason = "only its schema is used")]
struct EventLine {
    /// The kind of line: started, progress, complete or error.
    event: String,
    /// On progress: awaiting_approval, approved, batch or transfer. Absent for a verb's own fields.
    phase: Option<String>,
    /// On progress: the seconds since the call began.
    elapsed_seconds: Option<f64>,
    /// On complete: the verb's reply.
    result: Option<Fields>,
}

/// Refuses a `watch` that does not come from the command line. Only there can `watch` print its
/// progress on standard output.
fn refuse(_call: &LocalCall<'_>) -> Result<Reply> {
    Err(Error::new(Code::CLI_REQUIRED, "`watch` runs only by itself, on the command line.")
        .hint("Call the verb directly."))
}
