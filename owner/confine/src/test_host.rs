//! A host for the unit tests, with a few protected names and a real editor.

use std::cell::Cell;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use adom_changes::{Earlier, Editor, Entry, Guard, Log, Presence, Store, paths};
use adom_os::Home;
use adom_protocol::Result;
use tempfile::TempDir;

use crate::names::ProtectedNames;
use crate::request::Host;

const PROTECTED: &[&str] = &[".vscode", ".bashrc", ".env", ".venv"];

#[derive(Default)]
struct Numbers(Cell<i64>);

impl Guard for Numbers {
    fn next_number(&self) -> i64 {
        self.0.set(self.0.get() + 1);
        self.0.get()
    }
}

/// The host of one command.
pub struct TestHost {
    editor: Editor<'static>,
    _state: TempDir,
}

impl TestHost {
    pub fn new() -> Self {
        let state = tempfile::tempdir().unwrap();
        let home = Home::at(paths::resolve(state.path()).unwrap());
        let log = Log::new(home.join("log"), &serde_json::json!({})).unwrap();
        let editor = Editor::new(Numbers::default(), Store::new(&home, "kept"), log);
        Self { editor, _state: state }
    }

    /// Records what the command changed, and returns the number of paths.
    pub fn record(&self) -> usize {
        self.editor.record_external_changes().unwrap()
    }

    pub fn undo(&self) {
        let mut changes = Vec::new();
        for record in self.editor.log().records().unwrap() {
            if let Entry::Changed(numbered) = record.unwrap().entry {
                changes.push(numbered);
            }
        }
        changes.reverse();
        self.editor.undo(&changes).unwrap();
    }
}

impl Host for TestHost {
    fn refuses_write(&self, path: &Path) -> Option<PathBuf> {
        let is_protected = |name: &OsStr| {
            let mut names = PROTECTED.iter().chain(&[".git"]);
            name == "HEAD" || names.any(|protected| name.eq_ignore_ascii_case(protected))
        };
        path.iter().any(is_protected).then(|| path.to_owned())
    }

    fn refuses_link(&self, _path: &Path) -> Option<PathBuf> {
        None
    }

    fn is_granted_by_name(&self, _place: &Path) -> bool {
        false
    }

    fn is_closed(&self, path: &Path) -> bool {
        path.ends_with(".env")
    }

    fn may_be_secret(&self, name: &OsStr) -> bool {
        name == ".env"
    }

    fn secret_places(&self) -> Vec<PathBuf> {
        Vec::new()
    }

    fn keep(&self, path: &Path) -> Result<()> {
        self.editor.watch_unchecked(path)
    }

    fn keep_earlier(
        &self,
        path: &Path,
        earlier: Option<&Earlier>,
        presence: Presence,
    ) -> Result<()> {
        self.editor.watch_earlier(path, earlier, presence)
    }

    fn protected_names(&self) -> ProtectedNames {
        ProtectedNames {
            whole: PROTECTED.to_vec(),
            secret_fragments: &["cookie"],
            ..Default::default()
        }
    }

    fn granted_protected_places(&self) -> Vec<PathBuf> {
        Vec::new()
    }

    fn places_closed_to_links(&self, _folder: &Path) -> Vec<PathBuf> {
        Vec::new()
    }
}
