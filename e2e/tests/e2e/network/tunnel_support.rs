//! Helpers for the tests of tunnels: opening one, and small services to reach through it.
//!
//! The agent and the desktop share this machine's loopback. So a tunnel to `127.0.0.1` always
//! finds its service's own port taken, and listens on another.

use std::io::{self, Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};

use adom_e2e::{Reply, Rig, WAIT_TIMEOUT, wait_until};
use serde_json::{Value, json};

use crate::support::as_port;

/// The side on which a tunnel listens.
#[derive(Clone, Copy, PartialEq)]
pub enum Direction {
    /// The desktop listens, and the service is on the agent's machine.
    Forward,
    /// The agent's machine listens, and the service is on the desktop.
    Reverse,
}

impl Direction {
    /// Both directions, for a test to loop over.
    pub const BOTH: [Self; 2] = [Self::Forward, Self::Reverse];
}

/// Runs `adom-desktop tunnel <subcommand> <args>`.
#[track_caller]
pub fn tunnel(rig: &Rig, subcommand: &str, args: Value) -> Reply {
    rig.agent.run(&["tunnel", subcommand, &args.to_string()])
}

/// Opens a tunnel to the service on a loopback port, and returns the port on which it listens.
#[track_caller]
pub fn open_tunnel(rig: &Rig, service_port: u16, direction: Direction) -> u16 {
    let args = json!({
        "to": format!("127.0.0.1:{service_port}"),
        "reverse": direction == Direction::Reverse,
    });
    let opened = tunnel(rig, "open", args).ok();
    as_port(&opened["localPort"])
}

/// Starts a service that sends a request back once its client has finished it. Returns its port.
pub fn start_echo_service() -> u16 {
    start_service(|mut connection| {
        let mut request = Vec::new();
        connection.read_to_end(&mut request)?;
        connection.write_all(&request)
    })
}

/// Starts a service that sends to each client without end. Returns its port.
pub fn start_flood_service() -> u16 {
    start_service(|mut connection| {
        io::copy(&mut io::repeat(7), &mut connection)?;
        Ok(())
    })
}

/// Listens on a free port, and runs `handler` on a new thread for each connection.
fn start_service(handler: fn(TcpStream) -> io::Result<()>) -> u16 {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = listener.local_addr().unwrap().port();
    std::thread::spawn(move || {
        for connection in listener.incoming() {
            // The tests break connections on purpose, so an error only ends its own thread.
            std::thread::spawn(move || handler(connection?));
        }
    });
    port
}

/// Connects to a loopback port.
#[track_caller]
pub fn connect(port: u16) -> TcpStream {
    TcpStream::connect(("127.0.0.1", port)).unwrap()
}

/// Sends a request to a loopback port, closes the sending half, and returns the whole response.
pub fn send_request(port: u16, request: &[u8]) -> io::Result<Vec<u8>> {
    let mut connection = TcpStream::connect(("127.0.0.1", port))?;
    connection.set_read_timeout(Some(WAIT_TIMEOUT))?;
    connection.write_all(request)?;
    connection.shutdown(Shutdown::Write)?;

    let mut response = Vec::new();
    connection.read_to_end(&mut response)?;
    Ok(response)
}

/// Says whether a request to a loopback port reaches the echo service and comes back.
pub fn echo_works(port: u16) -> bool {
    send_request(port, b"hello").is_ok_and(|response| response == b"hello")
}

/// Waits until nothing listens on a loopback port.
#[track_caller]
pub fn wait_until_closed(port: u16) {
    wait_until("the port to close", || TcpStream::connect(("127.0.0.1", port)).is_err());
}
