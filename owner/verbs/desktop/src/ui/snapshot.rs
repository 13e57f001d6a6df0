use adom_accessibility::Limits;
use adom_daemon::{Cx, Verb};
use adom_protocol::text::clipped;
use adom_protocol::{Error, Result, Transfer};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::selector::descendants;
use super::surface::{MAX_DEPTH, MAX_NODES};
use super::{Surface, TOPIC, annotate, outline, service};
use crate::aim::Aim;
use crate::geometry::Display;
use crate::screenshot::{Album, SAFE_SIDE, Shot, take_turn};
use crate::{Explain, is_false, looking};

const MAX_LINES: usize = 3000;

pub fn verb() -> Verb {
    let spec = looking(TOPIC, "desktop_snapshot", "Outline what can be read or operated in a window, with a ref for each. Start here.")
        .notes("Every action takes a ref. A line `… 40 more: ref ab3, offset 10` gives the arguments that show the rest. Closed menus are for desktop_menu.")
        .example(r#"{"window":"KiCad"}"#)
        .transfer(Transfer::Optional);
    Verb::new(spec, run).capability("accessibility", |cx| {
        cx.desktop().session() != "none" && service(cx).is_available()
    })
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Args {
    #[serde(flatten)]
    aim: Aim,
    /// Only this control and what is in it. With neither this nor a window, the focused one.
    #[serde(rename = "ref")]
    reference: Option<String>,
    /// Its children to pass over.
    #[serde(default)]
    offset: usize,
    /// Lines. Default 300, at most 3000.
    max_nodes: Option<usize>,
    /// Add a screenshot with the refs drawn on it.
    #[serde(default)]
    annotate: bool,
    /// A folder on this machine for that. Default: the screenshot cache.
    #[serde(rename = "saveTo")]
    _save_to: Option<String>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Snapshot {
    #[serde(skip_serializing_if = "Option::is_none")]
    hwnd: Option<u64>,
    snapshot: String,
    /// The window's open dialogs, each a window of its own.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    dialogs: Vec<Dialog>,
    #[serde(skip_serializing_if = "is_false")]
    truncated: bool,
    /// The application stopped answering, so this is only part.
    #[serde(skip_serializing_if = "is_false")]
    partial: bool,
    #[serde(flatten)]
    shot: Option<Shot>,
}

#[derive(Serialize, JsonSchema)]
struct Dialog {
    hwnd: u64,
    title: String,
}

async fn run(cx: Cx, args: Args) -> Result<Snapshot> {
    cx.blocking(move |cx| {
        let limits = Limits { max_nodes: MAX_NODES, max_depth: MAX_DEPTH, hidden: false };
        let (surface, tree) = Surface::read(cx, &args.aim, args.reference.as_deref(), limits)?;
        let max_lines = args.max_nodes.unwrap_or(300).clamp(2, MAX_LINES);
        let outline::Outline { lines, truncated: is_cut } =
            outline::lines(&tree.root, max_lines, args.offset, &|node| surface.reference(cx, node));

        let listed: std::collections::HashSet<_> = lines.iter().map(|line| &line.id).collect();
        let marked = descendants(&tree.root).filter(|node| {
            listed.contains(&node.id)
                && (node.invokable
                    || node.settable
                    || node.range.is_some()
                    || node.selected.is_some())
        });
        let marks =
            marked.filter_map(|node| Some((surface.on_screen(node)?, surface.reference(cx, node))));
        let shot = args
            .annotate
            .then(|| annotated(cx, &surface, &marks.collect::<Vec<_>>()))
            .transpose()?;

        let popups = surface
            .window_id()
            .and_then(|id| cx.desktop().popups(id).ok())
            .unwrap_or_default();
        let windows = if popups.is_empty() {
            Vec::new()
        } else {
            cx.desktop().windows().unwrap_or_default()
        };
        let dialogs = popups
            .into_iter()
            .filter(|popup| windows.iter().any(|window| window.id == popup.id));
        Ok(Snapshot {
            hwnd: surface.window_id().map(|id| id.0),
            snapshot: outline::text(&lines),
            dialogs: dialogs
                .map(|dialog| Dialog { hwnd: dialog.id.0, title: clipped(&dialog.title, 300) })
                .collect(),
            truncated: is_cut || tree.truncated,
            partial: tree.timed_out,
            shot,
        })
    })
    .await
}

fn annotated(cx: &Cx, surface: &Surface, marks: &[(adom_platform::Rect, String)]) -> Result<Shot> {
    let unplaced = || {
        Error::new(crate::UNSUPPORTED, "This desktop does not say where windows are.")
            .hint("Leave out `annotate`.")
    };
    let (window, mut album) = (surface.window().ok_or_else(unplaced)?, Album::new(cx));
    let scale = Display::new(&cx.desktop().monitors().explained()?, Some(window.rect)).scale();
    let turn = take_turn();
    let mut frame = cx.desktop().capture_window(window.id).explained()?;
    // Large enough to survive the safe copy's shrinking.
    let zoom = frame.rect.w.max(frame.rect.h).div_ceil(SAFE_SIDE);
    annotate::draw(&mut frame, marks, zoom);
    let shot = album.add(&format!("window/shot-{}", window.id), frame, SAFE_SIDE, scale)?;
    drop(turn);
    album.send().map(|()| shot)
}
