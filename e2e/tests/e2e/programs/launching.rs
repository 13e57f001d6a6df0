//! Finding, starting and ending the owner's programs.

use std::fs::{File, Permissions};
use std::io::{BufRead, BufReader};
use std::net::TcpListener;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::time::SystemTime;

use adom_e2e::{Desktop, Rig, is_alive, system_program, wait_for, wait_until};
use serde_json::json;

use crate::support::pid_in;

fn script(desktop: &Desktop, name: &str, body: &str) -> PathBuf {
    let path = desktop.write(name, format!("#!/bin/sh\n{body}\n"));
    std::fs::set_permissions(&path, Permissions::from_mode(0o755)).unwrap();
    path
}

/// With the owner's `bin` folder first on the PATH.
fn with_own_bin(flags: &[&str]) -> Rig {
    Rig::with(flags, |desktop| {
        desktop
            .env
            .push(("PATH", format!("{}:/usr/bin:/bin", desktop.path("bin").display())))
    })
}

#[test]
fn a_program_is_found_by_name_path_or_newest_glob_match_without_revealing_private_files() {
    let Rig { agent, desktop, .. } = &Rig::start();
    File::open(script(desktop, "Downloads/app [x]/2/tool", ""))
        .unwrap()
        .set_modified(SystemTime::UNIX_EPOCH)
        .unwrap();
    let newest = script(desktop, "Downloads/app [x]/1/tool", "");
    desktop.write("Downloads/app [x]/3/tool", "not executable");
    let find = |args| agent.call("find_exe", args);
    for (args, path, source) in [
        (json!({ "name": "sh" }), PathBuf::from("/usr/bin/sh"), "path"),
        (json!({ "name": "/bin/sh" }), "/bin/sh".into(), "absolute"),
        (json!({ "name": "~/Downloads/app [x]/*/tool" }), newest.clone(), "glob"),
        (json!({ "name": "tool", "searchPaths": ["~/Downloads/app [x]/1"] }), newest, "path"),
    ] {
        let found = find(args).ok();
        assert_eq!(
            (PathBuf::from(found.text("path")).canonicalize().unwrap(), found.text("source")),
            (path.canonicalize().unwrap(), source.into())
        );
    }
    find(json!({ "name": "no-such-program" })).fails("not_found");
    for name in ["~/secret-project/*", "/*/*/home/*/run"] {
        find(json!({ "name": name })).fails("reason_required");
    }
}

#[test]
fn a_launched_program_gets_its_arguments_as_they_are_and_is_the_owners_from_then_on() {
    let Rig { agent, desktop, .. } = &Rig::start();
    agent
        .call("launch", json!({ "path": "no-such-program", "reason": "r" }))
        .fails("not_found");
    let path = script(
        desktop,
        "Downloads/app",
        r#"printf '%s|' "$@" > args; echo $$ > pid; exec sleep 300"#,
    );
    let call = agent
        .begin("launch", json!({ "path": path, "args": ["a b", "$(touch x)"], "reason": "r" }));
    assert_eq!(
        desktop.answer(&["approve", "--for", "1h"])["detail"],
        format!("{} 'a b' '$(touch x)'", path.display())
    );
    let (launched, pid) = (call.finish().ok(), pid_in(desktop, "pid"));
    assert_eq!((&launched["pid"], desktop.read("args")), (&json!(pid), "a b|$(touch x)|".into()));

    agent.call("shell_kill_all", json!({ "all": true })).ok();
    assert_eq!(
        agent
            .call("process_list", json!({ "pid": pid }))
            .ok()
            .column("processes", "name"),
        ["sleep"]
    );
    agent
        .call("process_list", json!({ "pid": pid, "commandLines": true }))
        .fails("reason_required");
    assert_eq!(agent.call("process_kill", json!({ "pid": pid })).ok()["killed"], json!([pid]));
    assert!(!is_alive(pid));
    agent
        .call("process_kill", json!({ "pid": desktop.pid() }))
        .fails("human_only");
    assert_eq!(
        agent
            .call("launch", json!({ "path": "echo", "args": ["hi"], "detached": false }))
            .ok()["stdout"],
        "hi\n"
    );
}

#[test]
fn a_process_that_will_not_end_is_reported_until_it_is_forced() {
    let Rig { agent, desktop, .. } = &Rig::granting("execute");
    let name = format!("stubborn{}", desktop.pid());
    let path = script(desktop, &name, "trap '' TERM; echo $$ > pid; while :; do sleep 0.1; done");
    agent.call("launch", json!({ "path": path })).ok();
    let pid = pid_in(desktop, "pid");
    agent
        .call("process_kill", json!({ "name": name.to_uppercase() }))
        .fails("still_running");
    agent
        .call("process_kill", json!({ "name": name, "force": true }))
        .ok();
    assert!(!is_alive(pid));
}

#[test]
fn a_file_is_shown_in_the_real_file_manager_and_never_run() {
    let Rig { agent, desktop, .. } = &Rig::with(&["--virtual-display", "800x600"], |_| {});
    let trap = script(desktop, "Downloads/a, b/trap.sh", "touch ~/ran");
    agent.call("desktop_open_folder", json!({ "path": trap })).ok();
    wait_until("the file manager", || {
        agent
            .run(&["desktop_list_windows"])
            .column("windows", "title")
            .iter()
            .any(|title| title.starts_with("a, b"))
    });
    assert!(!desktop.path("ran").exists());
    agent
        .call("desktop_open_folder", json!({ "path": "~/Downloads/missing" }))
        .fails("not_found");

    let Rig { agent, .. } = &Rig::with(&[], |desktop| {
        desktop.env.push(("DBUS_SESSION_BUS_ADDRESS", "disabled:".into()))
    });
    assert_eq!(
        agent
            .call("desktop_open_folder", json!({ "path": "~/Downloads" }))
            .fails("reason_required")["needs"],
        json!(["execute"])
    );
}

#[test]
fn a_web_address_opens_in_the_real_browsers_chosen_profile_and_nothing_else_does() {
    let Rig { agent, desktop, .. } = &with_own_bin(&["--virtual-display", "800x600"]);
    for url in [
        "file:///etc/passwd",
        "javascript:alert(1)",
        "--gpu-launcher=evil",
        "/bin/sh",
        "vscode://run",
    ] {
        agent
            .call("desktop_open_url", json!({ "url": url, "reason": "r" }))
            .fails("invalid_args");
    }
    // The flags keep it off the network, and let it run as root.
    let flags = "--no-sandbox --no-first-run --disable-gpu --disable-background-networking --disable-component-update \
        --password-store=basic '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1'";
    script(
        desktop,
        "bin/chromium",
        &format!(r#"echo $$ > pid; exec {} {flags} "$@""#, system_program("chromium").display()),
    );
    desktop.write(".config/chromium/Local State", r#"{"profile":{"info_cache":{"Default":{"name":"Home"},"Profile 2":{"name":"Work","user_name":"w@example.com"}}}}"#);
    let listed = agent.run(&["desktop_list_browsers"]).ok();
    let chromium = listed["browsers"]
        .as_array()
        .unwrap()
        .iter()
        .find(|browser| browser["name"] == "chromium")
        .unwrap();
    assert!(
        chromium["version"].is_string() && chromium["profiles"][1]["gaia"] == "w@example.com",
        "{chromium}"
    );

    let server = TcpListener::bind("127.0.0.1:0").unwrap();
    let open = |profile| {
        agent.call("desktop_open_url", json!({ "url": format!("http://{}/a b", server.local_addr().unwrap()), "browser": "chromium", "profile": profile }))
    };
    open("Work").fails("reason_required");
    desktop.owner(&["grant", "execute"]);
    open("../../evil").fails("profile_not_found");
    open("Work").ok();
    server.set_nonblocking(true).unwrap();
    let request = wait_for("the browser's request", || {
        let (connection, _) = server.accept().ok()?;
        connection
            .set_read_timeout(Some(std::time::Duration::from_secs(5)))
            .unwrap();
        BufReader::new(connection).lines().next()?.ok()
    });
    assert_eq!(request, "GET /a%20b HTTP/1.1");
    assert!(desktop.path(".config/chromium/Profile 2").is_dir());
    agent
        .call("process_kill", json!({ "pid": pid_in(desktop, "pid"), "force": true }))
        .ok();
}

#[test]
fn wsl_and_the_wiki_cli_are_named_when_missing_and_get_exact_arguments_when_there() {
    let Rig { agent, desktop, .. } = &with_own_bin(&[]);
    let (wsl, wiki) = (
        json!({ "distro": "Ubuntu", "user": "me", "scriptB64": "ZWNobyAiJDAgJ3gnIg==" }),
        json!({ "args": ["repo", "-m", "rev B"], "timeoutSec": 9 }),
    );
    assert_eq!(agent.call("wsl_exec", wsl.clone()).fails("wsl_not_installed")["failedAt"], "spawn");
    assert_eq!(agent.call("wsl_exec", json!({ "script": "true" }))["failedAt"], "args");
    agent.call("wiki_exec", wiki.clone()).fails("wiki_cli_missing");

    // Neither exists for Linux, so these only show what the real ones would be given.
    ["bin/wsl.exe", "bin/adom-wiki"]
        .iter()
        .for_each(|name| drop(script(desktop, name, r#"printf '%s|' "$@""#)));
    desktop.owner(&["grant", "execute"]);
    assert_eq!(
        agent.call("wsl_exec", wsl).ok()["stdout"],
        r#"--distribution|Ubuntu|--user|me|--exec|bash|-lc|echo "$0 'x'"|"#
    );
    let ran = agent.call("wiki_exec", wiki).ok();
    assert_eq!(
        (&ran["stdout"], &ran["timedOut"], &ran["timeoutSeconds"]),
        (&json!("repo|-m|rev B|"), &json!(false), &json!(9))
    );
}
