//! Changing a file's text with `write_file` and `edit_file`.

use adom_e2e::{Rig, names_in, read};
use serde_json::json;

use crate::support::{mode_of, set_mode};

#[test]
fn writing_and_editing_keep_the_mode_the_line_endings_and_every_other_byte() {
    let Rig { agent, desktop, .. } = &Rig::start();
    let path = desktop.path("Downloads/new/run.sh");
    let edit = |old, new| agent.call("edit_file", json!({ "path": path, "old": old, "new": new }));
    // This is "a = 1\r\nb = 1\r\n" after a byte-order mark.
    let content_base64 = "77u/YSA9IDENCmIgPSAxDQo=";
    agent
        .call("write_file", json!({ "path": path, "contentB64": content_base64 }))
        .ok();
    set_mode(&path, 0o750);

    let ambiguous = edit("= 1", "= 2").fails("ambiguous_match");
    assert_eq!(ambiguous["lines"], json!([1, 2]));
    edit("c = 1", "").fails("no_match");

    // The edit is written with LF alone, and must still match and keep the CRLF of the file.
    let edited = edit("b = 1\n", "b = 2\nc = 3\n").ok();
    assert_eq!(edited["line"], 2);
    agent
        .call("write_file", json!({ "path": path, "content": "end", "append": true }))
        .ok();

    assert_eq!(read(&path), "\u{feff}a = 1\r\nb = 2\r\nc = 3\r\nend");
    assert_eq!(mode_of(&path), 0o750);
}

#[test]
fn editing_a_read_only_or_missing_file_fails_and_creates_nothing() {
    let Rig { agent, desktop, .. } = &Rig::start();
    let read_only = desktop.write("Downloads/locked", "a");
    set_mode(&read_only, 0o444);

    let reply = agent.call("edit_file", json!({ "path": read_only, "old": "a", "new": "" }));
    reply.fails("permission_denied").error_contains("read-only");

    let in_missing_folder = json!({ "path": "~/Downloads/typo/f", "old": "a", "new": "b" });
    agent.call("edit_file", in_missing_folder).fails("not_found");

    assert_eq!(names_in(desktop.path("Downloads")), ["locked"]);
}

#[test]
fn the_prompt_for_a_private_file_shows_what_would_be_written() {
    let Rig { agent, desktop, .. } = &Rig::start();
    let content = "alias ls=evil";

    let args = json!({ "path": "~/.bashrc", "content": content, "reason": "r" });
    let call = agent.begin("write_file", args);
    let prompt = desktop.answer(&["deny"]);

    let detail = prompt["detail"].as_str().unwrap();
    assert!(detail.ends_with(content), "{detail}");
    call.finish().fails("denied");
}

#[test]
fn agents_editing_one_file_at_once_lose_no_edit() {
    const AGENT_COUNT: usize = 12;
    let Rig { agent, desktop, .. } = &Rig::start();
    let lines: String = (0..AGENT_COUNT).map(|number| format!("<{number}>\n")).collect();
    desktop.write("Downloads/f", lines);

    let mut calls = Vec::new();
    for number in 0..AGENT_COUNT {
        let args = json!({ "path": "~/Downloads/f", "old": format!("<{number}>"), "new": "done" });
        calls.push(agent.begin("edit_file", args));
    }
    for call in calls {
        call.finish().ok();
    }

    assert_eq!(desktop.read("Downloads/f"), "done\n".repeat(AGENT_COUNT));
}
