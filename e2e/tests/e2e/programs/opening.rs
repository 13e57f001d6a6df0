//! Opening a folder in the real file manager, and a web address in the real browser.

use std::io::{BufRead, BufReader};
use std::net::TcpListener;
use std::time::Duration;

use adom_e2e::{Desktop, Rig, system_program, wait_for, wait_until, write_script};
use serde_json::json;

use super::launching::start_with_own_bin_folder;
use crate::support::pid_in;

/// The flags that keep Chromium off the network, and let it run as root.
const CHROMIUM_FLAGS: [&str; 7] = [
    "--no-sandbox",
    "--no-first-run",
    "--disable-gpu",
    "--disable-background-networking",
    "--disable-component-update",
    "--password-store=basic",
    "'--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1'",
];

/// Gives the owner a Chromium with the profiles "Home" and "Work". It writes its id to `~/pid`.
fn install_chromium(desktop: &Desktop) {
    let chromium = system_program("chromium");
    let flags = CHROMIUM_FLAGS.join(" ");
    let wrapper = format!(r#"echo $$ > pid; exec {} {flags} "$@""#, chromium.display());
    write_script(desktop.path("bin/chromium"), &wrapper);

    let profiles = json!({
        "Default": { "name": "Home" },
        "Profile 2": { "name": "Work", "user_name": "w@example.com" },
    });
    let local_state = json!({ "profile": { "info_cache": profiles } });
    desktop.write(".config/chromium/Local State", local_state.to_string());
}

/// Waits for an HTTP request to reach `server`, and returns its first line.
fn wait_for_request_line(server: &TcpListener) -> String {
    server.set_nonblocking(true).unwrap();
    wait_for("the browser's request", || {
        let (connection, _address) = server.accept().ok()?;
        // A browser may open a spare connection and send nothing on it.
        connection.set_read_timeout(Some(Duration::from_secs(5))).unwrap();
        BufReader::new(connection).lines().next()?.ok()
    })
}

#[test]
fn a_file_is_shown_in_the_real_file_manager_and_never_run() {
    let Rig { agent, desktop, .. } = &Rig::with(&["--virtual-display", "800x600"], |_| {});
    let script = write_script(desktop.path("Downloads/a, b/script.sh"), "touch ~/ran");

    agent.call("desktop_open_folder", json!({ "path": script })).ok();

    wait_until("the file manager to show the folder", || {
        let titles = agent.run(&["desktop_list_windows"]).column("windows", "title");
        titles.iter().any(|title| title.starts_with("a, b"))
    });
    assert!(!desktop.path("ran").exists());

    let missing = agent.call("desktop_open_folder", json!({ "path": "~/Downloads/missing" }));
    missing.fails("not_found");
}

#[test]
fn without_a_session_bus_opening_a_folder_needs_the_permission_to_run_programs() {
    let Rig { agent, .. } = &Rig::with(&[], |desktop| {
        desktop.env.push(("DBUS_SESSION_BUS_ADDRESS", "disabled:".into()));
    });

    let reply = agent.call("desktop_open_folder", json!({ "path": "~/Downloads" }));

    assert_eq!(reply.fails("reason_required")["needs"], json!(["execute"]));
}

#[test]
fn a_web_address_opens_in_the_real_browsers_chosen_profile_and_nothing_else_does() {
    let Rig { agent, desktop, .. } = &start_with_own_bin_folder(&["--virtual-display", "800x600"]);
    for not_a_web_address in [
        "file:///etc/passwd",
        "javascript:alert(1)",
        "--gpu-launcher=evil",
        "/bin/sh",
        "vscode://run",
    ] {
        let args = json!({ "url": not_a_web_address, "reason": "r" });
        agent.call("desktop_open_url", args).fails("invalid_args");
    }

    install_chromium(desktop);
    let listed = agent.run(&["desktop_list_browsers"]).ok();
    let browsers = listed["browsers"].as_array().unwrap();
    let chromium = browsers.iter().find(|browser| browser["name"] == "chromium").unwrap();
    assert!(chromium["version"].is_string(), "{chromium}");
    // `gaia` is the account that is signed in to the profile.
    assert_eq!(chromium["profiles"][1]["gaia"], "w@example.com", "{chromium}");

    let server = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}/a b", server.local_addr().unwrap());
    let open_in_profile = |profile: &str| {
        let args = json!({ "url": url, "browser": "chromium", "profile": profile });
        agent.call("desktop_open_url", args)
    };
    open_in_profile("Work").fails("reason_required");
    desktop.owner(&["grant", "execute"]);
    open_in_profile("../../evil").fails("profile_not_found");
    open_in_profile("Work").ok();

    assert_eq!(wait_for_request_line(&server), "GET /a%20b HTTP/1.1");
    assert!(desktop.path(".config/chromium/Profile 2").is_dir());

    let browser_pid = pid_in(desktop, "pid");
    agent
        .call("process_kill", json!({ "pid": browser_pid, "force": true }))
        .ok();
}
