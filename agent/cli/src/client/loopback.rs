//! A browser session `from` the agent reaches this machine's loopback only while its caller tells the relay so.

use adom_protocol::{Fields, Reply, Result};
use adom_relay::loopback;
use adom_relay::verbs::LOOPBACK_LEASE;

use super::call_relay;
use super::endpoint::Endpoint;
use crate::invocation::Request;

fn text(fields: &Fields, name: &str) -> Option<String> {
    fields.get(name)?.as_str().map(str::to_owned)
}

/// Before a request is sent.
pub fn begin(request: &Request) -> Result<()> {
    let opens = request.call.verb == "browser_open_window"
        && text(&request.call.args, "from").as_deref() == Some("agent");
    if opens {
        tell_relay(request, text(&request.call.args, "sessionId"), false)
    } else {
        Ok(())
    }
}

/// Once it is answered, with the session that was closed, or that was gone already.
pub fn end(request: &Request, reply: &Reply) -> Result<()> {
    let closed = text(&reply.fields, "sessionId").or(text(&request.call.args, "sessionId"));
    if request.call.verb == "browser_close_window" {
        tell_relay(request, closed, true)
    } else {
        Ok(())
    }
}

fn tell_relay(request: &Request, session: Option<String>, ends: bool) -> Result<()> {
    if !Endpoint::choose(&request.home, request.target.is_some())?.is_relay {
        return Ok(());
    }
    let given = request
        .call
        .args
        .get("caller")
        .and_then(|caller| text(caller.as_object()?, "aiThread"));
    let thread = text(&request.call.args, "thread")
        .or(given)
        .or(request.call.caller.ai_thread.clone())
        .filter(|thread| !thread.is_empty());
    let lease = loopback::Request {
        target: request.target.clone(),
        thread,
        session: session.unwrap_or("default".into()),
        ends,
    };
    call_relay(&request.asking(LOOPBACK_LEASE, Reply::of(lease).fields))?
        .into_result::<Fields>()
        .map(drop)
}
