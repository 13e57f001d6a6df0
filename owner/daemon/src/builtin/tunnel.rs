//! The desktop's half of `tunnel`. The CLI does the relay's half first, and joins the two answers.
//!
//! A forward tunnel listens here, and leads to a target on the agent's side. A reverse tunnel lets
//! the agent's side reach a target from here. `rdp` opens a tunnel, and also starts a remote
//! desktop client that connects through it.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use adom_link::tunnel::{dial, probe};
use adom_log::LogError;
use adom_protocol::tunnel::{Leg, TunnelAction, TunnelArgs, TunnelId, TunnelViews};
use adom_protocol::{Class, Code, Error, Result, VerbSpec};

use super::declare::PartsHandle;
use crate::parts::Parts;
use crate::principal::Principal;
use crate::support::wait::wait_at_most;
use crate::tunnels::{Direction, OwnPorts, RdpClient, Tunnel};
use crate::verb::{Cx, Plan, Verb};

/// The reply waits this long for the remote desktop client, so that it can show a failed start.
const CLIENT_START_TIME: Duration = Duration::from_millis(700);

/// Declares `tunnel`.
pub fn verb(parts: &PartsHandle) -> Verb {
    let spec = VerbSpec::new("tunnels", "tunnel", "The desktop's half of a tunnel.")
        .class(Class::Private)
        .changes();
    let handle = parts.clone();
    parts
        .planned(spec, plan_tunnel, run)
        .plans_its_class()
        // Every tunnel is closed when the owner pauses agents, and when the daemon shuts down.
        .on_halt(move |_| {
            if let Some(parts) = handle.get::<Parts>().or_debug("there are no tunnels to close") {
                parts.tunnels.close(|_| true);
            }
            Box::pin(async {})
        })
}

struct TunnelCall {
    args: TunnelArgs,
    /// The remote desktop client to start on the tunnel.
    client: Option<RdpClient>,
}

fn plan_tunnel(args: TunnelArgs, parts: &Parts, plan: &mut Plan<'_>) -> Result<TunnelCall> {
    let subcommand = args.sub.unwrap_or_default();
    if !matches!(subcommand, TunnelAction::Open | TunnelAction::Rdp) {
        // Listing, checking and closing need no permission.
        return Ok(TunnelCall { args, client: None });
    }

    let target = args.upstream()?;
    let port = args.preferred_port()?;
    plan.need(Class::Private)?;
    if args.reverse {
        refuse_own_port_without_lookup(&target, &parts.own_ports)?;
        plan.show(&format!(
            "let agents connect to {target} from this computer, until the tunnel is closed"
        ));
    } else {
        plan.show(&format!(
            "listen on 127.0.0.1:{port} here, or a free port, \
             leading to {target} on the agent's side"
        ));
    }

    id_from_relay(plan.principal(), &args)?;
    if subcommand != TunnelAction::Rdp {
        return Ok(TunnelCall { args, client: None });
    }
    let client = RdpClient::find(&args)?;
    plan.need(Class::Execute)?;
    plan.show_path("and start", &client.program);
    Ok(TunnelCall { args, client: Some(client) })
}

/// Refuses a target that is one of the daemon's ports, if that can be seen without looking up a
/// host name.
///
/// A host name is looked up only once the owner has agreed, and again for each connection.
fn refuse_own_port_without_lookup(target: &str, own_ports: &OwnPorts) -> Result<()> {
    match target.replace("localhost", "127.0.0.1").parse() {
        Ok(address) if own_ports.contains(address) => Err(own_port_error()),
        _ => Ok(()),
    }
}

async fn run(cx: Cx, parts: Arc<Parts>, call: TunnelCall) -> Result<TunnelViews> {
    let TunnelCall { args, client } = call;
    // A call with no `tunnelId` is about all of its caller's tunnels.
    let is_selected = |tunnel: &Tunnel| {
        let id_matches = args.tunnel_id.is_none_or(|id| id == tunnel.id);
        cx.owns(tunnel.principal) && id_matches
    };
    let subcommand = args.sub.unwrap_or_default();
    let tunnels = match subcommand {
        TunnelAction::Open | TunnelAction::Rdp => vec![open(&cx, &parts, &args, client).await?],
        TunnelAction::List | TunnelAction::Check => parts.tunnels.find(is_selected),
        TunnelAction::Close => parts.tunnels.close(is_selected),
    };

    let mut views: Vec<_> = tunnels.iter().map(|tunnel| parts.tunnels.view(tunnel)).collect();
    if subcommand == TunnelAction::Check {
        // Only a reverse tunnel has its target on this side.
        for view in views.iter_mut().filter(|view| view.reverse) {
            let connection = dial(&view.to, |address| !parts.own_ports.contains(address)).await;
            view.upstream_reachable = Some(connection.is_ok());
        }
    }
    Ok(TunnelViews { tunnels: views })
}

async fn open(
    cx: &Cx,
    parts: &Parts,
    args: &TunnelArgs,
    client: Option<RdpClient>,
) -> Result<Arc<Tunnel>> {
    let target = args.upstream()?;
    let id = id_from_relay(cx.principal(), args)?;
    let direction = if args.reverse {
        check_target_answers(&target, &parts.own_ports).await?;
        Direction::Reverse
    } else {
        Direction::Forward { preferred_port: args.preferred_port()? }
    };

    let tunnel = parts.tunnels.open(&cx.call().origin, id, target, direction).await?;
    if let Err(error) = finish_opening(cx, &tunnel, client).await {
        parts.tunnels.close(|open| std::ptr::eq(open, &*tunnel));
        return Err(error);
    }
    Ok(tunnel)
}

/// Returns the id that the relay gave its half of the tunnel.
fn id_from_relay(principal: Principal, args: &TunnelArgs) -> Result<TunnelId> {
    match (args.tunnel_id, principal) {
        (Some(id), Principal::Relay(_)) => Ok(id),
        _ => Err(Error::new(Code::CLI_REQUIRED, "A tunnel has a half at the relay too.")
            .hint("Open it with adom-desktop.")),
    }
}

async fn check_target_answers(target: &str, own_ports: &OwnPorts) -> Result<()> {
    let probed = probe(target, |address| !own_ports.contains(address)).await;
    probed.map_err(|cause| match cause.kind() {
        // This is how `probe` reports an address that the closure above has refused.
        io::ErrorKind::PermissionDenied => own_port_error(),
        _ => Leg::UpstreamRefused.failed(format_args!("{target}: {cause}")),
    })
}

/// Starts the remote desktop client, if one was asked for, and fails if the call has been stopped.
async fn finish_opening(cx: &Cx, tunnel: &Tunnel, client: Option<RdpClient>) -> Result<()> {
    if let Some(client) = client
        && let Some(port) = tunnel.port
    {
        let mut process = cx.blocking(move |cx| client.start(cx, port)).await?;
        wait_at_most(CLIENT_START_TIME, process.wait()).await;
        tunnel.set_client(process);
    }
    // If the owner paused agents while the tunnel was opening, the pause missed this tunnel.
    // Failing here makes `open` close it.
    cx.check_stopped()
}

fn own_port_error() -> Error {
    Error::new(Code::HUMAN_ONLY, "A tunnel never leads to Adom Bridge's own ports.")
}
