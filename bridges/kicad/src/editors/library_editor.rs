//! Opening the symbol editor or the footprint editor, and showing a library or an entry in it.
//!
//! An *entry* is a symbol or a footprint. A *manager* is KiCad's project manager, the window that
//! starts the editors.

use std::time::Duration;

use adom_bridge_sdk::controls::{ControlSelector, FocusControl, Role};
use adom_bridge_sdk::{Code, Error, Result};
use tokio::time::sleep;

use super::navigator::{Hotkey, Navigator};
use super::open_files::design_if_open;
use super::titles::Editor;
use super::window::EditorWindow;
use crate::design::Design;
use crate::formats::{FileKind, LibraryKind};
use crate::libraries::{self, Libraries};

/// How long to wait before each attempt to open what was searched for. The editor filters its tree
/// a moment after the last letter, and gives no sign of having done so.
const SEARCH_DELAYS: [Duration; 3] =
    [Duration::from_millis(700), Duration::from_millis(2100), Duration::from_secs(7)];

impl Navigator {
    /// Looks up a library, an entry or both, and returns the text that finds it in the editor.
    ///
    /// It sees the libraries of `design`, or else those of the design that is open.
    pub async fn search_text_for(
        &self,
        kind: LibraryKind,
        design: Option<&Design>,
        library: Option<String>,
        entry: Option<String>,
    ) -> Result<String> {
        let design = match design {
            Some(design) => Some(design.clone()),
            None => design_if_open(&self.cx).await,
        };
        let known = Libraries::load(&self.cx, &self.kicad, design.as_ref()).await?;
        let lookup = self.cx.blocking(move |cx| {
            libraries::full_name(&cx.host, &known, kind, library.as_deref(), entry.as_deref())
        });
        lookup.await
    }

    /// Gets to the editor for this kind of library. Returns `None` if a dialog is in the way.
    ///
    /// If a `design` is given, the editor is opened from that design's manager, so that the editor
    /// has the project's libraries.
    pub async fn open_library_editor(
        &mut self,
        kind: LibraryKind,
        design: Option<&Design>,
    ) -> Result<Option<EditorWindow>> {
        // These are the project manager's shortcuts for the two editors.
        let (editor, hotkey) = match kind {
            LibraryKind::Symbols => (Editor::Symbol, Hotkey::Shortcut("l")),
            LibraryKind::Footprints => (Editor::Footprint, Hotkey::Shortcut("f")),
        };
        let opener = match design {
            Some(design) => self.open_file(design, FileKind::Project).await?,
            None => self.any_editor_or_manager(editor).await?,
        };
        let Some(opener) = opener else { return Ok(None) };
        self.open_sibling(&opener, hotkey, editor).await
    }

    /// Returns an open `editor`, or else a project manager, which is started if none is running.
    async fn any_editor_or_manager(&mut self, editor: Editor) -> Result<Option<EditorWindow>> {
        let is_manager = |window: &EditorWindow| window.editor == Editor::Project;

        let windows = self.windows().await?;
        let open_editor = windows.iter().find(|window| window.editor == editor);
        let open_manager = windows.iter().find(|window| is_manager(window));
        match open_editor.or(open_manager) {
            Some(window) => Ok(Some(window.clone())),
            None => {
                let no_file = None;
                self.launch("kicad", no_file, is_manager).await
            }
        }
    }

    /// Types `Library:` or `Library:Name` into a library editor's search field, and opens the entry
    /// if one is named. Returns `None` if a dialog is in the way.
    pub async fn show_in_library_editor(
        &mut self,
        editor: EditorWindow,
        search_text: &str,
    ) -> Result<Option<EditorWindow>> {
        if editor.document_name() == search_text {
            return Ok(Some(editor));
        }

        let hwnd = editor.hwnd();
        self.type_into_search_field(hwnd, search_text).await?;
        let names_only_library = search_text.ends_with(':');
        if names_only_library {
            return Ok(Some(editor));
        }

        let old_windows = self.windows().await?;
        for delay in SEARCH_DELAYS {
            sleep(delay).await;
            self.cx.press(hwnd, &["enter"]).await?;
            let is_editor = |window: &EditorWindow| window.hwnd() == hwnd;
            let no_new_process = None;
            match self.wait_for_window(&old_windows, is_editor, no_new_process).await? {
                Some(window) if window.document_name() == search_text => return Ok(Some(window)),
                // The title does not name the entry yet, so Enter is tried again.
                Some(_) => {}
                None => return Ok(None),
            }
        }

        let hint = "It reads its list of libraries as it starts. After kicad_install_library, \
                    kicad_close and open it again.";
        let message = format!("The editor did not open {search_text}.");
        Err(Error::new(Code::NOT_FOUND, message).hint(hint))
    }

    async fn type_into_search_field(&self, hwnd: u64, text: &str) -> Result<()> {
        // With the focus anywhere else, the letters would act as the editor's hotkeys.
        let field =
            ControlSelector { hwnd, role: Some(Role::Edit), nth: Some(0), ..Default::default() };
        if let Err(error) = self.cx.send(FocusControl(field)).await {
            let hint = "The editor is open, but its search field was not reached.";
            return Err(error.with("hwnd", hwnd).hint(hint));
        }

        // Selecting all makes the text replace an earlier search.
        self.cx.shortcut(hwnd, "a").await?;
        self.cx.type_into(hwnd, text).await
    }
}
