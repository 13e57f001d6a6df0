//! Commands in EAGLE's language, and Fusion's own text commands.

use adom_bridge_sdk::text::clipped;
use adom_bridge_sdk::{Class, Cx, Drive, Nothing, PermissionRequest, Result, Verb};
use adom_eagle::Kind;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::documents::Active;
use super::spec;
use crate::addin::Fusion;
use crate::commands;

const LOG: &str = "Diagnostics.RecentOperations 100";
const MAX_RESULT_BYTES: usize = 100_000;

pub fn verbs() -> Vec<Verb> {
    vec![
        Verb::new(
            spec("electron_run", "Run EAGLE commands in the active board, schematic or library editor.")
                .notes("WINDOW, DISPLAY, GRID, DRC, ERC, RATSNEST, RIPUP, EDIT, UNDO and REDO in their plain forms need only app:fusion; anything else needs `execute`. Commands that wait for a person are refused. Fusion does not say whether a command worked, so read fusionOperations, or check with fusion_board_info.")
                .example(r#"{"command":"DISPLAY NONE; DISPLAY 1 17 18 20; WINDOW FIT"}"#)
                .changes()
                .drive(Drive::Background),
            run,
        ),
        Verb::new(
            spec("execute_text_command", "Run one of Fusion's text commands, which can run any code.").example(r#"{"command":"TextCommands.List","reason":"See what there is."}"#).class(Class::Execute).changes(),
            text_command,
        ),
        Verb::new(spec("open_electronics", "Say whether an electronics workspace is active."), is_active),
    ]
}

#[derive(Deserialize, JsonSchema)]
struct Command {
    command: String,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Ran {
    #[serde(flatten)]
    active: Active,
    /// Of the last command.
    command_type: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    editor_type: Option<&'static str>,
    /// What Fusion logged meanwhile.
    fusion_operations: Vec<String>,
    hint: &'static str,
    raw_result: String,
}

/// The log is the last so many lines, so what is new follows the longest end of the old with which it starts.
fn added<'a>(before: &str, after: &'a str) -> Vec<&'a str> {
    let (old, new) = (Vec::from_iter(before.lines()), Vec::from_iter(after.lines()));
    let shared = (0..=old.len().min(new.len()))
        .rev()
        .find(|count| old.ends_with(&new[..*count]))
        .unwrap_or(0);
    new[shared..]
        .iter()
        .copied()
        .filter(|line| line.starts_with("Command "))
        .collect()
}

async fn run(cx: Cx, Command { command }: Command) -> Result<Ran> {
    let chain = commands::judge(&command)?;
    if !chain.is_contained {
        cx.need(PermissionRequest {
            classes: vec![Class::Execute],
            show: Some(format!("# EAGLE commands, in Fusion\n{}", chain.line)),
            ..PermissionRequest::default()
        })
        .await?;
    }
    let fusion = Fusion::take(&cx).await?;
    fusion.state().await?.require_editor(&Kind::ALL)?;
    let (before, result) =
        (fusion.text(LOG).await.unwrap_or_default(), fusion.electron(&chain.line).await?);
    // From here a failure must not read as though nothing had run.
    let state = fusion.state().await.map_err(|why| {
        why.with("commandRan", true).hint(
            "The commands were run, and then Fusion stopped answering. fusion_window_info shows any dialog.",
        )
    })?;
    let fusion_operations: Vec<_> = added(&before, &fusion.text(LOG).await.unwrap_or_default())
        .into_iter()
        .map(|line| clipped(line, 200))
        .collect();
    let hint = if fusion_operations.is_empty() {
        "Fusion logged nothing, which is usual for a change of view, and for a command that it does not know."
    } else {
        "Fusion logged these operations."
    };
    Ok(Ran {
        active: state.into(),
        command_type: chain.kind,
        editor_type: chain.editor,
        fusion_operations,
        hint,
        raw_result: clipped(&result, MAX_RESULT_BYTES),
    })
}

#[derive(Serialize, JsonSchema)]
struct Said {
    result: String,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    truncated: bool,
    #[serde(flatten)]
    active: Option<Active>,
}

async fn text_command(cx: Cx, Command { command }: Command) -> Result<Said> {
    let fusion = Fusion::take(&cx).await?;
    let result = fusion.text(command).await?;
    Ok(Said {
        truncated: result.len() > MAX_RESULT_BYTES,
        result: clipped(&result, MAX_RESULT_BYTES),
        active: fusion.state().await.ok().map(Active::from),
    })
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Electronics {
    is_electronics: bool,
    #[serde(flatten)]
    active: Active,
}

async fn is_active(cx: Cx, _: Nothing) -> Result<Electronics> {
    let state = Fusion::take(&cx).await?.state().await?;
    Ok(Electronics {
        is_electronics: state.workspace.editor().is_some() || state.workspace.is_overview(),
        active: state.into(),
    })
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_repeated_operation_is_new_though_the_log_has_moved_on() {
        let (before, after) =
            ("Command a\r\nCommand b\r\nLoad x", "Command b\r\nLoad x\r\nCommand b\r\nLoad y");
        assert_eq!(super::added(before, after), ["Command b"]);
        assert!(super::added(before, before).is_empty());
    }
}
