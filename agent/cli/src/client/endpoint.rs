//! Finding the API to call: a relay's, or that of a daemon on this computer.

use std::net::{Ipv4Addr, SocketAddr};
use std::time::Duration;

use adom_link::dial::Address;
use adom_os::Home;
use adom_protocol::{Code, DAEMON_SERVICE, DIRECT_PORTS, Error, RELAY_SERVICE, Result};
use adom_relay::Store;
use serde::Deserialize;

use super::socket::{Refused, Socket};
use crate::serve::runs;

pub const DEFAULT_API_PORT: u16 = 8766;
/// How long a health check may take: of the address that a daemon published, which may only be busy, and of any other.
const EXPECTED: Duration = Duration::from_secs(30);
const GUESSED: Duration = Duration::from_secs(5);

pub struct Endpoint {
    address: Address,
    token: Option<String>,
    pub is_relay: bool,
}

pub fn variable(name: &str) -> Option<String> {
    std::env::var(name)
        .ok()
        .map(|value| value.trim().to_owned())
        .filter(|value| !value.is_empty())
}

pub fn port_variable(name: &str) -> Result<Option<u16>> {
    let parse = |text: String| {
        text.parse()
            .map_err(|_| Error::invalid(format!("{name} is {text:?}, which is not a port.")))
    };
    variable(name).map(parse).transpose()
}

impl Endpoint {
    /// With no target and no `ADOM_API`, a daemon on this computer is the desktop that is meant.
    pub fn choose(home: &Home, has_target: bool) -> Result<Self> {
        if has_target || variable("ADOM_API").is_some() {
            return Self::relay(home);
        }
        let published = home
            .direct_api()
            .filter(|address| answers(*address, DAEMON_SERVICE, EXPECTED));
        // Where a relay has run, or the state folder was chosen, a daemon found by chance is not the one meant.
        let may_scan = || {
            home.is_default()
                && variable("ADOM_AUTH_TOKEN").is_none()
                && !Store::folder_in(home).exists()
        };
        let scan = || {
            DIRECT_PORTS
                .map(loopback)
                .find(|address| answers(*address, DAEMON_SERVICE, GUESSED))
        };
        match published.or_else(|| may_scan().then(scan).flatten()) {
            Some(address) => Ok(Self {
                address: format!("ws://{address}").parse()?,
                token: None,
                is_relay: false,
            }),
            None => Self::relay(home),
        }
    }

    pub fn relay(home: &Home) -> Result<Self> {
        let address = match variable("ADOM_API") {
            Some(url) => url.parse().map_err(|_| {
                Error::invalid(format!(
                    "ADOM_API is {url:?}, which is not an http or https address."
                ))
            })?,
            None => format!("ws://{}", loopback(relay_port(home)?)).parse()?,
        };
        Ok(Self {
            address,
            token: variable("ADOM_AUTH_TOKEN").or_else(|| Store::api_token_in(home)),
            is_relay: true,
        })
    }

    /// Opens a WebSocket at `path`, on which no read or write waits longer than `silence`.
    pub fn connect(&self, path: &str, silence: Duration) -> Result<Socket> {
        Socket::connect(&self.address, path, self.token.as_deref(), silence).map_err(|refused| match refused {
            Refused::Status(401 | 403) if self.is_relay => Error::new(Code::UNAUTHORIZED, "The relay refused this API token.")
                .hint("Use the relay's state folder (ADOM_HOME), or set ADOM_AUTH_TOKEN to its relay/api-token."),
            Refused::Status(401 | 403) => Error::new(Code::FORBIDDEN, "This daemon serves only the user who runs it."),
            Refused::Status(status) => self.unreachable(&format!("HTTP status {status}")),
            Refused::Other(cause) => self.unreachable(&cause),
        })
    }

    fn unreachable(&self, cause: &str) -> Error {
        let place = format!("{}:{}", self.address.host, self.address.port);
        if !self.is_relay {
            return Error::new(
                Code::NO_DESKTOP,
                format!("The daemon at {place} does not answer: {cause}."),
            )
            .hint("Start adom-bridge.");
        }
        Error::new(Code::RELAY_UNREACHABLE, format!("No relay answers at {place}: {cause}.")).hint(
            "`adom-desktop serve --supervise` starts one. The first time, run `adom-desktop setup_desktop`.",
        )
    }
}

/// The API port of this state folder's relay.
pub fn relay_port(home: &Home) -> Result<u16> {
    let published = || runs::published(home).map(|ports| ports.http_port);
    Ok(match port_variable("ADOM_HTTP_PORT")? {
        Some(0) => published().unwrap_or(0),
        Some(port) => port,
        None => published().unwrap_or(DEFAULT_API_PORT),
    })
}

pub fn relay_answers(port: u16) -> bool {
    answers(loopback(port), RELAY_SERVICE, GUESSED)
}

fn loopback(port: u16) -> SocketAddr {
    (Ipv4Addr::LOCALHOST, port).into()
}

/// Whether `/health` there names this service.
fn answers(address: SocketAddr, service: &str, patience: Duration) -> bool {
    #[derive(Deserialize)]
    struct Health {
        service: String,
    }
    let ask = || {
        let config = ureq::config::Config::builder()
            .proxy(None)
            .timeout_global(Some(patience))
            .build();
        config
            .new_agent()
            .get(format!("http://{address}/health"))
            .call()?
            .body_mut()
            .read_json::<Health>()
    };
    ask().is_ok_and(|health| health.service == service)
}
