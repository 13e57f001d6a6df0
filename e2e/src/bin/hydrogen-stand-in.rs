//! A stand-in for Adom Hydrogen, for the tests that build and launch it.
//!
//! It publishes its control port, and answers every request with the commit that it was built from.
//! The tests copy this file into a repository of its own, so it may use only the standard library.

use std::io::{self, BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::path::Path;

fn main() -> io::Result<()> {
    let home = std::env::home_dir().unwrap_or_default();
    let config_folder = home.join(".config/adom-hydrogen");
    if config_folder.join("crash").exists() {
        return Err(io::Error::other("the stand-in was told to crash"));
    }

    let listener = TcpListener::bind("127.0.0.1:0")?;
    let port = listener.local_addr()?.port();
    publish_port(&config_folder, port)?;
    println!("The stand-in is up.");

    for connection in listener.incoming().flatten() {
        // A client may hang up early. That is not printed, since tests compare the output exactly.
        let _unreported = send_build_info(&connection);
    }
    Ok(())
}

/// Writes `ports.json` in one step, so that no reader sees half of it.
fn publish_port(config_folder: &Path, port: u16) -> io::Result<()> {
    let staged = config_folder.join("ports.new");
    std::fs::write(&staged, format!(r#"{{"control":{port}}}"#))?;
    std::fs::rename(staged, config_folder.join("ports.json"))
}

/// Reads a request up to the blank line after its headers, and answers it.
fn send_build_info(mut connection: &TcpStream) -> io::Result<()> {
    for line in BufReader::new(connection).lines() {
        if line?.is_empty() {
            break;
        }
    }

    let commit = option_env!("BUILD_SHA").unwrap_or_default();
    let body = format!(r#"{{"build_sha":"{commit}"}}"#);
    write!(connection, "HTTP/1.0 200 OK\r\nContent-Length: {}\r\n\r\n{body}", body.len())
}
