//! The verbs that describe and capture Fusion's windows.

use adom_bridge_sdk::windows::{AppWindow, Area, Dialog, Screenshot};
use adom_bridge_sdk::{Class, Cx, Destination, Nothing, Result, Transfer, Verb, VerbSpec};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::application::screenshots::{self, Screenshots};
use crate::application::windows;
use crate::verbs::spec::spec;

pub fn window_info_verb() -> Verb {
    let summary = "Give Fusion's main window, and its dialogs with what they say.";
    Verb::new(spec("fusion_window_info", summary).class(Class::Observe), window_info)
}

#[derive(Serialize, JsonSchema)]
struct WindowInfo {
    #[serde(flatten)]
    main: AppWindow,
    /// The open dialogs, topmost first.
    dialogs: Vec<DialogInfo>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct DialogInfo {
    #[serde(flatten)]
    dialog: Dialog,
    /// The window system's name for its kind. macOS has none.
    #[serde(skip_serializing_if = "Option::is_none")]
    class_name: Option<String>,
    /// Its place and size on the screen.
    rect: Area,
}

async fn window_info(cx: Cx, _: Nothing) -> Result<WindowInfo> {
    let main = windows::main_or_topmost(&cx).await?;
    let mut dialogs = Vec::new();
    for window in windows::list(&cx).await?.dialogs {
        let dialog = cx.read_dialog(&window).await;
        dialogs.push(DialogInfo { dialog, class_name: window.class_name, rect: window.rect });
    }
    Ok(WindowInfo { main, dialogs })
}

pub fn screenshot_verb() -> Verb {
    let summary = "Capture Fusion's main window, or one dialog.";
    Verb::new(capture_spec("fusion_screenshot_fusion", summary), screenshot)
}

#[derive(Deserialize, JsonSchema)]
struct ScreenshotArgs {
    /// A dialog's id, from fusion_window_info. Default: the main window.
    hwnd: Option<u64>,
    #[serde(flatten)]
    _destination: Destination,
}

async fn screenshot(cx: Cx, args: ScreenshotArgs) -> Result<Screenshot> {
    let window = windows::find(&cx, args.hwnd).await?;
    cx.capture(window.hwnd).await
}

pub fn screenshot_all_verb() -> Verb {
    let summary = "Capture Fusion's main window and every dialog.";
    Verb::new(capture_spec("fusion_screenshot_all", summary), screenshot_all)
}

async fn screenshot_all(cx: Cx, _: Destination) -> Result<Screenshots> {
    // This fails if Fusion has no window, which is better than an empty list of pictures.
    windows::main_or_topmost(&cx).await?;
    screenshots::capture(&cx).await
}

fn capture_spec(name: &str, summary: &str) -> VerbSpec {
    spec(name, summary).class(Class::Observe).transfer(Transfer::Optional)
}
