//! Real clients and servers through tunnels: ssh, curl and a remote desktop client.

use std::io::Read;
use std::net::{TcpListener, TcpStream};
use std::process::{Command, Stdio};

use adom_e2e::{Desktop, Process, Rig, Sshd, free_port, stdout_of, tree, wait_for, wait_until};
use serde_json::json;

use super::tunnel_support::{Direction, open_tunnel, tunnel};
use crate::support::assert_contains;

/// The first bytes that an RDP client sends: version 3 of the TPKT header, and a reserved byte.
const RDP_GREETING: [u8; 2] = [3, 0];

/// Serves the owner's folder `~/site` on a loopback port, and waits until the server listens.
fn start_web_server(desktop: &Desktop, port: u16) -> Process {
    let mut python = desktop.program("python3".into(), &["-m", "http.server", &port.to_string()]);
    python.args(["--bind", "127.0.0.1", "--directory", "site"]);
    python.stdout(Stdio::null()).stderr(Stdio::null());

    let server = Process::spawn(&mut python);
    wait_until("the web server", || TcpStream::connect(("127.0.0.1", port)).is_ok());
    server
}

/// Waits for a client that sends something to `service`, and returns its first two bytes.
fn wait_for_greeting(service: &TcpListener) -> [u8; 2] {
    service.set_nonblocking(true).unwrap();
    wait_for("the client's greeting", || {
        let (mut connection, _address) = service.accept().ok()?;
        let mut greeting = [0; 2];
        // Opening a tunnel probes the service with a connection that sends nothing.
        connection.read_exact(&mut greeting).ok()?;
        Some(greeting)
    })
}

#[test]
fn a_real_ssh_login_works_through_a_tunnel() {
    let rig = Rig::granting("private");
    let sshd = Sshd::start(&[]);
    let port = open_tunnel(&rig, sshd.port, Direction::Forward);

    let mut ssh = Command::new("ssh");
    ssh.arg("-F").arg(sshd.client_config());
    ssh.args(["-p", &port.to_string(), Sshd::HOST, "echo logged in"]);

    assert_eq!(stdout_of(&mut ssh), "logged in\n");
}

#[test]
fn a_real_web_server_is_reached_through_a_tunnel_in_either_direction() {
    let rig = Rig::granting("private");
    rig.desktop.write("site/page.txt", "from the desktop");
    let server_port = free_port();
    let _server = start_web_server(&rig.desktop, server_port);

    for direction in Direction::BOTH {
        let port = open_tunnel(&rig, server_port, direction);

        let mut curl = Command::new("curl");
        curl.args(["--disable", "--silent", "--fail", "--noproxy", "*"]);
        curl.arg(format!("http://127.0.0.1:{port}/page.txt"));

        assert_eq!(stdout_of(&mut curl), "from the desktop");
    }
}

#[test]
fn rdp_starts_the_real_client_on_the_tunnel_sized_to_the_screen() {
    let rig = Rig::with(&["--virtual-display", "1000x800"], |_| {});
    let service = TcpListener::bind("127.0.0.1:0").unwrap();
    let args = json!({ "to": service.local_addr().unwrap().to_string(), "local": free_port() });

    let refused = rig.agent.call("rdp", args.clone()).fails("reason_required");
    assert_eq!(refused["needs"], json!(["private", "execute"]));

    rig.desktop.owner(&["grant", "private,execute"]);
    let opened = tunnel(&rig, "rdp", args).ok();
    assert_eq!(opened["clientAlive"], true);
    assert_eq!(wait_for_greeting(&service), RDP_GREETING);

    // The client's settings file gives its window nine tenths of the screen.
    let spooled_files = tree(rig.desktop.path(".adom/spool"));
    let settings: String = spooled_files.into_values().collect();
    assert_contains(&settings, "desktopwidth:i:900\r\ndesktopheight:i:720");
}
