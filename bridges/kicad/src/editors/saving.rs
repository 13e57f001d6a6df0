//! Saving editors through their Save shortcut, and waiting for a window to obey.

use std::time::Duration;

use adom_bridge_sdk::windows::POLL_INTERVAL;
use adom_bridge_sdk::{Code, Cx, Error, Result};
use tokio::time::{Instant, sleep};

use super::loaded_files::LoadedFiles;
use super::window::{EditorWindow, list_windows, read_dialogs};
use crate::installation::Kicad;

/// How long a window is given to save or to close.
const RESPONSE_TIMEOUT: Duration = Duration::from_secs(60);

/// What a window has been told to do.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Goal {
    Saved,
    Closed,
}

/// Saves each of `unsaved`. If any of them would overwrite a newer file, nothing is saved.
///
/// `all_windows` are KiCad's windows as they were listed beforehand. A dialog that is not among
/// them is a question that saving raised.
pub async fn save_windows(
    cx: &Cx,
    kicad: &Kicad,
    all_windows: &[EditorWindow],
    unsaved: &[&EditorWindow],
) -> Result<()> {
    let mut checked = Vec::new();
    for window in unsaved {
        let loaded = LoadedFiles::check_before_saving(cx, kicad, window).await?;
        checked.push((window, loaded));
    }

    for (window, loaded) in checked {
        cx.shortcut(window.hwnd(), "s").await?;
        wait_until_saved(cx, kicad, all_windows, window, loaded.as_ref()).await?;
    }
    Ok(())
}

/// Waits until a window that was told to save has done so, and records what it wrote.
///
/// `loaded` are the files that it writes, and is `None` if it has none of its own.
pub async fn wait_until_saved(
    cx: &Cx,
    kicad: &Kicad,
    old_windows: &[EditorWindow],
    window: &EditorWindow,
    loaded: Option<&LoadedFiles>,
) -> Result<()> {
    wait_for_goal(cx, kicad, old_windows, window.hwnd(), Goal::Saved).await?;
    if let Some(loaded) = loaded {
        loaded.record_saved(cx).await?;
    }
    Ok(())
}

/// Waits until the window `hwnd` has reached its goal, or has gone.
///
/// Fails if KiCad asks a question meanwhile, in a dialog that is not among `old_windows`. The
/// question is left open for the caller to answer.
pub async fn wait_for_goal(
    cx: &Cx,
    kicad: &Kicad,
    old_windows: &[EditorWindow],
    hwnd: u64,
    goal: Goal,
) -> Result<()> {
    let deadline = Instant::now() + RESPONSE_TIMEOUT;
    loop {
        let mut windows = list_windows(cx, kicad).await?;
        let Some(window) = windows.iter().find(|window| window.hwnd() == hwnd).cloned() else {
            return Ok(());
        };
        if goal == Goal::Saved && !window.unsaved {
            return Ok(());
        }

        // Once the time is up, an old dialog may be the cause too, so all of them are reported.
        let has_timed_out = Instant::now() > deadline;
        if !has_timed_out {
            windows.retain(|window| !window.is_among(old_windows));
        }
        let dialogs = read_dialogs(cx, &windows).await;
        // A dialog that shows progress, or has no buttons to answer with, is not a question.
        let is_asking = dialogs
            .iter()
            .any(|dialog| !dialog.working && !dialog.buttons.is_empty());
        if has_timed_out || is_asking {
            let message = format!("{} is still open.", window.title());
            return Err(Error::new(Code::DIALOG_OPEN, message)
                .with("dialogs", dialogs)
                .hint("Answer with kicad_send_key. Discarding work is the owner's choice."));
        }
        sleep(POLL_INTERVAL).await;
    }
}
