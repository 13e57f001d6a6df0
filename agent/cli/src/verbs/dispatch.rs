//! Sending each request to whatever answers it: the CLI itself, the relay, or desktops.

use std::time::Instant;

use adom_protocol::catalog::unknown_verb;
use adom_protocol::text::nearest;
use adom_protocol::{Code, Error, Reply, Result};
use adom_relay::verbs::is_relay_verb;

use super::local_verb::LocalCall;
use super::registry::{CATALOG, find_cli_verb, find_spec, is_local};
use super::status;
use crate::call::{broadcast, call_desktop};
use crate::client::call_relay;
use crate::files;
use crate::request::Request;

/// Answers any request.
pub fn answer(request: Request) -> Reply {
    let verb = request.call.verb.as_str();
    if let Some(cli_verb) = find_cli_verb(verb) {
        let call = LocalCall { request: &request, spec: (cli_verb.spec)(), catalog: &CATALOG };
        return (cli_verb.run)(&call).unwrap_or_else(Reply::from);
    }
    if let Some(reply) = files::undo_pull(&request) {
        return reply;
    }

    let started = Instant::now();
    let mut reply = send(&request).unwrap_or_else(Reply::from);
    if verb == "ping" && reply.succeeded() {
        reply.set("roundTripMs", started.elapsed().as_millis() as u64);
    }
    match clearer_error(verb, &reply) {
        Some(error) => error.into(),
        None => reply,
    }
}

fn send(request: &Request) -> Result<Reply> {
    let verb = request.call.verb.as_str();
    if is_relay_verb(verb) {
        call_relay(request)
    } else if request.is_broadcast() {
        broadcast(request)
    } else if verb == "status" {
        status::answer(request)
    } else {
        call_desktop(request)
    }
}

/// Returns a more useful error than the one in `reply`, if the verb's name is what is wrong.
fn clearer_error(verb: &str, reply: &Reply) -> Option<Error> {
    // The desktop fills in `timeout_seconds` only when it runs a verb.
    let has_run = reply.timeout_seconds != 0;
    if has_run {
        // The desktop knew the verb's name, so any `unknown_verb` error came from a bridge.
        return None;
    }
    let code = reply.error_code.as_ref()?;
    if *code == Code::UNKNOWN_VERB {
        return explain_unknown_to_desktop(verb);
    }
    if *code == Code::NO_DESKTOP || *code == Code::RELAY_UNREACHABLE {
        return point_out_misspelling(verb);
    }
    None
}

/// Returns an error for a verb that the desktop does not know, or `None` if the desktop's own error
/// is the best one.
fn explain_unknown_to_desktop(verb: &str) -> Option<Error> {
    let is_known_here = find_spec(verb).is_some();
    if is_known_here {
        return Some(outdated_desktop(verb));
    }
    // The desktop's suggestion is usually better than ours, because it also knows its bridges'
    // verbs. But it does not know the verbs of the CLI or the relay, so those are suggested here.
    let likely_meant = likely_meant_verb(verb)?;
    if is_local(likely_meant) {
        return Some(unknown_verb(verb, CATALOG.verbs()));
    }
    None
}

/// Returns an error if `verb` looks misspelt. It is for when no desktop could be reached to say so.
fn point_out_misspelling(verb: &str) -> Option<Error> {
    let is_known_here = find_spec(verb).is_some();
    if is_known_here || likely_meant_verb(verb).is_none() {
        return None;
    }
    Some(unknown_verb(verb, CATALOG.verbs()))
}

fn outdated_desktop(verb: &str) -> Error {
    Error::new(Code::UNKNOWN_VERB, format!("This desktop does not have `{verb}`."))
        .hint("Ask its owner to update adom-bridge.")
}

/// Returns the known verb that `verb` is most likely a misspelling of.
fn likely_meant_verb(verb: &str) -> Option<&'static str> {
    // `blender_status` is more likely a bridge's verb than a misspelt `status`.
    let is_suffix_of_verb =
        |name: &str| verb.strip_suffix(name).is_some_and(|prefix| prefix.ends_with('_'));
    let candidates = CATALOG
        .verbs()
        .map(|spec| spec.name.as_str())
        .filter(|name| !is_suffix_of_verb(name));
    nearest(verb, candidates).first().copied()
}
