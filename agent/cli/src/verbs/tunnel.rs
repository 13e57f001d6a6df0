//! `tunnel`: asks the relay for its half and the desktop for the other, and joins what they say.

use adom_protocol::tunnel::{Leg, Sub, TunnelArgs, TunnelId, TunnelView, TunnelViews};
use adom_protocol::{Class, Code, Error, Reply, Result, VerbSpec};
use adom_relay::verbs::{TUNNEL_HALF, Targets};
use schemars::JsonSchema;
use serde::Serialize;

use super::Local;
use crate::client::{call_desktop, call_relay};
use crate::invocation::Request;

pub(super) const VERB: Local = Local {
    names: &["tunnel", "tunnel_list", "tunnel_close", "rdp"],
    spec: || {
        VerbSpec::new("tunnels", "tunnel", "Let the desktop reach a TCP service on this side, or the reverse: open, list, check, close, rdp.")
            .typed::<TunnelArgs, Opened>()
            .notes("It prefers the service's own port number, and comes back on the same port after a reconnect or a relay restart. A failure's failedLeg is relay-to-ad, local-bind or upstream-refused. `list` gives `tunnels` and `leaks`. `rdp` also starts the owner's client, which asks as launching does.")
            .example(r#"{"sub":"open","to":"127.0.0.1:5173","reason":"Show you the preview."}"#)
            .alias("tunnel_list")
            .alias("tunnel_close")
            .alias("rdp")
            .class(Class::Private)
            .changes()
    },
    run: |request, spec| answer(request, spec).unwrap_or_else(Reply::from),
};

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Opened {
    #[serde(flatten)]
    tunnel: TunnelView,
    /// The preferred port was taken.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    fell_back: bool,
    /// What you may want to run next.
    #[serde(rename = "_next")]
    next: Vec<String>,
    #[serde(rename = "_hint")]
    hint: String,
}

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
struct Survey {
    tunnels: Vec<TunnelView>,
    leaks: Vec<Leak>,
    #[serde(rename = "_next", skip_serializing_if = "Vec::is_empty")]
    next: Vec<String>,
}

/// A tunnel that only one side knows of, and so leads nowhere.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Leak {
    known_to: &'static str,
    #[serde(flatten)]
    tunnel: TunnelView,
}

#[derive(Serialize)]
struct Closed {
    closed: Vec<TunnelId>,
}

fn answer(request: &Request, spec: &VerbSpec) -> Result<Reply> {
    let mut args: TunnelArgs = spec.parse(request.call.args.clone())?;
    let implied = [("tunnel_list", Sub::List), ("tunnel_close", Sub::Close), ("rdp", Sub::Rdp)]
        .into_iter()
        .find(|(name, _)| *name == request.call.verb);
    let sub = *args
        .sub
        .insert(implied.map(|(_, sub)| sub).or(args.sub).unwrap_or_default());
    if request.is_broadcast() {
        return Err(Error::invalid("A tunnel is to one desktop.")
            .hint("Name it with --target. `tunnel list` with no target covers them all."));
    }
    Ok(match sub {
        Sub::Open | Sub::Rdp => Reply::of(open(request, args)?),
        Sub::List => Reply::of(survey(request, Sub::List, None)?),
        Sub::Check => Reply::of(check(request, &args)?),
        Sub::Close => Reply::of(close(request, &args)?),
    })
}

fn relay_half(request: &Request, args: &TunnelArgs) -> Result<Vec<TunnelView>> {
    let asked = adom_relay::tunnels::Request { target: request.target.clone(), args: args.clone() };
    Ok(call_relay(&request.asking(TUNNEL_HALF, Reply::of(asked).fields))?
        .into_result::<TunnelViews>()?
        .tunnels)
}

fn desktop_half(request: &Request, desktop: &str, args: &TunnelArgs) -> Result<Vec<TunnelView>> {
    let mut fields = Reply::of(args).fields;
    fields.extend(
        request
            .call
            .args
            .clone()
            .into_iter()
            .filter(|(name, _)| ["reason", "caller", "timeoutSeconds"].contains(&name.as_str())),
    );
    let asking = Request { target: Some(desktop.to_owned()), ..request.asking("tunnel", fields) };
    let views = call_desktop(&asking)?.into_result::<TunnelViews>()?.tunnels;
    Ok(views
        .into_iter()
        .map(|view| TunnelView { target: desktop.to_owned(), ..view })
        .collect())
}

fn about(sub: Sub, tunnel_id: Option<TunnelId>) -> TunnelArgs {
    TunnelArgs { sub: Some(sub), tunnel_id, ..TunnelArgs::default() }
}

fn joined(relay: TunnelView, desktop: TunnelView) -> TunnelView {
    TunnelView {
        local_port: relay.local_port.or(desktop.local_port),
        listening: relay.listening.or(desktop.listening),
        upstream_reachable: relay.upstream_reachable.or(desktop.upstream_reachable),
        client_alive: desktop.client_alive,
        ..relay
    }
}

fn open(request: &Request, args: TunnelArgs) -> Result<Opened> {
    if args.sub == Some(Sub::Rdp) && args.reverse {
        return Err(Error::invalid("`rdp` cannot be reversed."));
    }
    let (preferred, half_missing) =
        (args.preferred_port()?, || adom_protocol::conversation::broken("it described no tunnel"));
    let relay = relay_half(request, &args)?.pop().ok_or_else(half_missing)?;
    let id = Some(relay.tunnel_id);
    let desktop = desktop_half(request, &relay.target, &TunnelArgs { tunnel_id: id, ..args })
        .and_then(|mut views| views.pop().ok_or_else(half_missing));
    let desktop = desktop.inspect_err(|_| {
        // Unless this was a second try at a tunnel that is open, the relay's half is now of no use.
        if !desktop_half(request, &relay.target, &about(Sub::List, id))
            .is_ok_and(|views| !views.is_empty())
        {
            let _ = relay_half(request, &about(Sub::Close, id));
        }
    })?;
    let tunnel = TunnelView { upstream_reachable: Some(true), ..joined(relay, desktop) };
    Ok(Opened {
        fell_back: preferred != 0 && tunnel.local_port != Some(preferred),
        ..described(tunnel)
    })
}

fn described(tunnel: TunnelView) -> Opened {
    let (near, far) = if tunnel.reverse {
        ("this machine", tunnel.target.as_str())
    } else {
        (tunnel.target.as_str(), "this machine")
    };
    let mut hint = format!(
        "On {near}, 127.0.0.1:{} leads to {} of {far}.",
        tunnel.local_port.unwrap_or_default(),
        tunnel.to
    );
    if tunnel.client_alive == Some(false) {
        hint += " The remote desktop client has ended.";
    }
    let next = ["check", "close"]
        .map(|sub| format!(r#"adom-desktop tunnel {sub} '{{"tunnelId":{}}}'"#, tunnel.tunnel_id))
        .into();
    Opened { tunnel, fell_back: false, next, hint }
}

/// Sets the relay's record beside that of the targeted desktop, or of every connected one.
fn survey(request: &Request, sub: Sub, id: Option<TunnelId>) -> Result<Survey> {
    let Targets { targets, .. } =
        call_relay(&request.asking("targets", Default::default()))?.into_result()?;
    let is_meant = |name: &str| {
        request
            .target
            .as_ref()
            .is_none_or(|target| target.to_lowercase() == name.to_lowercase())
    };
    let connected = targets
        .into_iter()
        .filter(|desktop| is_meant(&desktop.name) || is_meant(&desktop.hostname))
        .map(|desktop| desktop.name);
    let (mut at_relay, mut survey) = (relay_half(request, &about(sub, id))?, Survey::default());
    for name in connected {
        let mut at_desktop = desktop_half(request, &name, &about(sub, id))?;
        for relay in at_relay.extract_if(.., |view| view.target == name) {
            match at_desktop.iter().position(|view| view.tunnel_id == relay.tunnel_id) {
                Some(index) => survey.tunnels.push(joined(relay, at_desktop.remove(index))),
                None => survey.leaks.push(Leak { known_to: "relay", tunnel: relay }),
            }
        }
        survey.leaks.extend(
            at_desktop
                .into_iter()
                .map(|tunnel| Leak { known_to: "desktop", tunnel }),
        );
    }
    survey
        .tunnels
        .extend(at_relay.into_iter().filter(|view| is_meant(&view.target)));
    survey.next = survey
        .leaks
        .iter()
        .map(|leak| {
            format!(r#"adom-desktop tunnel close '{{"tunnelId":{}}}'"#, leak.tunnel.tunnel_id)
        })
        .collect();
    Ok(survey)
}

fn is_named(args: &TunnelArgs, tunnel: &TunnelView) -> bool {
    args.tunnel_id.is_none_or(|id| id == tunnel.tunnel_id)
        && args.local.is_none_or(|port| Some(port) == tunnel.local_port)
}

fn no_such_tunnel() -> Error {
    Error::new(Code::TUNNEL_NOT_FOUND, "No such tunnel is open.")
        .hint("`adom-desktop tunnel list` shows those that are.")
}

fn check(request: &Request, args: &TunnelArgs) -> Result<Opened> {
    let Survey { mut tunnels, leaks, .. } = survey(request, Sub::Check, args.tunnel_id)?;
    tunnels.retain(|tunnel| is_named(args, tunnel));
    let tunnel = match (tunnels.pop(), leaks.iter().find(|leak| is_named(args, &leak.tunnel))) {
        (Some(tunnel), _) if tunnels.is_empty() => tunnel,
        (Some(_), _) => return Err(Error::invalid("Several tunnels are open; give `tunnelId`.")),
        (None, Some(leak)) => {
            return Err(Leg::LocalBind
                .failed(format_args!("only the {} knows this tunnel", leak.known_to))
                .hint("Open it again."));
        }
        (None, None) => return Err(no_such_tunnel()),
    };
    let fault = match &tunnel {
        TunnelView { relay_connected: false, target, .. } => Leg::RelayToAd.failed(target),
        TunnelView { listening: Some(false), .. } => {
            Leg::LocalBind.failed("something else has taken it")
        }
        TunnelView { upstream_reachable: Some(false), to, .. } => Leg::UpstreamRefused.failed(to),
        _ => return Ok(described(tunnel)),
    };
    Err(fault.with_all(&tunnel))
}

fn close(request: &Request, args: &TunnelArgs) -> Result<Closed> {
    if !args.all && args.tunnel_id.is_none() && args.local.is_none() {
        return Err(Error::invalid(r#"Give `tunnelId`, `local` or "all":true."#));
    }
    let Survey { tunnels, leaks, .. } = survey(request, Sub::List, args.tunnel_id)?;
    let mut closed = Vec::new();
    for tunnel in tunnels
        .into_iter()
        .chain(leaks.into_iter().map(|leak| leak.tunnel))
        .filter(|tunnel| is_named(args, tunnel))
    {
        let closing = about(Sub::Close, Some(tunnel.tunnel_id));
        relay_half(request, &closing)?;
        if tunnel.relay_connected {
            desktop_half(request, &tunnel.target, &closing)?;
        }
        closed.push(tunnel.tunnel_id);
    }
    if closed.is_empty() && !args.all {
        Err(no_such_tunnel())
    } else {
        Ok(Closed { closed })
    }
}
