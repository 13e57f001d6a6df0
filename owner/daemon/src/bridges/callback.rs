//! A bridge calling the daemon. It has only the authority of the call that it serves.
//!
//! Such a call is a *callback*. An [`Origin`] is who a call is proved to come from, such as a
//! relay. Grants belong to its *principal*.
//!
//! A caller's `delegate` is the bridge that acts for it, which the owner is shown.

use std::sync::Arc;

use adom_protocol::{Call, Caller, Code, Error, Reply, Result, secret};

use super::bridge::Bridge;
use super::host::BridgeHost;
use super::served::ServedCall;
use crate::calls::{ActiveCall, CallSource};
use crate::dispatch::Dispatcher;
use crate::principal::Origin;

/// On whose behalf a bridge makes a callback.
enum Authority {
    /// It serves this call, and has that call's grants and approvals.
    Call(Arc<ServedCall>),
    /// It serves some call from this origin. It has the grants, but nothing approved for one call.
    Origin(Origin),
    /// It serves no call, and has only what is granted to bridges.
    Own,
}

/// Dispatches a call that a bridge has sent, and waits for its answer.
///
/// `bridge_token` proves which bridge it is. `call_token` names the call that the bridge is
/// serving. It is empty if the bridge serves no call, and absent if the bridge does not know of
/// call tokens.
pub async fn answer_callback(
    host: &BridgeHost,
    dispatcher: &Dispatcher,
    bridge_token: &str,
    call_token: Option<&str>,
    mut call: Call,
) -> Result<Reply> {
    let bridge = bridge_with_token(host, bridge_token)?;
    let served_calls = host.served.of_bridge(bridge.name());
    let authority = match call_token {
        Some("") => Authority::Own,
        Some(token) => Authority::Call(call_with_token(served_calls, token)?),
        None => guess_authority(served_calls, &call),
    };

    let bridge_name = Some(bridge.name().to_owned());
    match authority {
        Authority::Call(served) => answer_within(dispatcher, served, call).await,
        Authority::Origin(origin) => {
            call.caller.delegate = bridge_name;
            dispatcher.answer(origin, call).await
        }
        Authority::Own => {
            // A bridge that names no caller is shown as the caller itself.
            if call.caller.ai_thread.is_none() {
                call.caller.ai_thread = bridge_name;
            } else {
                call.caller.delegate = bridge_name;
            }
            dispatcher.answer(Origin::bridges(), call).await
        }
    }
}

fn bridge_with_token(host: &BridgeHost, token: &str) -> Result<Arc<Bridge>> {
    for bridge in host.table.all() {
        let Some(process) = bridge.supervisor.process() else { continue };
        if secret::matches(token, &process.token) {
            return Ok(bridge);
        }
    }
    Err(Error::new(Code::UNAUTHORIZED, "That is no running bridge's token."))
}

fn call_with_token(served_calls: Vec<Arc<ServedCall>>, token: &str) -> Result<Arc<ServedCall>> {
    let found = served_calls
        .into_iter()
        .find(|served| secret::matches(token, &served.token));
    found.ok_or_else(|| {
        Error::new(Code::UNAUTHORIZED, "The call that this token was for has ended.")
    })
}

/// Works out which call a callback with no call token is for, by the name of the agent's thread.
///
/// The less certain the match is, the less authority the callback gets.
fn guess_authority(mut candidates: Vec<Arc<ServedCall>>, call: &Call) -> Authority {
    // A `caller` argument overrides the thread's name from the headers, so no match is tried.
    if call.args.contains_key("caller") {
        return Authority::Own;
    }
    let thread = call.caller.clone().sanitized().ai_thread;
    candidates.retain(|served| served.cx.caller().ai_thread == thread);

    // With no match, or with matches from several principals, nobody's grants can be assumed.
    let Some(first) = candidates.first() else { return Authority::Own };
    let has_several_principals = candidates
        .iter()
        .any(|other| other.cx.principal() != first.cx.principal());
    if has_several_principals {
        return Authority::Own;
    }
    // Only a named thread with one call identifies that call. Otherwise just the origin is known.
    if candidates.len() == 1 && thread.is_some() {
        return Authority::Call(first.clone());
    }
    Authority::Origin(first.cx.call().origin.clone())
}

/// Runs a callback as a nested call of the one that it serves.
async fn answer_within(
    dispatcher: &Dispatcher,
    served: Arc<ServedCall>,
    mut call: Call,
) -> Result<Reply> {
    let cx = &served.cx;
    let delegate = Some(served.delegation.bridge.name.clone());
    call.caller = Caller { delegate, ..cx.caller().clone() };
    if let Some(reason) = cx.reason() {
        call.args.entry("reason").or_insert(reason.into());
    }

    let parent = cx.call();
    // A turn at the mouse and keyboard that the callback takes is given up when the callback ends.
    // A turn that the served call already had is kept.
    let parent_had_input_turn = parent.channel.input_turn().is_some();
    let source = CallSource::BridgeCallback(parent, &served.delegation);
    let callback = dispatcher.submit(parent.origin.clone(), call, source)?.call;

    // This is a task of its own, so that it goes on even if the bridge hangs up.
    let callback_in_task = callback.clone();
    tokio::spawn(async move {
        stop_with_served_call(&callback_in_task, &served).await;
        if !parent_had_input_turn {
            served.cx.call().channel.release_input_turn();
        }
    });
    Ok(callback.reply().await)
}

/// Waits for a callback to end, and stops it if the call that it serves ends first.
async fn stop_with_served_call(callback: &ActiveCall, served: &ServedCall) {
    tokio::select! {
        () = callback.finished() => {}
        _ = served.ended.wait() => {
            callback.stop(Error::new(Code::CANCELLED, "The call that it served has ended."));
        }
    }
}
