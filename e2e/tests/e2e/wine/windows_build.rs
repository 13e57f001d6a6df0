//! The Windows executables under Wine, with a Linux relay. Booting Wine is slow, so one test runs them all.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::process::Stdio;

use adom_e2e::{
    Agent, Desktop, Pending, Picture, read, sha256, tree, wait_for, wait_until, write, write_large,
};
use serde_json::{Value, json};

use crate::support::command;

#[test]
fn the_windows_build_works() {
    let (agent, mut desktop) = (Agent::serving(), Desktop::under_wine("pc"));
    desktop.owner(&["connect", &agent.code()]);
    desktop.start(&[]);
    agent.wait_for("pc");
    let mut compile = std::process::Command::new("x86_64-w64-mingw32-gcc");
    compile.args([
        "-municode",
        concat!(env!("CARGO_MANIFEST_DIR"), "/fixtures/shortcut.c"),
        "-lole32",
        "-luuid",
        "-o",
    ]);
    assert!(compile.arg(desktop.path("shortcut.exe")).status().unwrap().success());
    approval(&agent, &desktop);
    let steps =
        [scripts, timeout, jobs, files, paths, programs, notepad, conformance, bridges, own_cli];
    let failures = steps
        .iter()
        .filter(|step| catch_unwind(AssertUnwindSafe(|| step(&agent, &desktop))).is_err());
    assert_eq!(failures.count(), 0);
}

fn approval(agent: &Agent, desktop: &Desktop) {
    assert_eq!(agent.run(&["status"])["desktop"]["os"], "Windows");
    let denied = agent.begin("shell_execute", command("echo denied>> runs"));
    desktop.answer(&["deny"]);
    denied.finish().fails("denied");
    let approved = agent.begin("shell_execute", command("echo approved>> runs"));
    assert_eq!(desktop.answer(&["approve"])["detail"], "echo approved>> runs");
    approved.finish().ok();
    assert_eq!(desktop.read("runs"), "approved\r\n");
    desktop.owner(&["grant", "execute,input"]);
}

fn scripts(agent: &Agent, _: &Desktop) {
    assert_eq!(
        agent.shell(r#"echo "a & b!" %OS%&& echo ^<café^>"#),
        "\"a & b!\" Windows_NT\r\n<café>\r\n"
    );
    assert_eq!(agent.shell("cmd /u /c echo 中文"), "中文\r\n");
    agent
        .call("shell_execute", json!({ "command": "echo a\necho b" }))
        .fails("invalid_args")
        .says("run_script");
    let script = "@echo off\nset WHO=a b\ngoto end\necho skipped\n:end\necho [%WHO%]\necho oops>&2\nexit /b 3";
    let ran = agent.call("run_script", json!({ "script": script, "interpreter": "cmd" }));
    assert_eq!(
        [&ran["stdout"], &ran["stderr"], &ran["exitCode"]],
        [&json!("[a b]\r\n"), &json!("oops\r\n"), &json!(3)]
    );
    let risky = agent
        .call("run_script", json!({ "script": "echo a\nstart \"\" absent.exe" }))
        .fails("popup_risk");
    assert_eq!([&risky["failedAt"], &risky["scriptLine"]], [&json!("popup_scan"), &json!(2)]);
    assert_eq!(
        agent.call("run_script", json!({ "script": "a", "interpreter": "zsh" }))["failedAt"],
        "args"
    );
}

fn running(agent: &Agent, name: &str) -> Value {
    agent.call("process_list", json!({ "name": name })).ok()["count"].clone()
}

fn timeout(agent: &Agent, desktop: &Desktop) {
    // One child has left its parent and lost its mark, so only the job object holds it.
    desktop.write("orphan.cmd", "set ADOM_JOB=\r\nstart /b winemine\r\n");
    let call = agent.begin(
        "shell_execute",
        json!({ "command": "echo begun& cmd /c orphan.cmd >nul& clock& pause", "timeoutSeconds": 15 }),
    );
    wait_until("the orphan", || running(agent, "winemine") == 1);
    assert_eq!(call.finish().fails("timed_out")["partialStdout"], "begun\r\n");
    wait_until("the tree to end", || {
        running(agent, "winemine") == 0 && running(agent, "clock") == 0
    });
}

fn jobs(agent: &Agent, _: &Desktop) {
    let start = |args| agent.call("launch_process", args).ok()["jobId"].clone();
    let job = start(json!({ "command": "cmd", "args": [] }));
    agent
        .call(
            "process_write",
            json!({ "jobId": job, "text": "echo is %OS%\n", "waitFor": "is Windows_NT" }),
        )
        .ok();
    agent
        .call("process_write", json!({ "jobId": job, "text": "exit 7\n" }))
        .ok();
    // Under Wine a program starts on a pseudoconsole, but cannot read or write it.
    for job in [job, start(json!({ "command": "exit 7", "pty": true }))] {
        assert_eq!(agent.call("process_wait", json!({ "jobId": job }))["exitCode"], 7);
    }
}

fn files(agent: &Agent, desktop: &Desktop) {
    write(agent.path("Büro/a b.txt"), "one\r\n");
    let hash = write_large(&write(agent.path("Büro/deep/large"), ""), 8);
    agent
        .call(
            "send_files",
            json!({ "path": agent.path("Büro"), "dest": "%USERPROFILE%/Downloads" }),
        )
        .ok();
    assert_eq!(sha256(&desktop.path("Downloads/Büro/deep/large")), hash);
    let text = r"~\downloads\BÜRO\a b.txt";
    agent
        .call("edit_file", json!({ "path": text, "old": "one", "new": "two" }))
        .ok();
    agent
        .call("pull_file", json!({ "path": "~/Downloads/Büro", "saveTo": "back" }))
        .ok();
    assert_eq!(
        (read(agent.path("back/Büro/a b.txt")), sha256(&agent.path("back/Büro/deep/large"))),
        ("two\r\n".into(), hash)
    );
    agent.call("file_undo", json!({ "path": text })).ok();
    let sync = json!({ "path": "~/Downloads/Büro", "localPath": agent.path("Büro"), "direction": "push", "delete": true });
    std::fs::remove_dir_all(agent.path("Büro/deep")).unwrap();
    assert_eq!(agent.call("sync_dir", sync).ok()["deleted"], 2);
    assert_eq!(desktop.read("Downloads/Büro/a b.txt"), "one\r\n");

    for name in ["A.txt", "a.txt", "aux.c", "ab:stream", "dot."] {
        write(agent.path("odd").join(name), name);
    }
    let sent =
        agent.call("send_files", json!({ "path": agent.path("odd"), "dest": "~/Downloads" }));
    assert_eq!(
        (&sent["success"], sent["errors"].as_array().unwrap().len()),
        (&json!(false), 4),
        "{}",
        *sent
    );
    assert_eq!(tree(desktop.path("Downloads/odd")), [("A.txt".into(), "A.txt".into())].into());
}

fn paths(agent: &Agent, desktop: &Desktop) {
    desktop.write(".ssh/id_rsa", "key");
    desktop.write("Downloads/certificate.pem", "key");
    let home = agent.shell("echo %USERPROFILE%").trim().to_owned();
    let short = agent
        .shell(r"for %f in (Downloads\certificate.pem) do @echo %~sf")
        .trim()
        .to_owned();
    assert!(short.contains('~'), "{short}");
    for (path, code) in [
        (format!(r"\\?\{home}\.ADOM\owner-token"), "human_only"),
        (format!(r"{}/Downloads/../.adom/config.json", home.to_lowercase()), "human_only"),
        (format!(r"{home}\.SSH\ID_RSA"), "reason_required"),
        (short, "reason_required"),
        (format!(r"{home}\Downloads\certificate.pem."), "invalid_args"),
        (format!(r"{home}\Downloads\certificate.pem::$DATA"), "invalid_args"),
        (format!(r"{home}\Downloads\CON"), "invalid_args"),
        (r"\\.\PhysicalDrive0".into(), "invalid_args"),
    ] {
        assert_eq!(agent.call("read_file", json!({ "path": path }))["errorCode"], code, "{path}");
    }
}

fn programs(agent: &Agent, _: &Desktop) {
    agent.shell(r#"reg add "HKCU\Software\Microsoft\Windows\CurrentVersion\App Paths\jotter.exe" /ve /d C:\windows\notepad.exe"#);
    let found = agent.call("find_exe", json!({ "name": "Jotter" })).ok();
    assert_eq!(found["source"], "startmenu");
    agent.shell(r#"shortcut "%APPDATA%\Microsoft\Windows\Start Menu\Programs\Mine Field.lnk" C:\windows\system32\winemine.exe"#);
    assert!(
        agent
            .call("launch", json!({ "path": "mine field" }))
            .ok()
            .text("path")
            .ends_with("winemine.exe")
    );
    agent.call("desktop_wait_for", json!({ "window": "WineMine" })).ok();
    agent.call("process_kill", json!({ "name": "winemine" })).ok();
}

fn notepad(agent: &Agent, desktop: &Desktop) {
    desktop.write("note.txt", "\u{feff}");
    agent
        .call("launch", json!({ "path": "notepad", "args": ["note.txt"] }))
        .ok();
    let listed = || {
        agent.run(&["desktop_list_windows"]).ok()["windows"]
            .as_array()?
            .iter()
            .find(|window| window["title"] == "note.txt - Notepad")
            .cloned()
    };
    let (window, text) =
        (wait_for("Notepad", listed), "y:z#@ é中😀 Pack my box with five dozen liquor jugs");
    agent
        .call("desktop_type", json!({ "hwnd": window["hwnd"], "text": text }))
        .ok();
    agent
        .call("desktop_press_key", json!({ "hwnd": window["hwnd"], "keys": "ctrl+s" }))
        .ok();
    wait_until("the text to be saved", || {
        desktop.read("note.txt").trim_start_matches('\u{feff}') == text
    });
    let (screen, rect) = (
        Picture::open(&agent.run(&["desktop_screenshot_screen"]).ok().text("localFullPath")),
        &window["rect"],
    );
    let middle = |start: &str, length: &str| {
        (rect[start].as_i64().unwrap() + rect[length].as_i64().unwrap() / 2) as u32
    };
    assert_eq!(
        (screen.size, screen.at(middle("x", "w"), middle("y", "h"))),
        ([1280, 800], [255; 3])
    );
    agent
        .call("desktop_ui_window", json!({ "hwnd": window["hwnd"], "action": "close" }))
        .ok();
}

/// Wine has no UI Automation, and does not draw what is covered.
fn conformance(agent: &Agent, desktop: &Desktop) {
    desktop.owner(&["grant", "private"]);
    let report = agent.call("desktop_ui_selftest", json!({ "clipboard": true })).ok();
    assert_eq!(
        report.column("unsupported", "check"),
        [
            "covered window capture",
            "control positions",
            "control actions",
            "passwords stay unread",
            "events"
        ]
    );
}

fn bridges(agent: &Agent, _: &Desktop) {
    assert_eq!(agent.run(&["browser_readiness"]).ok()["ready"], false);
    agent.run(&["browser_list_windows"]).ok();
}

fn own_cli(_: &Agent, desktop: &Desktop) {
    let cli = |args: &[&str]| {
        let mut command = desktop.wine.as_ref().unwrap().ours("adom-desktop", args);
        command.envs([
            ("ADOM_WS_HOST", "127.0.0.1"),
            ("ADOM_WS_PORT", "0"),
            ("ADOM_HTTP_PORT", "0"),
        ]);
        command
    };
    assert_eq!(Pending::start(&mut cli(&["update_status"])).finish().ok()["state"], "idle");
    // This returns only once nothing holds the pipe.
    assert!(
        cli(&["serve", "--supervise"])
            .stderr(Stdio::null())
            .output()
            .unwrap()
            .status
            .success()
    );
    let code = Pending::start(&mut cli(&["setup_desktop"])).finish().ok();
    assert!(code.text("pairing_code").starts_with("adom1_"));
    assert_eq!(Pending::start(&mut cli(&["serve", "--stop"])).finish().ok()["stopped"], true);
}
