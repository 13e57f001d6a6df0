//! Programs on the owner's own computer, and who they say they are.

use std::net::TcpStream;
use std::os::unix::fs::MetadataExt;
use std::os::unix::process::CommandExt;
use std::process::Command;

use adom_e2e::{Desktop, Pending, Rig, executable, http};
use serde_json::json;

fn running() -> Desktop {
    let mut desktop = Desktop::new("laptop");
    desktop.start(&[]);
    desktop
}

/// The status of a WebSocket upgrade that carries a browser's `Origin`.
pub fn upgrade_from_a_web_page(port: u16, path: &str, authorization: &str) -> u16 {
    let request = tungstenite::ClientRequestBuilder::new(
        format!("ws://127.0.0.1:{port}{path}").parse().unwrap(),
    );
    let request = request
        .with_header("Origin", "https://site.example")
        .with_header("Authorization", authorization);
    match tungstenite::client(request, TcpStream::connect(("127.0.0.1", port)).unwrap()) {
        Ok((_, response)) => response.status().as_u16(),
        Err(tungstenite::HandshakeError::Failure(tungstenite::Error::Http(response))) => {
            response.status().as_u16()
        }
        Err(other) => panic!("{other}"),
    }
}

#[test]
fn a_local_program_is_an_agent_with_grants_of_its_own() {
    let Rig { agent, desktop, .. } = &Rig::granting("execute");
    let port = desktop.direct_port();
    assert_eq!(
        http(port, "/health", &[], None).1,
        json!({ "ok": true, "service": "adom-desktop" })
    );
    assert!(
        http(port, "/status", &[], None).1["directApi"]["cliRequired"]
            .as_array()
            .unwrap()
            .contains(&json!("pull_file"))
    );
    assert!(
        http(port, "/commands", &[], None).1["commands"]["shell"]["shell_execute"]["args"]["command"]
            .is_string()
    );

    let shell =
        json!({ "app": "desktop", "command": "shell_execute", "args": { "command": "echo hi" } });
    assert_eq!(desktop.post(&[], shell.clone())["errorCode"], "reason_required");
    desktop.owner(&["grant", "execute", "--to", "local"]);
    assert_eq!(desktop.post(&[], shell)["stdout"], "hi\n");
    assert_eq!(
        desktop.post(&[], json!({ "command": "pull_file", "args": { "path": "~/Downloads" } }))["errorCode"],
        "cli_required"
    );
    assert_eq!(http(port, "/command", &[], Some("{")).0, 400);
    assert_eq!(http(port, "/command", &[], Some(r#"{"command":"pong"}"#)).0, 404);
    assert_eq!(agent.run(&["activity_list"])["activity"], json!([]));
}

#[test]
fn the_cli_finds_the_local_daemon_with_no_relay() {
    let desktop = running();
    desktop.write("Downloads/file", "content");
    let cli = |args: &[&str]| {
        Pending::start(&mut desktop.program(executable("adom-desktop"), args)).finish()
    };
    assert_eq!(cli(&["status"]).ok()["desktop"]["capabilities"], json!(["files", "shell"]));
    cli(&["pull_file", r#"{"path":"~/Downloads/file","saveTo":"copy"}"#]).ok();
    assert_eq!(
        (desktop.read("copy/file"), &desktop.owner(&["log"])["activity"][0]["relay"]),
        ("content".into(), &json!("local"))
    );
}

#[test]
fn a_web_pages_requests_are_refused() {
    let desktop = running();
    let (port, ping) = (desktop.direct_port(), Some(r#"{"command":"ping"}"#));
    assert_eq!(http(port, "/command", &[("Host", &format!("localhost:{port}"))], ping).0, 200);
    for header in [
        ("Origin", "https://site.example"),
        ("Origin", "null"),
        ("Host", "site.example"),
        ("Sec-Fetch-Site", "cross-site"),
    ] {
        assert_eq!(
            http(port, "/command", &[header, ("Content-Type", "text/plain")], ping).0,
            403,
            "{header:?}"
        );
    }
    assert_eq!(upgrade_from_a_web_page(port, "/call", ""), 403);
}

#[test]
fn another_user_gets_nothing() {
    let desktop = running();
    for (name, mode) in
        [("", 0o700), ("owner-token", 0o600), ("identity.json", 0o600), ("journal.sqlite", 0o600)]
    {
        assert_eq!(
            desktop.path(".adom").join(name).metadata().unwrap().mode() & 0o777,
            mode,
            "{name}"
        );
    }
    if desktop.path(".adom").metadata().unwrap().uid() != 0 {
        return eprintln!("only root can make a request as another user");
    }
    let url = format!("http://127.0.0.1:{}/command", desktop.direct_port());
    let status = |user| {
        let mut curl = Command::new("curl");
        curl.args([
            "-qs",
            "--noproxy",
            "*",
            "-o",
            "/dev/null",
            "-w",
            "%{http_code}",
            "-d",
            r#"{"command":"ping"}"#,
            &url,
        ]);
        String::from_utf8(curl.uid(user).output().unwrap().stdout).unwrap()
    };
    assert_eq!([status(0), status(65534)], ["200", "403"]);
}

#[test]
fn a_holder_of_the_owners_token_can_grant_everyone() {
    let Rig { agent, desktop, .. } = &Rig::start();
    let bearer = format!("Bearer {}", desktop.read(".adom/owner-token"));
    let set = |args| {
        desktop.post(
            &[("Authorization", &bearer)],
            json!({ "command": "shell_auto_approve", "args": args }),
        )
    };
    let waiting = agent.begin("shell_execute", crate::support::command("true")).asked();
    assert_eq!(set(json!({ "permanent": true }))["success"], true);
    waiting.finish().ok();
    assert!(
        desktop
            .read(".adom/config.json")
            .contains(r#""shell_auto_approve_permanent": true"#)
    );

    assert_eq!(agent.run(&["desktop_revoke_approvals"]).ok()["revoked"], 1);
    assert!(
        desktop
            .read(".adom/config.json")
            .contains(r#""shell_auto_approve_permanent": false"#)
    );
    agent
        .call("shell_execute", json!({ "command": "true" }))
        .fails("reason_required");
}

#[test]
fn identity_comes_from_arguments_then_the_flag_then_the_environment_or_from_headers() {
    let Rig { agent, desktop, .. } = &Rig::start();
    let logged = |field| desktop.owner(&["log"])["activity"][0][field].clone();
    let in_args = r#"{"caller":{"aiThread":"args\u001b"}}"#;
    for (args, shown) in [
        (&["--ai-thread", "flag", in_args][..], "args\\u{1b}"),
        (&["--ai-thread", "flag"], "flag"),
        (&[], "env"),
    ] {
        Pending::start(
            agent
                .cli(&[&["shell_kill_all"], args].concat())
                .env("ADOM_AI_THREAD", "env"),
        )
        .finish()
        .ok();
        assert_eq!(logged("caller"), shown);
    }
    agent.run(&["shell_kill_all"]).ok();
    assert_eq!(logged("caller"), "unnamed");

    let forwarded = [
        ("X-Adom-Caller-Thread", "tab 3"),
        ("X-Adom-Caller-Reason", "Tidy up."),
        ("X-Adom-Caller-Delegate", "kicad"),
    ];
    desktop.post(&forwarded, json!({ "command": "shell_kill_all" }));
    assert_eq!([logged("caller"), logged("reason")], ["tab 3 (via kicad)", "Tidy up."]);
    desktop.post(
        &forwarded,
        json!({ "command": "shell_kill_all", "args": { "caller": { "aiThread": "kicad bridge (self)" } } }),
    );
    assert_eq!(logged("caller"), "kicad bridge (self)");

    desktop.configure("require_caller_identity", json!(true));
    let refused = agent.run(&["desktop_list_windows"]).fails("caller_identity_required");
    assert!(
        refused["supplyIdentity"]["bestWay"]
            .as_str()
            .unwrap()
            .contains("--ai-thread")
    );
    agent
        .run(&["--ai-thread", "named", "desktop_list_windows"])
        .fails("no_display");
}
