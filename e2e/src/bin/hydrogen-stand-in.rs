//! As much of Adom Hydrogen as a build needs: it publishes its port, and says which commit it is.
//! The tests build this file again, in a repository of its own.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;

fn main() -> std::io::Result<()> {
    let folder = std::env::home_dir().unwrap_or_default().join(".config/adom-hydrogen");
    if folder.join("crash").exists() {
        return Err(std::io::Error::other("the stand-in was told to crash"));
    }
    let listener = TcpListener::bind("127.0.0.1:0")?;
    std::fs::write(
        folder.join("ports.new"),
        format!(r#"{{"control":{}}}"#, listener.local_addr()?.port()),
    )?;
    std::fs::rename(folder.join("ports.new"), folder.join("ports.json"))?;
    println!("The stand-in is up.");
    let body = format!(r#"{{"build_sha":"{}"}}"#, option_env!("BUILD_SHA").unwrap_or_default());
    for connection in listener.incoming().flatten() {
        BufReader::new(&connection)
            .lines()
            .map_while(Result::ok)
            .find(String::is_empty);
        let _ =
            write!(&connection, "HTTP/1.0 200 OK\r\nContent-Length: {}\r\n\r\n{body}", body.len());
    }
    Ok(())
}
