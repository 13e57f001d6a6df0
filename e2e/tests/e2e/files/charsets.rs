//! Files that are not plain UTF-8 are read, searched and changed exactly, or not at all.

use adom_e2e::{Reply, Rig};
use serde_json::{Value, json};

/// "limits", "±5 V" and "C1,10µF" in Windows-1252.
const WESTERN: &[u8] = b"limits\r\n\xb15 V\r\nC1,10\xb5F\r\n";
/// "// 表示" and "a\b" in Shift-JIS, where the second byte of 表 is a backslash.
const JAPANESE: &[u8] = b"// \x95\x5c\x8e\xa6\r\na\\b\r\n";

fn utf16(text: &str) -> Vec<u8> {
    text.encode_utf16().flat_map(u16::to_le_bytes).collect()
}

/// Calls a verb on a path in Downloads.
fn call(rig: &Rig, verb: &str, name: &str, mut args: Value) -> Reply {
    args["path"] = format!("~/Downloads/{name}").into();
    rig.agent.call(verb, args)
}

fn bytes(rig: &Rig, name: &str) -> Vec<u8> {
    std::fs::read(rig.desktop.path("Downloads").join(name)).unwrap()
}

#[test]
fn without_its_charset_a_file_is_refused_by_name_and_left_as_it_is() {
    let rig = &Rig::start();
    for (name, content) in [("western.csv", WESTERN), ("japanese.c", JAPANESE)] {
        rig.desktop.write(&format!("Downloads/{name}"), content);
        for (verb, args) in [
            ("read_file", json!({})),
            ("search_files", json!({ "pattern": "µF|表示" })),
            ("edit_file", json!({ "old": "\\", "new": "/" })),
            ("write_file", json!({ "content": "22µF", "append": true })),
            ("write_file", json!({ "content": "22µF" })),
        ] {
            call(rig, verb, name, args)
                .fails("not_text")
                .says(name)
                .says("not UTF-8")
                .says("charset");
            assert_eq!(bytes(rig, name), content);
        }
    }
    call(rig, "read_file", "western.csv", json!({ "startLine": 2, "endLine": 2 }))
        .fails("not_text");
    call(rig, "read_file", "western.csv", json!({ "charset": "klingon" }))
        .fails("invalid_args")
        .says("shift_jis");
}

#[test]
fn with_its_charset_a_file_is_read_searched_and_changed_exactly() {
    let rig = &Rig::start();
    rig.desktop.write("Downloads/w", WESTERN);
    let western = |verb, mut args: Value| {
        args["charset"] = "windows-1252".into();
        call(rig, verb, "w", args)
    };
    assert_eq!(
        western("read_file", json!({ "startLine": 2, "endLine": 2 })).ok()["content"],
        "±5 V\r\n"
    );
    assert_eq!(
        western("search_files", json!({ "pattern": "^C1.*F$" }))
            .ok()
            .column("matches", "text"),
        ["C1,10µF"]
    );
    western("edit_file", json!({ "old": "10µF", "new": "22µF\n5€" })).ok();
    western("write_file", json!({ "content": "é", "append": true })).ok();
    western("edit_file", json!({ "old": "5 V", "new": "5 Ω" }))
        .fails("unencodable")
        .says("Ω");
    western("write_file", json!({ "content": "Ω", "append": true })).fails("unencodable");
    call(rig, "write_file", "w", json!({ "content": "!", "append": true })).ok();
    assert_eq!(bytes(rig, "w"), b"limits\r\n\xb15 V\r\nC1,22\xb5F\r\n5\x80\r\n\xe9!");

    rig.desktop.write("Downloads/j", JAPANESE);
    call(rig, "edit_file", "j", json!({ "old": "\\", "new": "/", "charset": "shift_jis" })).ok();
    assert_eq!(bytes(rig, "j"), b"// \x95\x5c\x8e\xa6\r\na/b\r\n");
    let inside =
        call(rig, "read_file", "j", json!({ "offset": 4, "length": 3, "charset": "shift_jis" }))
            .ok();
    assert_eq!((&inside["content"], &inside["nextOffset"]), (&json!("表示"), &json!(7)));
    call(rig, "write_file", "new", json!({ "content": "表", "charset": "shift_jis" })).ok();
    assert_eq!(bytes(rig, "new"), b"\x95\x5c");
}

#[test]
fn a_byte_order_mark_decides_the_charset_and_stays() {
    let rig = &Rig::start();
    rig.desktop.write("Downloads/wide", utf16("\u{feff}R1,1k\r\n"));
    call(
        rig,
        "write_file",
        "wide",
        json!({ "content": "R2,22Ω\r\n", "append": true, "charset": "latin1" }),
    )
    .ok();
    assert_eq!(bytes(rig, "wide"), utf16("\u{feff}R1,1k\r\nR2,22Ω\r\n"));
    assert_eq!(call(rig, "read_file", "wide", json!({ "offset": -6 })).ok()["content"], "Ω\r\n");
    call(rig, "write_file", "wide", json!({ "content": "anew" })).ok();
    assert_eq!(bytes(rig, "wide"), utf16("\u{feff}anew"));
    call(rig, "write_file", "wide", json!({ "content": "plain", "charset": "utf-8" })).ok();
    assert_eq!(bytes(rig, "wide"), b"plain");

    rig.desktop.write("Downloads/marked", "\u{feff}old");
    for content in ["new", "\u{feff}new"] {
        call(rig, "write_file", "marked", json!({ "content": content })).ok();
        assert_eq!(bytes(rig, "marked"), "\u{feff}new".as_bytes());
    }

    rig.desktop.write("Downloads/unmarked", utf16("R1,1k\r\n"));
    call(rig, "read_file", "unmarked", json!({}))
        .fails("not_text")
        .says("utf-16le");
    call(rig, "write_file", "unmarked", json!({ "content": "R2", "append": true }))
        .fails("not_text");
    call(
        rig,
        "write_file",
        "unmarked",
        json!({ "content": "R2", "append": true, "charset": "utf-16le" }),
    )
    .ok();
    assert_eq!(bytes(rig, "unmarked"), utf16("R1,1k\r\nR2"));
}

#[test]
fn a_search_goes_past_nuls_names_foreign_files_and_only_counts_binary_ones() {
    let rig = &Rig::start();
    let log = [&b"ERROR one\n"[..], &b"ok\n".repeat(50_000), b"\0\nERROR two\n"].concat();
    rig.desktop.write("Downloads/stray.log", log);
    rig.desktop
        .write("Downloads/truncated.log", [&vec![0; 20 << 20][..], b"\nERROR three\n"].concat());
    rig.desktop
        .write("Downloads/western.log", b"10\xb5F ERROR\nERROR four\n");
    let mut random = fastrand::Rng::with_seed(5);
    for number in 0..200 {
        let mut noise = vec![0; 300 + number * 20];
        random.fill(&mut noise);
        rig.desktop.write(&format!("Downloads/objects/{number}"), noise);
    }
    let found = call(rig, "search_files", "", json!({ "pattern": "ERROR" })).ok();
    assert_eq!(
        found.column("matches", "text"),
        ["ERROR one", "ERROR two", "ERROR three", "ERROR four"]
    );
    assert_eq!(found.column("matches", "line"), ["1", "50003", "2", "2"]);
    assert_eq!(found.column("errors", "path"), ["western.log"]);
    assert_eq!(found["binaryFiles"], 200);

    call(rig, "search_files", "objects/7", json!({ "pattern": "ERROR" }))
        .fails("not_text")
        .says("binary");
    assert_eq!(
        call(rig, "read_file", "stray.log", json!({ "offset": -12 })).ok()["content"],
        "\0\nERROR two\n"
    );
}

#[test]
fn an_append_in_a_charset_that_the_file_is_not_in_is_refused() {
    let Rig { agent, desktop, .. } = &Rig::start();
    let path = desktop.write("Downloads/bom.csv", b"C1,10\xb5F\r\n");
    agent
        .call(
            "write_file",
            json!({ "path": path, "content": "C2,4µ7", "append": true, "charset": "utf-8" }),
        )
        .fails("not_text");
    assert_eq!(std::fs::read(path).unwrap(), b"C1,10\xb5F\r\n");
}
