//! Measurements of downloading through a tunnel.

use std::io::{self, Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::time::{Duration, Instant};

use adom_e2e::{Sshd, free_port};
use adom_log::LogError;
use serde_json::json;

use crate::testbed::Testbed;
use crate::timing::{Comparison, compare, time_command};

const DOWNLOAD_MIB: usize = 1024;
const ROUNDS: usize = 7;
const MEBIBYTE: usize = 1 << 20;
const BLOCK_BYTES: usize = 256 << 10;

/// Times a large download through the product's tunnel, beside one through `ssh -R`.
pub fn compare_download(testbed: &Testbed) -> Comparison {
    let server = start_download_server(DOWNLOAD_MIB);
    let our_port = open_tunnel(testbed, server);
    let ssh_port = open_ssh_tunnel(testbed, server);
    compare(
        ROUNDS,
        || time_download(our_port, DOWNLOAD_MIB),
        || time_download(ssh_port, DOWNLOAD_MIB),
    )
}

/// Starts a server that sends this many mebibytes to each connection, and then closes it.
pub fn start_download_server(mebibytes: usize) -> SocketAddr {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap();
    std::thread::spawn(move || {
        for connection in listener.incoming().flatten() {
            send_download(connection, mebibytes).or_warn("cannot send a whole download");
        }
    });
    address
}

/// Opens the product's tunnel to a server, and returns the port at the desktop's end.
pub fn open_tunnel(testbed: &Testbed, server: SocketAddr) -> u16 {
    let args = json!({ "to": server.to_string() });
    let reply = testbed.agent.call("tunnel", args).ok();
    reply["localPort"].as_u64().unwrap() as u16
}

/// Reads a connection to its end, asserts that this many mebibytes came, and returns the time.
pub fn time_download(port: u16, mebibytes: usize) -> Duration {
    let started = Instant::now();
    let mut block = vec![0; BLOCK_BYTES];
    let mut connection = TcpStream::connect(("127.0.0.1", port)).unwrap();

    let mut total_bytes = 0;
    loop {
        let count = connection.read(&mut block).unwrap();
        if count == 0 {
            break;
        }
        total_bytes += count;
    }

    assert_eq!(total_bytes, mebibytes * MEBIBYTE);
    started.elapsed()
}

/// Adds a remote forward to the ssh master connection, and returns the port that it listens on.
fn open_ssh_tunnel(testbed: &Testbed, server: SocketAddr) -> u16 {
    let port = free_port();
    let forward = format!("127.0.0.1:{port}:{server}");
    let mut ssh = testbed.ssh_client("ssh");
    // This only runs the command. Its time does not matter.
    time_command(ssh.args(["-O", "forward", "-R", &forward, Sshd::HOST]));
    port
}

fn send_download(mut connection: TcpStream, mebibytes: usize) -> io::Result<()> {
    let block = vec![1; BLOCK_BYTES];
    let block_count = mebibytes * MEBIBYTE / BLOCK_BYTES;
    for _ in 0..block_count {
        connection.write_all(&block)?;
    }
    Ok(())
}
