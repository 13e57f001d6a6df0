//! The verbs that clear harmless dialogs and crash recovery files out of the way.

use adom_bridge_sdk::windows::Dialog;
use adom_bridge_sdk::{Cx, Drive, Nothing, Result, Verb};
use schemars::JsonSchema;
use serde::Serialize;

use crate::application::recovery::{self, RECOVERY_QUESTION, Relocation};
use crate::application::{dialogs, windows};
use crate::verbs::spec::spec;

/// A phrase of the dialog that lists the recovered documents when Fusion starts.
const RECOVERY_LIST: &str = "recovered documents";

#[derive(Serialize, JsonSchema)]
struct Dismissed {
    /// The titles of the dialogs that were closed.
    dismissed: Vec<String>,
    /// The dialogs that are still open. Each needs a decision.
    remaining: Vec<Dialog>,
    #[serde(flatten)]
    recovery: Option<Relocation>,
}

pub fn dismiss_dialogs_verb() -> Verb {
    let summary = "Close the dialogs that are known to be harmless, and list the others.";
    let spec = spec("fusion_dismiss_blocking_dialogs", summary)
        .changes()
        .drive(Drive::Foreground);
    Verb::new(spec, dismiss_dialogs)
}

async fn dismiss_dialogs(cx: Cx, _: Nothing) -> Result<Dismissed> {
    let dismissal = dialogs::dismiss_harmless(&cx).await?;
    let titles = dismissal.dismissed.into_iter().map(|dialog| dialog.title).collect();
    Ok(Dismissed { dismissed: titles, remaining: dismissal.remaining, recovery: None })
}

pub fn dismiss_recovery_verb() -> Verb {
    let summary =
        "Move crash recovery files aside for safe keeping, and close the dialogs about them.";
    let spec = spec("fusion_dismiss_recovery", summary)
        .changes()
        .drive(Drive::Foreground);
    Verb::new(spec, dismiss_recovery)
}

async fn dismiss_recovery(cx: Cx, _: Nothing) -> Result<Dismissed> {
    // The files must be safe before any answer can make Fusion delete them.
    let relocation = recovery::relocate_all()?;

    // Answering No makes Fusion delete the recovery file. If no file was moved, Fusion may have one
    // in a place that the bridge does not know. The question is then left open.
    let may_answer_no = relocation.relocated > 0;

    let mut dismissed = Vec::new();
    for dialog in dialogs::read_all(&cx).await? {
        if may_answer_no && dialogs::mentions(&dialog, RECOVERY_QUESTION) {
            dialogs::press(&cx, &dialog, "No").await?;
        } else if dialogs::mentions(&dialog, RECOVERY_LIST) {
            cx.ask_to_close(dialog.hwnd).await?;
        } else {
            continue;
        }
        let has_closed = windows::wait_until_closed(&cx, dialog.hwnd).await;
        if has_closed {
            dismissed.push(dialog.title);
        }
    }

    let remaining = dialogs::read_all(&cx).await?;
    Ok(Dismissed { dismissed, remaining, recovery: Some(relocation) })
}

pub fn relocate_recovery_verb() -> Verb {
    let summary = "Move Fusion's crash recovery files to ~/.adom/recovery/fusion. None is deleted.";
    Verb::new(spec("fusion_relocate_recovery", summary).changes(), relocate_recovery)
}

async fn relocate_recovery(_: Cx, _: Nothing) -> Result<Relocation> {
    recovery::relocate_all()
}
