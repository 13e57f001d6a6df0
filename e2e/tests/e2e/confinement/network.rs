//! A confined command reaches public addresses through its proxy, and nothing of this computer.

use std::io::{BufRead, BufReader, ErrorKind, Write};
use std::net::TcpListener;
use std::os::linux::net::SocketAddrExt;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::net::{SocketAddr, UnixListener};

use super::project::Project;

const LOCAL: &str = "on this computer or its network";

/// Makes a command that connects to a Unix socket. `address` is a Python expression.
fn connect_to_unix(address: &str) -> String {
    format!(r#"python3 -c "import socket; socket.socket(socket.AF_UNIX).connect({address})""#)
}

#[test]
fn a_port_of_this_computer_is_out_of_reach_with_the_proxy_and_without() {
    let project = Project::after("");
    let server = TcpListener::bind("127.0.0.1:0").unwrap();
    server.set_nonblocking(true).unwrap();
    let port = server.local_addr().unwrap().port();

    project.run_blocked(&format!("curl -sf http://127.0.0.1:{port}"), LOCAL);
    for host in ["127.0.0.1", "localhost", "0.0.0.0", "[::ffff:127.0.0.1]"] {
        for scheme in ["http", "https"] {
            project.run_blocked(&format!("curl -sf --noproxy '' {scheme}://{host}:{port}"), LOCAL);
        }
    }

    assert_eq!(server.accept().unwrap_err().kind(), ErrorKind::WouldBlock);
}

#[test]
fn another_programs_socket_is_out_of_reach_even_inside_the_folder() {
    let project = Project::after("");
    let in_folder = UnixListener::bind(project.path("bus")).unwrap();
    std::fs::set_permissions(project.path("bus"), PermissionsExt::from_mode(0o777)).unwrap();
    // X11 and some session buses listen on a name that is not a path.
    let name = format!("adom-test-{}", fastrand::u64(..));
    let by_name = UnixListener::bind_addr(&SocketAddr::from_abstract_name(&name).unwrap()).unwrap();

    project.run_blocked(&connect_to_unix("'bus'"), "the socket");
    let through_link = format!("ln -s $PWD/bus $TMPDIR/a; {}", connect_to_unix("'$TMPDIR/a'"));
    project.run_blocked(&through_link, "the socket");
    assert_eq!(project.run(&connect_to_unix(&format!(r"'\0{name}'")))["success"], false);

    for server in [in_folder, by_name] {
        server.set_nonblocking(true).unwrap();
        assert_eq!(server.accept().unwrap_err().kind(), ErrorKind::WouldBlock);
    }
}

#[test]
fn a_command_can_talk_to_servers_of_its_own() {
    let project = Project::after("");
    let program = r#"import os, socket
for family, address in [(socket.AF_INET, ("127.0.0.1", 8000)),
                        (socket.AF_UNIX, os.environ["TMPDIR"] + "/own")]:
    server = socket.socket(family)
    server.bind(address)
    server.listen()
    client = socket.socket(family)
    client.connect(address)
    client.send(b"hello")
    print(server.accept()[0].recv(5).decode())
"#;
    project.rig.desktop.write("firmware/test.py", program);

    assert_eq!(project.run_unhindered("python3 test.py"), "hello\nhello\n");
}

/// The owner's network has a proxy here, which this test plays. So no request leaves the computer.
#[test]
fn a_public_address_is_reached_and_one_of_the_local_network_is_not() {
    let owners_proxy = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = format!("http://{}", owners_proxy.local_addr().unwrap());
    let project = Project::with("", |desktop| {
        desktop.env.push(("HTTP_PROXY", address));
        desktop.env.push(("NO_PROXY", "127.0.0.1".into()));
    });
    let serving = std::thread::spawn(move || {
        let (mut connection, _) = owners_proxy.accept().unwrap();
        let lines = BufReader::new(&connection).lines().map(Result::unwrap);
        let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
        connection
            .write_all(b"HTTP/1.1 200 OK\r\nContent-Length: 7\r\n\r\npackage")
            .unwrap();
        head[0].clone()
    });

    project.run_blocked("curl -sf http://192.168.1.1/", LOCAL);
    // These addresses are reserved for documentation, and count as public.
    let body = project.run_unhindered("curl -sf http://198.51.100.7/index");

    assert_eq!(body, "package");
    assert_eq!(serving.join().unwrap(), "GET http://198.51.100.7/index HTTP/1.1");
}
