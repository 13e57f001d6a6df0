//! Fusion's windows: which is the main one, and which dialogs can be closed with nothing lost.

use std::time::Duration;

use adom_bridge_sdk::windows::{AppWindow, Dialog, POLL_INTERVAL, Screenshot};
use adom_bridge_sdk::{Cx, Fields, Result};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::json;

/// In a title or text, in small letters.
const HARMLESS: [&str; 4] = [
    "what do you want to design",
    "what to design",
    "fusion is already open",
    "error launching streamed application",
];
/// Whatever else it says, one of these makes it the owner's business.
const WEIGHTY: [&str; 5] = ["save", "recover", "delete", "discard", "upload"];

/// The main window, and the others.
pub async fn windows(cx: &Cx) -> Result<(Option<AppWindow>, Vec<AppWindow>)> {
    let mut all = cx.windows().await?;
    let is_titled = |window: &AppWindow| {
        window.title.contains("Autodesk Fusion")
            && !window.title.to_lowercase().starts_with("signing in")
    };
    let main = (0..all.len())
        .filter(|at| is_titled(&all[*at]))
        .max_by_key(|at| u64::from(all[*at].rect.w) * u64::from(all[*at].rect.h));
    Ok((main.map(|at| all.remove(at)), all))
}

pub async fn open(cx: &Cx) -> Result<Vec<AppWindow>> {
    windows(cx).await.map(|(_, others)| others)
}

pub async fn read_all(cx: &Cx) -> Result<Vec<Dialog>> {
    let mut dialogs = Vec::new();
    for window in open(cx).await? {
        dialogs.push(cx.read_dialog(&window).await);
    }
    Ok(dialogs)
}

pub fn says(dialog: &Dialog, words: &str) -> bool {
    format!("{} {}", dialog.title, dialog.text)
        .to_lowercase()
        .contains(words)
}

pub fn is_harmless(dialog: &Dialog) -> bool {
    HARMLESS.iter().any(|words| says(dialog, words))
        && !WEIGHTY.iter().any(|word| says(dialog, word))
}

pub async fn press(cx: &Cx, dialog: &Dialog, button: &str) -> Result<()> {
    cx.call::<Fields>(
        "desktop_ui_click",
        json!({ "hwnd": dialog.hwnd, "role": "button", "name": button }),
    )
    .await
    .map(drop)
}

/// Says whether it went.
pub async fn goes(cx: &Cx, hwnd: u64, patience: Duration) -> bool {
    let going = async {
        while cx.has_window(hwnd).await != Ok(false) {
            tokio::time::sleep(POLL_INTERVAL).await;
        }
    };
    tokio::time::timeout(patience, going).await.is_ok()
}

/// Those that went, and those that remain. No key is pressed, since Escape would cancel whatever Fusion is doing.
pub async fn dismiss_harmless(cx: &Cx) -> Result<(Vec<Dialog>, Vec<Dialog>)> {
    let (mut dismissed, mut remaining) = (Vec::new(), Vec::new());
    for dialog in read_all(cx).await? {
        let went = is_harmless(&dialog)
            && cx.ask_to_close(dialog.hwnd).await.is_ok()
            && goes(cx, dialog.hwnd, Duration::from_secs(10)).await;
        if went { &mut dismissed } else { &mut remaining }.push(dialog);
    }
    Ok((dismissed, remaining))
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Labelled {
    /// main_window or dialog.
    #[serde(rename = "type")]
    kind: &'static str,
    /// The same as localSafePath.
    saved_to: String,
    /// The size of that file, in KiB.
    #[serde(rename = "sizeKB")]
    size_kb: u64,
    #[serde(flatten)]
    shot: Screenshot,
}

#[derive(Default, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Survey {
    screenshots: Vec<Labelled>,
    dialog_blocking: bool,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    dialogs: Vec<Dialog>,
    message: String,
}

/// Pictures of the main window and of each dialog.
pub async fn survey(cx: &Cx) -> Result<Survey> {
    let (main, dialogs) = (windows(cx).await?.0.map(|window| window.hwnd), read_all(cx).await?);
    let shots = cx
        .capture_all(main.into_iter().chain(dialogs.iter().map(|dialog| dialog.hwnd)))
        .await?;
    let mut screenshots = Vec::new();
    for shot in shots {
        let file = tokio::fs::metadata(cx.scratch().join(&shot.local_safe_path)).await?;
        screenshots.push(Labelled {
            kind: if Some(shot.hwnd) == main {
                "main_window"
            } else {
                "dialog"
            },
            saved_to: String::new(),
            size_kb: file.len().div_ceil(1024),
            shot,
        });
    }
    let message = if dialogs.is_empty() {
        "Look at the picture: a dialog inside the main window shows only there."
    } else {
        "A dialog is open. Deal with it before you go on."
    };
    Ok(Survey {
        screenshots,
        dialog_blocking: !dialogs.is_empty(),
        dialogs,
        message: message.into(),
    })
}

/// What has been opened stays opened, whether or not it can be pictured.
pub async fn survey_if_possible(cx: &Cx) -> Survey {
    survey(cx).await.unwrap_or_else(|why| Survey {
        message: format!("There is no picture: {}", why.message),
        ..Survey::default()
    })
}
