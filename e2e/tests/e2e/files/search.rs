//! The `search_files` verb.

use adom_e2e::{Desktop, Reply, Rig};
use serde_json::{Value, json};

use crate::support::{MIB, assert_contains, utf16le, with_fields};

/// Starts a rig whose Downloads folder has the word "needle" in files of many kinds.
fn start_with_a_project() -> Rig {
    let rig = Rig::start();
    let desktop = &rig.desktop;
    let long_line = format!("{}needle{}", "a".repeat(5000), "b".repeat(5000));

    desktop.write("Downloads/src/a.c", "int x;\r\nNeedle\r\nneedle\r\n");
    desktop.write("Downloads/src/wide.txt", utf16le("\u{feff}x\r\nneedle\r\n"));
    desktop.write("Downloads/long.json", long_line);
    desktop.write("Downloads/blob", "\0needle\n");
    desktop.write("Downloads/target/out.c", "needle\n");
    desktop.write("Downloads/.env", "needle=secret\n");
    desktop.write("Downloads/.gitignore", "\u{feff}target/\r\n");
    rig
}

/// Searches the Downloads folder.
#[track_caller]
fn search(rig: &Rig, args: Value) -> Reply {
    let args = with_fields(args, json!({ "path": "~/Downloads" }));
    rig.agent.call("search_files", args)
}

/// Fills `Downloads/objects` with files of random bytes, which are named by their numbers.
fn write_binary_files(desktop: &Desktop, count: usize) {
    let mut random = fastrand::Rng::with_seed(5);
    for number in 0..count {
        let mut content = vec![0; 300 + number * 20];
        random.fill(&mut content);
        desktop.write(&format!("Downloads/objects/{number}"), content);
    }
}

#[test]
fn a_search_skips_secrets_and_by_default_what_git_ignores() {
    let rig = &start_with_a_project();

    let found = search(rig, json!({ "pattern": "^needle$" })).ok();
    let expected_matches = json!([
        { "path": "src/a.c", "line": 3, "text": "needle" },
        { "path": "src/wide.txt", "line": 2, "text": "needle" },
    ]);
    assert_eq!(found["matches"], expected_matches);
    assert_eq!(found["skipped"], json!([".env"]));

    let with_ignored = search(rig, json!({ "glob": "*.c", "gitignore": false }));
    assert_eq!(with_ignored.column("matches", "path"), ["src/a.c", "target/out.c"]);
}

#[test]
fn a_search_shortens_long_lines_and_flags_a_cut_list() {
    let rig = &start_with_a_project();

    let in_long_line = search(rig, json!({ "pattern": "needle", "glob": "*.json" }));
    let excerpt = &in_long_line.column("matches", "text")[0];
    assert_contains(excerpt, "aneedleb");
    assert!(excerpt.len() < 300);

    let args = json!({ "pattern": "NEEDLE", "ignoreCase": true, "glob": "src/*", "maxResults": 2 });
    // Lines 2 and 3 of `a.c` fill the list, so the match in `wide.txt` is cut.
    let first_two = search(rig, args);
    assert_eq!(first_two.column("matches", "line"), ["2", "3"]);
    assert_eq!(first_two["truncated"], true);
}

#[test]
fn an_invalid_pattern_suggests_a_literal_search() {
    let rig = &Rig::start();

    let reply = search(rig, json!({ "pattern": "x;(" }));

    reply.fails("invalid_args").error_contains("literal");
}

#[test]
fn a_search_reads_past_nul_bytes_names_files_in_other_charsets_and_only_counts_binary_ones() {
    let rig = &Rig::start();
    let Rig { agent, desktop, .. } = rig;
    // "ERROR two" is on line 50,003, after "ERROR one", the lines of "ok" and the line of the NUL.
    let stray_nul = format!("ERROR one\n{}\0\nERROR two\n", "ok\n".repeat(50_000));
    // A log that is truncated while a program writes to it starts with a run of NUL bytes.
    let truncated = format!("{}\nERROR three\n", "\0".repeat(20 * MIB as usize));
    desktop.write("Downloads/stray.log", stray_nul);
    desktop.write("Downloads/truncated.log", truncated);
    // `\xb5` is not UTF-8. The line that has it is not matched, and the file is named in `errors`.
    desktop.write("Downloads/western.log", b"10\xb5F ERROR\nERROR four\n");
    write_binary_files(desktop, 200);

    let found = search(rig, json!({ "pattern": "ERROR" })).ok();

    let expected_lines = ["ERROR one", "ERROR two", "ERROR three", "ERROR four"];
    assert_eq!(found.column("matches", "text"), expected_lines);
    assert_eq!(found.column("matches", "line"), ["1", "50003", "2", "2"]);
    assert_eq!(found.column("errors", "path"), ["western.log"]);
    assert_eq!(found["binaryFiles"], 200);

    let one_binary_file = json!({ "path": "~/Downloads/objects/7", "pattern": "ERROR" });
    agent
        .call("search_files", one_binary_file)
        .fails("not_text")
        .error_contains("binary");

    // `read_file` takes a stray NUL as text too.
    let end_of_log = json!({ "path": "~/Downloads/stray.log", "offset": -12 });
    assert_eq!(agent.call("read_file", end_of_log).ok()["content"], "\0\nERROR two\n");
}
