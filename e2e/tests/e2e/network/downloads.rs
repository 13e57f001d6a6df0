//! Waiting for a file that a real program is still downloading.

use std::io::Write;
use std::net::TcpListener;
use std::time::SystemTime;

use adom_e2e::{Process, Rig, system_program, tree, wait_until};
use serde_json::json;

use crate::support::{set_modified, tree_of, unix_time, with_fields};

#[test]
fn a_download_is_awaited_and_pulled_only_once_it_is_whole() {
    let Rig { agent, desktop, .. } = &Rig::start();
    let old_download = desktop.write("Downloads/ul_old.zip", "old");
    set_modified(old_download, unix_time(1000));
    let a_second_ago = SystemTime::UNIX_EPOCH.elapsed().unwrap().as_secs() - 1;
    let new_archives = |options| {
        let query = json!({ "path": "~/Downloads", "glob": "ul_*.zip", "since": a_second_ago });
        with_fields(query, options)
    };

    // curl writes straight to the file's final name. At first the server sends only half of the
    // file.
    let server = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}/", server.local_addr().unwrap());
    let curl_args = ["--silent", "--no-buffer", "--output", "Downloads/ul_part.zip", &url];
    let _curl = Process::spawn(&mut desktop.program(system_program("curl"), &curl_args));
    let (mut response, _address) = server.accept().unwrap();
    response
        .write_all(b"HTTP/1.1 200 OK\r\nContent-Length: 12\r\n\r\nfirst ")
        .unwrap();
    wait_until("the first half", || desktop.read("Downloads/ul_part.zip") == "first ");

    let wait_and_pull = new_archives(json!({ "wait": true, "timeoutMs": 60000, "saveTo": "out" }));
    let waiting_pull = agent.begin("desktop_pull_glob", wait_and_pull);

    // Until the download is whole, a watch does not report it and a pull skips it.
    let short_watch = new_archives(json!({ "timeoutMs": 1000, "pollMs": 5 }));
    let timed_out = agent.call("desktop_watch_files", short_watch).fails("timed_out");
    assert_eq!(timed_out["error"], "timeout");
    assert_eq!(timed_out["glob"], "ul_*.zip");

    let early_pull = agent.call("desktop_pull_glob", new_archives(json!({}))).ok();
    assert_eq!(early_pull.column("skipped", "errorCode"), ["unfinished"]);

    response.write_all(b"second").unwrap();

    assert_eq!(waiting_pull.finish().ok()["matchedCount"], 1);
    assert_eq!(tree(agent.path("out")), tree_of(&[("ul_part.zip", "first second")]));
    let finished = agent.call("desktop_watch_files", new_archives(json!({}))).ok();
    assert_eq!(finished["file"]["size"], "first second".len());
}
