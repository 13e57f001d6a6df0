//! Pictures of all of Fusion's windows, which show an agent what state it is in.

use adom_bridge_sdk::windows::{Dialog, Screenshot};
use adom_bridge_sdk::{Cx, Result};
use schemars::JsonSchema;
use serde::Serialize;

use super::{dialogs, windows};

/// Pictures of the main window and of each dialog.
#[derive(Default, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Screenshots {
    /// A picture of each window.
    screenshots: Vec<WindowPicture>,
    /// Whether a dialog is open.
    dialog_blocking: bool,
    /// What the dialogs say.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    dialogs: Vec<Dialog>,
    /// What to do next, or why there is no picture.
    message: String,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct WindowPicture {
    /// The kind of window.
    #[serde(rename = "type")]
    kind: WindowKind,
    /// The same as localSafePath.
    saved_to: String,
    /// The size of that file, in KiB.
    #[serde(rename = "sizeKB")]
    size_kb: u64,
    #[serde(flatten)]
    screenshot: Screenshot,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum WindowKind {
    MainWindow,
    Dialog,
}

/// Captures the main window and each dialog.
pub async fn capture(cx: &Cx) -> Result<Screenshots> {
    let main_hwnd = windows::list(cx).await?.main.map(|window| window.hwnd);
    let dialogs = dialogs::read_all(cx).await?;
    let mut hwnds = Vec::new();
    hwnds.extend(main_hwnd);
    hwnds.extend(dialogs.iter().map(|dialog| dialog.hwnd));

    let mut screenshots = Vec::new();
    for screenshot in cx.capture_all(hwnds).await? {
        let metadata = tokio::fs::metadata(cx.scratch().join(&screenshot.local_safe_path)).await?;
        let is_main = Some(screenshot.hwnd) == main_hwnd;
        screenshots.push(WindowPicture {
            kind: if is_main {
                WindowKind::MainWindow
            } else {
                WindowKind::Dialog
            },
            // The CLI fills this in with the picture's final path, on the agent's machine.
            saved_to: String::new(),
            size_kb: metadata.len().div_ceil(1024),
            screenshot,
        });
    }

    let dialog_blocking = !dialogs.is_empty();
    let message = if dialog_blocking {
        "A dialog is open. Deal with it before you go on."
    } else {
        "Look at the picture: a dialog inside the main window shows only there."
    };
    Ok(Screenshots { screenshots, dialog_blocking, dialogs, message: message.into() })
}

/// Captures the windows for a verb whose outcome does not depend on getting pictures.
pub async fn capture_if_possible(cx: &Cx) -> Screenshots {
    capture(cx).await.unwrap_or_else(|error| Screenshots {
        message: format!("There is no picture: {}", error.message),
        ..Screenshots::default()
    })
}
