//! Listing the owner's recent downloads, and waiting for the next one.

use adom_e2e::{Rig, names_in, read, wait_until};
use serde_json::{Value, json};

use crate::support::{set_modified, unix_time};

/// Counts a process's inotify instances that are watching something.
fn count_file_watchers(pid: u32) -> usize {
    let folder = format!("/proc/{pid}/fdinfo");
    let mut count = 0;
    for descriptor in names_in(&folder) {
        let description = read(format!("{folder}/{descriptor}"));
        if description.contains("inotify wd") {
            count += 1;
        }
    }
    count
}

#[test]
fn files_are_listed_newest_first_by_glob_and_time() {
    let Rig { agent, desktop, .. } = &Rig::start();
    for (name, modified) in [
        ("ul_[1].zip", 1000),
        ("ul_b.zip", 3000),
        ("ul_c.zip", 2000),
        ("UL_d.zip", 4000),
        ("ul_e.pdf", 4000),
    ] {
        let path = desktop.write(&format!("Downloads/{name}"), "x");
        set_modified(path, unix_time(modified));
    }
    let list_files = |folder: &str, glob: &str, since: Value| {
        let args = json!({ "path": folder, "glob": glob, "modifiedSince": since });
        agent.call("desktop_list_files", args).ok()
    };

    let archives = list_files("~/Downloads", "ul_*.zip", Value::Null);
    assert_eq!(archives.column("files", "name"), ["ul_b.zip", "ul_c.zip", "ul_[1].zip"]);

    // Square brackets in a glob stand for themselves.
    let bracketed = list_files("%userprofile%/Downloads", "ul_[?].zip", json!(0));
    assert_eq!(bracketed["count"], 1);

    let newest = json!({
        "path": desktop.path("Downloads/ul_b.zip"),
        "name": "ul_b.zip",
        "size": 1,
        "mtime": 3000.0,
    });
    // Each of these spells the time of `ul_c.zip`, and only files later than that are listed.
    for since in [json!(2000), json!("2000"), json!("1970-01-01T01:33:20+01:00")] {
        let later_files = list_files("~/Downloads", "ul_?.zip", since);
        assert_eq!(later_files["files"], json!([newest]));
    }
}

#[test]
fn a_watch_ignores_browsers_placeholders_and_sees_a_new_file_that_has_an_old_time() {
    let Rig { agent, desktop, .. } = &Rig::start();
    desktop.write("Downloads/already there", "x");
    let watch = agent.begin("desktop_watch_files", json!({}));
    // The daemon always watches its own config, so this call's watcher is the second.
    wait_until("the watch to begin", || count_file_watchers(desktop.pid()) == 2);

    // These are the files that Chrome and Firefox keep while a download is under way.
    desktop.write("Downloads/Unconfirmed 1.crdownload", "content");
    let partial = desktop.write("Downloads/report.pdf.part", "content");
    let placeholder = desktop.write("Downloads/report.pdf", "");
    // A second watch, whose glob matches all three names, must report none of them.
    let all_three = json!({ "glob": "*r*p*", "since": 0, "timeoutMs": 700 });
    agent.call("desktop_watch_files", all_three).fails("timed_out");

    // The download ends: its file gets an old time, and takes the place of the empty one.
    set_modified(&partial, unix_time(1000));
    std::fs::rename(partial, placeholder).unwrap();

    let reply = watch.finish().ok();
    assert_eq!(reply["file"]["name"], "report.pdf");
    assert_eq!(reply["file"]["size"], "content".len());
}
