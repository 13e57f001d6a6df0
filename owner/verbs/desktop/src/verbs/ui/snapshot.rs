//! `desktop_snapshot`, which outlines a window's controls and gives each a ref.
//!
//! A *ref* is the short name, such as `ak12`, by which an agent names a control.

use std::collections::HashSet;

use adom_accessibility::Node;
use adom_accessibility::outline::{self, Line};
use adom_daemon::{Cx, Verb};
use adom_log::LogError;
use adom_platform::{WindowId, WindowSystem};
use adom_protocol::{Code, Error, Result, Transfer};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::controls::{AppWindow, SHOWING_CONTROLS, Subtree, accessibility, refs};
use crate::errors::Explain;
use crate::geometry::Size;
use crate::monitors::Display;
use crate::pictures::annotate::{self, Mark};
use crate::pictures::{DEFAULT_SAFE_SIDE, PictureBatch, Screenshot, capture};
use crate::reply::{is_false, short_title};
use crate::spec;
use crate::window_query::WindowQuery;

const DEFAULT_LINES: usize = 300;
/// The root needs one line, and the note of what was left out needs another.
const MIN_LINES: usize = 2;
const MAX_LINES: usize = 3000;

/// Declares the verb that this file implements.
pub fn verbs() -> Vec<Verb> {
    let summary =
        "Outline what can be read or operated in a window, with a ref for each. Start here.";
    let spec = spec::passive("ui", "desktop_snapshot", summary)
        .notes(
            "Every action takes a ref. \
             A line `… 40 more: ref ab3, offset 10` gives the arguments that show the rest. \
             Closed menus are for desktop_menu.",
        )
        .example(r#"{"window":"KiCad"}"#)
        .transfer(Transfer::Optional);
    vec![Verb::new(spec, snapshot).capability("accessibility", is_available)]
}

fn is_available(cx: &Cx) -> bool {
    cx.desktop().window_system() != WindowSystem::Headless && accessibility(cx).is_available()
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Args {
    #[serde(flatten)]
    window: WindowQuery,
    /// Only this control and what is in it. With neither this nor a window, the focused window.
    #[serde(rename = "ref")]
    reference: Option<String>,
    /// How many of its children to skip.
    #[serde(default)]
    offset: usize,
    /// The most lines to give. Default 300, at most 3000.
    max_nodes: Option<usize>,
    /// Add a screenshot with the refs drawn on it.
    #[serde(default)]
    annotate: bool,
    /// A folder on this machine for that screenshot. Default: the screenshot cache.
    #[serde(rename = "saveTo")]
    // The CLI acts on `saveTo`. It is declared here so that it is accepted and documented.
    _save_to: Option<String>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Reply {
    /// The window's id.
    #[serde(skip_serializing_if = "Option::is_none")]
    hwnd: Option<u64>,
    /// An indented line for each control, ending in its ref.
    snapshot: String,
    /// The window's open dialogs, each a window of its own.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    dialogs: Vec<Dialog>,
    /// Some controls were left out.
    #[serde(skip_serializing_if = "is_false")]
    truncated: bool,
    /// The application stopped answering, so this is only part.
    #[serde(skip_serializing_if = "is_false")]
    partial: bool,
    #[serde(flatten)]
    screenshot: Option<Screenshot>,
}

#[derive(Serialize, JsonSchema)]
struct Dialog {
    /// The dialog's window id.
    hwnd: u64,
    /// The dialog's title.
    title: String,
}

async fn snapshot(cx: Cx, args: Args) -> Result<Reply> {
    cx.blocking(move |cx| take_snapshot(cx, &args)).await
}

fn take_snapshot(cx: &Cx, args: &Args) -> Result<Reply> {
    let Subtree { window, tree } =
        Subtree::read(cx, &args.window, args.reference.as_deref(), SHOWING_CONTROLS)?;
    let max_lines = args.max_nodes.unwrap_or(DEFAULT_LINES).clamp(MIN_LINES, MAX_LINES);
    // The closure gives each listed control its ref.
    let listed =
        outline::lines(&tree.root, max_lines, args.offset, &|node| refs::assign(cx, &window, node));

    let mut screenshot = None;
    if args.annotate {
        let marks = marks(cx, &window, &tree.root, &listed.lines);
        screenshot = Some(annotated_screenshot(cx, &window, &marks)?);
    }
    let dialogs = match window.id() {
        Some(id) => open_dialogs(cx, id)
            .or_debug("cannot list a window's dialogs")
            .unwrap_or_default(),
        None => Vec::new(),
    };

    Ok(Reply {
        hwnd: window.id().map(|id| id.0),
        snapshot: outline::text(&listed.lines),
        dialogs,
        truncated: listed.truncated || tree.truncated,
        partial: tree.timed_out,
        screenshot,
    })
}

/// Lists a window's dialogs. A dialog is a popup that is also in the list of open windows. Menus
/// and tooltips are popups too, but they are not in that list.
fn open_dialogs(cx: &Cx, id: WindowId) -> Result<Vec<Dialog>> {
    let popups = cx.desktop().popups(id).explained()?;
    if popups.is_empty() {
        return Ok(Vec::new());
    }
    let windows = cx.desktop().windows().explained()?;
    let dialogs = popups
        .into_iter()
        .filter(|popup| windows.iter().any(|window| window.id == popup.id))
        .map(|dialog| Dialog { hwnd: dialog.id.0, title: short_title(&dialog.title) });
    Ok(dialogs.collect())
}

/// Returns a border and label to draw for each control that is listed and can be operated.
fn marks(cx: &Cx, window: &AppWindow, root: &Node, lines: &[Line]) -> Vec<Mark> {
    let listed: HashSet<_> = lines.iter().map(|line| &line.id).collect();
    let mut marks = Vec::new();
    for node in root.descendants() {
        if listed.contains(&node.id)
            && is_operable(node)
            && let Some(rect) = window.screen_rect_of(node)
        {
            marks.push(Mark { rect, label: refs::assign(cx, window, node) });
        }
    }
    marks
}

fn is_operable(node: &Node) -> bool {
    // `range` is set for a control that holds a number, and `selected` for one that is selectable.
    node.invokable || node.settable || node.range.is_some() || node.selected.is_some()
}

fn annotated_screenshot(cx: &Cx, window: &AppWindow, marks: &[Mark]) -> Result<Screenshot> {
    let Some(window) = window.system_window() else {
        return Err(Error::new(Code::UNSUPPORTED, "This desktop does not say where windows are.")
            .hint("Leave out `annotate`."));
    };
    let dpi_scale = Display::read(cx, Some(window.rect))?.scale();
    let stem = format!("window/shot-{}", window.id);
    let mut batch = PictureBatch::new(cx);

    // A frame takes much memory, so the lock lets only one call hold one at a time.
    let capture_lock = capture::lock();
    let mut frame = cx.desktop().capture_window(window.id).explained()?;
    // Agents read a copy that is shrunk to `DEFAULT_SAFE_SIDE`, so the marks are enlarged to match.
    let zoom = Size::of(frame.rect).longest_side().div_ceil(DEFAULT_SAFE_SIDE);
    annotate::draw(&mut frame, marks, zoom);
    let screenshot = batch.add_frame(&stem, frame, DEFAULT_SAFE_SIDE, dpi_scale)?;
    drop(capture_lock);

    batch.send()?;
    Ok(screenshot)
}
