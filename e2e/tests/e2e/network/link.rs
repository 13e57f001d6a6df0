//! The ways that a desktop reaches its relay, and what it does when they fail.

use std::net::TcpStream;
use std::path::Path;
use std::process::{Command, Stdio};

use adom_e2e::{
    Agent, Desktop, Pending, Process, Rig, Sshd, executable, free_port, read, scratch,
    system_program, wait_until, write,
};
use serde_json::json;

#[test]
fn a_silent_link_is_dropped_at_both_ends_and_remade() {
    let Rig { agent, desktop, proxy } = &Rig::granting("execute");
    proxy.refuse(true);
    proxy.stall(0);
    let call = agent.begin("shell_execute", json!({ "command": "echo ran | tee -a runs" }));
    assert_eq!(agent.run(&["ping"]).fails("link_lost")["status"], "timeout");
    desktop.wait_for_log("fell silent");
    wait_until("the relay to notice", || agent.connected().is_empty());

    proxy.refuse(false);
    assert_eq!(call.finish().ok()["stdout"], "ran\n");
    assert_eq!((agent.connected(), desktop.read("runs")), (vec!["laptop".into()], "ran\n".into()));
}

#[test]
fn a_connection_that_stalls_in_its_handshake_is_tried_again() {
    let Rig { agent, desktop, proxy } = &mut Rig::start();
    proxy.stall(1);
    desktop.kill();
    desktop.start(&[]);
    desktop.wait_for_log("no answer in");
    desktop.wait_for_log("Connected to");
    wait_until("it to answer", || agent.run(&["ping"])["success"] == true);
}

#[test]
fn a_returning_desktop_replaces_its_stale_link() {
    let Rig { agent, desktop, proxy } = &mut Rig::start();
    proxy.stall(0);
    desktop.kill();
    desktop.start(&[]);
    desktop.wait_for_log("Connected to");
    agent.run(&["ping"]).ok();
    assert_eq!(agent.connected(), ["laptop"]);
}

fn openssl(folder: &Path, args: &str) {
    let output = Command::new("openssl")
        .args(args.split(' '))
        .current_dir(folder)
        .output()
        .unwrap();
    assert!(output.status.success(), "{output:?}");
}

fn listening(command: &mut Command, port: u16) -> Process {
    let process = Process::spawn(command.stdin(Stdio::null()));
    wait_until("a server to listen", || TcpStream::connect(("127.0.0.1", port)).is_ok());
    process
}

#[test]
fn the_link_and_the_api_pass_a_path_prefixed_tls_proxy_and_https_proxy() {
    let (agent, scratch, tls_port, proxy_port) =
        (Agent::serving(), scratch(), free_port(), free_port());
    let folder = scratch.path();
    let new_key = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2";
    openssl(folder, &format!("{new_key} -subj /CN=test-ca -keyout ca.key -out ca.crt"));
    let leaf = "-addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE";
    openssl(
        folder,
        &format!(
            "{new_key} -subj /CN=box {leaf} -CA ca.crt -CAkey ca.key -keyout box.key -out box.crt"
        ),
    );
    let (link, api, root) = (agent.link_port(), agent.api_port(), folder.display());
    let temp_paths = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"]
        .map(|kind| format!("{kind}_temp_path {root}/{kind};"))
        .concat();
    let nginx = format!(
        "daemon off; master_process off; pid {root}/pid; events {{}} http {{ access_log off; {temp_paths} server {{
           listen 127.0.0.1:{tls_port} ssl; ssl_certificate {root}/box.crt; ssl_certificate_key {root}/box.key;
           proxy_http_version 1.1; proxy_set_header Upgrade $http_upgrade; proxy_set_header Connection upgrade;
           proxy_set_header Host box.example;
           location /proxy/8765/ {{ proxy_pass http://127.0.0.1:{link}/; }}
           location /proxy/8766/ {{ proxy_pass http://127.0.0.1:{api}/; }} }} }}"
    );
    let _nginx = listening(
        Command::new(system_program("nginx"))
            .args(["-e", "stderr", "-c"])
            .arg(write(folder.join("nginx.conf"), nginx)),
        tls_port,
    );
    let tinyproxy = format!(
        "Listen 127.0.0.1\nPort {proxy_port}\nConnectPort {tls_port}\nBasicAuth owner sesame\nLogFile \"{root}/proxy.log\"\n"
    );
    let _tinyproxy = listening(
        Command::new("tinyproxy")
            .args(["-d", "-c"])
            .arg(write(folder.join("tinyproxy.conf"), tinyproxy)),
        proxy_port,
    );

    let code = agent.code_for(&format!("wss://127.0.0.1:{tls_port}/proxy/8765/"));
    Desktop::joining("distrustful", &code).wait_for_log("certificate");
    let env = vec![
        ("SSL_CERT_FILE", format!("{root}/ca.crt")),
        ("HTTPS_PROXY", format!("http://owner:sesame@127.0.0.1:{proxy_port}")),
    ];
    let mut desktop = Desktop::new("laptop");
    desktop.env.clone_from(&env);
    desktop.owner(&["connect", &code]);
    desktop.start(&[]);
    agent.wait_for("laptop");
    assert!(read(folder.join("proxy.log")).contains(&format!("CONNECT 127.0.0.1:{tls_port}")));

    let (elsewhere, hash) =
        (Agent::idle(), adom_e2e::write_large(&desktop.path("Downloads/file"), 8));
    let mut pull = elsewhere.cli(&["pull_file", r#"{"path":"~/Downloads/file"}"#]);
    pull.envs(env)
        .env("ADOM_API", format!("https://127.0.0.1:{tls_port}/proxy/8766/"))
        .env("ADOM_AUTH_TOKEN", agent.api_token());
    assert_eq!(Pending::start(&mut pull).finish().ok()["files"][0]["sha256"], hash);
}

#[test]
fn a_desktop_pairs_and_links_through_ssh_with_no_code() {
    let agent = Agent::idle();
    let ports = ["ADOM_WS_PORT", "ADOM_HTTP_PORT"].map(|name| (name, "0".to_owned()));
    let env = [
        ("ADOM_HOME", agent.path(".adom").display().to_string()),
        ("ADOM_WS_HOST", "127.0.0.1".into()),
    ];
    let sshd = Sshd::start(&[env, ports].concat());
    let mut desktop = Desktop::new("laptop");
    let via = format!(
        "ssh -F {} {} {}",
        sshd.client_config().display(),
        Sshd::HOST,
        executable("adom-desktop").display()
    );
    desktop.owner(&["connect", "--via", &via, "--grant", "input,execute"]);
    desktop.start(&[]);
    agent.wait_for("laptop");
    assert_eq!(agent.shell("echo through ssh"), "through ssh\n");
    assert!(
        agent
            .call("process_list", json!({ "name": "ssh", "limit": 2000 }))
            .column("processes", "parentPid")
            .contains(&desktop.pid().to_string())
    );

    agent.run(&["kick_all"]).ok();
    agent.wait_for("laptop");
    let hash = adom_e2e::write_large(&agent.path("file"), 8);
    assert_eq!(
        agent.call("send_files", json!({ "path": "file" })).ok()["files"][0]["sha256"],
        hash
    );
    assert!(
        desktop
            .try_owner(&["connect", "--via", "false"])
            .unwrap_err()
            .contains("did not reach adom-desktop")
    );
}

#[test]
fn an_agent_adds_a_relay_only_with_leave_and_removing_it_ends_its_grants() {
    let Rig { agent, desktop, .. } = &Rig::start();
    let other = Agent::serving();
    let mut server = other.run(&["setup_desktop"])["server_config"].clone();
    server["name"] = "second".into();
    agent.call("server_add", server.clone()).fails("reason_required");
    assert!(
        !desktop
            .owner(&["log"])
            .to_string()
            .contains(server["authToken"].as_str().unwrap())
    );

    desktop.owner(&["grant", "execute"]);
    let added = agent.call("server_add", server.clone()).ok();
    assert_eq!([&added["created"], &added["connected"]], [true, true]);
    assert_eq!(
        agent
            .call("server_add", json!({ "name": "second", "url": server["url"] }))
            .ok()["created"],
        false
    );
    assert_eq!(
        other.run(&["server_list"]).ok().column("servers", "status"),
        ["connected", "connected"]
    );

    desktop.owner(&["grant", "execute", "--to", "second"]);
    assert_eq!(other.call("server_remove", json!({ "name": "second" })).ok()["wasConnected"], true);
    wait_until("it to leave", || other.connected().is_empty());
    assert_eq!(agent.call("server_remove", json!({ "name": "second" })).ok()["removed"], false);
    agent.call("server_add", server).ok();
    other
        .call("shell_execute", json!({ "command": "true" }))
        .fails("reason_required");
}
