//! `fusion_execute_text_command` runs one of Fusion's own text commands.

use adom_bridge_sdk::text::clipped;
use adom_bridge_sdk::{Class, Cx, Result, Verb};
use adom_log::LogError;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::addin::Fusion;
use crate::addin::state::ActiveView;
use crate::verbs::spec::spec;

/// The most that a reply holds of what a command printed.
pub const MAX_RESULT_BYTES: usize = 100_000;

pub fn verb() -> Verb {
    let summary = "Run one of Fusion's text commands, which can run any code.";
    let spec = spec("fusion_execute_text_command", summary)
        .example(r#"{"command":"TextCommands.List","reason":"See what there is."}"#)
        .class(Class::Execute)
        .changes();
    Verb::new(spec, run)
}

#[derive(Deserialize, JsonSchema)]
struct Args {
    /// The text command, with its arguments.
    command: String,
}

#[derive(Serialize, JsonSchema)]
struct CommandResult {
    /// The text that the command printed.
    result: String,
    /// The text was cut at 100,000 bytes.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    truncated: bool,
    #[serde(flatten)]
    view: Option<ActiveView>,
}

async fn run(cx: Cx, args: Args) -> Result<CommandResult> {
    let fusion = Fusion::acquire(&cx).await?;
    let printed = fusion.text_command(args.command).await?;
    // The command has run, so a failure to read the state afterwards does not fail the call.
    let state = fusion
        .state()
        .await
        .or_debug("cannot read the state after a text command");
    Ok(CommandResult {
        result: clipped(&printed, MAX_RESULT_BYTES),
        truncated: printed.len() > MAX_RESULT_BYTES,
        view: state.map(ActiveView::from),
    })
}
