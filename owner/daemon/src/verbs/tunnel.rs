//! The desktop's half of `tunnel`. The CLI does the relay's half first, and joins the two answers.

use std::sync::Arc;
use std::time::Duration;

use adom_link::tunnel;
use adom_protocol::tunnel::{Leg, Sub, TunnelArgs, TunnelViews};
use adom_protocol::{Class, Code, Error, Result, VerbSpec};

use crate::tunnels::{Tunnel, rdp};
use crate::{Cx, Plan, Principal, Verb};

/// A client that ends sooner than this did not get going.
const CLIENT_START: Duration = Duration::from_millis(700);

pub fn verb() -> Verb {
    let spec = VerbSpec::new("tunnels", "tunnel", "The desktop's half of a tunnel.")
        .class(Class::Private)
        .changes();
    Verb::planned(spec, plan, run).plans_its_class().on_halt(|daemon| {
        daemon.tunnels().close(|_| true);
        Box::pin(async {})
    })
}

fn plan(args: TunnelArgs, plan: &mut Plan<'_>) -> Result<(TunnelArgs, Option<rdp::Client>)> {
    let sub = args.sub.unwrap_or_default();
    if ![Sub::Open, Sub::Rdp].contains(&sub) {
        return Ok((args, None));
    }
    let ((to, _), port) = (args.upstream()?, args.preferred_port()?);
    plan.need(Class::Private)?;
    if args.reverse {
        // Names are looked up only once the owner has agreed, and again for each connection.
        if to
            .replace("localhost", "127.0.0.1")
            .parse()
            .is_ok_and(|address| plan.daemon.is_own_port(address))
        {
            return Err(own_port());
        }
        plan.show(&format!(
            "let agents connect to {to} from this computer, until the tunnel is closed"
        ));
    } else {
        plan.show(&format!(
            "listen on 127.0.0.1:{port} here, or a free port, leading to {to} on the agent's side"
        ));
    }
    let client = (sub == Sub::Rdp).then(|| rdp::Client::find(&args)).transpose()?;
    if let Some(client) = &client {
        plan.need(Class::Execute)?;
        plan.show_path("and start", &client.program);
    }
    Ok((args, client))
}

async fn run(cx: Cx, (args, client): (TunnelArgs, Option<rdp::Client>)) -> Result<TunnelViews> {
    let (daemon, tunnels) = (cx.daemon(), cx.daemon().tunnels());
    let is_named = |tunnel: &Tunnel| {
        cx.owns(tunnel.principal) && args.tunnel_id.is_none_or(|id| id == tunnel.id)
    };
    let found = match args.sub.unwrap_or_default() {
        Sub::Open | Sub::Rdp => vec![open(&cx, &args, client).await?],
        Sub::List | Sub::Check => tunnels.find(is_named),
        Sub::Close => tunnels.close(is_named),
    };
    let mut views: Vec<_> = found.iter().map(|tunnel| tunnels.view(tunnel)).collect();
    for view in views
        .iter_mut()
        .filter(|view| args.sub == Some(Sub::Check) && view.reverse)
    {
        view.upstream_reachable = Some(
            tunnel::dial(&view.to, |address| !daemon.is_own_port(address))
                .await
                .is_ok(),
        );
    }
    Ok(TunnelViews { tunnels: views })
}

async fn open(cx: &Cx, args: &TunnelArgs, client: Option<rdp::Client>) -> Result<Arc<Tunnel>> {
    let (daemon, (to, _)) = (cx.daemon(), args.upstream()?);
    let id = args
        .tunnel_id
        .filter(|_| matches!(cx.principal(), Principal::Relay(_)));
    let id = id.ok_or_else(|| {
        Error::new(Code::CLI_REQUIRED, "A tunnel has a half at the relay too.")
            .hint("Open it with adom-desktop.")
    })?;
    if args.reverse {
        tunnel::probe(&to, |address| !daemon.is_own_port(address))
            .await
            .map_err(|cause| match cause.kind() {
                std::io::ErrorKind::PermissionDenied => own_port(),
                _ => Leg::UpstreamRefused.failed(format_args!("{to}: {cause}")),
            })?;
    }
    let preferred_port = (!args.reverse).then(|| args.preferred_port()).transpose()?;
    let tunnel = daemon
        .tunnels()
        .open(&cx.live().origin, id, to, preferred_port)
        .await?;
    let finish = async {
        if let Some((client, port)) = client.zip(tunnel.port) {
            let mut child = cx.blocking(move |cx| client.start(cx, port)).await?;
            let _ = tokio::time::timeout(CLIENT_START, child.wait()).await;
            *tunnel.client.lock() = Some(child);
        }
        // A pause that came while it was opening has not seen it.
        cx.check_stopped()
    };
    finish
        .await
        .inspect_err(|_| drop(daemon.tunnels().close(|each| std::ptr::eq(each, &*tunnel))))?;
    Ok(tunnel)
}

fn own_port() -> Error {
    Error::new(Code::HUMAN_ONLY, "A tunnel never leads to Adom Bridge's own ports.")
}
