//! Making a call on behalf of a plain HTTP caller, which gets the reply and nothing else.

use std::sync::Arc;
use std::time::Instant;

use adom_link::{Closed, Rx, Tx};
use adom_protocol::conversation::{Message, Note, Signal};
use adom_protocol::{Call, Code, Error, Reply, Result};
use futures_util::future::join_all;

use crate::desktops::{Desktop, Desktops};
use crate::routing;
use crate::verbs::{Verbs, is_relay_verb};

/// Runs a call on the relay itself, on one desktop, or with the target `all` on every desktop.
pub async fn answer(
    desktops: &Desktops,
    verbs: &Arc<Verbs>,
    call: Call,
    target: Option<&str>,
) -> Reply {
    let started = Instant::now();
    let is_broadcast = target.is_some_and(|target| target.eq_ignore_ascii_case("all"));

    let mut reply = if is_relay_verb(&call.verb) {
        verbs.answer(call).await
    } else if is_broadcast {
        broadcast(desktops, &call).await
    } else {
        call_target(desktops, &call, target).await
    };
    reply.duration_ms = started.elapsed().as_millis() as u64;
    reply
}

async fn call_target(desktops: &Desktops, call: &Call, target: Option<&str>) -> Reply {
    match routing::find(desktops, target).await {
        Ok(desktop) => call_desktop(&desktop, call).await,
        Err(error) => error.into(),
    }
}

async fn broadcast(desktops: &Desktops, call: &Call) -> Reply {
    desktops.wait_for_reconnects().await;
    let connected = desktops.connected_by_name();
    if connected.is_empty() {
        return Error::no_desktop().into();
    }

    let calls = connected.iter().map(async |desktop| {
        let reply = call_desktop(desktop, call).await;
        (desktop.name().to_owned(), reply)
    });
    let replies_by_name = join_all(calls).await;
    Reply::broadcast(replies_by_name)
}

async fn call_desktop(desktop: &Desktop, call: &Call) -> Reply {
    send_and_wait(desktop, call).await.unwrap_or_else(Reply::from)
}

async fn send_and_wait(desktop: &Desktop, call: &Call) -> Result<Reply> {
    let mut stream = desktop.open_call()?;
    let open = Signal::Open { call: call.clone(), resend: None };
    stream
        .tx
        .send(open.encode())
        .await
        .map_err(|Closed| link_dropped(call))?;

    loop {
        let bytes = stream.rx.recv().await.map_err(|Closed| link_dropped(call))?;
        match Message::decode(bytes)? {
            Message::Note(Note::Reply(reply)) => return Ok(reply),
            Message::Signal(Signal::Refuse(error)) => return Err(error),
            // An HTTP response has no place for progress.
            _ => {}
        }
    }
}

fn link_dropped(call: &Call) -> Error {
    Error::new(Code::OUTCOME_UNKNOWN, "The link dropped before the reply came.")
        .with("callId", &call.id)
        .hint("Repeat the request with this callId beside `command`: it will not run twice.")
}
