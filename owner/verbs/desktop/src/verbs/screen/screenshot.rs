//! `desktop_screenshot_screen` and `desktop_screenshot_window`.
//!
//! A screenshot's *safe copy* is the same picture, shrunk until a model can read it as it is. In
//! the arguments and the replies, "this machine" is the agent's.

use adom_daemon::{Cx, Plan, Verb};
use adom_log::LogError;
use adom_platform::Window;
use adom_protocol::{Error, Result, Transfer};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::errors::Explain;
use crate::monitors::Display;
use crate::pictures::capture::{self, RegionArgs};
use crate::pictures::{DEFAULT_SAFE_SIDE, PictureBatch, Screenshot};
use crate::reply::{nonzero, short_title};
use crate::spec;
use crate::window_query::WindowQuery;

const MIN_SAFE_SIDE: u32 = 16;
const MAX_POPUPS: usize = 8;

/// Declares the verbs that this file implements.
pub fn verbs() -> Vec<Verb> {
    vec![screen_verb(), window_verb()]
}

fn screen_verb() -> Verb {
    let summary = "Capture the whole desktop, or a region of it, as a PNG on this machine.";
    let spec = spec::passive("screen", "desktop_screenshot_screen", summary)
        .notes(
            "Read localSafePath. To click what it shows, give desktop_click coordMap's shotId. \
             desktop_snapshot is cheaper where it works.",
        )
        .transfer(Transfer::Optional);
    Verb::planned(spec, plan_screen, screenshot_screen)
}

fn window_verb() -> Verb {
    let summary = "Capture one window with its popups, even when covered, without raising it.";
    let spec = spec::passive("screen", "desktop_screenshot_window", summary)
        .example(r#"{"window":"KiCad"}"#)
        .transfer(Transfer::Optional);
    Verb::new(spec, screenshot_window)
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct PictureArgs {
    #[serde(flatten)]
    region: RegionArgs,
    /// The safe copy's longest side. Default 1400.
    resize_max: Option<u32>,
    /// A folder on this machine. Default: the screenshot cache.
    #[serde(rename = "saveTo")]
    // The CLI acts on `saveTo`. It is declared here so that it is accepted and documented.
    _save_to: Option<String>,
}

impl PictureArgs {
    fn max_safe_side(&self) -> Result<u32> {
        let side = self.resize_max.unwrap_or(DEFAULT_SAFE_SIDE);
        if side < MIN_SAFE_SIDE {
            return Err(Error::invalid(format!("`resizeMax` is at least {MIN_SAFE_SIDE}.")));
        }
        Ok(side)
    }
}

#[derive(Serialize, JsonSchema)]
struct ScreenReply {
    #[serde(flatten)]
    screenshot: Screenshot,
    /// The layout of the monitors.
    display: Display,
}

fn plan_screen(args: PictureArgs, plan: &mut Plan<'_>) -> Result<PictureArgs> {
    args.max_safe_side()?;
    capture::plan_whole_screen(plan)?;
    Ok(args)
}

async fn screenshot_screen(cx: Cx, args: PictureArgs) -> Result<ScreenReply> {
    cx.blocking(move |cx| capture_screen(cx, &args)).await
}

fn capture_screen(cx: &Cx, args: &PictureArgs) -> Result<ScreenReply> {
    let no_window = None;
    let display = Display::read(cx, no_window)?;
    let mut batch = PictureBatch::new(cx);

    let capture_lock = capture::lock();
    let whole_screen = None;
    let frame = args.region.capture(cx, whole_screen)?;
    let screenshot =
        batch.add_frame("screen/shot", frame, args.max_safe_side()?, display.scale())?;
    drop(capture_lock);

    batch.send()?;
    Ok(ScreenReply { screenshot, display })
}

#[derive(Deserialize, JsonSchema)]
struct WindowArgs {
    #[serde(flatten)]
    window: WindowQuery,
    #[serde(flatten)]
    picture: PictureArgs,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct WindowReply {
    #[serde(flatten)]
    main: WindowScreenshot,
    /// The window's bounds in screen pixels.
    window_rect: WindowRect,
    /// The layout of the monitors.
    display: Display,
    /// Pictures of the window's open menus and dialogs.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    screenshots: Vec<WindowScreenshot>,
    /// How many popups were over the limit or could not be captured.
    #[serde(skip_serializing_if = "Option::is_none")]
    popups_left_out: Option<usize>,
}

#[derive(Serialize, JsonSchema)]
struct WindowScreenshot {
    /// The window's id.
    hwnd: u64,
    /// The window's title.
    title: String,
    #[serde(flatten)]
    screenshot: Screenshot,
}

impl WindowScreenshot {
    fn new(window: &Window, screenshot: Screenshot) -> Self {
        Self { hwnd: window.id.0, title: short_title(&window.title), screenshot }
    }
}

#[derive(Serialize, JsonSchema)]
struct WindowRect {
    /// The left edge.
    x: i32,
    /// The top edge.
    y: i32,
    /// The width.
    w: u32,
    /// The height.
    h: u32,
    /// The index of its monitor in `display`.
    monitor: Option<usize>,
}

async fn screenshot_window(cx: Cx, args: WindowArgs) -> Result<WindowReply> {
    cx.blocking(move |cx| capture_window(cx, &args)).await
}

fn capture_window(cx: &Cx, args: &WindowArgs) -> Result<WindowReply> {
    let window = args.window.require(cx)?;
    let max_safe_side = args.picture.max_safe_side()?;
    let display = Display::read(cx, Some(window.rect))?;
    let popups = if args.picture.region.is_given() {
        Vec::new()
    } else {
        list_popups(cx, &window)
    };
    let stem = format!("window/shot-{}", window.id);
    let mut batch = PictureBatch::new(cx);

    let capture_lock = capture::lock();
    let frame = args.picture.region.capture(cx, Some(window.id))?;
    let main = batch.add_frame(&stem, frame, max_safe_side, display.scale())?;

    let mut popup_shots = Vec::new();
    for popup in &popups {
        if popup_shots.len() == MAX_POPUPS {
            break;
        }
        let captured = cx.desktop().capture_window(popup.id).explained();
        let Some(frame) = captured.or_debug("cannot capture a popup") else {
            continue;
        };
        let popup_stem = format!("{stem}.popup-{:02}", popup_shots.len() + 1);
        let screenshot = batch.add_frame(&popup_stem, frame, max_safe_side, display.scale())?;
        popup_shots.push(WindowScreenshot::new(popup, screenshot));
    }
    drop(capture_lock);
    batch.send()?;

    let adom_platform::Rect { x, y, w, h } = window.rect;
    Ok(WindowReply {
        main: WindowScreenshot::new(&window, main),
        window_rect: WindowRect { x, y, w, h, monitor: display.monitor_of_window },
        display,
        popups_left_out: nonzero(popups.len() - popup_shots.len()),
        screenshots: popup_shots,
    })
}

fn list_popups(cx: &Cx, window: &Window) -> Vec<Window> {
    let popups = cx.desktop().popups(window.id).explained();
    popups.or_debug("cannot list a window's popups").unwrap_or_default()
}
