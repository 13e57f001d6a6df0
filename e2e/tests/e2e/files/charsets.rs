//! Files that are not plain UTF-8 are read, searched and changed exactly, or not at all.

use std::path::PathBuf;

use adom_e2e::{Agent, Reply, Rig};
use serde_json::{Value, json};

use crate::support::{utf16le, with_fields};

/// The lines "limits", "±5 V" and "C1,10µF" in Windows-1252.
const WESTERN: &[u8] = b"limits\r\n\xb15 V\r\nC1,10\xb5F\r\n";

/// The lines "// 表示" and "a\b" in Shift-JIS, where the second byte of 表 is a backslash.
const JAPANESE: &[u8] = b"// \x95\x5c\x8e\xa6\r\na\\b\r\n";

/// A file in the desktop's Downloads folder, on which an agent calls verbs.
struct TestFile<'a> {
    agent: &'a Agent,
    path: PathBuf,
}

impl<'a> TestFile<'a> {
    /// Writes the file, without going through the product.
    fn create(rig: &'a Rig, name: &str, content: impl AsRef<[u8]>) -> Self {
        let path = rig.desktop.write(&format!("Downloads/{name}"), content);
        Self { agent: &rig.agent, path }
    }

    /// Calls a verb with this file as its `path`.
    #[track_caller]
    fn call(&self, verb: &str, args: Value) -> Reply {
        self.agent.call(verb, with_fields(args, json!({ "path": self.path })))
    }

    /// Reads the file from the disk, without going through the product.
    fn bytes(&self) -> Vec<u8> {
        std::fs::read(&self.path).unwrap()
    }
}

#[test]
fn without_its_charset_a_file_is_refused_by_name_and_left_as_it_is() {
    let rig = &Rig::start();

    for (name, content) in [("western.csv", WESTERN), ("japanese.c", JAPANESE)] {
        let file = TestFile::create(rig, name, content);
        for (verb, args) in [
            ("read_file", json!({})),
            ("search_files", json!({ "pattern": "µF|表示" })),
            ("edit_file", json!({ "old": "\\", "new": "/" })),
            ("write_file", json!({ "content": "22µF", "append": true })),
            ("write_file", json!({ "content": "22µF" })),
        ] {
            let reply = file.call(verb, args).fails("not_text");

            reply
                .error_contains(name)
                .error_contains("not UTF-8")
                .error_contains("charset");
            assert_eq!(file.bytes(), content);
        }
    }
}

#[test]
fn reading_one_line_needs_the_charset_too_and_an_unknown_charset_lists_the_known_ones() {
    let rig = &Rig::start();
    let file = TestFile::create(rig, "western.csv", WESTERN);

    let one_line = file.call("read_file", json!({ "startLine": 2, "endLine": 2 }));
    one_line.fails("not_text");

    let unknown_charset = file.call("read_file", json!({ "charset": "klingon" }));
    unknown_charset.fails("invalid_args").error_contains("shift_jis");
}

#[test]
fn with_its_charset_a_file_is_read_searched_and_changed_exactly() {
    let rig = &Rig::start();
    let file = TestFile::create(rig, "western.csv", WESTERN);
    let call_with_charset =
        |verb, args| file.call(verb, with_fields(args, json!({ "charset": "windows-1252" })));

    let line = call_with_charset("read_file", json!({ "startLine": 2, "endLine": 2 })).ok();
    assert_eq!(line["content"], "±5 V\r\n");

    let found = call_with_charset("search_files", json!({ "pattern": "^C1.*F$" })).ok();
    assert_eq!(found.column("matches", "text"), ["C1,10µF"]);

    call_with_charset("edit_file", json!({ "old": "10µF", "new": "22µF\n5€" })).ok();
    call_with_charset("write_file", json!({ "content": "é", "append": true })).ok();

    // Windows-1252 has no Ω.
    let edit = call_with_charset("edit_file", json!({ "old": "5 V", "new": "5 Ω" }));
    edit.fails("unencodable").error_contains("Ω");
    let append = call_with_charset("write_file", json!({ "content": "Ω", "append": true }));
    append.fails("unencodable");

    // Appending ASCII needs no charset.
    file.call("write_file", json!({ "content": "!", "append": true }))
        .ok();

    // In Windows-1252, `\x80` is € and `\xe9` is é. The edit's `\n` took the file's line ending.
    assert_eq!(file.bytes(), b"limits\r\n\xb15 V\r\nC1,22\xb5F\r\n5\x80\r\n\xe9!");
}

#[test]
fn a_character_of_several_bytes_is_never_split() {
    let rig = &Rig::start();
    let file = TestFile::create(rig, "japanese.c", JAPANESE);

    // Only the real backslash is replaced, and not the one inside 表.
    file.call("edit_file", json!({ "old": "\\", "new": "/", "charset": "shift_jis" }))
        .ok();
    assert_eq!(file.bytes(), b"// \x95\x5c\x8e\xa6\r\na/b\r\n");

    // This range starts in the middle of 表.
    let range = json!({ "offset": 4, "length": 3, "charset": "shift_jis" });
    let part = file.call("read_file", range).ok();
    assert_eq!(part["content"], "表示");
    assert_eq!(part["nextOffset"], 7);
}

#[test]
fn a_new_file_is_written_in_the_given_charset() {
    let Rig { agent, desktop, .. } = &Rig::start();

    let args = json!({ "path": "~/Downloads/new", "content": "表", "charset": "shift_jis" });
    agent.call("write_file", args).ok();

    assert_eq!(std::fs::read(desktop.path("Downloads/new")).unwrap(), b"\x95\x5c");
}

#[test]
fn a_utf16_byte_order_mark_decides_the_charset_until_the_file_is_replaced_in_another() {
    let rig = &Rig::start();
    let file = TestFile::create(rig, "wide", utf16le("\u{feff}R1,1k\r\n"));

    let append = json!({ "content": "R2,22Ω\r\n", "append": true, "charset": "latin1" });
    file.call("write_file", append).ok();
    assert_eq!(file.bytes(), utf16le("\u{feff}R1,1k\r\nR2,22Ω\r\n"));

    // The last three characters take two bytes each.
    let tail = file.call("read_file", json!({ "offset": -6 })).ok();
    assert_eq!(tail["content"], "Ω\r\n");

    file.call("write_file", json!({ "content": "anew" })).ok();
    assert_eq!(file.bytes(), utf16le("\u{feff}anew"));

    file.call("write_file", json!({ "content": "plain", "charset": "utf-8" }))
        .ok();
    assert_eq!(file.bytes(), b"plain");
}

#[test]
fn a_utf8_byte_order_mark_is_kept_and_never_doubled() {
    let rig = &Rig::start();
    let file = TestFile::create(rig, "marked", "\u{feff}old");

    for content in ["new", "\u{feff}new"] {
        file.call("write_file", json!({ "content": content })).ok();

        assert_eq!(file.bytes(), "\u{feff}new".as_bytes());
    }
}

#[test]
fn utf16_without_a_byte_order_mark_is_recognized_but_needs_its_charset() {
    let rig = &Rig::start();
    let file = TestFile::create(rig, "unmarked", utf16le("R1,1k\r\n"));
    let append = json!({ "content": "R2", "append": true });

    file.call("read_file", json!({}))
        .fails("not_text")
        .error_contains("utf-16le");
    file.call("write_file", append.clone()).fails("not_text");

    let append_as_utf16 = with_fields(append, json!({ "charset": "utf-16le" }));
    file.call("write_file", append_as_utf16).ok();
    assert_eq!(file.bytes(), utf16le("R1,1k\r\nR2"));
}

#[test]
fn an_append_in_a_charset_that_the_file_is_not_in_is_refused() {
    let rig = &Rig::start();
    let windows_1252 = b"C1,10\xb5F\r\n";
    let file = TestFile::create(rig, "bom.csv", windows_1252);

    let append = json!({ "content": "C2,4µ7", "append": true, "charset": "utf-8" });
    file.call("write_file", append).fails("not_text");

    assert_eq!(file.bytes(), windows_1252);
}
