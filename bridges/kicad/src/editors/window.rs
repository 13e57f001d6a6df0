//! One of KiCad's windows, and what its title says about it.
//!
//! An editor's title is like `*amp — PCB Editor`: an asterisk if there are unsaved changes, the
//! document, and the editor's name.

use std::path::{Path, PathBuf};

use adom_bridge_sdk::windows::{AppWindow, Dialog};
use adom_bridge_sdk::{Cx, Result};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::titles::{Editor, EditorNames};
use crate::formats::FileKind;
use crate::formats::files::{is_same_file, stem};
use crate::installation::Kicad;

/// A window of KiCad's.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct EditorWindow {
    #[serde(flatten)]
    pub window: AppWindow,
    /// Which editor it is.
    pub editor: Editor,
    /// Whether it holds unsaved changes.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub unsaved: bool,
    /// The part of the title that names what is open.
    #[serde(skip)]
    document: String,
}

impl EditorWindow {
    /// Interprets a window's title.
    pub fn new(window: AppWindow, names: &EditorNames) -> Self {
        let (document, name) = window.title.rsplit_once(" — ").unwrap_or(("", &window.title));
        Self {
            editor: names.editor_named(name),
            unsaved: document.starts_with('*'),
            document: document.trim_start_matches('*').to_owned(),
            window,
        }
    }

    /// Returns the id by which the daemon knows the window.
    pub fn hwnd(&self) -> u64 {
        self.window.hwnd
    }

    /// Returns the whole title.
    pub fn title(&self) -> &str {
        &self.window.title
    }

    /// Returns whether the window is none of the editors, nor the project manager.
    pub fn is_dialog(&self) -> bool {
        self.editor == Editor::Dialog
    }

    /// Returns whether both windows belong to the same running KiCad.
    pub fn shares_process_with(&self, other: &Self) -> bool {
        self.window.pid == other.window.pid
    }

    /// Returns whether this window is in a list, which may be from another time.
    pub fn is_among(&self, windows: &[Self]) -> bool {
        windows.iter().any(|other| other.hwnd() == self.hwnd())
    }

    /// Returns what the title says is open, without a remark such as `[Read Only]`.
    pub fn document_name(&self) -> &str {
        self.document.split(" [").next().unwrap_or_default()
    }

    /// Returns whether this is the editor for `file`'s kind, and its title has that file's stem.
    pub fn is_titled_for(&self, file: &Path) -> bool {
        if FileKind::of(file).map(Editor::from) != Some(self.editor) {
            return false;
        }

        let stem = stem(file);
        let has_remark = self.document.starts_with(&format!("{stem} ["));
        // While it shows a child sheet, the schematic editor's title is like `power [amp/power]`.
        let shows_child_sheet = self.document.contains(&format!("[{stem}/"));
        self.document == stem || has_remark || shows_child_sheet
    }

    /// Returns whether this window has `file` open. The title alone cannot tell, since files in
    /// two folders may have the same name.
    pub fn holds(&self, kicad: &Kicad, file: &Path) -> bool {
        if !self.is_titled_for(file) {
            return false;
        }
        match self.editor {
            Editor::Project => open_projects(kicad).iter().any(|open| is_same_file(open, file)),
            _ => lock_file_of(file).exists(),
        }
    }
}

/// The arguments by which a caller chooses among KiCad's windows.
#[derive(Deserialize, JsonSchema)]
pub struct WindowFilter {
    /// Only windows of this kind.
    editor: Option<Editor>,
    /// Only this window, from kicad_window_info.
    hwnd: Option<u64>,
}

impl WindowFilter {
    /// Returns whether `window` meets every condition that the caller gave.
    pub fn matches(&self, window: &EditorWindow) -> bool {
        let editor_matches = self.editor.is_none_or(|editor| editor == window.editor);
        let hwnd_matches = self.hwnd.is_none_or(|hwnd| hwnd == window.hwnd());
        editor_matches && hwnd_matches
    }
}

/// Returns KiCad's windows, topmost first.
pub async fn list_windows(cx: &Cx, kicad: &Kicad) -> Result<Vec<EditorWindow>> {
    let windows = cx.windows().await?;
    if windows.is_empty() {
        return Ok(Vec::new());
    }
    let names = EditorNames::load(cx, kicad).await?;
    Ok(windows
        .into_iter()
        .map(|window| EditorWindow::new(window, &names))
        .collect())
}

/// Reads the text and the buttons of those of `windows` that are dialogs.
pub async fn read_dialogs(cx: &Cx, windows: &[EditorWindow]) -> Vec<Dialog> {
    let mut dialogs = Vec::new();
    for window in windows {
        if window.is_dialog() {
            dialogs.push(cx.read_dialog(&window.window).await);
        }
    }
    dialogs
}

/// Returns the file that an editor keeps beside a board or a schematic while it has that open.
pub fn lock_file_of(file: &Path) -> PathBuf {
    let name = file.file_name().unwrap_or_default();
    file.with_file_name(format!("~{}.lck", name.display()))
}

/// Returns the projects that KiCad's settings say are open in a project manager.
pub fn open_projects(kicad: &Kicad) -> Vec<PathBuf> {
    kicad.setting("kicad.json", "/system/open_projects")
}

#[cfg(test)]
mod tests {
    use adom_bridge_sdk::windows::Area;

    use super::*;

    fn titled(title: &str) -> EditorWindow {
        let rect = Area { x: 0, y: 0, w: 1, h: 1 };
        let window = AppWindow { hwnd: 1, title: title.into(), class_name: None, pid: None, rect };
        EditorWindow::new(window, &EditorNames::english())
    }

    #[test]
    fn a_title_tells_the_editor_and_whether_it_has_unsaved_changes() {
        for (title, editor, is_unsaved) in [
            ("*rev — b — PCB Editor", Editor::Board, true),
            ("amp [Read Only] — PCB Editor", Editor::Board, false),
            ("*power [amp/power] — Schematic Editor", Editor::Schematic, true),
            ("amp — KiCad 10.0", Editor::Project, false),
            ("amp2 — PCB Editor", Editor::Board, false),
            ("KiCad PCB Editor Information", Editor::Dialog, false),
        ] {
            let window = titled(title);

            assert_eq!(window.editor, editor, "{title}");
            assert_eq!(window.unsaved, is_unsaved, "{title}");
        }
    }

    #[test]
    fn a_title_tells_the_file() {
        for (title, file) in [
            ("*rev — b — PCB Editor", "rev — b.kicad_pcb"),
            ("amp [Read Only] — PCB Editor", "amp.kicad_pcb"),
            ("*power [amp/power] — Schematic Editor", "amp.kicad_sch"),
            ("amp — KiCad 10.0", "amp.kicad_pro"),
        ] {
            assert!(titled(title).is_titled_for(Path::new(file)), "{title}");
        }
        for title in ["amp2 — PCB Editor", "KiCad PCB Editor Information"] {
            assert!(!titled(title).is_titled_for(Path::new("amp.kicad_pcb")), "{title}");
        }
    }
}
