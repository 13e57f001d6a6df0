//! Serving one connection from a caller, whether a relay or the direct API brought it.
//!
//! A caller such as the CLI holds a [`Conversation`], in which both sides count their messages so
//! that they can go on after a cut. Any other caller is sent only the call's answer.

use std::sync::Arc;
use std::time::Duration;

use adom_link::{Closed, Rx, Tx};
use adom_log::LogError;
use adom_protocol::conversation::{KEEPALIVE, Message, Resend, Signal, protocol_violation};
use adom_protocol::{Code, Error, Result};
use bytes::Bytes;

use super::dispatcher::{Dispatcher, Submitted};
use crate::calls::{
    ActiveCall, Attachment, CallSource, Conversation, Disconnection, Waiter, encode_reply,
};
use crate::principal::Origin;
use crate::support::wait::wait_at_most;

/// This is time enough for the largest call to arrive over a slow link.
const FIRST_MESSAGE_TIMEOUT: Duration = Duration::from_secs(120);

/// Reads one call from a connection, and carries its notes, files and answer until the call or the
/// connection ends.
///
/// If the connection is cut, the call goes on, and its caller can resume on another connection.
pub async fn serve_connection(
    dispatcher: Arc<Dispatcher>,
    origin: Origin,
    mut tx: impl Tx,
    mut rx: impl Rx,
) {
    let outcome = serve(&dispatcher, origin, &mut tx, &mut rx).await;
    outcome.or_debug("a caller's connection was cut");
}

/// A call as the first message of a connection opened it.
struct OpenedCall {
    submitted: Submitted,
    /// Whether this connection's caller can hold a conversation.
    can_converse: bool,
    /// How far the caller had got, if it has sent this call before.
    resend: Option<Resend>,
}

async fn serve(
    dispatcher: &Dispatcher,
    origin: Origin,
    tx: &mut impl Tx,
    rx: &mut impl Rx,
) -> Result<(), Closed> {
    let received = wait_at_most(FIRST_MESSAGE_TIMEOUT, rx.recv()).await;
    let first_message = received.unwrap_or(Err(Closed))?;
    let opened = match open_call(dispatcher, origin, first_message) {
        Ok(opened) => opened,
        Err(error) => return tx.send(Signal::Refuse(error).encode()).await,
    };
    let call = &opened.submitted.call;
    let _waiter = call.channel.add_waiter(Waiter::Caller);

    let attached = attach(&opened);
    // A caller who resends is told whether its conversation goes on, or starts from nothing.
    if opened.resend.is_some() {
        let was_in_memory = !opened.submitted.is_new;
        let signal = match &attached {
            Some((_, attachment)) if was_in_memory => Signal::Resume { seen: attachment.seen },
            _ => Signal::Restart,
        };
        tx.send(signal.encode()).await?;
    }

    let Some((conversation, attachment)) = attached else {
        return send_only_answer(call, tx, rx).await;
    };
    let disconnection = conversation.carry(attachment, tx, rx).await;
    if disconnection == Disconnection::Cancelled {
        call.stop(Error::new(Code::CANCELLED, "The caller gave up."));
    }
    Ok(())
}

fn open_call(dispatcher: &Dispatcher, origin: Origin, message: Bytes) -> Result<OpenedCall> {
    let Message::Signal(Signal::Open { call, resend }) = Message::decode(message)? else {
        return Err(protocol_violation("a call was expected"));
    };
    // An `instance` is the id of one run of the daemon.
    let source = match &resend {
        Some(resend) if resend.instance != dispatcher.instance() => CallSource::ResentAfterRestart,
        _ => CallSource::Caller,
    };
    let can_converse = call.streams;
    let submitted = dispatcher.submit(origin, call, source)?;
    Ok(OpenedCall { submitted, can_converse, resend })
}

/// Attaches this connection to the call's conversation, if it is the one that may carry it.
fn attach(opened: &OpenedCall) -> Option<(&Conversation, Attachment)> {
    if !opened.can_converse {
        return None;
    }
    let seen_by_caller = if opened.submitted.is_new {
        0
    } else if let Some(resend) = &opened.resend {
        resend.seen
    } else {
        // Another caller has repeated a call that is in progress, and gets only its answer.
        return None;
    };
    let conversation = opened.submitted.call.own_conversation()?;
    let attachment = conversation
        .attach(seen_by_caller)
        .or_debug("a caller cannot resume")?;
    Some((conversation, attachment))
}

/// Waits for the call's answer and sends it, keeping the connection alive meanwhile.
async fn send_only_answer(
    call: &ActiveCall,
    tx: &mut impl Tx,
    rx: &mut impl Rx,
) -> Result<(), Closed> {
    loop {
        tokio::select! {
            answer = call.answer() => return tx.send(encode_reply(answer)).await,
            received = wait_at_most(KEEPALIVE, rx.recv()) => match received {
                Some(Ok(_keepalive)) => {}
                Some(Err(closed)) => return Err(closed),
                // Acknowledging no messages serves as a keepalive.
                None => tx.send(Signal::Ack { seen: 0 }.encode()).await?,
            },
        }
    }
}
