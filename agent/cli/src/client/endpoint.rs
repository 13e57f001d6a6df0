//! Finding the API to call: a relay's, or that of a daemon on this computer.

use std::net::{Ipv4Addr, SocketAddr};
use std::time::Duration;

use adom_link::dial::Address;
use adom_log::LogError;
use adom_os::Home;
use adom_protocol::{Code, DAEMON_SERVICE, DIRECT_PORTS, Error, RELAY_SERVICE, Result};
use adom_relay::Store;
use serde::Deserialize;

use super::socket::{ConnectError, Socket};
use crate::request::Request;
use crate::{env, relay_ports};

/// The timeout of a health check at the address that a daemon published. It is long, because the
/// daemon may be busy.
const PUBLISHED_ADDRESS_TIMEOUT: Duration = Duration::from_secs(30);
/// The timeout of a health check at any other address.
const GUESSED_ADDRESS_TIMEOUT: Duration = Duration::from_secs(5);

const HTTP_UNAUTHORIZED: u16 = 401;
const HTTP_FORBIDDEN: u16 = 403;

/// A server that takes calls.
pub enum Endpoint {
    /// A relay, which passes calls on to its desktops.
    Relay { address: Address, token: Option<String> },
    /// A daemon on this computer, which needs no token from its own user.
    Daemon { address: Address },
}

impl Endpoint {
    /// Chooses the server for a request.
    ///
    /// If there is no target and `ADOM_API` is unset, a daemon on this computer is preferred to the
    /// relay.
    pub fn for_request(request: &Request) -> Result<Self> {
        let home = &request.home;
        if request.target.is_some() || env::text("ADOM_API").is_some() {
            return Self::relay(home);
        }
        match find_local_daemon(home) {
            Some(daemon) => Ok(Self::Daemon { address: websocket_address(daemon)? }),
            None => Self::relay(home),
        }
    }

    /// Returns the relay at `ADOM_API`, or else the relay of this state folder.
    pub fn relay(home: &Home) -> Result<Self> {
        let address = match env::text("ADOM_API") {
            Some(url) => parse_api_url(&url)?,
            None => {
                let port = relay_ports::api_port_to_call(home)?;
                websocket_address(loopback(port))?
            }
        };
        let token = env::text("ADOM_AUTH_TOKEN").or_else(|| Store::api_token_in(home));
        Ok(Self::Relay { address, token })
    }

    pub fn is_relay(&self) -> bool {
        matches!(self, Self::Relay { .. })
    }

    /// Opens a WebSocket at `path`, on which no read or write waits longer than `io_timeout`.
    pub fn connect(&self, path: &str, io_timeout: Duration) -> Result<Socket> {
        let connected = match self {
            Self::Relay { address, token } => {
                Socket::connect(address, path, token.as_deref(), io_timeout)
            }
            Self::Daemon { address } => {
                let no_token = None;
                Socket::connect(address, path, no_token, io_timeout)
            }
        };
        connected.map_err(|error| match error {
            ConnectError::Status(HTTP_UNAUTHORIZED | HTTP_FORBIDDEN) => self.access_denied(),
            ConnectError::Status(status) => self.unreachable(&format!("HTTP status {status}")),
            ConnectError::Other(cause) => self.unreachable(&cause),
        })
    }

    fn access_denied(&self) -> Error {
        if !self.is_relay() {
            return Error::new(Code::FORBIDDEN, "This daemon serves only the user who runs it.");
        }
        Error::new(Code::UNAUTHORIZED, "The relay refused this API token.").hint(
            "Use the relay's state folder (ADOM_HOME), or set ADOM_AUTH_TOKEN to its \
             relay/api-token.",
        )
    }

    fn unreachable(&self, cause: &str) -> Error {
        match self {
            Self::Daemon { address: Address { host, port, .. } } => {
                let message = format!("The daemon at {host}:{port} does not answer: {cause}.");
                Error::new(Code::NO_DESKTOP, message).hint("Start adom-bridge.")
            }
            Self::Relay { address: Address { host, port, .. }, .. } => {
                let message = format!("No relay answers at {host}:{port}: {cause}.");
                Error::new(Code::RELAY_UNREACHABLE, message).hint(
                    "`adom-desktop serve --supervise` starts one. The first time, run \
                     `adom-desktop setup_desktop`.",
                )
            }
        }
    }
}

/// Says whether a relay's API answers on this port of this machine.
pub fn relay_answers(port: u16) -> bool {
    service_answers(loopback(port), RELAY_SERVICE, GUESSED_ADDRESS_TIMEOUT)
}

fn find_local_daemon(home: &Home) -> Option<SocketAddr> {
    if let Some(published) = home.direct_api()
        && service_answers(published, DAEMON_SERVICE, PUBLISHED_ADDRESS_TIMEOUT)
    {
        return Some(published);
    }
    if !may_search_for_daemon(home) {
        return None;
    }
    for port in DIRECT_PORTS {
        let address = loopback(port);
        if service_answers(address, DAEMON_SERVICE, GUESSED_ADDRESS_TIMEOUT) {
            return Some(address);
        }
    }
    None
}

/// Says whether to search for a daemon that has not published its address. The answer is no if the
/// caller means a particular server, because the search could find a different one.
fn may_search_for_daemon(home: &Home) -> bool {
    let chose_state_folder = !home.is_default();
    let chose_token = env::text("ADOM_AUTH_TOKEN").is_some();
    let relay_has_run_here = Store::folder_in(home).exists();
    let means_particular_server = chose_state_folder || chose_token || relay_has_run_here;
    !means_particular_server
}

fn service_answers(address: SocketAddr, service: &str, timeout: Duration) -> bool {
    service_at(address, timeout).as_deref() == Some(service)
}

#[derive(Deserialize)]
struct Health {
    service: String,
}

/// Returns the name of the service that `/health` gives at `address`.
fn service_at(address: SocketAddr, timeout: Duration) -> Option<String> {
    let client = adom_http::loopback_client(Some(timeout));
    let answered = client.get(format!("http://{address}/health")).call();
    let mut response = answered.or_debug("nothing answers a health check")?;
    if !response.status().is_success() {
        return None;
    }
    let body = response.body_mut().read_json::<Health>();
    let health = body.or_debug("another program answers a health check")?;
    Some(health.service)
}

fn parse_api_url(url: &str) -> Result<Address> {
    url.parse().map_err(|_| {
        Error::invalid(format!("ADOM_API is {url:?}, which is not an http or https address."))
    })
}

fn websocket_address(address: SocketAddr) -> Result<Address> {
    format!("ws://{address}").parse()
}

fn loopback(port: u16) -> SocketAddr {
    SocketAddr::from((Ipv4Addr::LOCALHOST, port))
}
