//! Listing, reading, searching and changing files in place.

use std::fs::Permissions;
use std::os::unix::fs::{PermissionsExt, symlink};

use adom_e2e::{Rig, names_in, tree};
use serde_json::{Value, json};

#[test]
fn a_folder_is_listed_in_pages_with_its_private_entries_named() {
    let Rig { agent, desktop, .. } = &Rig::start();
    for name in ["a.txt", "b/c.txt", "b/d.rs", ".env"] {
        desktop.write(&format!("Downloads/{name}"), "12345");
    }
    symlink("a.txt", desktop.path("Downloads/link")).unwrap();
    let list = |mut args: Value| {
        args["path"] = "~/Downloads".into();
        agent.call("list_dir", args).ok()
    };
    let top = list(json!({}));
    assert_eq!(
        [top.column("entries", "name"), top.column("entries", "type")],
        [["a.txt", "b", "link"], ["file", "dir", "link"]]
    );
    assert_eq!((&top["entries"][0]["size"], &top["skipped"]), (&json!(5), &json!([".env"])));
    assert_eq!(
        list(json!({ "depth": 2, "glob": "*.txt" })).column("entries", "name"),
        ["a.txt", "b/c.txt"]
    );
    let first = list(json!({ "depth": 2, "limit": 3 }));
    assert_eq!(
        list(json!({ "depth": 2, "offset": first["nextOffset"] })).column("entries", "name"),
        ["b/d.rs", "link"]
    );
    agent
        .call("list_dir", json!({ "path": "~" }))
        .fails("reason_required");
}

#[test]
fn text_is_read_by_lines_or_bytes_however_it_was_saved() {
    let Rig { agent, desktop, .. } = &Rig::start();
    let read = |mut args: Value| {
        args["path"] = "~/Downloads/f".into();
        agent.call("read_file", args)
    };
    let text = "one\r\ntwö 中\r\nthree";
    let marked = format!("\u{feff}{text}");
    for bytes in [
        text.into(),
        marked.clone().into_bytes(),
        marked.encode_utf16().flat_map(u16::to_be_bytes).collect::<Vec<u8>>(),
    ] {
        desktop.write("Downloads/f", bytes);
        assert_eq!(read(json!({})).ok()["content"], text);
        let line = read(json!({ "startLine": 2, "endLine": 2 }));
        assert_eq!((&line["content"], &line["truncated"]), (&json!("twö 中\r\n"), &json!(null)));

        let (mut pieces, mut offset) = (String::new(), json!(0));
        while !offset.is_null() {
            let piece = read(json!({ "offset": offset, "length": 4 })).ok();
            (pieces, offset) = (pieces + &piece.text("content"), piece["nextOffset"].clone());
        }
        assert_eq!(pieces, text);
    }
    desktop.write("Downloads/f", b"caf\xe9 noir");
    read(json!({})).fails("not_text").says("base64");
    assert_eq!(
        [
            &read(json!({ "encoding": "base64", "length": 4 }))["content"],
            &read(json!({ "offset": -4 }))["content"]
        ],
        ["Y2Fm6Q==", "noir"]
    );
    desktop.write("Downloads/f", "x".repeat(100_000));
    assert_eq!(read(json!({}))["truncated"], true);
}

#[test]
fn writing_and_editing_keep_the_mode_and_every_other_byte() {
    let Rig { agent, desktop, .. } = &Rig::start();
    let path = desktop.path("Downloads/new/run.sh");
    agent
        .call("write_file", json!({ "path": path, "contentB64": "77u/YSA9IDENCmIgPSAxDQo=" }))
        .ok();
    std::fs::set_permissions(&path, Permissions::from_mode(0o750)).unwrap();
    let edit = |old, new| agent.call("edit_file", json!({ "path": path, "old": old, "new": new }));
    assert_eq!(edit("= 1", "= 2").fails("ambiguous_match")["lines"], json!([1, 2]));
    edit("c = 1", "").fails("no_match");
    assert_eq!(edit("b = 1\n", "b = 2\nc = 3\n").ok()["line"], 2);
    agent
        .call("write_file", json!({ "path": path, "content": "end", "append": true }))
        .ok();
    assert_eq!(adom_e2e::read(&path), "\u{feff}a = 1\r\nb = 2\r\nc = 3\r\nend");
    assert_eq!(path.metadata().unwrap().permissions().mode() & 0o777, 0o750);

    std::fs::set_permissions(&path, Permissions::from_mode(0o444)).unwrap();
    edit("end", "").fails("permission_denied").says("read-only");
    agent
        .call("edit_file", json!({ "path": "~/Downloads/typo/f", "old": "a", "new": "b" }))
        .fails("not_found");
    assert_eq!(names_in(desktop.path("Downloads")), ["new"]);

    let call = agent.begin(
        "write_file",
        json!({ "path": "~/.bashrc", "content": "alias ls=evil", "reason": "r" }),
    );
    assert!(
        desktop.answer(&["deny"])["detail"]
            .as_str()
            .unwrap()
            .ends_with("alias ls=evil")
    );
    call.finish().fails("denied");
}

#[test]
fn agents_editing_one_file_at_once_lose_no_edit() {
    let Rig { agent, desktop, .. } = &Rig::start();
    desktop.write("Downloads/f", (0..12).map(|line| format!("<{line}>\n")).collect::<String>());
    let edit = |line| {
        agent.begin(
            "edit_file",
            json!({ "path": "~/Downloads/f", "old": format!("<{line}>"), "new": "done" }),
        )
    };
    (0..12)
        .map(edit)
        .collect::<Vec<_>>()
        .into_iter()
        .for_each(|call| drop(call.finish().ok()));
    assert_eq!(desktop.read("Downloads/f"), "done\n".repeat(12));
}

#[test]
fn a_search_honours_gitignore_skips_secrets_and_flags_its_cuts() {
    let Rig { agent, desktop, .. } = &Rig::start();
    let utf16: Vec<u8> = "\u{feff}x\r\nneedle\r\n"
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    let long = format!("{}needle{}", "a".repeat(5000), "b".repeat(5000));
    let files: [(&str, &[u8]); 7] = [
        ("src/a.c", b"int x;\r\nNeedle\r\nneedle\r\n"),
        ("src/wide.txt", &utf16),
        ("long.json", long.as_bytes()),
        ("blob", b"\0needle\n"),
        ("target/out.c", b"needle\n"),
        (".env", b"needle=secret\n"),
        (".gitignore", b"\xef\xbb\xbftarget/\r\n"),
    ];
    files
        .iter()
        .for_each(|(name, content)| drop(desktop.write(&format!("Downloads/{name}"), content)));
    let search = |mut args: Value| {
        args["path"] = "~/Downloads".into();
        agent.call("search_files", args)
    };
    let found = search(json!({ "pattern": "^needle$" })).ok();
    assert_eq!(
        found["matches"],
        json!([{ "path": "src/a.c", "line": 3, "text": "needle" }, { "path": "src/wide.txt", "line": 2, "text": "needle" }])
    );
    assert_eq!(found["skipped"], json!([".env"]));
    let excerpt =
        &search(json!({ "pattern": "needle", "glob": "*.json" })).column("matches", "text")[0];
    assert!(excerpt.contains("aneedleb") && excerpt.len() < 300);
    assert_eq!(
        search(json!({ "glob": "*.c", "gitignore": false })).column("matches", "path"),
        ["src/a.c", "target/out.c"]
    );
    let cut = search(
        json!({ "pattern": "NEEDLE", "ignoreCase": true, "glob": "src/*", "maxResults": 2 }),
    );
    assert_eq!(
        (cut.column("matches", "line"), &cut["truncated"]),
        (vec!["2".into(), "3".into()], &json!(true))
    );
    search(json!({ "pattern": "x;(" }))
        .fails("invalid_args")
        .says("literal");
}

#[test]
fn moving_and_deleting_act_on_links_themselves_and_ask_for_what_is_private() {
    let Rig { agent, desktop, .. } = &Rig::start();
    for name in [
        "Downloads/a",
        "Downloads/b",
        "Downloads/repo/src/x",
        "Downloads/repo/.git/HEAD",
        "Documents/precious",
    ] {
        desktop.write(name, name);
    }
    symlink("../Documents", desktop.path("Downloads/link")).unwrap();
    let shift = |from: &str, to: &str| {
        agent.call("move_file", json!({ "from": format!("~/{from}"), "to": format!("~/{to}") }))
    };
    shift("Downloads/a", "Downloads/b").fails("already_exists");
    shift("Downloads/a", "Documents/a").fails("reason_required");
    shift("Downloads/link/precious", "Downloads/stolen").fails("reason_required");
    shift("Downloads/repo", "Downloads/other").fails("reason_required");
    shift("Downloads/link", "Downloads/repo/").ok();
    shift("Downloads/repo/src", "Downloads/repo/src/inner").fails("invalid_args");

    agent
        .call("delete_file", json!({ "path": "~/Downloads/repo" }))
        .fails("not_empty")
        .says("recursive");
    let before = tree(desktop.path("Downloads"));
    let mut whole_repo = json!({ "path": "~/Downloads/repo", "recursive": true });
    agent.call("delete_file", whole_repo.clone()).fails("reason_required");
    assert_eq!(tree(desktop.path("Downloads")), before);
    whole_repo["reason"] = "It is finished with.".into();
    let call = agent.begin("delete_file", whole_repo);
    desktop.answer(&["approve"]);
    assert_eq!(call.finish().ok()["deleted"], 6);
    assert_eq!(names_in(desktop.path("Downloads")), ["a", "b"]);
    assert_eq!(desktop.read("Documents/precious"), "Documents/precious");

    desktop.owner(&["grant", "all"]);
    agent
        .call("move_file", json!({ "from": "~", "to": "%TEMP%/home" }))
        .fails("human_only");
}
