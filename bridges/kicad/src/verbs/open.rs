//! Opening the editors, or finding them open.

use std::time::Duration;

use adom_bridge_sdk::{Code, Cx, Drive, Error, Fields, Result, Transfer, Verb};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;
use tokio::time::sleep;

use super::spec;
use crate::design::{Kind, Which};
use crate::editors::{Editor, Frame};
use crate::libraries::{Holds, Libraries};
use crate::way::{Opened, Way};

const SEARCH: Duration = Duration::from_millis(700);

/// So that two agents who open one board get one window.
static OPENING: tokio::sync::Mutex<()> = tokio::sync::Mutex::const_new(());

pub fn verbs() -> Vec<Verb> {
    let spec = |name, summary| {
        spec(name, summary)
            .notes("With ready:false a dialog is in the way. Read it, answer with kicad_send_key, and call again.")
            .changes()
            .drive(Drive::Foreground)
            .transfer(Transfer::Optional)
            .timeout(180)
    };
    let example = r#"{"path":"~/boards/amp/amp.kicad_pro"}"#;
    vec![
        Verb::new(
            spec("open_project", "Open a project in KiCad's project manager.").example(example),
            |cx, which| open(cx, which, Kind::Project),
        ),
        Verb::new(
            spec("open_board", "Open a board in the PCB editor, and wait until it is ready.")
                .example(example),
            |cx, which| open(cx, which, Kind::Board),
        ),
        Verb::new(
            spec("open_schematic", "Open a schematic in its editor, and wait until it is ready.")
                .example(example),
            |cx, which| open(cx, which, Kind::Schematic),
        ),
        Verb::new(
            spec("open_3d_viewer", "Open a board's 3D viewer. kicad_render needs no window."),
            open_viewer,
        ),
        Verb::new(
            spec("open_symbol_editor", "Open the symbol editor, at a library or a symbol.")
                .example(r#"{"library":"Device","symbol":"R"}"#),
            |cx, args| open_library(cx, args, Holds::Symbols),
        ),
        Verb::new(
            spec(
                "open_footprint_editor",
                "Open the footprint editor, at a library or a footprint.",
            )
            .example(r#"{"library":"Resistor_SMD","footprint":"R_0402_1005Metric"}"#),
            |cx, args| open_library(cx, args, Holds::Footprints),
        ),
    ]
}

async fn open(cx: Cx, which: Which, kind: Kind) -> Result<Opened> {
    let (design, mut way, _turn) =
        (which.find(&cx).await?, Way::new(cx).await?, OPENING.lock().await);
    let frame = way.open_file(&design, kind).await?;
    way.end_at(frame).await
}

async fn open_viewer(cx: Cx, which: Which) -> Result<Opened> {
    let (design, mut way, _turn) =
        (which.find(&cx).await?, Way::new(cx).await?, OPENING.lock().await);
    let board = way.open_file(&design, Kind::Board).await?;
    let frame = way.open_beside(board, "alt+3", Editor::Viewer).await?;
    way.end_at(frame).await
}

#[derive(Deserialize, JsonSchema)]
struct InLibrary {
    /// A project, for its own libraries.
    path: Option<adom_bridge_sdk::ReadPath>,
    library: Option<String>,
    /// A symbol or footprint to show. It may be written Library:Name.
    #[schemars(extend("aliases" = ["symbol", "footprint"]))]
    name: Option<String>,
}

async fn open_library(
    cx: Cx,
    InLibrary { path, library, name }: InLibrary,
    holds: Holds,
) -> Result<Opened> {
    let design = match path {
        Some(_) => Some(Which { path }.find(&cx).await?),
        None => None,
    };
    let (mut way, _turn) = (Way::new(cx.clone()).await?, OPENING.lock().await);
    let mut query = None;
    if library.is_some() || name.is_some() {
        let open = if design.is_none() {
            Which::default().find(&cx).await.ok()
        } else {
            None
        };
        let libraries = Libraries::load(&cx, &way.kicad, design.as_ref().or(open.as_ref())).await?;
        query = Some(
            cx.blocking(move |cx| {
                libraries.locate(&cx.host, holds, library.as_deref(), name.as_deref())
            })
            .await?,
        );
    }
    let (editor, key) = if holds == Holds::Symbols {
        (Editor::Symbol, "l")
    } else {
        (Editor::Footprint, "f")
    };
    let frames = way.frames().await?;
    let first = |editor| frames.iter().find(|frame| frame.editor == editor).cloned();
    let parent = match (&design, first(editor).or(first(Editor::Project))) {
        (Some(design), _) => way.open_file(design, Kind::Project).await?,
        (None, None) => {
            way.launch("kicad", None, |frame| frame.editor == Editor::Project)
                .await?
        }
        (None, open) => open,
    };
    let mut frame = way.open_beside(parent, key, editor).await?;
    if let (Some(shown), Some(query)) = (&frame, query) {
        frame = way.select(shown.clone(), &query).await?;
    }
    way.end_at(frame).await
}

impl Way {
    /// Types `Library:` or `Library:Name` into the editor's search field, and opens what that names.
    async fn select(&mut self, frame: Frame, query: &str) -> Result<Option<Frame>> {
        let (cx, hwnd) = (self.cx.clone(), frame.window.hwnd);
        let shows = |frame: &Frame| {
            frame.window.hwnd == hwnd && frame.document.split(" [").next() == Some(query)
        };
        if shows(&frame) {
            return Ok(Some(frame));
        }
        // Anywhere else, the letters would be the editor's shortcuts.
        let field = json!({ "hwnd": hwnd, "role": "edit", "nth": 0 });
        if let Err(why) = cx.call::<Fields>("desktop_ui_focus", field).await {
            return Err(why
                .with("hwnd", hwnd)
                .hint("The editor is open, but its search field was not reached."));
        }
        cx.shortcut(hwnd, "a").await?;
        cx.type_into(hwnd, query).await?;
        if query.ends_with(':') {
            return Ok(Some(frame));
        }
        let before = self.frames().await?;
        // The tree is filtered a moment after the last letter, and gives no sign of it.
        for patience in [SEARCH, 3 * SEARCH, 10 * SEARCH] {
            sleep(patience).await;
            cx.press(hwnd, &["enter"]).await?;
            match self.arrive(&before, |frame| frame.window.hwnd == hwnd, None).await? {
                Some(frame) if !shows(&frame) => {}
                arrived => return Ok(arrived),
            }
        }
        Err(Error::new(Code::NOT_FOUND, format!("The editor did not open {query}."))
            .hint("It reads its list of libraries as it starts. After kicad_install_library, kicad_close and open it again."))
    }
}
