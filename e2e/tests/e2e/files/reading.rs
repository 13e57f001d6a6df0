//! Listing folders with `list_dir`, and reading files with `read_file`.

use std::os::unix::fs::symlink;

use adom_e2e::{Agent, Reply, Rig};
use serde_json::{Value, json};

use crate::support::with_fields;

/// Reads the file `~/Downloads/f`. `options` are further arguments of `read_file`.
#[track_caller]
fn read_file(agent: &Agent, options: Value) -> Reply {
    agent.call("read_file", with_fields(options, json!({ "path": "~/Downloads/f" })))
}

/// Reads `~/Downloads/f` four bytes at a time, and joins the pieces.
fn read_in_small_pieces(agent: &Agent) -> String {
    let mut text = String::new();
    let mut offset = json!(0);
    while !offset.is_null() {
        let piece = read_file(agent, json!({ "offset": offset, "length": 4 })).ok();
        text += &piece.text("content");
        offset = piece["nextOffset"].clone();
    }
    text
}

#[test]
fn a_folder_is_listed_in_pages_with_its_private_entries_named() {
    let Rig { agent, desktop, .. } = &Rig::start();
    for name in ["a.txt", "b/c.txt", "b/d.rs", ".env"] {
        desktop.write(&format!("Downloads/{name}"), "12345");
    }
    symlink("a.txt", desktop.path("Downloads/link")).unwrap();
    let list_downloads = |options| {
        let args = with_fields(options, json!({ "path": "~/Downloads" }));
        agent.call("list_dir", args).ok()
    };

    let top_level = list_downloads(json!({}));
    assert_eq!(top_level.column("entries", "name"), ["a.txt", "b", "link"]);
    assert_eq!(top_level.column("entries", "type"), ["file", "dir", "link"]);
    assert_eq!(top_level["entries"][0]["size"], 5);
    assert_eq!(top_level["skipped"], json!([".env"]));

    let text_files = list_downloads(json!({ "depth": 2, "glob": "*.txt" }));
    assert_eq!(text_files.column("entries", "name"), ["a.txt", "b/c.txt"]);

    let first_page = list_downloads(json!({ "depth": 2, "limit": 3 }));
    let second_page = list_downloads(json!({ "depth": 2, "offset": first_page["nextOffset"] }));
    assert_eq!(second_page.column("entries", "name"), ["b/d.rs", "link"]);
}

#[test]
fn listing_the_home_folder_asks() {
    let Rig { agent, .. } = &Rig::start();

    let reply = agent.call("list_dir", json!({ "path": "~" }));

    reply.fails("reason_required");
}

#[test]
fn text_in_utf8_or_utf16_is_read_whole_by_lines_or_by_bytes() {
    let Rig { agent, desktop, .. } = &Rig::start();
    let text = "one\r\ntwö 中\r\nthree";
    let with_byte_order_mark = format!("\u{feff}{text}");
    let utf16be: Vec<u8> = with_byte_order_mark
        .encode_utf16()
        .flat_map(u16::to_be_bytes)
        .collect();

    for content in [text.as_bytes(), with_byte_order_mark.as_bytes(), &utf16be] {
        desktop.write("Downloads/f", content);

        let whole = read_file(agent, json!({})).ok();
        assert_eq!(whole["content"], text);

        let second_line = read_file(agent, json!({ "startLine": 2, "endLine": 2 }));
        assert_eq!(second_line["content"], "twö 中\r\n");
        assert_eq!(second_line["truncated"], Value::Null);

        assert_eq!(read_in_small_pieces(agent), text);
    }
}

#[test]
fn a_file_that_is_not_unicode_can_be_read_as_base64_or_in_its_valid_parts() {
    let Rig { agent, desktop, .. } = &Rig::start();
    desktop.write("Downloads/f", b"caf\xe9 noir");

    read_file(agent, json!({})).fails("not_text").error_contains("base64");

    let first_word = read_file(agent, json!({ "encoding": "base64", "length": 4 }));
    assert_eq!(first_word["content"], "Y2Fm6Q==", r"the base64 of caf\xe9");

    let last_word = read_file(agent, json!({ "offset": -4 }));
    assert_eq!(last_word["content"], "noir");
}

#[test]
fn a_long_file_is_cut_and_flagged() {
    let Rig { agent, desktop, .. } = &Rig::start();
    desktop.write("Downloads/f", "x".repeat(100_000));

    let reply = read_file(agent, json!({}));

    assert_eq!(reply["truncated"], true);
}
