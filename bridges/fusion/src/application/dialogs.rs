//! Reading Fusion's dialogs, and closing those that can be closed with nothing lost.

use adom_bridge_sdk::controls::{ClickControl, ControlSelector};
use adom_bridge_sdk::windows::Dialog;
use adom_bridge_sdk::{Cx, Result};
use adom_log::LogError;

use super::windows;

/// Phrases, in lower case, that mark a dialog as one that only informs or advertises.
const HARMLESS_PHRASES: [&str; 4] = [
    "what do you want to design",
    "what to design",
    "fusion is already open",
    "error launching streamed application",
];
/// Words that keep a dialog from counting as harmless, whatever else it says.
const RISKY_WORDS: [&str; 5] = ["save", "recover", "delete", "discard", "upload"];

/// The outcome of closing the harmless dialogs.
#[derive(Default)]
pub struct Dismissal {
    pub dismissed: Vec<Dialog>,
    pub remaining: Vec<Dialog>,
}

/// Reads the text and buttons of every open dialog.
pub async fn read_all(cx: &Cx) -> Result<Vec<Dialog>> {
    let mut dialogs = Vec::new();
    for window in windows::list(cx).await?.dialogs {
        dialogs.push(cx.read_dialog(&window).await);
    }
    Ok(dialogs)
}

/// Says whether a dialog's title or text contains `phrase`, which is in lower case.
pub fn mentions(dialog: &Dialog, phrase: &str) -> bool {
    format!("{} {}", dialog.title, dialog.text)
        .to_lowercase()
        .contains(phrase)
}

/// Says whether a dialog can be closed without asking anyone.
pub fn is_harmless(dialog: &Dialog) -> bool {
    let is_known = HARMLESS_PHRASES.iter().any(|phrase| mentions(dialog, phrase));
    is_known && !RISKY_WORDS.iter().any(|word| mentions(dialog, word))
}

/// Says whether a dialog waits for an answer, as opposed to showing progress.
pub fn needs_answer(dialog: &Dialog) -> bool {
    !dialog.working && !dialog.buttons.is_empty()
}

/// Presses the button called `button` in a dialog.
pub async fn press(cx: &Cx, dialog: &Dialog, button: &str) -> Result<()> {
    cx.send(ClickControl(ControlSelector::button(dialog.hwnd, button)))
        .await?;
    Ok(())
}

/// Asks a dialog to close if it is harmless, and says whether it was asked.
///
/// This presses no key, because Escape would cancel whatever Fusion is doing.
pub async fn close_if_harmless(cx: &Cx, dialog: &Dialog) -> bool {
    if !is_harmless(dialog) {
        return false;
    }
    cx.ask_to_close(dialog.hwnd)
        .await
        .or_warn("cannot close a harmless dialog")
        .is_some()
}

/// Closes the harmless dialogs, and waits until they are gone.
pub async fn dismiss_harmless(cx: &Cx) -> Result<Dismissal> {
    let mut dismissal = Dismissal::default();
    for dialog in read_all(cx).await? {
        let is_gone = dismiss_if_harmless(cx, &dialog).await;
        if is_gone {
            dismissal.dismissed.push(dialog);
        } else {
            dismissal.remaining.push(dialog);
        }
    }
    Ok(dismissal)
}

/// Does what [`dismiss_harmless`] does, but reports no dialogs instead of failing if the windows
/// cannot be listed.
pub async fn try_dismiss_harmless(cx: &Cx) -> Dismissal {
    let dismissal = dismiss_harmless(cx).await.or_debug("cannot list Fusion's dialogs");
    dismissal.unwrap_or_default()
}

/// Closes a dialog if it is harmless, waits, and says whether it has gone.
async fn dismiss_if_harmless(cx: &Cx, dialog: &Dialog) -> bool {
    let was_asked = close_if_harmless(cx, dialog).await;
    if !was_asked {
        return false;
    }
    windows::wait_until_closed(cx, dialog.hwnd).await
}

/// Distinguishes a question that stays open from one that Fusion shows only in passing.
///
/// A *question* is a dialog that [`needs_answer`]. Each is known by its window's id, or *hwnd*.
#[derive(Default)]
pub struct QuestionTracker {
    previous_hwnds: Vec<u64>,
}

impl QuestionTracker {
    /// Records the open questions, and says whether any was open at the previous check too.
    pub fn has_lasting_question(&mut self, questions: &[Dialog]) -> bool {
        let hwnds: Vec<u64> = questions.iter().map(|dialog| dialog.hwnd).collect();
        let has_lasted = hwnds.iter().any(|hwnd| self.previous_hwnds.contains(hwnd));
        self.previous_hwnds = hwnds;
        has_lasted
    }
}
