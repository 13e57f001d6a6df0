//! Waiting for a download, and fetching it.

use std::fs::File;
use std::io::Write;
use std::net::TcpListener;
use std::time::{Duration, SystemTime};

use adom_e2e::{Process, Rig, read, system_program, tree, wait_until};
use serde_json::json;

fn age(path: std::path::PathBuf, seconds_since_1970: u64) {
    File::open(path)
        .unwrap()
        .set_modified(SystemTime::UNIX_EPOCH + Duration::from_secs(seconds_since_1970))
        .unwrap();
}

#[test]
fn files_are_listed_newest_first_by_glob_and_time() {
    let Rig { agent, desktop, .. } = &Rig::start();
    for (name, time) in [
        ("ul_[1].zip", 1000),
        ("ul_b.zip", 3000),
        ("ul_c.zip", 2000),
        ("UL_d.zip", 4000),
        ("ul_e.pdf", 4000),
    ] {
        age(desktop.write(&format!("Downloads/{name}"), "x"), time);
    }
    let list = |path, glob, since| {
        agent
            .call(
                "desktop_list_files",
                json!({ "path": path, "glob": glob, "modifiedSince": since }),
            )
            .ok()
    };
    assert_eq!(
        list("~/Downloads", "ul_*.zip", json!(null)).column("files", "name"),
        ["ul_b.zip", "ul_c.zip", "ul_[1].zip"]
    );
    assert_eq!(list("%userprofile%/Downloads", "ul_[?].zip", json!(0))["count"], 1);
    for since in [json!(2000), json!("2000"), json!("1970-01-01T01:33:20+01:00")] {
        let listed = list("~/Downloads", "ul_?.zip", since);
        assert_eq!(
            listed["files"],
            json!([{ "path": desktop.path("Downloads/ul_b.zip"), "name": "ul_b.zip", "size": 1, "mtime": 3000.0 }])
        );
    }
}

#[test]
fn a_download_is_awaited_and_pulled_only_once_it_is_whole() {
    let Rig { agent, desktop, .. } = &Rig::start();
    age(desktop.write("Downloads/ul_old.zip", "old"), 1000);
    let before = SystemTime::UNIX_EPOCH.elapsed().unwrap().as_secs() - 1;
    let server = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}/", server.local_addr().unwrap());
    let _curl = Process::spawn(
        &mut desktop.program(system_program("curl"), &["-sN", "-o", "Downloads/ul_part.zip", &url]),
    );
    let (mut download, _) = server.accept().unwrap();
    download
        .write_all(b"HTTP/1.1 200 OK\r\nContent-Length: 12\r\n\r\nfirst ")
        .unwrap();
    wait_until("the first half", || desktop.read("Downloads/ul_part.zip") == "first ");

    let query = |more: serde_json::Value| {
        let mut args = json!({ "path": "~/Downloads", "glob": "ul_*.zip", "since": before });
        args.as_object_mut()
            .unwrap()
            .extend(more.as_object().unwrap().clone());
        args
    };
    let pull = agent.begin(
        "desktop_pull_glob",
        query(json!({ "wait": true, "timeoutMs": 60000, "saveTo": "out" })),
    );
    let early = agent
        .call("desktop_watch_files", query(json!({ "timeoutMs": 1000, "pollMs": 5 })))
        .fails("timed_out");
    assert_eq!([&early["error"], &early["glob"]], ["timeout", "ul_*.zip"]);
    assert_eq!(
        agent
            .call("desktop_pull_glob", query(json!({})))
            .ok()
            .column("skipped", "errorCode"),
        ["unfinished"]
    );

    download.write_all(b"second").unwrap();
    assert_eq!(pull.finish().ok()["matchedCount"], 1);
    assert_eq!(tree(agent.path("out")), [("ul_part.zip".into(), "first second".into())].into());
    assert_eq!(agent.call("desktop_watch_files", query(json!({}))).ok()["file"]["size"], 12);
}

#[test]
fn browsers_placeholders_do_not_count_and_a_file_with_an_old_time_does() {
    let Rig { agent, desktop, .. } = &Rig::start();
    desktop.write("Downloads/already there", "x");
    let watch = agent.begin("desktop_watch_files", json!({}));
    wait_until("the watch to begin", || {
        adom_e2e::names_in(format!("/proc/{}/fdinfo", desktop.pid()))
            .iter()
            .filter(|fd| {
                read(format!("/proc/{}/fdinfo/{fd}", desktop.pid())).contains("inotify wd")
            })
            .count()
            == 2
    });
    for name in ["Unconfirmed 1.crdownload", "report.pdf.part", "report.pdf"] {
        desktop
            .write(&format!("Downloads/{name}"), if name == "report.pdf" { "" } else { "content" });
    }
    agent
        .call("desktop_watch_files", json!({ "glob": "*r*p*", "since": 0, "timeoutMs": 700 }))
        .fails("timed_out");

    age(desktop.path("Downloads/report.pdf.part"), 1000);
    std::fs::rename(
        desktop.path("Downloads/report.pdf.part"),
        desktop.path("Downloads/report.pdf"),
    )
    .unwrap();
    let file = &watch.finish().ok()["file"];
    assert_eq!((&file["name"], &file["size"]), (&json!("report.pdf"), &json!(7)));
}
