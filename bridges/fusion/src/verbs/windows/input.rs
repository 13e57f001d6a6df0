//! The verbs that click in one of Fusion's windows, press keys in it, or close it.

use adom_bridge_sdk::windows::AppWindow;
use adom_bridge_sdk::{Code, Cx, Drive, Error, OneOrMany, Result, Verb, VerbSpec};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::application::{dialogs, windows};
use crate::verbs::spec::spec;

/// The window that a verb acted on.
#[derive(Serialize, JsonSchema)]
struct Target {
    /// The window's id.
    hwnd: u64,
    /// The window's title.
    title: String,
}

impl From<AppWindow> for Target {
    fn from(window: AppWindow) -> Self {
        Self { hwnd: window.hwnd, title: window.title }
    }
}

fn input_spec(name: &str, summary: &str) -> VerbSpec {
    spec(name, summary).changes().drive(Drive::Foreground)
}

pub fn click_verb() -> Verb {
    let summary = "Click in a window of Fusion's, at fractions of its size.";
    let spec = input_spec("fusion_click_fusion", summary).example(r#"{"x":0.5,"y":0.7}"#);
    Verb::new(spec, click)
}

#[derive(Deserialize, JsonSchema)]
struct ClickArgs {
    /// The distance from the window's left edge.
    x: f64,
    /// The distance from the window's top edge.
    y: f64,
    /// Whether x and y are fractions from 0 to 1, or else pixels. Default true.
    relative: Option<bool>,
    /// A dialog's id. Default: the main window.
    hwnd: Option<u64>,
}

async fn click(cx: Cx, args: ClickArgs) -> Result<Target> {
    let window = windows::find(&cx, args.hwnd).await?;
    if args.relative.unwrap_or(true) {
        windows::click_at_fraction(&cx, &window, args.x, args.y).await?;
    } else {
        windows::click_at(&cx, &window, args.x, args.y).await?;
    }
    Ok(window.into())
}

pub fn send_key_verb() -> Verb {
    let summary =
        "Press keys in Fusion: by default in its topmost dialog, or else its main window.";
    Verb::new(input_spec("fusion_send_key", summary).example(r#"{"key":"escape"}"#), send_key)
}

#[derive(Deserialize, JsonSchema)]
struct SendKeyArgs {
    /// A key or chord, or a list of them, as for desktop_press_key.
    #[schemars(extend("aliases" = ["keys"], "secret" = "keys"))]
    key: OneOrMany<String>,
    /// The id of the window to press them in.
    hwnd: Option<u64>,
}

async fn send_key(cx: Cx, args: SendKeyArgs) -> Result<Target> {
    let topmost_dialog = windows::list(&cx).await?.dialogs.first().map(|dialog| dialog.hwnd);
    let window = windows::find(&cx, args.hwnd.or(topmost_dialog)).await?;
    cx.press_without_typing(window.hwnd, &args.key.into_vec()).await?;
    Ok(window.into())
}

pub fn close_window_verb() -> Verb {
    let summary = "Close one of Fusion's dialogs, as its close button does.";
    let spec = input_spec("fusion_close_window", summary).example(r#"{"hwnd":12345}"#);
    Verb::new(spec, close_window)
}

#[derive(Deserialize, JsonSchema)]
struct CloseWindowArgs {
    /// The dialog's id, from fusion_window_info.
    hwnd: u64,
}

async fn close_window(cx: Cx, CloseWindowArgs { hwnd }: CloseWindowArgs) -> Result<Target> {
    let window = cx.window(hwnd).await?;
    let main_window = windows::list(&cx).await?.main;
    if main_window.is_some_and(|main| main.hwnd == hwnd) {
        return Err(Error::invalid("That is the main window.").hint("fusion_close closes Fusion."));
    }

    cx.ask_to_close(hwnd).await?;
    let has_closed = windows::wait_until_closed(&cx, hwnd).await;
    if has_closed {
        return Ok(window.into());
    }
    let open_dialogs = dialogs::read_all(&cx).await?;
    Err(Error::new(Code::FUSION_DIALOG_OPEN, "It did not close.").with("dialogs", open_dialogs))
}
