//! Opening, checking and closing tunnels.
//!
//! The relay and the desktop each keep their own *half* of a tunnel. A *leak* is a half whose other
//! half has gone. A *leg* is a part of the path that can fail: the link, the listening port, or the
//! *upstream* service that the tunnel leads to.

use adom_log::LogError;
use adom_protocol::conversation::protocol_violation;
use adom_protocol::tunnel::{Leg, TunnelAction, TunnelArgs, TunnelId, TunnelView};
use adom_protocol::{Code, Error, Result};
use schemars::JsonSchema;
use serde::Serialize;

use super::halves::{args_for, ask_desktop, ask_relay, command_line_for, join_views};
use super::survey::Survey;
use crate::request::Request;

/// As the preferred port, this means that any free port will do.
const ANY_PORT: u16 = 0;

/// The result of `tunnel open` and `tunnel check`.
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct OpenTunnel {
    #[serde(flatten)]
    tunnel: TunnelView,
    /// The preferred port was taken, so `localPort` is another.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    fell_back: bool,
    /// Commands that you may want to run next.
    #[serde(rename = "_next")]
    next_commands: Vec<String>,
    /// Where the tunnel starts and where it leads.
    #[serde(rename = "_hint")]
    hint: String,
}

impl OpenTunnel {
    fn describe(tunnel: TunnelView) -> Self {
        let desktop = tunnel.target.as_str();
        let listening_side = if tunnel.reverse { "this machine" } else { desktop };
        let service_side = if tunnel.reverse { desktop } else { "this machine" };
        let port = tunnel.local_port.unwrap_or_default();
        let service = &tunnel.to;

        let mut hint =
            format!("On {listening_side}, 127.0.0.1:{port} leads to {service} of {service_side}.");
        // Only `rdp` sets this. It starts a remote desktop client on the owner's computer.
        if tunnel.client_alive == Some(false) {
            hint += " The remote desktop client has ended.";
        }
        let next_commands = vec![
            command_line_for("check", tunnel.tunnel_id),
            command_line_for("close", tunnel.tunnel_id),
        ];
        Self { tunnel, fell_back: false, next_commands, hint }
    }
}

/// The result of `tunnel close`.
#[derive(Serialize, JsonSchema)]
pub struct Closed {
    /// For close: the ids of the tunnels that were closed.
    closed: Vec<TunnelId>,
}

/// Opens the relay's half, which chooses the tunnel's id, and then the desktop's half.
pub fn open(request: &Request, mut args: TunnelArgs) -> Result<OpenTunnel> {
    if args.sub == Some(TunnelAction::Rdp) && args.reverse {
        return Err(Error::invalid("`rdp` cannot be reversed."));
    }
    let preferred_port = args.preferred_port()?;

    let relay_half = ask_relay(request, &args).and_then(only_tunnel)?;
    args.tunnel_id = Some(relay_half.tunnel_id);
    let desktop_half = match ask_desktop(request, &relay_half.target, &args).and_then(only_tunnel) {
        Ok(desktop_half) => desktop_half,
        Err(error) => {
            close_if_useless(request, &relay_half);
            return Err(error);
        }
    };

    let mut tunnel = join_views(relay_half, desktop_half);
    // The service must have answered, or opening would have failed.
    tunnel.upstream_reachable = Some(true);
    let fell_back = preferred_port != ANY_PORT && tunnel.local_port != Some(preferred_port);
    Ok(OpenTunnel { fell_back, ..OpenTunnel::describe(tunnel) })
}

fn only_tunnel(mut views: Vec<TunnelView>) -> Result<TunnelView> {
    views
        .pop()
        .ok_or_else(|| protocol_violation("it described no tunnel"))
}

/// Closes the relay's half after the desktop failed to open its own.
///
/// The relay's half stays open if the desktop has its half already. That means that an earlier
/// request opened the same tunnel, and only this repeat of it failed.
fn close_if_useless(request: &Request, relay_half: &TunnelView) {
    let id = Some(relay_half.tunnel_id);
    let listed = ask_desktop(request, &relay_half.target, &args_for(TunnelAction::List, id));
    let at_desktop = listed
        .or_debug("cannot list the desktop's tunnels")
        .unwrap_or_default();
    if at_desktop.is_empty() {
        ask_relay(request, &args_for(TunnelAction::Close, id))
            .or_warn("cannot close half of a tunnel");
    }
}

/// Checks each leg of one tunnel, and fails with the first that is broken.
pub fn check(request: &Request, args: &TunnelArgs) -> Result<OpenTunnel> {
    let Survey { mut tunnels, leaks, .. } =
        Survey::take(request, TunnelAction::Check, args.tunnel_id)?;
    tunnels.retain(|tunnel| is_selected(args, tunnel));
    if tunnels.len() > 1 {
        return Err(Error::invalid("Several tunnels are open; give `tunnelId`."));
    }

    let Some(tunnel) = tunnels.pop() else {
        let leak = leaks.iter().find(|leak| is_selected(args, &leak.tunnel));
        let leak = leak.ok_or_else(no_such_tunnel)?;
        let cause = format!("only the {} knows this tunnel", leak.known_to);
        return Err(Leg::LocalBind.failed(cause).hint("Open it again."));
    };
    match first_fault(&tunnel) {
        Some(fault) => Err(fault.with_all(&tunnel)),
        None => Ok(OpenTunnel::describe(tunnel)),
    }
}

fn first_fault(tunnel: &TunnelView) -> Option<Error> {
    if !tunnel.relay_connected {
        // `RelayToAd` is the link between the relay and the desktop.
        Some(Leg::RelayToAd.failed(&tunnel.target))
    } else if tunnel.listening == Some(false) {
        Some(Leg::LocalBind.failed("something else has taken it"))
    } else if tunnel.upstream_reachable == Some(false) {
        Some(Leg::UpstreamRefused.failed(&tunnel.to))
    } else {
        None
    }
}

/// Closes both halves of each tunnel that the arguments select, including leaks.
pub fn close(request: &Request, args: &TunnelArgs) -> Result<Closed> {
    let says_what_to_close = args.all || args.tunnel_id.is_some() || args.local.is_some();
    if !says_what_to_close {
        return Err(Error::invalid(r#"Give `tunnelId`, `local` or "all":true."#));
    }
    let Survey { mut tunnels, leaks, .. } =
        Survey::take(request, TunnelAction::List, args.tunnel_id)?;
    tunnels.extend(leaks.into_iter().map(|leak| leak.tunnel));
    tunnels.retain(|tunnel| is_selected(args, tunnel));
    if tunnels.is_empty() && !args.all {
        return Err(no_such_tunnel());
    }

    let mut closed = Vec::new();
    for tunnel in tunnels {
        let close_args = args_for(TunnelAction::Close, Some(tunnel.tunnel_id));
        ask_relay(request, &close_args)?;
        if tunnel.relay_connected {
            ask_desktop(request, &tunnel.target, &close_args)?;
        }
        closed.push(tunnel.tunnel_id);
    }
    Ok(Closed { closed })
}

/// Says whether a tunnel has the id and the port in `args`, as far as they are given.
fn is_selected(args: &TunnelArgs, tunnel: &TunnelView) -> bool {
    let has_id = args.tunnel_id.is_none() || args.tunnel_id == Some(tunnel.tunnel_id);
    let has_port = args.local.is_none() || args.local == tunnel.local_port;
    has_id && has_port
}

fn no_such_tunnel() -> Error {
    Error::new(Code::TUNNEL_NOT_FOUND, "No such tunnel is open.")
        .hint("`adom-desktop tunnel list` shows those that are.")
}
