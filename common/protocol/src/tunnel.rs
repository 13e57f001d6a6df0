//! What the CLI, the relay and the daemon tell each other about tunnels.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Code, Error, Result};

/// The port that the listening end prefers for remote desktop, whose own is often in use there.
const RDP_LOCAL_PORT: u16 = 13389;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Sub {
    #[default]
    Open,
    List,
    Check,
    Close,
    Rdp,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct TunnelArgs {
    /// Also as a word before the JSON. Default open.
    #[schemars(extend("aliases" = ["action"]))]
    pub sub: Option<Sub>,
    /// open, rdp: the service's host:port, as this machine sees it.
    pub to: Option<String>,
    /// open: the other way round. `to` is as the desktop sees it, and the port opens on this machine.
    #[serde(default)]
    pub reverse: bool,
    /// open: the port to prefer. check, close: the tunnel on this port.
    #[schemars(extend("aliases" = ["localPort"]))]
    pub local: Option<u16>,
    /// check, close: which tunnel.
    #[schemars(extend("aliases" = ["id"]))]
    pub tunnel_id: Option<TunnelId>,
    /// close: every tunnel, and any that only one side knows of.
    #[serde(default)]
    pub all: bool,
    /// rdp: a share of the screen such as 90% (default), fullscreen or maximized.
    pub size: Option<String>,
    /// rdp: the monitor to size for; 0 is the primary.
    pub monitor: Option<usize>,
    /// rdp: with `height`, an exact size.
    pub width: Option<u32>,
    pub height: Option<u32>,
}

pub type TunnelId = u32;

/// With a port after it, it stands for a tunnel's id in a stream to the agent's loopback.
pub const LOOPBACK: &str = "loopback:";

impl TunnelArgs {
    /// `to` and its port. A bare port means loopback.
    pub fn upstream(&self) -> Result<(String, u16)> {
        let parse = |to: &str| {
            let (host, port) = to.trim().rsplit_once(':').unwrap_or(("127.0.0.1", to.trim()));
            let is_host = (1..256).contains(&host.len())
                && host
                    .chars()
                    .all(|c| c.is_ascii_alphanumeric() || "-._:[]".contains(c));
            let port: u16 = port.parse().ok().filter(|port| is_host && *port != 0)?;
            Some((format!("{}:{port}", host.to_lowercase()), port))
        };
        self.to.as_deref().and_then(parse).ok_or_else(|| {
            Error::invalid("`to` must be the host:port of the service.")
                .hint(r#"Example: adom-desktop tunnel open '{"to":"127.0.0.1:5900"}'"#)
        })
    }

    pub fn preferred_port(&self) -> Result<u16> {
        let (_, upstream) = self.upstream()?;
        Ok(self
            .local
            .unwrap_or(if self.sub == Some(Sub::Rdp) || upstream == 3389 {
                RDP_LOCAL_PORT
            } else {
                upstream
            }))
    }
}

/// A tunnel as one end knows it. What only the other end can know is `None`.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct TunnelView {
    pub tunnel_id: TunnelId,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub target: String,
    pub to: String,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub reverse: bool,
    /// On 127.0.0.1 of the desktop, or with `reverse` of this machine.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub local_port: Option<u16>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub listening: Option<bool>,
    pub relay_connected: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub upstream_reachable: Option<bool>,
    pub conn_count: usize,
    /// For rdp: whether the client is still running.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub client_alive: Option<bool>,
}

#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct TunnelViews {
    pub tunnels: Vec<TunnelView>,
}

#[derive(Clone, Copy, Debug, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Leg {
    RelayToAd,
    LocalBind,
    UpstreamRefused,
}

impl Leg {
    pub fn failed(self, cause: impl std::fmt::Display) -> Error {
        let (message, hint) = match self {
            Self::RelayToAd => (
                "The desktop is not connected",
                "The tunnel comes back by itself when the desktop does.",
            ),
            Self::LocalBind => (
                "The port cannot be listened on",
                "Free it, or open the tunnel with another `local` port.",
            ),
            Self::UpstreamRefused => ("The service does not answer", "Start it, or correct `to`."),
        };
        Error::new(Code::TUNNEL_FAILED, format!("{message}: {cause}."))
            .with("failedLeg", self)
            .hint(hint)
    }
}
