//! `fusion_close` closes Fusion's documents, and then Fusion.

use adom_bridge_sdk::windows::POLL_INTERVAL;
use adom_bridge_sdk::{Code, Cx, Drive, Error, Result, Verb};
use schemars::JsonSchema;
use serde::Serialize;
use tokio::time::sleep;

use crate::addin::Connection;
use crate::addin::connection::is_fusion_running;
use crate::application::{dialogs, windows};
use crate::verbs::documents::close::{CloseAllArgs, close_all};
use crate::verbs::spec::spec;

pub fn verb() -> Verb {
    let summary = "Close Fusion. Unsaved work is kept, unless the call says what to do with it.";
    let spec = spec("fusion_close", summary)
        .changes()
        .drive(Drive::Foreground)
        .timeout(300);
    Verb::new(spec, run)
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Closed {
    /// Whether Fusion was running.
    was_running: bool,
}

async fn run(cx: Cx, args: CloseAllArgs) -> Result<Closed> {
    if !is_fusion_running(&cx).await {
        return Ok(Closed { was_running: false });
    }
    // The add-in closes the documents. Without it, Fusion itself will ask about unsaved work.
    let has_addin = Connection::find(&cx.host).is_some_and(|connection| connection.is_up_to_date());
    if has_addin {
        close_all(cx.clone(), args).await?;
    }

    let Some(main_window) = windows::list(&cx).await?.main else {
        return Err(Error::new(Code::WINDOW_NOT_FOUND, "Fusion has no main window to close."));
    };
    cx.ask_to_close(main_window.hwnd).await?;
    wait_for_exit(&cx).await?;
    Ok(Closed { was_running: true })
}

/// Waits until Fusion has ended, and fails if it asks something first.
async fn wait_for_exit(cx: &Cx) -> Result<()> {
    while is_fusion_running(cx).await {
        let mut questions = dialogs::read_all(cx).await?;
        questions.retain(dialogs::needs_answer);
        if !questions.is_empty() {
            let message = "Fusion is asking something before it closes.";
            return Err(Error::new(Code::FUSION_DIALOG_OPEN, message)
                .with("dialogs", questions)
                .hint("Discarding work is the owner's choice."));
        }
        sleep(2 * POLL_INTERVAL).await;
    }
    Ok(())
}
