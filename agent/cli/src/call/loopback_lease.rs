//! Letting a browser on the desktop reach this machine's loopback, for the length of one session.
//!
//! A session that is opened with `"from":"agent"` loads `localhost` from this machine. The relay
//! allows that only while the session's caller holds a lease.

use adom_protocol::{Reply, Result};
use adom_relay::loopback::LeaseRequest;
use adom_relay::verbs::LOOPBACK_LEASE;
use serde::de::IgnoredAny;
use serde_json::Value;

use crate::client::{Endpoint, call_relay};
use crate::request::{Request, to_args};

const DEFAULT_SESSION: &str = "default";

/// Takes a lease if `request` is about to open a session that needs one.
pub fn take_if_opening(request: &Request) -> Result<()> {
    let opens_session = request.call.verb == "browser_open_window";
    if !opens_session || request.text_arg("from") != Some("agent") {
        return Ok(());
    }
    let lease = lease_for(request, request.text_arg("sessionId"));
    send_to_relay(request, lease)
}

/// Releases the lease if `request` was to close a session. It does so even if the call failed,
/// because the session may have been gone already.
pub fn release_if_closing(request: &Request, reply: &Reply) -> Result<()> {
    if request.call.verb != "browser_close_window" {
        return Ok(());
    }
    let closed_session = reply.fields.get("sessionId").and_then(Value::as_str);
    let session = closed_session.or(request.text_arg("sessionId"));
    let lease = LeaseRequest { release: true, ..lease_for(request, session) };
    send_to_relay(request, lease)
}

fn lease_for(request: &Request, session: Option<&str>) -> LeaseRequest {
    LeaseRequest {
        target: request.target.clone(),
        thread: owning_thread(request).map(str::to_owned),
        session: session.unwrap_or(DEFAULT_SESSION).to_owned(),
        release: false,
    }
}

/// Returns the name of the agent's conversation that the session belongs to.
fn owning_thread(request: &Request) -> Option<&str> {
    let caller_arg = request.call.args.get("caller");
    let from_caller_arg = caller_arg.and_then(|caller| caller["aiThread"].as_str());
    let from_flag = request.call.caller.ai_thread.as_deref();

    let thread = request.text_arg("thread").or(from_caller_arg).or(from_flag);
    thread.filter(|thread| !thread.is_empty())
}

fn send_to_relay(request: &Request, lease: LeaseRequest) -> Result<()> {
    let endpoint = Endpoint::for_request(request)?;
    if !endpoint.is_relay() {
        // The call goes to a daemon on this machine, whose browser can already reach the loopback.
        return Ok(());
    }
    let reply = call_relay(&request.for_verb(LOOPBACK_LEASE, to_args(lease)))?;
    reply.into_result::<IgnoredAny>()?;
    Ok(())
}
