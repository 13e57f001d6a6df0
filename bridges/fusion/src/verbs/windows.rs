//! Fusion's windows and dialogs. None of these needs its main thread.

use std::time::Duration;

use adom_bridge_sdk::windows::{AppWindow, Area, Dialog, Screenshot};
use adom_bridge_sdk::{
    Class, Code, Cx, Destination, Drive, Error, Fields, Nothing, OneOrMany, Result, Transfer, Verb,
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::spec;
use crate::application;
use crate::dialogs::{self, Survey};
use crate::recovery::{self, Moved};

const CLOSING: Duration = Duration::from_secs(10);

pub fn verbs() -> Vec<Verb> {
    let looking = |name, summary| spec(name, summary).class(Class::Observe);
    let acting = |name, summary| spec(name, summary).changes().drive(Drive::Foreground);
    vec![
        Verb::new(
            looking(
                "window_info",
                "Give Fusion's main window, and its dialogs with what they say.",
            ),
            info,
        ),
        Verb::new(
            looking("screenshot_fusion", "Capture Fusion's main window, or one dialog.")
                .transfer(Transfer::Optional),
            screenshot,
        ),
        Verb::new(
            looking("screenshot_all", "Capture Fusion's main window and every dialog.")
                .transfer(Transfer::Optional),
            screenshot_all,
        ),
        Verb::new(
            acting("click_fusion", "Click in a window of Fusion's, at fractions of its size.")
                .example(r#"{"x":0.5,"y":0.7}"#),
            click,
        ),
        Verb::new(
            acting(
                "send_key",
                "Press keys in Fusion: by default in its topmost dialog, or else its main window.",
            )
            .example(r#"{"key":"escape"}"#),
            send_key,
        ),
        Verb::new(
            acting("close_window", "Close one of Fusion's dialogs, as its close button does.")
                .example(r#"{"hwnd":12345}"#),
            close_window,
        ),
        Verb::new(
            acting(
                "dismiss_blocking_dialogs",
                "Close the dialogs that are known to be harmless, and list the others.",
            ),
            dismiss,
        ),
        Verb::new(
            acting(
                "dismiss_recovery",
                "Move crash recovery files aside for safe keeping, and close the dialogs about them.",
            ),
            dismiss_recovery,
        ),
        Verb::new(
            spec(
                "relocate_recovery",
                "Move Fusion's crash recovery files to ~/.adom/recovery/fusion. None is deleted.",
            )
            .changes(),
            |_, _: Nothing| async { recovery::move_aside(&recovery::all()) },
        ),
    ]
}

async fn main_or(cx: &Cx, hwnd: Option<u64>) -> Result<AppWindow> {
    match (hwnd, dialogs::windows(cx).await?) {
        (Some(hwnd), _) => cx.window(hwnd).await,
        (None, (main, others)) => main
            .or(others.into_iter().next())
            .ok_or_else(application::not_running),
    }
}

#[derive(Serialize, JsonSchema)]
struct Info {
    #[serde(flatten)]
    main: AppWindow,
    dialogs: Vec<PlacedDialog>,
}

/// A dialog, and where it is on the screen.
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct PlacedDialog {
    #[serde(flatten)]
    dialog: Dialog,
    /// The window system's name for its kind. macOS has none.
    #[serde(skip_serializing_if = "Option::is_none")]
    class_name: Option<String>,
    rect: Area,
}

async fn info(cx: Cx, _: Nothing) -> Result<Info> {
    let main = main_or(&cx, None).await?;
    let mut placed = Vec::new();
    for window in dialogs::open(&cx).await? {
        let dialog = cx.read_dialog(&window).await;
        placed.push(PlacedDialog { dialog, class_name: window.class_name, rect: window.rect });
    }
    Ok(Info { main, dialogs: placed })
}

#[derive(Deserialize, JsonSchema)]
struct Capturing {
    /// A dialog's, from fusion_window_info.
    hwnd: Option<u64>,
    #[serde(flatten)]
    _destination: Destination,
}

async fn screenshot(cx: Cx, Capturing { hwnd, .. }: Capturing) -> Result<Screenshot> {
    cx.capture(main_or(&cx, hwnd).await?.hwnd).await
}

async fn screenshot_all(cx: Cx, _: Destination) -> Result<Survey> {
    main_or(&cx, None).await?;
    dialogs::survey(&cx).await
}

#[derive(Deserialize, JsonSchema)]
struct Clicking {
    x: f64,
    y: f64,
    /// Default true: from 0 to 1. With false, pixels from the window's corner.
    relative: Option<bool>,
    /// A dialog's. Default: the main window.
    hwnd: Option<u64>,
}

#[derive(Serialize, JsonSchema)]
struct Reached {
    hwnd: u64,
    title: String,
}

/// At pixels from the window's corner.
pub async fn click_in(
    cx: &Cx,
    AppWindow { hwnd, rect, .. }: &AppWindow,
    [x, y]: [f64; 2],
) -> Result<()> {
    if !(0.0..=rect.w.into()).contains(&x) || !(0.0..=rect.h.into()).contains(&y) {
        return Err(Error::invalid("That is outside the window.").with("rect", rect));
    }
    let [x, y] = [(x, rect.x, rect.w), (y, rect.y, rect.h)]
        .map(|(offset, start, size)| f64::from(start) + offset.min(f64::from(size) - 1.0));
    cx.call::<Fields>("desktop_click", json!({ "hwnd": hwnd, "x": x, "y": y }))
        .await
        .map(drop)
}

async fn click(cx: Cx, Clicking { x, y, relative, hwnd }: Clicking) -> Result<Reached> {
    let window = main_or(&cx, hwnd).await?;
    let [width, height] = if relative == Some(false) {
        [1, 1]
    } else {
        [window.rect.w, window.rect.h]
    }
    .map(f64::from);
    click_in(&cx, &window, [x * width, y * height])
        .await
        .map(|()| Reached { hwnd: window.hwnd, title: window.title })
}

#[derive(Deserialize, JsonSchema)]
struct Pressing {
    /// As for desktop_press_key.
    #[schemars(extend("aliases" = ["keys"]))]
    key: OneOrMany<String>,
    hwnd: Option<u64>,
}

async fn send_key(cx: Cx, Pressing { key, hwnd }: Pressing) -> Result<Reached> {
    let window =
        main_or(&cx, hwnd.or(dialogs::open(&cx).await?.first().map(|dialog| dialog.hwnd))).await?;
    cx.press_without_typing(window.hwnd, &key.into_vec())
        .await
        .map(|()| Reached { hwnd: window.hwnd, title: window.title })
}

#[derive(Deserialize, JsonSchema)]
struct Closing {
    hwnd: u64,
}

async fn close_window(cx: Cx, Closing { hwnd }: Closing) -> Result<Reached> {
    let window = cx.window(hwnd).await?;
    if dialogs::windows(&cx).await?.0.is_some_and(|main| main.hwnd == hwnd) {
        return Err(Error::invalid("That is the main window.").hint("fusion_close closes Fusion."));
    }
    cx.ask_to_close(hwnd).await?;
    match dialogs::goes(&cx, hwnd, CLOSING).await {
        true => Ok(Reached { hwnd, title: window.title }),
        false => Err(Error::new(Code::FUSION_DIALOG_OPEN, "It did not close.")
            .with("dialogs", dialogs::read_all(&cx).await?)),
    }
}

#[derive(Serialize, JsonSchema)]
struct Dismissed {
    dismissed: Vec<String>,
    /// Each needs a decision.
    remaining: Vec<Dialog>,
    #[serde(flatten)]
    recovery: Option<Moved>,
}

async fn dismiss(cx: Cx, _: Nothing) -> Result<Dismissed> {
    let (dismissed, remaining) = dialogs::dismiss_harmless(&cx).await?;
    Ok(Dismissed {
        dismissed: dismissed.into_iter().map(|dialog| dialog.title).collect(),
        remaining,
        recovery: None,
    })
}

async fn dismiss_recovery(cx: Cx, _: Nothing) -> Result<Dismissed> {
    // They are safe before any answer can make Fusion delete them.
    let (moved, mut dismissed) = (recovery::move_aside(&recovery::all())?, Vec::new());
    for dialog in dialogs::read_all(&cx).await? {
        if moved.relocated > 0 && dialogs::says(&dialog, super::cloud::RECOVERY_QUESTION) {
            dialogs::press(&cx, &dialog, "No").await?;
        } else if dialogs::says(&dialog, "recovered documents") {
            cx.ask_to_close(dialog.hwnd).await?;
        } else {
            continue;
        }
        dismissed.extend(dialogs::goes(&cx, dialog.hwnd, CLOSING).await.then_some(dialog.title));
    }
    Ok(Dismissed {
        dismissed,
        remaining: dialogs::read_all(&cx).await?,
        recovery: Some(moved),
    })
}
