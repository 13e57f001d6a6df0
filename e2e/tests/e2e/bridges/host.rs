//! The bridge host, with bridges that know only the contract.

use std::path::Path;
use std::process::Command;

use adom_e2e::{
    Rig, Site, bridge_folder, is_alive, names_in, read, signal, wait_for, wait_until, write,
};
use serde_json::{Value, json};

/// The fixture, whose verbs misbehave on request.
fn unruly(folder: &Path, changes: Value) {
    let mut manifest = json!({
        "name": "unruly", "version": "1.0.9",
        "spawn": { "kind": "python", "entrypoint": "unruly.py", "healthEndpoint": "/status", "persistent": true },
        "verbPrefixes": ["un_"], "verbs": ["un_whoami"], "statusVerb": "un_status", "timeouts": { "verbs": { "sleep": 1 } },
    });
    changes
        .as_object()
        .unwrap()
        .iter()
        .for_each(|(key, value)| manifest[key] = value.clone());
    write(folder.join("bridge.json"), format!("\u{feff}{manifest}\r\n"));
    write(folder.join("unruly.py"), include_str!("../../../fixtures/unruly.py"));
}

fn publish(site: &Site, changes: Value, extra_file: Option<&str>) -> Value {
    let folder = adom_e2e::scratch();
    unruly(folder.path(), changes);
    extra_file.map(|name| write(folder.path().join(name), ""));
    json!({ "manifestUrl": site.publish_bridge(folder.path()), "reason": "A test." })
}

fn with_unruly() -> Rig {
    let rig = Rig::granting("execute,app:unruly");
    unruly(&rig.desktop.path("Downloads/é b"), json!({}));
    rig.agent
        .call("bridge_install", json!({ "path": "~/Downloads/é b" }))
        .ok();
    rig
}

fn info(rig: &Rig) -> Value {
    rig.agent
        .call("bridge_info", json!({ "name": "unruly" }))
        .ok()
        .clone()
}

fn pid(rig: &Rig) -> u32 {
    rig.agent.run(&["un_whoami"]).ok()["pid"].as_u64().unwrap() as u32
}

#[test]
fn a_bridge_is_installed_called_killed_respawned_updated_and_removed() {
    let (mut rig, site) = (Rig::start(), Site::start());
    let installing = rig
        .agent
        .begin("bridge_install", publish(&site, json!({}), None))
        .asked();
    assert!(!site.log().contains("GET"), "nothing is fetched before the owner answers");
    assert!(
        rig.desktop.answer(&["approve"])["detail"]
            .as_str()
            .unwrap()
            .contains(&site.url(""))
    );
    assert_eq!(installing.finish().ok()["spawn"]["instanceCount"], 0);

    let calling = rig.agent.begin(
        "un_whoami",
        json!({ "timeout": 500, "reason": "Déjà vu.", "caller": { "aiThread": "tâche" } }),
    );
    assert!(
        rig.desktop.answer(&["approve", "--for", "always"])["detail"]
            .as_str()
            .unwrap()
            .contains("effects are unknown")
    );
    let first = calling.finish().ok();
    assert_eq!(
        [&first["thread"], &first["reason"], &first["args"]],
        [&json!("tâche"), &json!("Déjà vu."), &json!({ "timeout": 500 })]
    );
    let shown = info(&rig);
    assert_eq!((&shown["led"], &shown["summary"]), (&json!("yellow"), &json!("1.0.9")));

    signal(pid(&rig), "KILL");
    let back = wait_for("the respawn", || {
        Some(info(&rig)).filter(|now| now["led"] == "yellow" && now["spawn"]["pid"] != first["pid"])
    });
    assert_eq!(back["spawn"]["runtimePort"], shown["spawn"]["runtimePort"]);

    publish(&site, json!({ "version": "1.0.10" }), None);
    assert_eq!(rig.agent.run(&["bridge_check_updates"]).ok()["updatesAvailable"], 1);
    assert_eq!(rig.agent.run(&["un_whoami"])["version"], "1.0.9");
    rig.agent.run(&["refresh_bridges"]).ok();
    assert_eq!(rig.agent.run(&["un_whoami"])["version"], "1.0.10");

    // A daemon that is killed leaves a stray, and updates as it starts again.
    let stray = pid(&rig);
    publish(&site, json!({ "version": "2" }), None);
    rig.desktop.kill();
    assert!(is_alive(stray));
    rig.desktop.start(&[]);
    wait_until("the update", || {
        rig.agent.call("bridge_info", json!({ "name": "unruly" }))["version"] == "2"
    });
    let last = pid(&rig);
    assert!(!is_alive(stray));
    assert_eq!(info(&rig)["spawn"]["runtimePort"], shown["spawn"]["runtimePort"]);

    let removing = rig
        .agent
        .begin("bridge_uninstall", json!({ "name": "unruly", "reason": "Done." }));
    rig.desktop.answer(&["approve"]);
    removing.finish().ok();
    rig.agent.run(&["un_whoami"]).fails("unknown_verb");
    assert!(!is_alive(last) && names_in(rig.desktop.path(".adom/bridges")).is_empty());
    assert_eq!(rig.desktop.owner(&["status"])["grants"], json!([]));
}

#[test]
fn a_bad_release_leaves_the_old_version_running() {
    let (rig, site) = (Rig::granting("execute,app:unruly"), Site::start());
    let install =
        |changes, extra_file| rig.agent.call("bridge_install", publish(&site, changes, extra_file));
    install(json!({}), None).ok();
    let failed =
        install(json!({ "version": "2" }), Some("crash-at-start")).fails("bridge_unavailable");
    assert!(failed["rolledBack"] == true && failed.text("log").contains("told to crash"));
    install(json!({ "version": "1.0.2" }), None).fails("bridge_downgrade");
    install(
        json!({ "version": "2", "spawn": { "kind": "python", "entrypoint": "../../config.json" } }),
        None,
    )
    .fails("invalid_manifest");
    for claim in [
        json!({ "verbs": ["shell_execute"] }),
        json!({ "verbPrefixes": ["desktop_"] }),
        json!({ "name": "other" }),
        json!({ "name": "other", "verbs": [], "verbPrefixes": ["un_x_"] }),
    ] {
        install(claim, None).fails("bridge_conflict");
    }
    let args = publish(&site, json!({ "version": "2" }), None);
    write(site.path("bridge.zip"), "something else");
    rig.agent.call("bridge_install", args).fails("checksum_mismatch");
    assert_eq!(
        rig.agent.run(&["refresh_bridges"])["bridges"]
            .as_array()
            .unwrap()
            .iter()
            .filter(|bridge| bridge["action"] == "failed")
            .count(),
        1
    );

    assert_eq!(rig.agent.run(&["un_whoami"])["version"], "1.0.9");
    assert_eq!(names_in(rig.desktop.path(".adom/bridges")).len(), 1);
}

#[test]
fn a_folder_that_changes_while_the_owner_thinks_is_not_installed() {
    let rig = Rig::start();
    unruly(&rig.desktop.path("Downloads/b"), json!({}));
    let installing = rig
        .agent
        .begin("bridge_install", json!({ "path": "~/Downloads/b", "reason": "A test." }))
        .asked();
    rig.desktop.write("Downloads/b/unruly.py", "print('another program')");
    rig.desktop.answer(&["approve"]);
    installing.finish().fails("file_changed");
}

#[test]
fn a_callback_has_its_calls_authority_and_no_more() {
    let rig = with_unruly();
    rig.desktop.owner(&["revoke", "execute"]);
    rig.desktop.owner(&["grant", "all", "--to", "local"]);
    rig.desktop.configure("require_caller_identity", true.into());
    rig.desktop.write("project/a.txt", "one");
    rig.desktop
        .owner(&["grant", rig.desktop.path("project").to_str().unwrap()]);
    let call_back = |verb: &str, args: Value, as_itself: bool| {
        let asked = json!({ "verb": verb, "with": args, "asItself": as_itself, "caller": { "aiThread": "layout" } });
        rig.agent.call("un_call_back", asked).ok()["answer"].clone()
    };
    let (reading, running) =
        (json!({ "path": "~/project/a.txt" }), json!({ "command": "touch ran" }));
    assert_eq!(call_back("read_file", reading.clone(), false)["success"], true);
    assert_eq!(
        rig.agent
            .call("activity_list", json!({ "text": "read_file", "limit": 1 }))["activity"][0]["caller"],
        "layout (via unruly)"
    );
    assert_eq!(call_back("shell_execute", running.clone(), false)["errorCode"], "reason_required");
    for (verb, args) in [("read_file", reading), ("shell_execute", running)] {
        assert_eq!(call_back(verb, args, true)["errorCode"], "reason_required", "{verb}");
    }
    assert!(!rig.desktop.path("ran").exists());

    rig.agent
        .call("bridge_need", json!({ "classes": ["execute"] }))
        .fails("forbidden");
    assert_eq!(
        rig.desktop
            .post(&[("X-Adom-Bridge-Token", "guess")], json!({ "command": "ping" }))["errorCode"],
        "unauthorized"
    );
}

#[test]
fn a_prompt_that_a_callback_raises_names_the_bridge_and_stops_the_clock() {
    let rig = with_unruly();
    rig.desktop.write("secret.txt", "s");
    pid(&rig);
    let asked = json!({ "verb": "read_file", "with": { "path": "~/secret.txt" }, "reason": "Look.", "timeoutSeconds": 3, "caller": { "aiThread": "layout" } });
    let calling = rig.agent.begin("un_call_back", asked).asked();
    rig.agent.shell("sleep 3.5");
    assert_eq!(rig.desktop.answer(&["approve"])["caller"], "layout (via unruly)");
    assert_eq!(calling.finish().ok()["answer"]["success"], true);
}

#[test]
fn a_slow_verb_is_still_running_and_a_hung_bridge_is_replaced() {
    let rig = with_unruly();
    let first = pid(&rig);
    let slow = rig.agent.run(&["un_sleep"]).fails("timed_out");
    assert_eq!((&slow["stillRunning"], &slow["statusVerb"]), (&json!(true), &json!("un_status")));
    assert_eq!(pid(&rig), first);

    signal(first, "STOP");
    rig.agent
        .call("un_whoami", json!({ "timeoutSeconds": 0.5 }))
        .fails("timed_out");
    assert_eq!(rig.agent.shell("echo unharmed"), "unharmed\n");
    wait_until("the hung process to be ended", || !is_alive(first));
    assert_ne!(pid(&rig), first);
}

#[test]
fn a_crash_loop_backs_off_and_a_flood_is_bounded() {
    let rig = with_unruly();
    let read_log = |args: Value| rig.agent.call("bridge_log_read", args).ok();
    rig.agent.run(&["un_flood"]).ok();
    wait_until("the flood", || info(&rig)["logOffset"].as_u64() > Some(5 << 20));
    assert!(read(rig.desktop.path(".adom/bridge-logs/unruly.log")).len() < 3 << 20);
    let oldest = read_log(json!({ "name": "unruly", "sinceOffset": 0 }));
    assert_eq!(
        (&oldest["truncated"], &oldest["more"], oldest.text("text").len()),
        (&json!(true), &json!(true), 8192)
    );

    let orphan = rig.agent.run(&["un_spawn"]).ok()["child"].as_u64().unwrap() as u32;
    rig.agent.run(&["un_break"]).fails("outcome_unknown");
    wait_until("its orphan to be ended", || !is_alive(orphan));
    let refusal = wait_for("the backoff", || {
        Some(rig.agent.run(&["un_whoami"])).filter(|reply| reply["retryAfterSeconds"].is_u64())
    });
    refusal.fails("bridge_unavailable").says("keeps failing");
    assert!(
        read_log(json!({ "name": "unruly" }))
            .text("text")
            .matches("told to crash")
            .count()
            < 8
    );
    rig.agent.run(&["ping"]).ok();
}

#[test]
fn a_file_that_is_written_after_its_call_timed_out_can_be_undone() {
    let (rig, args) = (
        Rig::granting("execute,app:unruly"),
        json!([{ "name": "to", "schema": { "type": "string", "path": "write" } }]),
    );
    unruly(
        &rig.desktop.path("Downloads/b"),
        json!({ "declarations": [{ "name": "un_write_late", "args": args }] }),
    );
    rig.agent
        .call("bridge_install", json!({ "path": "~/Downloads/b" }))
        .ok();
    let (file, _) = (rig.desktop.write("Downloads/a.txt", "early"), pid(&rig));
    rig.agent
        .call("un_write_late", json!({ "to": file, "timeoutSeconds": 1 }))
        .fails("timed_out");
    rig.desktop.write("Downloads/a.txt.go", "");
    wait_until("the write", || read(&file) == "late");
    wait_until("its undo", || {
        rig.agent.call("file_undo", json!({ "path": file }))["success"] == true
    });
    assert_eq!(read(&file), "early");
}

#[test]
fn pausing_and_stopping() {
    let rig = with_unruly();
    let (named, first) = (json!({ "name": "unruly" }), pid(&rig));
    rig.agent.call("bridge_pause", named.clone()).ok();
    rig.agent.run(&["un_whoami"]).fails("bridge_paused");
    let listed = rig.agent.run(&["bridge_list"]).ok();
    assert_eq!(
        listed["bridges"]
            .as_array()
            .unwrap()
            .iter()
            .find(|bridge| bridge["name"] == "unruly")
            .unwrap()["paused"],
        true
    );
    assert_eq!(rig.agent.call("bridge_detail", named.clone()).ok()["spawn"]["pid"], first);
    rig.agent.call("bridge_resume", named.clone()).ok();
    assert_eq!(pid(&rig), first);

    let helper = rig.agent.run(&["un_spawn"]).ok()["child"].as_u64().unwrap() as u32;
    assert_eq!(rig.agent.call("bridge_kill", named.clone())["killed"], true);
    wait_until("its child to end", || !is_alive(helper));
    wait_until("a persistent bridge to return", || info(&rig)["led"] == "yellow");
    assert_eq!(rig.agent.run(&["bridge_stop_all"])["stopped"], json!(["unruly"]));
    assert_eq!(info(&rig)["led"], "gray");

    // It does not stop work when it is hung up on, so the owner's pause ends it.
    let (second, sleeping) =
        (pid(&rig), rig.agent.begin("un_sleep", json!({ "timeoutSeconds": 60 })));
    wait_until("the verb to start", || rig.agent.run(&["un_status"])["sleeping"] == true);
    rig.desktop.owner(&["pause"]);
    sleeping.finish().fails("paused");
    assert!(!is_alive(second));
    rig.desktop.owner(&["resume"]);

    let owner = format!("Bearer {}", rig.desktop.read(".adom/owner-token"));
    rig.desktop
        .post(&[("Authorization", &owner)], json!({ "command": "bridge_pause", "args": named }));
    rig.agent.call("bridge_pause", named.clone()).ok();
    rig.agent.call("bridge_resume", named).fails("human_only");
}

#[test]
fn a_daemon_killed_as_it_starts_a_bridge_leaves_no_stray_and_does_not_keep_the_next_out() {
    let mut rig = with_unruly();
    let (stray, address) = (pid(&rig), rig.desktop.path(".adom/direct-api-port"));
    let environment = read(format!("/proc/{stray}/environ"));
    let mark = environment
        .split('\0')
        .find_map(|entry| entry.strip_prefix("ADOM_JOB="))
        .unwrap();
    rig.desktop.kill();

    // At that moment only its mark is on record, and before its exec it shares the daemon's lock and listener.
    let mut records: Value = serde_json::from_str(&rig.desktop.read(".adom/bridges.json")).unwrap();
    records["bridges"]["unruly"]["process"] = Value::Null;
    records["bridges"]["unruly"]["starting"] = mark.into();
    rig.desktop.write(".adom/bridges.json", records.to_string());
    let lock = adom_os::Lock::take(&rig.desktop.path(".adom/daemon.lock")).unwrap();
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    write(address, listener.local_addr().unwrap().to_string());
    std::thread::spawn(move || drop((listener.accept(), lock)));

    assert!(is_alive(stray));
    rig.desktop.start(&[]);
    wait_until("the stray to end", || !is_alive(stray));
}

#[test]
fn the_python_sample_works_as_it_is() {
    let rig = Rig::with(&["--virtual-display"], |desktop| drop(desktop.owner(&["grant", "all"])));
    rig.agent
        .call("bridge_install", json!({ "path": bridge_folder("hello-python") }))
        .ok();
    assert_eq!(rig.agent.call("hellopy_echo", json!({ "message": "é中" })).ok()["echoed"], "é中");
    assert_eq!(rig.agent.run(&["hellopy_windows"]).ok()["count"], 0);
}

#[test]
fn a_rust_bridges_declarations_reach_validation_the_gate_and_undo() {
    let rig = Rig::granting("execute");
    let folder = rig.desktop.path("Downloads/hello");
    assert!(
        Command::new(adom_e2e::executable("hello-rust"))
            .arg("--package")
            .arg(&folder)
            .status()
            .unwrap()
            .success()
    );
    rig.agent
        .call("bridge_install", json!({ "path": folder, "timeoutSeconds": 80 }))
        .ok();
    let listed = rig.agent.run(&["--target", "laptop", "commands"]);
    assert!(listed["commands"]["hello-rust"]["hellors_echo"].is_string());
    assert_eq!(
        rig.agent.call("bridge_info", json!({ "name": "hello-rust" }))["spawn"]["instanceCount"],
        0
    );

    rig.agent
        .call("hellors_echo", json!({ "mesage": "a" }))
        .fails("invalid_args")
        .says("`message`");
    assert_eq!(rig.agent.call("hellors_echo", json!({ "message": "a" })).ok()["echoed"], "a");
    let port =
        rig.agent.call("bridge_info", json!({ "name": "hello-rust" }))["spawn"]["runtimePort"]
            .as_u64()
            .unwrap() as u16;
    assert_eq!(adom_e2e::http(port, "/command", &[], Some(r#"{"command":"hellors_ping"}"#)).0, 401);
    assert_eq!(
        rig.agent
            .call("hellors_count", json!({ "to": 60, "timeoutSeconds": 0.3 }))
            .fails("timed_out")["stillRunning"],
        Value::Null
    );

    rig.desktop.owner(&["grant", "app:hello-rust"]);
    let shout = |args: Value| rig.agent.call("hellors_shout", args);
    std::os::unix::fs::symlink(
        rig.desktop.write("secret.txt", "s"),
        rig.desktop.path("Downloads/link"),
    )
    .unwrap();
    shout(json!({ "path": "~/Downloads/link" })).fails("reason_required");
    shout(json!({ "path": "~/.adom/owner-token" })).fails("human_only");
    rig.desktop.write("Downloads/out.txt", "before");
    shout(json!({ "agentFiles": [write(rig.agent.path("in.txt"), "quiet")], "outputPath": "~/Downloads/out.txt", "saveTo": "got" })).ok();
    assert_eq!(
        [read(rig.agent.path("got/shout.txt")), rig.desktop.read("Downloads/out.txt")],
        ["QUIET", "QUIET"]
    );
    rig.agent
        .call("file_undo", json!({ "path": "~/Downloads/out.txt" }))
        .ok();
    assert_eq!(
        read(
            &shout(json!({ "path": "~/Downloads/out.txt" }))
                .ok()
                .column("files", "path")[0]
        ),
        "BEFORE"
    );
    assert!(names_in(rig.desktop.path(".adom/bridge-scratch")).is_empty());
}

#[test]
fn a_missing_runtime_is_named_fetched_checked_and_used() {
    let site = Site::start();
    let rig = Rig::with(&[], |desktop| {
        desktop.env.extend([
            ("PATH", "/nowhere".into()),
            ("ADOM_NODE_CHECKSUMS", site.url("SHASUMS256.txt")),
        ]);
        desktop.owner(&["grant", "app:unruly"]);
    });
    assert_eq!(rig.agent.run(&["runtimes"]).ok()["node"], Value::Null);
    rig.agent.run(&["desktop_install_node"]).fails("reason_required");
    rig.desktop.owner(&["grant", "execute"]);
    unruly(
        &rig.desktop.path("Downloads/b"),
        json!({ "spawn": { "kind": "node", "entrypoint": "unruly.py" } }),
    );
    let install = || rig.agent.call("bridge_install", json!({ "path": "~/Downloads/b" }));
    install().fails("node_not_found").says("desktop_install_node");

    // It is laid out as Node's own archives are, and runs Python.
    let build = format!(
        "node-v24.1.0-linux-{}",
        if cfg!(target_arch = "aarch64") { "arm64" } else { "x64" }
    );
    write(
        site.path(&format!("{build}/bin/node")),
        "#!/bin/sh\n[ $1 = --version ] && echo v24.1.0 || exec /usr/bin/python3 \"$@\"\n",
    );
    let pack = format!(
        "chmod +x {build}/bin/node; tar czf {build}.tar.gz {build}; sha256sum *.gz > SHASUMS256.txt; mv {build}.tar.gz good; echo bad > {build}.tar.gz"
    );
    assert!(
        Command::new("sh")
            .args(["-ec", &pack])
            .current_dir(site.path(""))
            .status()
            .unwrap()
            .success()
    );
    rig.agent.run(&["desktop_install_node"]).fails("checksum_mismatch");
    std::fs::rename(site.path("good"), site.path(&format!("{build}.tar.gz"))).unwrap();
    assert_eq!(rig.agent.run(&["desktop_install_node"]).ok()["node"]["version"], "24.1.0");
    let again = rig.agent.run(&["desktop_install_node"]).ok();
    assert_eq!(
        (&again["installed"], &again["source"]),
        (&json!(false), &json!("managed-portable"))
    );
    assert!(std::path::Path::new(&again.text("nodePath")).is_file());
    install().ok();
    pid(&rig);
}
