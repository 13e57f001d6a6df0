//! Looking at KiCad's windows, and pressing keys in them.

use adom_bridge_sdk::windows::{Dialog, Screenshot};
use adom_bridge_sdk::{
    Class, Code, Cx, Destination, Drive, Error, Nothing, OneOrMany, Result, Transfer, Verb,
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::close::await_saved;
use super::spec;
use crate::editors::{self, Editor, Frame};
use crate::installed;
use crate::overwriting::Held;

pub fn verbs() -> Vec<Verb> {
    vec![
        Verb::new(
            spec(
                "window_info",
                "List KiCad's windows, which hold unsaved changes, and what its dialogs say.",
            )
            .class(Class::Observe),
            info,
        ),
        Verb::new(
            spec("screenshot_all", "Capture every KiCad window, dialogs included.")
                .class(Class::Observe)
                .transfer(Transfer::Optional),
            screenshot_all,
        ),
        Verb::new(
            spec(
                "send_key",
                "Press keys in a KiCad window: by default a dialog, or else the topmost.",
            )
            .example(r#"{"key":"escape"}"#)
            .changes()
            .drive(Drive::Foreground),
            send_key,
        ),
    ]
}

pub async fn frames(cx: &Cx) -> Result<Vec<Frame>> {
    editors::frames(cx, &installed::best(cx).await?).await
}

fn not_running() -> Error {
    Error::new(Code::KICAD_NOT_RUNNING, "KiCad has no such window.")
        .hint("kicad_open_board and its like start it.")
}

#[derive(Serialize, JsonSchema)]
struct Info {
    running: bool,
    windows: Vec<Frame>,
    dialogs: Vec<Dialog>,
}

async fn info(cx: Cx, _: Nothing) -> Result<Info> {
    let (others, windows): (Vec<_>, Vec<_>) = frames(&cx)
        .await?
        .into_iter()
        .partition(|frame| frame.editor == Editor::Dialog);
    let mut dialogs = Vec::new();
    for frame in others {
        dialogs.push(cx.read_dialog(&frame.window).await);
    }
    Ok(Info { running: windows.len() + dialogs.len() > 0, windows, dialogs })
}

#[derive(Serialize, JsonSchema)]
struct Shots {
    screenshots: Vec<Screenshot>,
}

async fn screenshot_all(cx: Cx, _: Destination) -> Result<Shots> {
    let screenshots = cx
        .capture_all(cx.windows().await?.into_iter().map(|window| window.hwnd))
        .await?;
    if screenshots.is_empty() {
        Err(not_running())
    } else {
        Ok(Shots { screenshots })
    }
}

#[derive(Deserialize, JsonSchema)]
pub struct Aim {
    editor: Option<Editor>,
    /// From kicad_window_info.
    hwnd: Option<u64>,
}

impl Aim {
    pub fn fits(&self, frame: &Frame) -> bool {
        self.editor.is_none_or(|editor| editor == frame.editor)
            && self.hwnd.is_none_or(|hwnd| hwnd == frame.window.hwnd)
    }
}

#[derive(Deserialize, JsonSchema)]
struct Pressing {
    /// As for desktop_press_key.
    #[schemars(extend("aliases" = ["keys"]))]
    key: OneOrMany<String>,
    #[serde(flatten)]
    aim: Aim,
}

#[derive(Serialize, JsonSchema)]
struct Pressed {
    hwnd: u64,
    title: String,
}

/// Whether a chord, however it is spelt, is an editor's shortcut for Save.
fn is_save(chord: &str) -> bool {
    let chord = chord.to_lowercase();
    let (modifiers, key) = chord.rsplit_once('+').unwrap_or_default();
    key.trim() == "s" && ["ctrl", "control", "cmd", "command"].contains(&modifiers.trim())
}

/// The editors that these keys may save: the window itself, or those that a question about saving belongs to.
async fn saved_by<'a>(
    cx: &Cx,
    all: &'a [Frame],
    target: &'a Frame,
    keys: &[String],
) -> Vec<&'a Frame> {
    if target.editor != Editor::Dialog {
        return if keys.iter().any(|chord| is_save(chord)) {
            vec![target]
        } else {
            Vec::new()
        };
    }
    let accepts = |chord: &String| {
        ["enter", "return", "alt+s"].contains(&&*chord.to_lowercase().replace(' ', ""))
    };
    let unsaved = Vec::from_iter(
        all.iter()
            .filter(|frame| frame.unsaved && frame.window.pid == target.window.pid),
    );
    if unsaved.is_empty() || !keys.iter().any(accepts) {
        return Vec::new();
    }
    let buttons = cx.read_dialog(&target.window).await.buttons;
    if buttons.iter().any(|button| button.starts_with("Discard")) {
        unsaved
    } else {
        Vec::new()
    }
}

async fn send_key(cx: Cx, Pressing { key, aim }: Pressing) -> Result<Pressed> {
    let kicad = installed::best(&cx).await?;
    let all = frames(&cx).await?;
    let fitting = all.iter().filter(|frame| aim.fits(frame));
    let target = fitting
        .min_by_key(|frame| frame.editor != Editor::Dialog)
        .ok_or_else(not_running)?;
    let keys = key.into_vec();

    let mut saving = None;
    for frame in saved_by(&cx, &all, target, &keys).await {
        saving = Held::in_frame(&cx, &kicad, frame).await?;
        if let Some(held) = &saving {
            held.require_unchanged(&cx).await?;
        }
    }
    // In an editor, letters are shortcuts. Its Python console and its file choosers are dialogs.
    if target.editor == Editor::Dialog {
        cx.press_without_typing(target.window.hwnd, &keys).await?;
    } else {
        cx.press(target.window.hwnd, &keys).await?;
        if target.unsaved && keys.last().is_some_and(|chord| is_save(chord)) {
            await_saved(&cx, &all, target, saving.as_ref()).await?;
        }
    }
    Ok(Pressed { hwnd: target.window.hwnd, title: target.window.title.clone() })
}
