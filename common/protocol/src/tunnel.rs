//! What the CLI, the relay and the daemon tell each other about tunnels.
//!
//! A tunnel makes a service of one machine reachable on a loopback port of the other.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Code, Error, Result};

/// The port that remote desktop servers listen on.
const RDP_PORT: u16 = 3389;
/// The port that a tunnel to such a server prefers, since [`RDP_PORT`] is often in use.
const RDP_LOCAL_PORT: u16 = 13389;
const MAX_HOST_BYTES: usize = 255;

/// The number that names a tunnel at both of its ends.
pub type TunnelId = u32;

/// Each of a tunnel's connections is a stream of the link, which starts with the tunnel's id. A
/// stream may instead start with this prefix and a port number. It then leads to that port on the
/// agent's loopback.
pub const LOOPBACK: &str = "loopback:";

/// What the `tunnel` verb is to do.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum TunnelAction {
    /// Opens a tunnel.
    #[default]
    Open,
    /// Lists the tunnels.
    List,
    /// Tests each leg of a tunnel.
    Check,
    /// Closes a tunnel.
    Close,
    /// Opens a tunnel, and a remote desktop client on it.
    Rdp,
}

/// The arguments of the `tunnel` verb.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct TunnelArgs {
    /// What to do, by default open. It may also stand as a word before the JSON.
    #[schemars(extend("aliases" = ["action"]))]
    pub sub: Option<TunnelAction>,
    /// For open and rdp, the service's host:port, as this machine sees it.
    pub to: Option<String>,
    /// For open, go the other way: `to` is as the desktop sees it, and the port opens here.
    #[serde(default)]
    pub reverse: bool,
    /// For open, the port to prefer. For check and close, the port of the tunnel that is meant.
    #[schemars(extend("aliases" = ["localPort"]))]
    pub local: Option<u16>,
    /// For check and close, the tunnel that is meant.
    #[schemars(extend("aliases" = ["id"]))]
    pub tunnel_id: Option<TunnelId>,
    /// For close, end every tunnel, even one that only one side knows of.
    #[serde(default)]
    pub all: bool,
    /// For rdp, a share of the screen such as 90% (the default), fullscreen or maximized.
    pub size: Option<String>,
    /// For rdp, the monitor to size for; 0 is the primary.
    pub monitor: Option<usize>,
    /// For rdp, an exact width in pixels, with `height`.
    pub width: Option<u32>,
    /// For rdp, an exact height in pixels, with `width`.
    pub height: Option<u32>,
}

impl TunnelArgs {
    /// Returns the service's address as `host:port`. A bare port means this machine's loopback.
    pub fn upstream(&self) -> Result<String> {
        let (host, port) = self.host_and_port()?;
        Ok(format!("{}:{port}", host.to_lowercase()))
    }

    /// Returns the port that the listening end should try first.
    pub fn preferred_port(&self) -> Result<u16> {
        let (_host, service_port) = self.host_and_port()?;
        if let Some(chosen) = self.local {
            return Ok(chosen);
        }
        let is_remote_desktop = self.sub == Some(TunnelAction::Rdp) || service_port == RDP_PORT;
        if is_remote_desktop {
            return Ok(RDP_LOCAL_PORT);
        }
        Ok(service_port)
    }

    fn host_and_port(&self) -> Result<(&str, u16)> {
        let address = self.to.as_deref().unwrap_or_default().trim();
        let (host, port) = address.rsplit_once(':').unwrap_or(("127.0.0.1", address));
        match port.parse::<u16>() {
            Ok(port) if port != 0 && is_host(host) => Ok((host, port)),
            _ => Err(Error::invalid("`to` must be the host:port of the service.")
                .hint(r#"Example: adom-desktop tunnel open '{"to":"127.0.0.1:5900"}'"#)),
        }
    }
}

/// Says whether `text` could be a host's name or an IP address.
fn is_host(text: &str) -> bool {
    let is_allowed = |byte: u8| byte.is_ascii_alphanumeric() || b"-._:[]".contains(&byte);
    (1..=MAX_HOST_BYTES).contains(&text.len()) && text.bytes().all(is_allowed)
}

/// A tunnel as one of its ends knows it. What only the other end can know is absent.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct TunnelView {
    /// The tunnel's id, for check and close.
    pub tunnel_id: TunnelId,
    /// The name of the desktop at its other end.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub target: String,
    /// The host:port of the service that it leads to.
    pub to: String,
    /// Whether the service is on the desktop's side.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub reverse: bool,
    /// The port to connect to, on 127.0.0.1 of the desktop, or with `reverse` of this machine.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub local_port: Option<u16>,
    /// Whether that port is being listened on.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub listening: Option<bool>,
    /// Whether the desktop is connected to the relay.
    pub relay_connected: bool,
    /// Whether the service accepts a connection.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub upstream_reachable: Option<bool>,
    /// How many connections it is carrying.
    pub conn_count: usize,
    /// For rdp, whether the remote desktop client is still running.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub client_alive: Option<bool>,
}

/// The tunnels that one end knows of.
#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct TunnelViews {
    /// The open tunnels.
    pub tunnels: Vec<TunnelView>,
}

/// The part of a tunnel that failed, which a reply gives as `failedLeg`.
#[derive(Clone, Copy, Debug, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Leg {
    /// The link between the relay and the desktop is down. `Ad` stands for the desktop.
    RelayToAd,
    /// The listening end cannot have its port.
    LocalBind,
    /// The service does not accept connections.
    UpstreamRefused,
}

impl Leg {
    /// Makes the error for a failure of this leg, with its remedy.
    pub fn failed(self, cause: impl std::fmt::Display) -> Error {
        let problem = match self {
            Self::RelayToAd => "The desktop is not connected",
            Self::LocalBind => "The port cannot be listened on",
            Self::UpstreamRefused => "The service does not answer",
        };
        let remedy = match self {
            Self::RelayToAd => "The tunnel comes back by itself when the desktop does.",
            Self::LocalBind => "Free it, or open the tunnel with another `local` port.",
            Self::UpstreamRefused => "Start it, or correct `to`.",
        };
        Error::new(Code::TUNNEL_FAILED, format!("{problem}: {cause}."))
            .with("failedLeg", self)
            .hint(remedy)
    }
}
