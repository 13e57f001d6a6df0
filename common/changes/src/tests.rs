//! What the model test in `e2e` does not reach: a write that stops inside a system call, and other programs' writes.

use std::cell::Cell;
use std::path::PathBuf;

use adom_os::Home;
use adom_protocol::Error;
use adom_transfer::{Attributes, Checked};
use tempfile::TempDir;

use crate::{Editor, Entry, Guard, Log, Numbered, Store, place};

#[derive(Default)]
struct Counter(Cell<i64>);

impl Guard for Counter {
    fn next_number(&self) -> i64 {
        self.0.set(self.0.get() + 1);
        self.0.get()
    }
}

struct Scratch(TempDir);

impl Scratch {
    fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    fn path(&self, name: &str) -> PathBuf {
        place::resolve(&self.0.path().join(name)).unwrap()
    }

    fn put(&self, name: &str, content: &str) -> PathBuf {
        std::fs::write(self.path(name), content).unwrap();
        self.path(name)
    }

    fn text(&self, name: &str) -> Option<String> {
        std::fs::read_to_string(self.path(name)).ok()
    }

    fn editor_with(&self, log: Log) -> Editor<'static> {
        Editor::new(Counter::default(), Store::new(&Home::at(self.path("state")), "kept"), log)
    }

    fn editor(&self) -> Editor<'static> {
        self.editor_with(Log::new(self.path("state/log"), &serde_json::json!({})).unwrap())
    }

    /// Gives the editor of the next start, after recovery.
    fn recovered(&self) -> Editor<'static> {
        let editor = self.editor_with(Log::open(self.path("state/log")).unwrap().unwrap());
        editor.recover().unwrap();
        editor
    }
}

/// Gives the logged changes, last first.
fn changes(editor: &Editor<'_>) -> Vec<Numbered> {
    let mut changes = Vec::new();
    for record in editor.log().records().unwrap() {
        if let Entry::Changed(numbered) = record.unwrap().entry {
            changes.insert(0, numbered);
        }
    }
    changes
}

/// Leaves the log as it was while its last change was being made.
fn crash_in_last_change(editor: &Editor<'_>) {
    let last = editor.log().records().unwrap().last().unwrap().unwrap();
    editor.log().unsettle(last.offset).unwrap();
}

fn write(
    editor: &Editor<'_>,
    path: &std::path::Path,
    content: &str,
) -> adom_protocol::Result<Checked> {
    editor.write(path, Attributes::default(), |out| Ok(Checked::copy(content.as_bytes(), out)?))
}

#[test]
fn a_file_that_was_half_overwritten_gets_its_old_content_back() {
    let scratch = Scratch::new();
    std::fs::hard_link(scratch.put("f", "old old old"), scratch.path("twin")).unwrap();
    let editor = scratch.editor();
    write(&editor, &scratch.path("f"), "new new new").unwrap();
    crash_in_last_change(&editor);
    scratch.put("f", "new old old");
    assert!(changes(&scratch.recovered()).is_empty());
    assert_eq!(scratch.text("twin").unwrap(), "old old old");
}

#[cfg(unix)]
#[test]
fn an_overwrite_that_had_yet_to_set_the_mode_is_taken_back() {
    let scratch = Scratch::new();
    let path = scratch.put("f", "old");
    std::fs::hard_link(&path, scratch.path("twin")).unwrap();
    let mode = || adom_os::mode_of(&place::look(&path).unwrap().unwrap());
    let old_mode = mode();
    let editor = scratch.editor();
    let executable = Attributes { mode: Some(0o755), modified: None };
    editor
        .write(&path, executable, |out| Ok(Checked::copy(&b"new"[..], out)?))
        .unwrap();
    crash_in_last_change(&editor);
    adom_os::set_mode(&std::fs::File::open(&path).unwrap(), old_mode.unwrap()).unwrap();

    assert!(changes(&scratch.recovered()).is_empty());
    assert_eq!(scratch.text("twin").unwrap(), "old");
    assert_eq!(mode(), old_mode);
}

#[test]
fn half_an_append_is_cut_off_but_another_programs_line_is_not() {
    for (after_crash, expected) in [("log\nour l", "log\n"), ("log\ntheirs\n", "log\ntheirs\n")] {
        let scratch = Scratch::new();
        let editor = scratch.editor();
        editor
            .append(&scratch.put("f", "log\n"), |_| Ok(b"our line\n".into()))
            .unwrap();
        crash_in_last_change(&editor);
        scratch.put("f", after_crash);
        scratch.recovered();
        assert_eq!(scratch.text("f").unwrap(), expected);
    }
}

#[test]
fn a_log_cut_at_any_byte_gives_the_changes_before_the_cut() {
    let scratch = Scratch::new();
    let editor = scratch.editor();
    for name in ["é", "ü"] {
        write(&editor, &scratch.path(name), "new").unwrap();
    }
    let all = changes(&editor);
    let bytes = std::fs::read(scratch.path("state/log")).unwrap();
    for length in 0..bytes.len() {
        std::fs::write(scratch.path("cut"), &bytes[..length]).unwrap();
        if let Some(log) = Log::open(scratch.path("cut")).unwrap() {
            let whole_lines = bytes[..length].iter().filter(|byte| **byte == b'\n').count() - 1;
            assert_eq!(changes(&scratch.editor_with(log)), all[all.len() - whole_lines..]);
        }
    }
}

#[test]
fn several_writes_fail_as_one() {
    let scratch = Scratch::new();
    let editor = scratch.editor();
    let outcome = editor.atomically(|| {
        write(&editor, &scratch.put("replaced", "old"), "new")?;
        write(&editor, &scratch.path("folder/made"), "new")?;
        Err::<(), _>(Error::invalid("The third failed."))
    });
    assert_eq!(outcome.unwrap_err().message, "The third failed.");
    assert_eq!(scratch.text("replaced").unwrap(), "old");
    assert!(!scratch.path("folder").exists() && editor.log().is_empty());
    assert_eq!(scratch.path("state/kept").read_dir().unwrap().count(), 0);
}

#[test]
fn what_another_program_wrote_before_a_crash_can_be_undone() {
    let scratch = Scratch::new();
    let editor = scratch.editor();
    for name in ["changed", "deleted", "untouched"] {
        editor.watch(&scratch.put(name, "old")).unwrap();
    }
    editor.watch(&scratch.path("made")).unwrap();
    scratch.put("changed", "the bridge's");
    scratch.put("made", "the bridge's");
    std::fs::remove_file(scratch.path("deleted")).unwrap();

    // A second crash may come before the log has reached the journal.
    scratch.recovered();
    let editor = scratch.recovered();
    let recorded = changes(&editor);
    assert_eq!(recorded.len(), 3);
    editor.undo(&recorded).unwrap();
    let texts = ["changed", "deleted", "untouched", "made"].map(|name| scratch.text(name));
    assert_eq!(texts, [Some("old".into()), Some("old".into()), Some("old".into()), None]);
}
