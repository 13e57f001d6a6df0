//! Hosting a relay, and many desktops on one.

use std::net::{TcpListener, TcpStream};
use std::process::Stdio;

use adom_e2e::{
    Agent, Desktop, Pending, Rig, executable, http, is_alive, read, signal, wait_until,
};
use serde_json::{Value, json};

#[test]
fn a_supervised_relay_holds_no_pipe_restarts_and_stops() {
    let agent = Agent::idle();
    let cli = agent.cli(&[]);
    let mut piped = std::process::Command::new("sh");
    piped
        .args(["-c", r#""$0" serve --supervise --owner Owner 2>&1 3>&1 | cat"#])
        .arg(executable("adom-desktop"));
    piped
        .env_clear()
        .envs(cli.get_envs().map(|(name, value)| (name, value.unwrap())))
        .stdin(Stdio::null());
    let serving = Pending::start(&mut piped).finish().ok();
    let [relay, watchdog, api] =
        ["pid", "watchdogPid", "httpPort"].map(|field| serving[field].as_u64().unwrap() as u32);
    assert_eq!(agent.run(&["serve", "--supervise"]).ok()["alreadyRunning"], true);

    let code = agent.run(&["setup_desktop"]).ok().text("pairing_code");
    let [owner, other] = ["owner", "other"].map(|name| Desktop::joining(name, &code));
    wait_until("both desktops", || agent.connected().len() == 2);
    signal(relay, "KILL");
    owner.wait_for_log("the relay was restarted after it ended (signal: 9");
    wait_until("the other desktop", || other.log().matches("Connected to").count() == 2);
    assert!(
        !other.log().contains("restarted")
            && read(agent.path(".adom/relay/relay.log")).contains("restarting")
    );
    assert_eq!(http(api as u16, "/health", &[], None).1["ok"], true);

    assert_eq!(agent.run(&["serve", "--stop"]).ok()["stopped"], true);
    wait_until("both to end", || {
        !is_alive(watchdog) && TcpStream::connect(("127.0.0.1", api as u16)).is_err()
    });
    assert_eq!(agent.run(&["serve", "--stop"]).ok()["stopped"], false);
}

#[test]
fn agents_setting_up_at_once_share_one_relay() {
    let agent = Agent::idle();
    let calls = [(); 5].map(|()| agent.begin("setup_desktop", json!({})));
    let replies = calls.map(|call| call.finish().ok());
    assert!(
        replies
            .iter()
            .all(|reply| reply["server_config"] == replies[0]["server_config"])
    );
    assert!(
        replies[0]
            .text("command")
            .starts_with(&format!("adom-bridge connect {}", replies[0].text("pairing_code")))
    );

    let _desktop = Desktop::joining("laptop", &replies[0]["server_config"].to_string());
    agent.wait_for("laptop");
    agent
        .call("setup_desktop", json!({ "url": "https://box.example/proxy/8765/" }))
        .ok();
    assert_eq!(
        agent.run(&["setup_desktop"])["server_config"]["url"],
        "wss://box.example/proxy/8765/"
    );
}

#[test]
fn a_second_relay_starts_only_when_forced_and_a_taken_port_is_named() {
    let agent = Agent::serving();
    assert_eq!(agent.run(&["serve"]).ok()["httpPort"], agent.api_port());
    let second = agent.run(&["serve", "--supervise", "--force-bind"]).ok();
    assert_ne!(second["httpPort"], agent.api_port());
    Pending::start(
        agent
            .cli(&["serve", "--stop"])
            .env("ADOM_HTTP_PORT", second["httpPort"].to_string()),
    )
    .finish()
    .ok();
    agent.run(&["targets"]).ok();

    let taken = TcpListener::bind("127.0.0.1:0").unwrap();
    let mut serve = agent.cli(&["serve", "--supervise", "--force-bind"]);
    serve.env("ADOM_WS_PORT", taken.local_addr().unwrap().port().to_string());
    Pending::start(&mut serve)
        .finish()
        .fails("relay_start_failed")
        .says("ADOM_WS_PORT");
}

#[test]
fn a_call_goes_to_the_named_desktop_or_to_all_and_never_to_a_guess() {
    let agent = Agent::serving();
    assert_eq!(agent.run(&["ping"]).fails("no_desktop")["status"], "busy");
    assert_eq!(agent.run(&["status"]).ok()["clients"], json!([]));
    let [mac, vm] = ["Büro Mac", "vm"].map(|name| Desktop::joining(name, &agent.code()));
    wait_until("both desktops", || agent.connected() == ["Büro Mac", "vm"]);

    let ambiguous = agent.run(&["ping"]).fails("ambiguous_target");
    assert_eq!(
        (&ambiguous["error"], &ambiguous["connected"]),
        (&json!("ambiguous_target"), &json!(["Büro Mac", "vm"]))
    );
    assert_eq!(agent.run(&["--target", "pc", "ping"]).fails("target_not_found")["requested"], "pc");
    assert_eq!(agent.run(&["ping", "--target", "BÜRO mac"]).ok()["name"], "Büro Mac");
    assert_eq!(
        Pending::start(agent.cli(&["ping"]).env("ADOM_TARGET", "vm")).finish()["name"],
        "vm"
    );
    assert_eq!(
        Pending::start(agent.cli(&["--target", "vm", "ping"]).env("ADOM_TARGET", "pc")).finish()["name"],
        "vm"
    );

    agent.run(&["kick_all"]).ok();
    agent.run(&["ping"]).fails("ambiguous_target");

    vm.owner(&["grant", "execute"]);
    let all = agent.run(&["--target", "all", "shell_execute", r#"{"command":"echo hi"}"#]);
    assert_eq!(all["summary"], json!({ "total": 2, "ok": 1, "failed": 1 }));
    assert_eq!(
        [&all["results"]["vm"]["stdout"], &all["results"]["Büro Mac"]["errorCode"]],
        ["hi\n", "reason_required"]
    );

    mac.write("Downloads/log", "mac");
    vm.write("Downloads/log", "vm");
    agent
        .run(&["--target", "all", "pull_file", r#"{"path":"~/Downloads/log","saveTo":"out"}"#])
        .ok();
    assert_eq!(
        [read(agent.path("out/Büro Mac/log")), read(agent.path("out/vm/log"))],
        ["mac", "vm"]
    );
}

#[test]
fn kicked_desktops_come_back() {
    let Rig { agent, proxy, .. } = &Rig::start();
    assert_eq!(agent.run(&["kick_all"]).ok()["kicked"], 1);
    agent.wait_for("laptop");
    assert_eq!((proxy.accepted(), &agent.run(&["ping"]).ok()["echo"]), (2, &json!("pong")));
}

#[test]
fn a_wrong_token_a_taken_name_and_a_revoked_desktop_are_refused() {
    let agent = Agent::serving();
    let code = agent.code();
    let [kept, revoked] = ["kept", "revoked"].map(|name| Desktop::joining(name, &code));
    wait_until("both desktops", || agent.connected().len() == 2);

    let config = agent.run(&["setup_desktop"])["server_config"].clone();
    let altered = |at: usize| {
        let (mut config, mut token) =
            (config.clone(), config["authToken"].as_str().unwrap().to_owned());
        token.replace_range(at..=at, if &token[at..=at] == "A" { "B" } else { "A" });
        config["authToken"] = token.into();
        config.to_string()
    };
    Desktop::joining("guesser", &altered(60)).wait_for_log("join token is wrong");
    Desktop::joining("misled", &altered(0))
        .wait_for_log("not the relay that the pairing code names");
    Desktop::joining("KEPT", &code).wait_for_log("belongs to another computer");

    agent.call("target_revoke", json!({ "name": "Revoked" })).ok();
    revoked.wait_for_log("wrong or was revoked");
    Desktop::joining("latecomer", &code).wait_for_log("wrong or was revoked");
    agent.run(&["kick_all"]).ok();
    wait_until("the other to return", || kept.log().matches("Connected to").count() == 2);
    wait_until("it to be listed", || agent.connected() == ["kept"]);

    let _successor = Desktop::joining("revoked", &agent.code());
    agent.wait_for("revoked");
}

#[test]
fn the_api_needs_its_token_and_refuses_web_pages() {
    let Rig { agent, .. } = &Rig::start();
    let (port, bearer) = (agent.api_port(), format!("Bearer {}", agent.api_token()));
    let post = |headers: &[(&str, &str)], body: Value| {
        http(port, "/command", headers, Some(&body.to_string()))
    };
    let ping = || json!({ "command": "ping" });
    let join_token = format!(
        "Bearer {}",
        agent.run(&["setup_desktop"])["server_config"]["authToken"]
            .as_str()
            .unwrap()
    );

    assert_eq!(
        [post(&[], ping()).0, post(&[("Authorization", &join_token)], ping()).0],
        [401, 401]
    );
    assert_eq!(
        post(
            &[
                ("Origin", "https://site.example"),
                ("Content-Type", "text/plain"),
                ("Authorization", &bearer)
            ],
            ping()
        )
        .0,
        403
    );
    assert_eq!(http(port, "/health", &[("Host", "site.example")], None).0, 403);
    Pending::start(agent.cli(&["ping"]).env("ADOM_AUTH_TOKEN", "wrong"))
        .finish()
        .fails("unauthorized");
    for (port, path) in [(port, "/call"), (agent.link_port(), "/")] {
        assert_eq!(crate::calls::direct_api::upgrade_from_a_web_page(port, path, &bearer), 403);
    }

    let proxied = [("Authorization", bearer.as_str()), ("Host", "box.example")];
    assert_eq!(post(&proxied, ping()).1["echo"], "pong");
    assert_eq!(post(&proxied, json!({ "command": "targets" })).1["count"], 1);
    assert_eq!(post(&proxied, json!({ "command": "ping", "target": "all" })).1["summary"]["ok"], 1);
}

#[test]
fn idle_strangers_do_not_keep_a_desktop_out() {
    let agent = Agent::serving();
    let _strangers: Vec<_> = (0..300)
        .map(|_| TcpStream::connect(("127.0.0.1", agent.link_port())).unwrap())
        .collect();
    let _desktop = Desktop::joining("laptop", &agent.code());
    agent.wait_for("laptop");
}
