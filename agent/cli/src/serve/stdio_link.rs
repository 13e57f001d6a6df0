//! `adom-desktop link`, which carries a desktop's link on standard input and output.
//!
//! A desktop runs it through a command such as `ssh` when it cannot reach the relay's port.

use std::net::{IpAddr, Ipv4Addr};

use adom_os::Home;
use adom_protocol::{Code, Error, Result};
use tokio::io::{BufReader, copy_buf};
use tokio::net::TcpStream;

use crate::{env, relay_ports};

const BUFFER_BYTES: usize = 256 << 10;

/// Copies between the standard streams and the relay's link port, until either side closes.
pub fn run_stdio_link(home: &Home) -> Result<()> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let outcome = runtime.block_on(copy_both_ways(home));
    if let Err(error) = outcome {
        // Standard output is the link. Standard error reaches the desktop's log.
        adom_os::print_error(&format!("adom-desktop: {error}"));
    }
    // The thread that reads standard input cannot be woken, so it is not waited for.
    runtime.shutdown_background();
    Ok(())
}

async fn copy_both_ways(home: &Home) -> Result<()> {
    let ports = relay_ports::published(home).ok_or_else(no_relay)?;
    let connected = TcpStream::connect((link_host(), ports.link)).await;
    let mut relay = connected.map_err(|_| no_relay())?;
    relay.set_nodelay(true)?;

    let (from_relay, mut to_relay) = relay.split();
    let mut from_relay = BufReader::with_capacity(BUFFER_BYTES, from_relay);
    let mut from_desktop = BufReader::with_capacity(BUFFER_BYTES, tokio::io::stdin());
    let mut to_desktop = tokio::io::stdout();
    tokio::select! {
        copied = copy_buf(&mut from_desktop, &mut to_relay) => copied?,
        copied = copy_buf(&mut from_relay, &mut to_desktop) => copied?,
    };
    Ok(())
}

/// Returns the address of this machine at which the relay's link port listens.
fn link_host() -> IpAddr {
    let configured = env::text("ADOM_WS_HOST").unwrap_or_default();
    match configured.parse::<IpAddr>() {
        Ok(host) if !host.is_unspecified() => host,
        _ => Ipv4Addr::LOCALHOST.into(),
    }
}

fn no_relay() -> Error {
    Error::new(Code::RELAY_UNREACHABLE, "No relay is running.")
        .hint("Run `adom-desktop serve --supervise` there.")
}
