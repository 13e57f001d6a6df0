//! The verbs that the CLI answers itself, and where every other one goes.

mod doctor;
mod help;
mod install;
mod janitor;
mod project_watch;
mod setup_desktop;
mod status;
mod surroundings;
mod sync_skills;
mod tunnel;
pub mod watch;

use adom_protocol::catalog::unknown_verb;
use adom_protocol::text::nearest;
use adom_protocol::{Code, Error, Reply, Result, VerbSpec};
use schemars::JsonSchema;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::invocation::Request;
use crate::{catalog, client};

/// Its spec is built only when it is wanted.
struct Local {
    names: &'static [&'static str],
    spec: fn() -> VerbSpec,
    run: fn(&Request, &VerbSpec) -> Reply,
}

const LOCAL: [Local; 13] = [
    setup_desktop::VERB,
    setup_desktop::REGISTER,
    help::COMMANDS,
    help::HELP,
    help::TIMEOUTS,
    janitor::VERB,
    tunnel::VERB,
    project_watch::SET,
    project_watch::TRIGGER,
    install::VERB,
    doctor::VERB,
    sync_skills::VERB,
    watch::VERB,
];

fn typed<A, O>(request: &Request, spec: &VerbSpec, run: fn(&Request, A) -> Result<O>) -> Reply
where
    A: DeserializeOwned + JsonSchema,
    O: Serialize + JsonSchema,
{
    spec.parse(request.call.args.clone())
        .and_then(|args| run(request, args))
        .into()
}

pub fn specs() -> Vec<VerbSpec> {
    LOCAL.iter().map(|verb| (verb.spec)()).collect()
}

/// Whether the CLI or the relay answers it.
pub fn is_local(name: &str) -> bool {
    LOCAL.iter().any(|local| local.names.contains(&name)) || adom_relay::verbs::is_ours(name)
}

pub fn answer(request: Request) -> Reply {
    let verb = request.call.verb.as_str();
    if let Some(local) = LOCAL.iter().find(|local| local.names.contains(&verb)) {
        return (local.run)(&request, &(local.spec)());
    }
    if let Some(reply) = crate::files::undo_pull(&request) {
        return reply;
    }
    let started = std::time::Instant::now();
    let sent = if adom_relay::verbs::is_ours(verb) {
        client::call_relay(&request)
    } else if request.is_broadcast() {
        client::broadcast(&request)
    } else if verb == "status" {
        status::answer(&request)
    } else {
        client::call_desktop(&request)
    };
    let mut reply = sent.unwrap_or_else(Reply::from);
    if verb == "ping" && reply.succeeded() {
        reply.set("roundTripMs", started.elapsed().as_millis() as u64);
    }
    // A reply with a timeout is from a verb that ran, so its unknown_verb is a bridge's own.
    let refusal = reply.error_code.as_ref().filter(|_| reply.timeout_seconds == 0);
    if let Some(error) = refusal.and_then(|code| better_error(verb, code)) {
        reply = error.into();
    }
    reply
}

/// The desktop does not know the CLI's and the relay's verbs, and cannot correct a spelling when out of reach.
fn better_error(verb: &str, code: &Code) -> Option<Error> {
    if ![Code::UNKNOWN_VERB, Code::NO_DESKTOP, Code::RELAY_UNREACHABLE].contains(code) {
        return None;
    }
    if catalog::find(verb).is_some() {
        let outdated =
            Error::new(Code::UNKNOWN_VERB, format!("This desktop does not have `{verb}`."))
                .hint("Ask its owner to update adom-bridge.");
        return (*code == Code::UNKNOWN_VERB).then_some(outdated);
    }
    // `blender_status` is likelier a bridge's verb than a misspelt `status`.
    let is_prefixed =
        |name: &str| verb.strip_suffix(name).is_some_and(|prefix| prefix.ends_with('_'));
    let names = catalog::ALL
        .iter()
        .map(|spec| spec.name.as_str())
        .filter(|name| !is_prefixed(name));
    // For its own verbs the desktop has the better guess, since it knows its bridges' too.
    let is_misspelt = nearest(verb, names)
        .first()
        .is_some_and(|name| *code != Code::UNKNOWN_VERB || is_local(name));
    is_misspelt.then(|| unknown_verb(verb, &*catalog::ALL))
}
