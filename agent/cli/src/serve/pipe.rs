//! `adom-desktop link`: a desktop's link, carried on standard input and output.

use std::net::{IpAddr, Ipv4Addr};

use adom_os::Home;
use adom_protocol::{Code, Error, Result};
use tokio::net::TcpStream;

use super::runs;
use crate::client::endpoint::variable;

/// Standard output is the link, so a failure is told on standard error, which reaches the desktop's log.
pub fn run(home: &Home) -> Result<()> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    if let Err(error) = runtime.block_on(carry(home)) {
        adom_os::say(&format!("adom-desktop: {error}"));
    }
    // The thread that reads standard input cannot be woken.
    runtime.shutdown_background();
    Ok(())
}

async fn carry(home: &Home) -> Result<()> {
    let no_relay = || {
        Error::new(Code::RELAY_UNREACHABLE, "No relay is running.")
            .hint("Run `adom-desktop serve --supervise` there.")
    };
    let port = runs::published(home).ok_or_else(no_relay)?.ws_port;
    let host = variable("ADOM_WS_HOST")
        .and_then(|host| host.parse().ok())
        .filter(|host: &IpAddr| !host.is_unspecified());
    let mut relay = TcpStream::connect((host.unwrap_or(Ipv4Addr::LOCALHOST.into()), port))
        .await
        .map_err(|_| no_relay())?;
    relay.set_nodelay(true)?;
    let (from_relay, mut to_relay) = relay.split();
    let mut from_relay = tokio::io::BufReader::with_capacity(256 << 10, from_relay);
    let (mut input, mut output) =
        (tokio::io::BufReader::with_capacity(256 << 10, tokio::io::stdin()), tokio::io::stdout());
    tokio::select! {
        copied = tokio::io::copy_buf(&mut input, &mut to_relay) => copied?,
        copied = tokio::io::copy_buf(&mut from_relay, &mut output) => copied?,
    };
    Ok(())
}
