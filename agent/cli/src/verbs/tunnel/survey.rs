//! Comparing the relay's tunnels with those of its desktops.
//!
//! The relay and the desktop each keep their own *half* of a tunnel. A *leak* is a half whose other
//! half has gone.

use std::fmt;

use adom_protocol::Result;
use adom_protocol::tunnel::{TunnelAction, TunnelId, TunnelView};
use schemars::JsonSchema;
use serde::Serialize;

use super::halves::{args_for, ask_desktop, ask_relay, command_line_for, join_views};
use crate::client::list_targets;
use crate::request::Request;

/// The result of `tunnel list`.
#[derive(Default, Serialize, JsonSchema)]
pub struct Survey {
    /// For list: the open tunnels.
    pub tunnels: Vec<TunnelView>,
    /// For list: the tunnels that only one side knows of, which lead nowhere.
    pub leaks: Vec<Leak>,
    /// The commands that close the leaks.
    #[serde(rename = "_next", skip_serializing_if = "Vec::is_empty")]
    next_commands: Vec<String>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Leak {
    /// The side that still has its half of the tunnel.
    pub known_to: Side,
    #[serde(flatten)]
    pub tunnel: TunnelView,
}

#[derive(Clone, Copy, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Side {
    Relay,
    Desktop,
}

impl fmt::Display for Side {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Relay => "relay",
            Self::Desktop => "desktop",
        })
    }
}

impl Survey {
    /// Lists or checks the tunnels of the request's target. If the request has no target, it covers
    /// all desktops.
    pub fn take(
        request: &Request,
        action: TunnelAction,
        tunnel_id: Option<TunnelId>,
    ) -> Result<Self> {
        let args = args_for(action, tunnel_id);
        let mut connected = list_targets(request)?.targets;
        connected.retain(|desktop| {
            is_targeted(request, &desktop.name) || is_targeted(request, &desktop.hostname)
        });
        let mut at_relay = ask_relay(request, &args)?;

        let mut survey = Self::default();
        for desktop in connected {
            let at_desktop = ask_desktop(request, &desktop.name, &args)?;
            let relay_halves = at_relay.extract_if(.., |view| view.target == desktop.name);
            survey.pair_up(relay_halves.collect(), at_desktop);
        }

        // The relay's remaining halves belong to desktops that are offline or not targeted. Those
        // of a targeted desktop that is offline are listed as tunnels, and not as leaks.
        at_relay.retain(|view| is_targeted(request, &view.target));
        survey.tunnels.extend(at_relay);

        for leak in &survey.leaks {
            survey
                .next_commands
                .push(command_line_for("close", leak.tunnel.tunnel_id));
        }
        Ok(survey)
    }

    /// Adds one desktop's tunnels. A half that has no counterpart is a leak.
    fn pair_up(&mut self, at_relay: Vec<TunnelView>, mut at_desktop: Vec<TunnelView>) {
        for relay_half in at_relay {
            let index = at_desktop
                .iter()
                .position(|view| view.tunnel_id == relay_half.tunnel_id);
            match index {
                Some(index) => {
                    let desktop_half = at_desktop.remove(index);
                    self.tunnels.push(join_views(relay_half, desktop_half));
                }
                None => self.leaks.push(Leak { known_to: Side::Relay, tunnel: relay_half }),
            }
        }
        for desktop_half in at_desktop {
            self.leaks
                .push(Leak { known_to: Side::Desktop, tunnel: desktop_half });
        }
    }
}

/// Says whether the request's target is `name`. A request without a target covers every name.
fn is_targeted(request: &Request, name: &str) -> bool {
    match &request.target {
        Some(target) => target.to_lowercase() == name.to_lowercase(),
        None => true,
    }
}
