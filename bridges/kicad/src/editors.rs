//! KiCad's windows: which editor each is, what it holds, and whether that is saved.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::time::{Duration, Instant};

use adom_bridge_sdk::windows::{AppWindow, POLL_INTERVAL};
use adom_bridge_sdk::{Code, Cx, Error, Result};
use parking_lot::Mutex;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::api::{self, OpenBoard};
use crate::design::{Kind, files_in, schematic_beside, stem};
use crate::installed::{self, Kicad};
use crate::sexpr;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Editor {
    Project,
    Board,
    Schematic,
    Symbol,
    Footprint,
    #[serde(rename = "3d")]
    Viewer,
    Dialog,
}

/// An editor changes its title when it is next idle.
const RETITLING: Duration = Duration::from_secs(5);

/// How their titles end, in English.
const TITLES: [(&str, Editor); 5] = [
    ("PCB Editor", Editor::Board),
    ("Schematic Editor", Editor::Schematic),
    ("Symbol Editor", Editor::Symbol),
    ("Footprint Editor", Editor::Footprint),
    ("3D Viewer", Editor::Viewer),
];

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Frame {
    #[serde(flatten)]
    pub window: AppWindow,
    pub editor: Editor,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub unsaved: bool,
    /// What the title says is open.
    #[serde(skip)]
    pub document: String,
}

/// The files that this bridge has opened, latest last.
#[derive(Default)]
pub struct Opened(pub Mutex<Vec<PathBuf>>);

/// The titles in every language that KiCad has.
#[derive(Default)]
struct Translations(OnceLock<HashMap<String, Editor>>);

/// The editors' titles in a gettext catalog.
fn titles_in(catalog: &[u8]) -> Option<Vec<(String, Editor)>> {
    let number = |at: usize| Some(u32::from_le_bytes(*catalog.get(at..)?.first_chunk()?) as usize);
    let text = |entry: usize| catalog.get(number(entry + 4)?..)?.get(..number(entry)?);
    let (count, originals, translations) =
        (number(8)?.min(catalog.len()), number(12)?, number(16)?);
    let title = |index: usize| {
        let original = text(originals + 8 * index)?;
        let (_, editor) = TITLES.iter().find(|(title, _)| title.as_bytes() == original)?;
        Some((String::from_utf8_lossy(text(translations + 8 * index)?).into_owned(), *editor))
    };
    Some((0..count).filter_map(title).collect())
}

fn translations(kicad: &Kicad) -> HashMap<String, Editor> {
    let languages = ["internat", "../locale"]
        .iter()
        .flat_map(|folder| files_in(&kicad.stock().join(folder)));
    let catalogs = languages
        .flat_map(|language| ["kicad.mo", "LC_MESSAGES/kicad.mo"].map(|name| language.join(name)));
    let translated = catalogs
        .filter_map(|path| titles_in(&std::fs::read(path).ok()?))
        .flatten();
    translated
        .chain(TITLES.map(|(title, editor)| (title.to_owned(), editor)))
        .collect()
}

impl Frame {
    fn new(window: AppWindow, titles: &HashMap<String, Editor>) -> Self {
        let (document, ending) = window.title.rsplit_once(" — ").unwrap_or(("", &window.title));
        let is_manager = ending
            .strip_prefix("KiCad ")
            .is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_digit()));
        let editor = titles.get(ending).copied().unwrap_or(if is_manager {
            Editor::Project
        } else {
            Editor::Dialog
        });
        let (unsaved, document) =
            (document.starts_with('*'), document.trim_start_matches('*').to_owned());
        Self { window, editor, unsaved, document }
    }

    /// A sheet's title is like `power [main/power]`, and any may end in `[Read Only]`.
    pub fn is_titled_for(&self, file: &Path) -> bool {
        let stem = stem(file);
        let rest = self.document.strip_prefix(&stem);
        Some(self.editor) == Kind::of(file).map(Editor::from)
            && (rest.is_some_and(|rest| rest.is_empty() || rest.starts_with(" ["))
                || self.document.contains(&format!("[{stem}/")))
    }

    /// Files in two folders may have one name, so the title is not enough.
    pub fn holds(&self, kicad: &Kicad, file: &Path) -> bool {
        let is_open = || match self.editor {
            Editor::Project => listed(kicad, "kicad.json", "open_projects")
                .iter()
                .any(|open| is_same_file(open, file)),
            _ => lock_of(file).exists(),
        };
        self.is_titled_for(file) && is_open()
    }
}

impl Editor {
    /// Whether it holds a project, a board or a schematic.
    pub fn holds_design(self) -> bool {
        matches!(self, Self::Project | Self::Board | Self::Schematic)
    }
}

impl From<Kind> for Editor {
    fn from(kind: Kind) -> Self {
        match kind {
            Kind::Project => Self::Project,
            Kind::Board => Self::Board,
            Kind::Schematic => Self::Schematic,
        }
    }
}

/// The file that an editor keeps beside a design while it has that open.
pub fn lock_of(file: &Path) -> PathBuf {
    file.with_file_name(format!("~{}.lck", file.file_name().unwrap_or_default().display()))
}

pub fn is_same_file(a: &Path, b: &Path) -> bool {
    a.canonicalize().is_ok_and(|a| b.canonicalize().is_ok_and(|b| a == b))
}

fn listed(kicad: &Kicad, file: &str, list: &str) -> Vec<PathBuf> {
    serde_json::from_value(kicad.setting(file)["system"][list].clone()).unwrap_or_default()
}

/// Topmost first.
pub async fn frames(cx: &Cx, kicad: &Kicad) -> Result<Vec<Frame>> {
    let (windows, kicad) = (cx.windows().await?, kicad.clone());
    if windows.is_empty() {
        return Ok(Vec::new());
    }
    cx.blocking(move |cx| {
        let known = cx.host.state::<Translations>();
        let titles = known.0.get_or_init(|| translations(&kicad));
        Ok(windows.into_iter().map(|window| Frame::new(window, titles)).collect())
    })
    .await
}

/// Whether an editor holds changes to this board or schematic that are not on the disk.
pub async fn has_unsaved(cx: &Cx, kicad: &Kicad, file: &Path) -> bool {
    let frames = frames(cx, kicad).await.unwrap_or_default();
    let holding = Vec::from_iter(frames.iter().filter(|frame| frame.holds(kicad, file)));
    if !holding.is_empty() {
        return holding.iter().any(|frame| frame.unsaved);
    }
    // The desktop may list no windows, or the lock may have been deleted. A board's editor can still be asked.
    let may_be_open =
        frames.is_empty() || frames.iter().any(|frame| frame.unsaved && frame.is_titled_for(file));
    if !may_be_open || Kind::of(file) != Some(Kind::Board) {
        return false;
    }
    let Some(mut open) = OpenBoard::find(kicad, file).await else { return false };
    match (open.text().await, sexpr::read(file)) {
        (Ok(live), Ok(saved)) => !is_same_board(&live, &saved, file),
        _ => true,
    }
}

/// The same for everything that a check or an order is made from, which for a board includes its schematic.
pub async fn has_unsaved_design(cx: &Cx, kicad: &Kicad, file: &Path) -> bool {
    if has_unsaved(cx, kicad, file).await {
        return true;
    }
    match schematic_beside(file) {
        Some(schematic) if Kind::of(file) == Some(Kind::Board) => {
            has_unsaved(cx, kicad, &schematic).await
        }
        _ => false,
    }
}

/// Compares the text that KiCad's API gives with a file's, which is laid out differently and names its format
/// in fewer places.
fn is_same_board(live: &str, saved: &str, file: &Path) -> bool {
    fn flatten<'a>(node: sexpr::Node<'a>, words: &mut Vec<&'a str>) {
        if !node.is_list() {
            words.push(node.0);
        } else if !["version", "generator", "generator_version"].contains(&node.head()) {
            words.push(node.head());
            for item in node.items() {
                flatten(item, words);
            }
        }
    }
    let content = |text| {
        let mut words = Vec::new();
        flatten(sexpr::parse(text, &["kicad_pcb"], file).unwrap_or_default(), &mut words);
        words
    };
    content(live) == content(saved)
}

/// Waits a while for the title of the editor that holds `file` to say whether it has unsaved changes.
pub async fn await_title(cx: &Cx, kicad: &Kicad, file: &Path, is_unsaved: bool) {
    let until = Instant::now() + RETITLING;
    while Instant::now() < until {
        let frames = frames(cx, kicad).await.unwrap_or_default();
        if !frames
            .iter()
            .any(|frame| frame.holds(kicad, file) && frame.unsaved != is_unsaved)
        {
            return;
        }
        tokio::time::sleep(POLL_INTERVAL).await;
    }
}

/// The files that an editor might hold. A title gives only a name, which is matched with these.
fn known_files(cx: &Cx, kicad: &Kicad, boards: &[OpenBoard]) -> Vec<PathBuf> {
    let mut known: Vec<_> = boards.iter().map(|board| board.path.clone()).collect();
    known.extend(cx.host.state::<Opened>().0.lock().iter().rev().cloned());
    known.extend(listed(kicad, "kicad.json", "open_projects"));
    for settings in ["kicad.json", "pcbnew.json", "eeschema.json"] {
        known.extend(listed(kicad, settings, "file_history"));
    }
    let kinds = [Kind::Board, Kind::Schematic, Kind::Project];
    known
        .iter()
        .flat_map(|path| kinds.map(|kind| path.with_extension(kind.ending())))
        .collect()
}

/// The board, schematic or project that a window holds.
pub async fn file_in(cx: &Cx, kicad: &Kicad, frame: &Frame) -> Option<PathBuf> {
    let boards = api::open_boards(kicad).await;
    known_files(cx, kicad, &boards)
        .into_iter()
        .find(|file| frame.holds(kicad, file))
}

/// The file in the topmost editor.
pub async fn open_design(cx: &Cx) -> Result<PathBuf> {
    let kicad = installed::best(cx).await?;
    let frames = frames(cx, &kicad).await.unwrap_or_default();
    let boards = api::open_boards(&kicad).await;
    let files = known_files(cx, &kicad, &boards);
    let shown = frames
        .iter()
        .find_map(|frame| files.iter().find(|file| frame.holds(&kicad, file)));
    shown
        .or(boards.first().map(|board| &board.path))
        .cloned()
        .ok_or_else(|| {
            Error::new(Code::NO_OPEN_DESIGN, "No design is known to be open in KiCad.")
                .hint("Give `path`.")
        })
}

#[cfg(test)]
mod tests {
    use adom_bridge_sdk::windows::Area;

    use super::*;

    #[test]
    fn a_title_tells_the_editor_its_file_and_whether_that_is_saved() {
        let titles = TITLES.map(|(title, editor)| (title.to_owned(), editor)).into();
        for (title, editor, unsaved, file) in [
            ("*rev — b — PCB Editor", Editor::Board, true, Some("rev — b.kicad_pcb")),
            ("amp [Read Only] — PCB Editor", Editor::Board, false, Some("amp.kicad_pcb")),
            (
                "*power [amp/power] — Schematic Editor",
                Editor::Schematic,
                true,
                Some("amp.kicad_sch"),
            ),
            ("amp — KiCad 10.0", Editor::Project, false, Some("amp.kicad_pro")),
            ("amp2 — PCB Editor", Editor::Board, false, None),
            ("KiCad PCB Editor Information", Editor::Dialog, false, None),
        ] {
            let window = AppWindow {
                hwnd: 1,
                title: title.into(),
                class_name: None,
                pid: None,
                rect: Area { x: 0, y: 0, w: 1, h: 1 },
            };
            let frame = Frame::new(window, &titles);
            assert_eq!((frame.editor, frame.unsaved), (editor, unsaved), "{title}");
            assert_eq!(
                frame.is_titled_for(file.unwrap_or("amp.kicad_pcb").as_ref()),
                file.is_some(),
                "{title}"
            );
        }
    }
}
