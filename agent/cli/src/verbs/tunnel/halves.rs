//! Asking the relay and a desktop about their halves of tunnels.
//!
//! Each of the two keeps its own record of a tunnel, which is its *half*. A *view* describes one.

use adom_protocol::Result;
use adom_protocol::tunnel::{TunnelAction, TunnelArgs, TunnelId, TunnelView, TunnelViews};
use adom_relay::tunnels::TunnelRequest;
use adom_relay::verbs::TUNNEL_HALF;

use crate::call::call_desktop;
use crate::client::call_relay;
use crate::request::{Request, to_args};

/// The caller's common arguments that also apply to the desktop's half.
const FORWARDED_ARGS: [&str; 3] = ["reason", "caller", "timeoutSeconds"];

/// Makes the arguments for an action on one tunnel, or on every tunnel if `tunnel_id` is `None`.
pub fn args_for(action: TunnelAction, tunnel_id: Option<TunnelId>) -> TunnelArgs {
    TunnelArgs { sub: Some(action), tunnel_id, ..TunnelArgs::default() }
}

/// Returns the command line that runs `action` on one tunnel.
pub fn command_line_for(action: &str, tunnel_id: TunnelId) -> String {
    format!(r#"adom-desktop tunnel {action} '{{"tunnelId":{tunnel_id}}}'"#)
}

/// Runs an action on the relay, and returns the tunnels that it was about.
pub fn ask_relay(request: &Request, args: &TunnelArgs) -> Result<Vec<TunnelView>> {
    let half = TunnelRequest { target: request.target.clone(), args: args.clone() };
    let reply = call_relay(&request.for_verb(TUNNEL_HALF, to_args(half)))?;
    let TunnelViews { tunnels } = reply.into_result()?;
    Ok(tunnels)
}

/// Runs an action on the desktop called `desktop`, and returns the tunnels that it was about.
pub fn ask_desktop(request: &Request, desktop: &str, args: &TunnelArgs) -> Result<Vec<TunnelView>> {
    let mut call_args = to_args(args);
    for (name, value) in &request.call.args {
        if FORWARDED_ARGS.contains(&name.as_str()) {
            call_args.insert(name.clone(), value.clone());
        }
    }

    let half = request
        .for_verb("tunnel", call_args)
        .with_target(Some(desktop.to_owned()));
    let TunnelViews { mut tunnels } = call_desktop(&half)?.into_result()?;
    for tunnel in &mut tunnels {
        tunnel.target = desktop.to_owned();
    }
    Ok(tunnels)
}

/// Joins what the relay and the desktop each know of the same tunnel.
///
/// Only the side that listens knows the port, and only the other side can try the service. Which
/// side is which depends on the tunnel's direction.
pub fn join_views(at_relay: TunnelView, at_desktop: TunnelView) -> TunnelView {
    TunnelView {
        local_port: at_relay.local_port.or(at_desktop.local_port),
        listening: at_relay.listening.or(at_desktop.listening),
        upstream_reachable: at_relay.upstream_reachable.or(at_desktop.upstream_reachable),
        client_alive: at_desktop.client_alive,
        ..at_relay
    }
}
