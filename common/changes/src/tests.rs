//! Tests of what the model test in `e2e` does not reach: a write that stops inside a system call,
//! and the writes of other programs.

use std::cell::Cell;
use std::path::{Path, PathBuf};

use adom_os::Home;
use adom_protocol::{Error, Result};
use adom_transfer::{Attributes, Checksum};
use tempfile::TempDir;

use crate::{Action, Editor, Entry, Guard, Log, NumberedChange, Store, paths};

/// A guard that allows everything.
#[derive(Default)]
struct PermissiveGuard {
    last_number: Cell<i64>,
}

impl Guard for PermissiveGuard {
    fn next_number(&self) -> i64 {
        self.last_number.set(self.last_number.get() + 1);
        self.last_number.get()
    }
}

/// A temporary folder that holds a test's files, and the log and the store under `state`.
struct Scratch(TempDir);

impl Scratch {
    fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    fn path(&self, name: &str) -> PathBuf {
        paths::resolve(&self.0.path().join(name)).unwrap()
    }

    /// Writes a file as another program would, and returns its path.
    fn write_externally(&self, name: &str, content: &str) -> PathBuf {
        let path = self.path(name);
        std::fs::write(&path, content).unwrap();
        path
    }

    fn read_text(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    fn editor_with(&self, log: Log) -> Editor<'static> {
        let store = Store::new(&Home::at(self.path("state")), "kept");
        Editor::new(PermissiveGuard::default(), store, log)
    }

    fn editor(&self) -> Editor<'static> {
        let empty_header = serde_json::json!({});
        let log = Log::new(self.path("state/log"), &empty_header).unwrap();
        self.editor_with(log)
    }

    /// Recovers from the log as the next start would, and returns the editor that did so.
    fn recover(&self) -> Editor<'static> {
        let log = Log::open(self.path("state/log")).unwrap().unwrap();
        let editor = self.editor_with(log);
        editor.recover().unwrap();
        editor
    }
}

/// Returns the logged changes, last first.
fn logged_changes(editor: &Editor<'_>) -> Vec<NumberedChange> {
    let mut changes = Vec::new();
    for record in editor.log().records().unwrap() {
        if let Entry::Changed(numbered) = record.unwrap().entry {
            changes.push(numbered);
        }
    }
    changes.reverse();
    changes
}

/// Leaves the log as it was while its last change was being made.
fn crash_in_last_change(editor: &Editor<'_>) {
    let records = editor.log().records().unwrap();
    let last = records.last().unwrap().unwrap();
    editor.log().mark_in_doubt(last.offset).unwrap();
}

fn write(editor: &Editor<'_>, path: &Path, content: &str) -> Result<Checksum> {
    editor.write(path, Attributes::default(), |file| Ok(Checksum::copy(content.as_bytes(), file)?))
}

fn mode_of(path: &Path) -> u32 {
    let metadata = paths::metadata(path).unwrap().unwrap();
    adom_os::mode_of(&metadata).unwrap()
}

#[test]
fn a_file_that_was_half_overwritten_gets_its_old_content_back() {
    let scratch = Scratch::new();
    let path = scratch.write_externally("file", "old old old");
    // A hard link makes the editor overwrite the file in place.
    std::fs::hard_link(&path, scratch.path("link")).unwrap();
    let editor = scratch.editor();
    write(&editor, &path, "new new new").unwrap();

    crash_in_last_change(&editor);
    // This is the content that a crash in the middle of the write would leave.
    scratch.write_externally("file", "new old old");

    assert!(logged_changes(&scratch.recover()).is_empty());
    assert_eq!(scratch.read_text("link"), "old old old");
}

#[test]
fn an_overwrite_that_had_yet_to_set_the_mode_is_taken_back() {
    let scratch = Scratch::new();
    let path = scratch.write_externally("file", "old");
    // A hard link makes the editor overwrite the file in place.
    std::fs::hard_link(&path, scratch.path("link")).unwrap();
    let old_mode = mode_of(&path);
    let editor = scratch.editor();
    let executable = Attributes { mode: Some(0o755), modified: None };
    editor
        .write(&path, executable, |file| Ok(Checksum::copy(&b"new"[..], file)?))
        .unwrap();

    crash_in_last_change(&editor);
    // The crash came after the content was written, and before the mode was set.
    adom_os::set_mode(&std::fs::File::open(&path).unwrap(), old_mode).unwrap();

    assert!(logged_changes(&scratch.recover()).is_empty());
    assert_eq!(scratch.read_text("link"), "old");
    assert_eq!(mode_of(&path), old_mode);
}

/// Crashes an append so that the file holds `after_crash`, and returns what recovery leaves.
fn recover_from_append(after_crash: &str) -> String {
    let scratch = Scratch::new();
    let path = scratch.write_externally("file", "log\n");
    let editor = scratch.editor();
    editor.append(&path, |_| Ok(b"our line\n".into())).unwrap();

    crash_in_last_change(&editor);
    scratch.write_externally("file", after_crash);
    scratch.recover();
    scratch.read_text("file")
}

#[test]
fn half_an_append_is_cut_off_but_another_programs_line_is_not() {
    assert_eq!(recover_from_append("log\nour l"), "log\n");
    assert_eq!(recover_from_append("log\ntheirs\n"), "log\ntheirs\n");
}

#[test]
fn a_log_cut_at_any_byte_gives_the_changes_before_the_cut() {
    let scratch = Scratch::new();
    let editor = scratch.editor();
    // Each name takes two bytes, so some cuts fall inside a character.
    write(&editor, &scratch.path("é"), "new").unwrap();
    write(&editor, &scratch.path("ü"), "new").unwrap();
    let all_changes = logged_changes(&editor);
    let whole_log = std::fs::read(scratch.path("state/log")).unwrap();

    for length in 0..whole_log.len() {
        let cut_log = &whole_log[..length];
        std::fs::write(scratch.path("cut"), cut_log).unwrap();
        // There is no log if the cut is inside the header.
        let Some(log) = Log::open(scratch.path("cut")).unwrap() else { continue };

        let line_count = cut_log.iter().filter(|byte| **byte == b'\n').count();
        let lines_after_header = line_count - 1;
        // The list is newest first, so the earliest changes are at its end.
        let earliest_changes = &all_changes[all_changes.len() - lines_after_header..];
        assert_eq!(logged_changes(&scratch.editor_with(log)), earliest_changes);
    }
}

#[test]
fn a_moved_files_size_and_time_are_stored_as_an_array() {
    // The size is 3 bytes, and the time is 7 nanoseconds after the start of 1970.
    let json = r#"{"kind":"moved","from":"/a","file":[3,7]}"#;
    let action: Action = serde_json::from_str(json).unwrap();

    assert_eq!(serde_json::to_string(&action).unwrap(), json);
}

#[test]
fn several_writes_fail_as_one() {
    let scratch = Scratch::new();
    let editor = scratch.editor();

    let result: Result<()> = editor.atomically(|| {
        write(&editor, &scratch.write_externally("replaced", "old"), "new")?;
        write(&editor, &scratch.path("folder/made"), "new")?;
        Err(Error::invalid("The third failed."))
    });

    assert_eq!(result.unwrap_err().message, "The third failed.");
    assert_eq!(scratch.read_text("replaced"), "old");
    assert!(!scratch.path("folder").exists());
    assert!(editor.log().is_empty());
    assert_eq!(scratch.path("state/kept").read_dir().unwrap().count(), 0);
}

#[test]
fn what_another_program_wrote_before_a_crash_can_be_undone() {
    let scratch = Scratch::new();
    let editor = scratch.editor();
    let old_files = ["changed", "deleted", "untouched"];
    for name in old_files {
        editor.watch(&scratch.write_externally(name, "old")).unwrap();
    }
    editor.watch(&scratch.path("made")).unwrap();
    scratch.write_externally("changed", "the bridge's");
    scratch.write_externally("made", "the bridge's");
    std::fs::remove_file(scratch.path("deleted")).unwrap();

    // Recovery runs twice, as it does if a second crash comes before the log has been moved to the
    // daemon's journal. It must not record anything twice.
    scratch.recover();
    let editor = scratch.recover();
    let changes = logged_changes(&editor);
    assert_eq!(changes.len(), ["changed", "deleted", "made"].len());

    editor.undo(&changes).unwrap();
    for name in old_files {
        assert_eq!(scratch.read_text(name), "old", "{name}");
    }
    assert!(!scratch.path("made").exists());
}
