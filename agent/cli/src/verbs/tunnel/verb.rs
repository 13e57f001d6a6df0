//! The declaration of `tunnel`, and the choice of its action.

use adom_protocol::tunnel::{TunnelAction, TunnelArgs};
use adom_protocol::{Class, Error, Reply, Result, VerbSpec};

use super::actions::{self, Closed, OpenTunnel};
use super::survey::Survey;
use crate::catalog::{add_result_fields, optional_fields_of};
use crate::verbs::local_verb::{LocalCall, LocalVerb};

pub const TUNNEL: LocalVerb =
    LocalVerb { names: &["tunnel", "tunnel_list", "tunnel_close", "rdp"], spec, run };

fn spec() -> VerbSpec {
    let summary = "Let the desktop reach a TCP service on this side, or the reverse: open, list, \
                   check, close, rdp.";
    let mut spec = VerbSpec::new("tunnels", "tunnel", summary)
        .typed::<TunnelArgs, OpenTunnel>()
        .notes(
            "It prefers the service's own port number, and comes back on the same port after a \
             reconnect or a relay restart. A failure's failedLeg is relay-to-ad, local-bind or \
             upstream-refused. `list` gives `tunnels` and `leaks`. `rdp` also starts the owner's \
             client, which asks as launching does.",
        )
        .example(r#"{"sub":"open","to":"127.0.0.1:5173","reason":"Show you the preview."}"#)
        .alias("tunnel_list")
        .alias("tunnel_close")
        .alias("rdp")
        .class(Class::Private)
        .changes();
    add_result_fields(&mut spec, optional_fields_of::<Survey>());
    add_result_fields(&mut spec, optional_fields_of::<Closed>());
    spec
}

fn run(call: &LocalCall<'_>) -> Result<Reply> {
    let request = call.request;
    let mut args: TunnelArgs = call.args()?;
    let action = match request.call.verb.as_str() {
        "tunnel_list" => TunnelAction::List,
        "tunnel_close" => TunnelAction::Close,
        "rdp" => TunnelAction::Rdp,
        _ => args.sub.unwrap_or_default(),
    };
    args.sub = Some(action);

    if request.is_broadcast() {
        return Err(Error::invalid("A tunnel is to one desktop.")
            .hint("Name it with --target. `tunnel list` with no target covers them all."));
    }
    match action {
        TunnelAction::Open | TunnelAction::Rdp => actions::open(request, args).map(Reply::of),
        TunnelAction::List => {
            let any_tunnel_id = None;
            Survey::take(request, TunnelAction::List, any_tunnel_id).map(Reply::of)
        }
        TunnelAction::Check => actions::check(request, &args).map(Reply::of),
        TunnelAction::Close => actions::close(request, &args).map(Reply::of),
    }
}
