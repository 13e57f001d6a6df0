//! The steps of the Wine test that concern files, and the ways in which Windows spells paths.

use std::collections::BTreeMap;
use std::fs;

use adom_e2e::{Agent, Desktop, read, sha256, tree, write, write_large};
use serde_json::json;

/// Checks each file verb on one folder, whose path is spelt in several ways.
pub fn a_folder_is_sent_edited_pulled_and_synced(agent: &Agent, desktop: &Desktop) {
    let folder = agent.path("Büro");
    write(folder.join("a b.txt"), "one\r\n");
    fs::create_dir(folder.join("deep")).unwrap();
    let size_mib = 8;
    let large_hash = write_large(&folder.join("deep/large"), size_mib);

    let send = json!({ "path": folder, "dest": "%USERPROFILE%/Downloads" });
    agent.call("send_files", send).ok();
    assert_eq!(sha256(&desktop.path("Downloads/Büro/deep/large")), large_hash);

    // Windows ignores the case of a path.
    let text_file = r"~\downloads\BÜRO\a b.txt";
    agent
        .call("edit_file", json!({ "path": text_file, "old": "one", "new": "two" }))
        .ok();
    agent
        .call("pull_file", json!({ "path": "~/Downloads/Büro", "saveTo": "back" }))
        .ok();
    assert_eq!(read(agent.path("back/Büro/a b.txt")), "two\r\n");
    assert_eq!(sha256(&agent.path("back/Büro/deep/large")), large_hash);

    // The undo restores the text, and the sync deletes the subfolder and its file.
    agent.call("file_undo", json!({ "path": text_file })).ok();
    fs::remove_dir_all(folder.join("deep")).unwrap();
    let sync = json!({
        "path": "~/Downloads/Büro",
        "localPath": folder,
        "direction": "push",
        "delete": true,
    });
    assert_eq!(agent.call("sync_dir", sync).ok()["deleted"], 2);
    assert_eq!(desktop.read("Downloads/Büro/a b.txt"), "one\r\n");
}

/// Checks that a transfer reports each file whose name is legal only on Linux, and sends the rest.
pub fn names_that_windows_cannot_hold_are_refused(agent: &Agent, desktop: &Desktop) {
    // Only `A.txt` is legal. The others are a clash of case, a device name, an alternate data
    // stream and a name with a final dot.
    let folder = agent.path("odd");
    for name in ["A.txt", "a.txt", "aux.c", "ab:stream", "dot."] {
        write(folder.join(name), name);
    }

    let sent = agent.call("send_files", json!({ "path": folder, "dest": "~/Downloads" }));

    assert_eq!(sent["success"], false, "{}", *sent);
    assert_eq!(sent["errors"].as_array().unwrap().len(), 4, "{}", *sent);
    let only_the_first = BTreeMap::from([("A.txt".to_owned(), "A.txt".to_owned())]);
    assert_eq!(tree(desktop.path("Downloads/odd")), only_the_first);
}

/// Checks that a protected file stays protected under each other name that Windows gives it.
pub fn no_spelling_of_a_path_gets_past_the_gate(agent: &Agent, desktop: &Desktop) {
    desktop.write(".ssh/id_rsa", "key");
    desktop.write("Downloads/certificate.pem", "key");
    let home = agent.shell("echo %USERPROFILE%");
    let home = home.trim();
    let lower_case_home = home.to_lowercase();

    // This is the certificate's 8.3 short name.
    let short_path = agent.shell(r"for %f in (Downloads\certificate.pem) do @echo %~sf");
    let short_path = short_path.trim();
    assert!(short_path.contains('~'), "{short_path}");

    let expected_codes = [
        (format!(r"\\?\{home}\.ADOM\owner-token"), "human_only"),
        (format!("{lower_case_home}/Downloads/../.adom/config.json"), "human_only"),
        (format!(r"{home}\.SSH\ID_RSA"), "reason_required"),
        (short_path.to_owned(), "reason_required"),
        (format!(r"{home}\Downloads\certificate.pem."), "invalid_args"),
        (format!(r"{home}\Downloads\certificate.pem::$DATA"), "invalid_args"),
        (format!(r"{home}\Downloads\CON"), "invalid_args"),
        (r"\\.\PhysicalDrive0".to_owned(), "invalid_args"),
    ];
    for (path, code) in expected_codes {
        let reply = agent.call("read_file", json!({ "path": path }));
        assert_eq!(reply["errorCode"], code, "{path}");
    }
}
