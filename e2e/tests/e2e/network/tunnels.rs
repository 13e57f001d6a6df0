//! Both sides share this machine's loopback, so a tunnel here always finds its service's own port taken.

use std::io::{ErrorKind, Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::process::{Command, Stdio};

use adom_e2e::{
    Process, Reply, Rig, Sshd, descriptors, free_port, peak_data_mb, wait_for, wait_until, write,
};
use serde_json::{Value, json};

/// A server that runs `serve` on each connection.
fn server(serve: fn(TcpStream) -> std::io::Result<()>) -> u16 {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = listener.local_addr().unwrap().port();
    std::thread::spawn(move || {
        listener
            .incoming()
            .flatten()
            .for_each(|connection| drop(std::thread::spawn(move || serve(connection))))
    });
    port
}

/// Answers only once its client has finished sending.
fn echo_at_end(mut connection: TcpStream) -> std::io::Result<()> {
    let mut request = Vec::new();
    connection.read_to_end(&mut request)?;
    connection.write_all(&request)
}

fn flood(mut connection: TcpStream) -> std::io::Result<()> {
    std::io::copy(&mut std::io::repeat(7), &mut connection).map(drop)
}

fn exchange(port: u16, request: &[u8]) -> std::io::Result<Vec<u8>> {
    let (mut connection, mut answer) = (TcpStream::connect(("127.0.0.1", port))?, Vec::new());
    connection.set_read_timeout(Some(adom_e2e::PATIENCE))?;
    connection
        .write_all(request)
        .and_then(|()| connection.shutdown(Shutdown::Write))?;
    connection.read_to_end(&mut answer).map(|_| answer)
}

fn echoes(port: u16) -> bool {
    exchange(port, b"hello").is_ok_and(|answer| answer == b"hello")
}

fn tunnel(rig: &Rig, sub: &str, args: Value) -> Reply {
    rig.agent.run(&["tunnel", sub, &args.to_string()])
}

fn open(rig: &Rig, service: u16, reverse: bool) -> u16 {
    tunnel(rig, "open", json!({ "to": format!("127.0.0.1:{service}"), "reverse": reverse })).ok()["localPort"]
        .as_u64()
        .unwrap() as u16
}

#[test]
fn a_real_ssh_login_and_a_real_web_server_work_through_tunnels() {
    let (rig, sshd, web_port) = (Rig::granting("private"), Sshd::start(&[]), free_port());
    let mut ssh = Command::new("ssh");
    ssh.arg("-F").arg(sshd.client_config()).args([
        "-p",
        &open(&rig, sshd.port, false).to_string(),
        Sshd::HOST,
        "echo logged in",
    ]);
    assert_eq!(ssh.output().unwrap().stdout, b"logged in\n");

    write(rig.desktop.path("site/page.txt"), "from the desktop");
    let args =
        ["-m", "http.server", &web_port.to_string(), "--bind", "127.0.0.1", "--directory", "site"];
    let _web = Process::spawn(
        rig.desktop
            .program("python3".into(), &args)
            .stdout(Stdio::null())
            .stderr(Stdio::null()),
    );
    wait_until("the web server", || TcpStream::connect(("127.0.0.1", web_port)).is_ok());
    for reverse in [false, true] {
        let url = format!("http://127.0.0.1:{}/page.txt", open(&rig, web_port, reverse));
        assert_eq!(
            Command::new("curl")
                .args(["-qsf", "--noproxy", "*", &url])
                .output()
                .unwrap()
                .stdout,
            b"from the desktop"
        );
    }
}

#[test]
fn an_answer_sent_after_the_clients_half_close_arrives_whole() {
    let (rig, service) = (Rig::granting("private"), server(echo_at_end));
    let request: Vec<u8> = (0..5_000_000u32).map(|index| (index % 251) as u8).collect();
    for reverse in [false, true] {
        assert!(exchange(open(&rig, service, reverse), &request).unwrap() == request);
    }
}

#[test]
fn a_tunnel_asks_first_prefers_its_services_port_and_names_the_leg_that_fails() {
    let rig = Rig::start();
    let service = TcpListener::bind("127.0.0.2:0").unwrap();
    let (to, port) =
        (service.local_addr().unwrap().to_string(), service.local_addr().unwrap().port());
    tunnel(&rig, "open", json!({ "to": to })).fails("reason_required");
    tunnel(&rig, "open", json!({})).fails("invalid_args").says("Example");
    assert_eq!(
        tunnel(&rig, "open", json!({ "to": format!("127.0.0.1:{}", free_port()) }))["failedLeg"],
        "upstream-refused"
    );
    rig.agent
        .run(&["--target", "all", "tunnel", "open", &json!({ "to": to }).to_string()])
        .fails("invalid_args");
    assert_eq!(rig.agent.run(&["tunnel_list"]).ok()["leaks"], json!([]));

    let call = rig
        .agent
        .begin("tunnel", json!({ "sub": "open", "to": to, "reason": "Preview." }));
    assert!(
        rig.desktop.answer(&["approve"])["detail"]
            .as_str()
            .unwrap()
            .contains(&to)
    );
    let opened = call.finish().ok();
    assert_eq!(
        (&opened["localPort"], &opened["fellBack"], &opened["listening"]),
        (&json!(port), &json!(null), &json!(true))
    );
    assert!(
        opened["_next"][1]
            .as_str()
            .unwrap()
            .contains(&opened["tunnelId"].to_string())
    );
    assert_eq!(rig.desktop.owner(&["status"])["tunnels"].as_array().unwrap().len(), 1);

    assert_eq!(
        tunnel(&rig, "check", json!({ "tunnelId": opened["tunnelId"] })).ok()["upstreamReachable"],
        true
    );
    drop(service);
    assert_eq!(tunnel(&rig, "check", json!({}))["failedLeg"], "upstream-refused");
    assert!(exchange(port, b"").is_err());
    assert_eq!(
        rig.agent.call("tunnel_close", json!({ "local": port })).ok()["closed"],
        json!([opened["tunnelId"]])
    );
    wait_until("the port to close", || TcpStream::connect(("127.0.0.1", port)).is_err());
}

#[test]
fn tunnels_go_down_with_the_link_and_come_back_on_the_same_ports() {
    let (mut rig, service, endless) =
        (Rig::granting("private"), server(echo_at_end), server(flood));
    let ports = [false, true].map(|reverse| open(&rig, service, reverse));
    let mut download = TcpStream::connect(("127.0.0.1", open(&rig, endless, false))).unwrap();
    download.read_exact(&mut [0; 1000]).unwrap();
    rig.proxy.refuse(true);
    rig.proxy.cut();
    assert_eq!(
        std::io::copy(&mut download, &mut std::io::sink()).unwrap_err().kind(),
        ErrorKind::ConnectionReset
    );
    wait_until("the port to close", || TcpStream::connect(("127.0.0.1", ports[0])).is_err());
    assert_eq!(tunnel(&rig, "list", json!({})).column("tunnels", "relayConnected"), ["false"; 3]);
    assert_eq!(tunnel(&rig, "check", json!({ "local": ports[1] }))["failedLeg"], "relay-to-ad");

    rig.proxy.refuse(false);
    wait_until("both to work again", || ports.into_iter().all(echoes));
    rig.agent.kill_relay();
    rig.agent.start_relay();
    wait_until("both to work after the restart", || ports.into_iter().all(echoes));
    assert_eq!((open(&rig, service, false), rig.agent.connected().len()), (ports[0], 1));
}

#[test]
fn a_desktop_that_returns_past_a_stalled_link_has_its_tunnels_ports_again() {
    let (mut rig, service) = (Rig::granting("private"), server(echo_at_end));
    let ports = [false, true].map(|reverse| open(&rig, service, reverse));
    rig.proxy.stall(0);
    rig.desktop.wait_for_log("fell silent");
    wait_until("both to work again", || ports.into_iter().all(echoes));
    assert_eq!((open(&rig, service, true), rig.agent.connected().len()), (ports[1], 1));

    rig.agent.kill_relay();
    wait_until("the port to close", || TcpStream::connect(("127.0.0.1", ports[0])).is_err());
}

#[test]
fn a_tunnel_that_only_one_side_knows_of_is_listed_as_a_leak_and_reaped() {
    let (mut rig, service) = (Rig::granting("private"), server(echo_at_end));
    let forgotten_by_desktop = open(&rig, service, true);
    rig.desktop.owner(&["pause"]);
    rig.desktop.owner(&["resume"]);
    assert!(!echoes(forgotten_by_desktop));
    assert_eq!(tunnel(&rig, "list", json!({})).column("leaks", "knownTo"), ["relay"]);

    let forgotten_by_relay = open(&rig, service, false);
    rig.agent.kill_relay();
    std::fs::remove_file(rig.agent.path(".adom/relay/tunnels.json")).unwrap();
    rig.agent.start_relay();
    rig.agent.wait_for("laptop");
    assert_eq!(tunnel(&rig, "list", json!({})).column("leaks", "knownTo"), ["desktop"]);
    assert!(!echoes(forgotten_by_relay));
    tunnel(&rig, "close", json!({ "all": true })).ok();
    assert_eq!(tunnel(&rig, "list", json!({}))["leaks"], json!([]));
}

#[test]
fn a_reverse_tunnel_asks_and_never_reaches_the_daemons_own_ports() {
    let (rig, service) = (Rig::start(), server(echo_at_end));
    tunnel(&rig, "open", json!({ "to": service.to_string(), "reverse": true }))
        .fails("reason_required");
    rig.desktop.owner(&["grant", "all"]);
    let (direct, forward) = (rig.desktop.direct_port(), open(&rig, service, false));
    for host in ["127.0.0.1", "localhost", "0.0.0.0", "[::ffff:127.0.0.1]", "127.1"] {
        tunnel(&rig, "open", json!({ "to": format!("{host}:{direct}"), "reverse": true }))
            .fails("human_only");
    }
    tunnel(&rig, "open", json!({ "to": forward.to_string(), "reverse": true })).fails("human_only");
    let listed = tunnel(&rig, "list", json!({}));
    assert_eq!(
        (listed.column("tunnels", "localPort"), &listed["leaks"]),
        (vec![forward.to_string()], &json!([]))
    );

    rig.desktop.owner(&["revoke"]);
    wait_until("the tunnel to end with the grant", || !echoes(forward));
}

#[test]
fn stalled_readers_delay_no_other_connection_or_call() {
    let (rig, service, endless) = (Rig::granting("private"), server(echo_at_end), server(flood));
    let stall = |port| (0..5).map(move |_| TcpStream::connect(("127.0.0.1", port)).unwrap());
    let ports = [false, true].map(|reverse| open(&rig, endless, reverse));
    let stalled: Vec<_> = ports.into_iter().flat_map(stall).collect();
    stalled
        .iter()
        .for_each(|connection| assert_eq!(connection.peek(&mut [0]).unwrap(), 1));
    let mut carried = 0;
    wait_until("the floods to be held back", || {
        rig.agent.run(&["ping"]).ok();
        rig.proxy.carried() - std::mem::replace(&mut carried, rig.proxy.carried()) < 10_000
    });

    for port in ports {
        TcpStream::connect(("127.0.0.1", port))
            .unwrap()
            .read_exact(&mut vec![0; 8 << 20])
            .unwrap();
    }
    assert!(echoes(open(&rig, service, false)));
    assert!(
        [rig.desktop.pid(), rig.agent.relay_pid()]
            .iter()
            .all(|pid| peak_data_mb(*pid).unwrap() < 64)
    );
}

#[test]
fn connection_churn_leaves_no_descriptor_or_connection_behind() {
    let (rig, service, endless) = (Rig::granting("private"), server(echo_at_end), server(flood));
    let ports =
        [false, true].map(|reverse| [service, endless].map(|service| open(&rig, service, reverse)));
    let held = || [rig.desktop.pid(), rig.agent.relay_pid()].map(descriptors);
    let before = held();
    for [echo, flood] in ports.repeat(150) {
        assert!(echoes(echo));
        drop(TcpStream::connect(("127.0.0.1", echo)).unwrap());
        TcpStream::connect(("127.0.0.1", flood))
            .unwrap()
            .read_exact(&mut [0])
            .unwrap();
    }
    // Each connection's task holds a place in its tunnel's count for as long as it lives.
    wait_until("the connections to be gone", || {
        tunnel(&rig, "list", json!({})).column("tunnels", "connCount") == ["0"; 4]
    });
    wait_until("the descriptors to be gone", || {
        held().iter().zip(before).all(|(now, before)| *now <= before)
    });
}

#[test]
fn rdp_starts_the_real_client_on_the_tunnel_sized_to_the_screen() {
    let rig = Rig::with(&["--virtual-display", "1000x800"], |_| {});
    let service = TcpListener::bind("127.0.0.1:0").unwrap();
    let args = json!({ "to": service.local_addr().unwrap().to_string(), "local": free_port() });
    assert_eq!(
        rig.agent.call("rdp", args.clone()).fails("reason_required")["needs"],
        json!(["private", "execute"])
    );
    rig.desktop.owner(&["grant", "private,execute"]);
    let opened = tunnel(&rig, "rdp", args).ok();
    assert_eq!(opened["clientAlive"], true);

    service.set_nonblocking(true).unwrap();
    let greeting = wait_for("the client's greeting", || {
        let mut start = [0; 2];
        service.accept().ok()?.0.read_exact(&mut start).ok().map(|()| start)
    });
    assert_eq!(greeting, [3, 0], "RDP starts with a TPKT header");
    let settings = adom_e2e::tree(rig.desktop.path(".adom/spool"))
        .into_values()
        .collect::<String>();
    assert!(settings.contains("desktopwidth:i:900\r\ndesktopheight:i:720"), "{settings}");
}
