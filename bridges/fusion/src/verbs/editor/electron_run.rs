//! `fusion_electron_run` runs EAGLE commands in an electronics editor.
//!
//! EAGLE is the program that Fusion's electronics editors come from. Fusion's name for those
//! editors is *Electron*.

use adom_bridge_sdk::text::clipped;
use adom_bridge_sdk::{Class, Cx, Drive, PermissionRequest, Result, Verb};
use adom_eagle::Kind;
use adom_log::LogError;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::text_command::MAX_RESULT_BYTES;
use crate::addin::Fusion;
use crate::addin::state::ActiveView;
use crate::electronics::commands::{self, CommandType, LibraryEditor};
use crate::verbs::spec::spec;

const MAX_LOG_LINE_LENGTH: usize = 200;

pub fn verb() -> Verb {
    let summary = "Run EAGLE commands in the active board, schematic or library editor.";
    let spec = spec("fusion_electron_run", summary)
        .notes(
            "WINDOW, DISPLAY, GRID, DRC, ERC, RATSNEST, RIPUP, EDIT, UNDO and REDO in their plain \
             forms need only app:fusion; anything else needs `execute`. Commands that wait for a \
             person are refused. Fusion does not say whether a command worked, so read \
             fusionOperations, or check with fusion_board_info.",
        )
        .example(r#"{"command":"DISPLAY NONE; DISPLAY 1 17 18 20; WINDOW FIT"}"#)
        .changes()
        .drive(Drive::Background);
    Verb::new(spec, run)
}

#[derive(Deserialize, JsonSchema)]
struct Args {
    /// EAGLE commands, separated by semicolons.
    command: String,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct CommandResult {
    #[serde(flatten)]
    view: ActiveView,
    /// The kind of the last command.
    command_type: CommandType,
    /// The library editor that an EDIT opened.
    #[serde(skip_serializing_if = "Option::is_none")]
    editor_type: Option<LibraryEditor>,
    /// The operations that Fusion logged meanwhile.
    fusion_operations: Vec<String>,
    /// How to read fusionOperations.
    hint: &'static str,
    /// The text that Fusion printed.
    raw_result: String,
}

async fn run(cx: Cx, args: Args) -> Result<CommandResult> {
    let line = commands::check(&args.command)?;
    if !line.stays_in_design {
        let prompt = format!("# EAGLE commands, in Fusion\n{}", line.text);
        cx.need(PermissionRequest::for_class(Class::Execute, prompt)).await?;
    }
    let fusion = Fusion::acquire(&cx).await?;
    fusion.state().await?.require_editor(&Kind::ALL)?;

    let log_before = read_log(&fusion).await;
    let printed = fusion.eagle_command(&line.text).await?;
    // From here on, a failure must not read as though nothing had run.
    let state = fusion.state().await.map_err(|error| {
        error.with("commandRan", true).hint(
            "The commands were run, and then Fusion stopped answering. fusion_window_info shows \
             any dialog.",
        )
    })?;
    let log_after = read_log(&fusion).await;

    let operations = new_operations(&log_before, &log_after);
    let hint = if operations.is_empty() {
        "Fusion logged nothing, which is usual for a change of view, and for a command that it \
         does not know."
    } else {
        "Fusion logged these operations."
    };
    Ok(CommandResult {
        view: state.into(),
        command_type: line.last_command_type,
        editor_type: line.library_editor,
        fusion_operations: operations,
        hint,
        raw_result: clipped(&printed, MAX_RESULT_BYTES),
    })
}

/// Reads the latest lines of Fusion's log of operations, or nothing if that fails.
async fn read_log(fusion: &Fusion) -> String {
    let log = fusion.text_command("Diagnostics.RecentOperations 100").await;
    log.or_warn("cannot read Fusion's recent operations")
        .unwrap_or_default()
}

/// Returns the operations that were logged between two readings of the log.
///
/// Each reading has only the latest lines. So this finds the longest overlap between the end of the
/// first reading and the start of the second. The lines after the overlap are new.
fn new_operations(log_before: &str, log_after: &str) -> Vec<String> {
    let before: Vec<&str> = log_before.lines().collect();
    let after: Vec<&str> = log_after.lines().collect();
    // The loop stops at an overlap of 0 at the latest, because every list ends with the empty list.
    let mut overlap = before.len().min(after.len());
    while !before.ends_with(&after[..overlap]) {
        overlap -= 1;
    }

    let operations = after[overlap..].iter().filter(|line| line.starts_with("Command "));
    operations.map(|line| clipped(line, MAX_LOG_LINE_LENGTH)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_repeated_operation_is_new_though_the_log_has_moved_on() {
        let before = "Command a\r\nCommand b\r\nLoad x";
        let after = "Command b\r\nLoad x\r\nCommand b\r\nLoad y";

        assert_eq!(new_operations(before, after), ["Command b"]);
        assert!(new_operations(before, before).is_empty());
    }
}
