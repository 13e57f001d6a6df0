//! The verb `kicad_send_key`.
//!
//! Keys can make an editor save. Like any other save, that is refused if it would overwrite a file
//! that has changed on the disk. A *chord* is a key with its modifiers, such as `ctrl+s`.

use adom_bridge_sdk::{Cx, Drive, OneOrMany, Result, Verb};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::spec::spec;
use super::windows::no_such_window;
use crate::editors::{EditorWindow, LoadedFiles, WindowFilter, list_windows, wait_until_saved};
use crate::installation;

/// Declares the verb.
pub fn verb() -> Verb {
    let summary = "Press keys in a KiCad window: by default a dialog, or else the topmost.";
    let spec = spec("send_key", summary)
        .example(r#"{"key":"escape"}"#)
        .changes()
        .drive(Drive::Foreground);
    Verb::new(spec, send_key)
}

#[derive(Deserialize, JsonSchema)]
struct SendKeyArgs {
    /// The keys to press, as for desktop_press_key.
    #[schemars(extend("aliases" = ["keys"], "secret" = "keys"))]
    key: OneOrMany<String>,
    #[serde(flatten)]
    filter: WindowFilter,
}

#[derive(Serialize, JsonSchema)]
struct SendKeyResult {
    /// The id of the window that got the keys.
    hwnd: u64,
    /// Its title before the keys.
    title: String,
}

async fn send_key(cx: Cx, args: SendKeyArgs) -> Result<SendKeyResult> {
    let kicad = installation::preferred(&cx).await?;
    let windows = list_windows(&cx, &kicad).await?;
    let matching: Vec<_> = windows.iter().filter(|window| args.filter.matches(window)).collect();
    let dialog = matching.iter().find(|window| window.is_dialog());
    let target = *dialog.or(matching.first()).ok_or_else(no_such_window)?;
    let keys = args.key.into_vec();

    if target.is_dialog() {
        for editor in editors_saved_by_dialog(&cx, &windows, target, &keys).await {
            LoadedFiles::check_before_saving(&cx, &kicad, editor).await?;
        }
        // The file choosers and the Python console are dialogs, so text typed into a dialog could
        // name a path or a program. So a key that could type needs the permission `input` here.
        // In an editor, letters are only hotkeys.
        cx.press_without_typing(target.hwnd(), &keys).await?;
    } else {
        let mut loaded = None;
        if keys.iter().any(|chord| is_save_shortcut(chord)) {
            loaded = LoadedFiles::check_before_saving(&cx, &kicad, target).await?;
        }
        cx.press(target.hwnd(), &keys).await?;

        let ends_with_save = keys.last().is_some_and(|chord| is_save_shortcut(chord));
        if target.unsaved && ends_with_save {
            wait_until_saved(&cx, &kicad, &windows, target, loaded.as_ref()).await?;
        }
    }
    Ok(SendKeyResult { hwnd: target.hwnd(), title: target.title().to_owned() })
}

/// Returns the editors that would be saved if `dialog` asks whether to save and `keys` say yes.
async fn editors_saved_by_dialog<'a>(
    cx: &Cx,
    windows: &'a [EditorWindow],
    dialog: &EditorWindow,
    keys: &[String],
) -> Vec<&'a EditorWindow> {
    let unsaved: Vec<_> = windows
        .iter()
        .filter(|window| window.unsaved && window.shares_process_with(dialog))
        .collect();
    let says_yes = keys.iter().any(|chord| chooses_save_button(chord));
    if unsaved.is_empty() || !says_yes {
        return Vec::new();
    }

    let buttons = cx.read_dialog(&dialog.window).await.buttons;
    // The dialog that asks whether to save is recognized by its button for discarding the changes.
    let asks_whether_to_save = buttons.iter().any(|button| button.starts_with("Discard"));
    if asks_whether_to_save { unsaved } else { Vec::new() }
}

/// Returns whether a chord, however it is spelt, is an editor's shortcut for Save.
fn is_save_shortcut(chord: &str) -> bool {
    let chord = chord.to_lowercase();
    let Some((modifier, key)) = chord.rsplit_once('+') else { return false };
    key.trim() == "s" && matches!(modifier.trim(), "ctrl" | "control" | "cmd" | "command")
}

/// Returns whether a chord presses the Save button of a dialog that asks whether to save.
fn chooses_save_button(chord: &str) -> bool {
    let chord = chord.to_lowercase().replace(' ', "");
    matches!(chord.as_str(), "enter" | "return" | "alt+s")
}
