//! The verbs `kicad_window_info` and `kicad_screenshot_all`, which look at KiCad's windows.

use adom_bridge_sdk::windows::{Dialog, Screenshot};
use adom_bridge_sdk::{Class, Code, Cx, Destination, Error, Nothing, Result, Transfer, Verb};
use schemars::JsonSchema;
use serde::Serialize;

use super::spec::spec;
use crate::editors::{EditorWindow, list_windows, read_dialogs};
use crate::installation;

/// Declares both verbs.
pub fn verbs() -> Vec<Verb> {
    let summary = "List KiCad's windows, which hold unsaved changes, and what its dialogs say.";
    let info_spec = spec("window_info", summary).class(Class::Observe);
    let screenshot_spec = spec("screenshot_all", "Capture every KiCad window, dialogs included.")
        .class(Class::Observe)
        .transfer(Transfer::Optional);
    vec![Verb::new(info_spec, window_info), Verb::new(screenshot_spec, screenshot_all)]
}

/// Returns the error for a call that needs a window which is not open.
pub fn no_such_window() -> Error {
    Error::new(Code::KICAD_NOT_RUNNING, "KiCad has no such window.")
        .hint("kicad_open_board and its like start it.")
}

#[derive(Serialize, JsonSchema)]
struct WindowInfoResult {
    /// Whether KiCad has any window.
    running: bool,
    /// The editors and project managers, topmost first.
    windows: Vec<EditorWindow>,
    /// The dialogs, with their text and buttons.
    dialogs: Vec<Dialog>,
}

async fn window_info(cx: Cx, _: Nothing) -> Result<WindowInfoResult> {
    let kicad = installation::preferred(&cx).await?;
    let mut windows = list_windows(&cx, &kicad).await?;
    let running = !windows.is_empty();

    let dialogs = read_dialogs(&cx, &windows).await;
    windows.retain(|window| !window.is_dialog());
    Ok(WindowInfoResult { running, windows, dialogs })
}

#[derive(Serialize, JsonSchema)]
struct ScreenshotsResult {
    /// A picture of each window, topmost first.
    screenshots: Vec<Screenshot>,
}

async fn screenshot_all(cx: Cx, _: Destination) -> Result<ScreenshotsResult> {
    let windows = cx.windows().await?;
    let screenshots = cx.capture_all(windows.into_iter().map(|window| window.hwnd)).await?;
    if screenshots.is_empty() {
        return Err(no_such_window());
    }
    Ok(ScreenshotsResult { screenshots })
}
