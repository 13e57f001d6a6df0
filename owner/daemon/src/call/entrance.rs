//! Serving one connection from a caller, whether a relay or the direct API brought it.

use std::sync::Arc;
use std::time::Duration;

use adom_link::{Closed, Rx, Tx};
use adom_protocol::conversation::{KEEPALIVE, Message, Signal, broken};
use tokio::time::timeout;

use super::live::encode_reply;
use super::{Arrival, Live, submit};
use crate::Daemon;
use crate::principal::Origin;

/// Time enough for the largest call on a slow link.
const OPENING: Duration = Duration::from_secs(120);

pub async fn attend(daemon: Arc<Daemon>, origin: Origin, mut tx: impl Tx, mut rx: impl Rx) {
    let _ = serve(daemon, origin, &mut tx, &mut rx).await;
}

async fn serve(
    daemon: Arc<Daemon>,
    origin: Origin,
    tx: &mut impl Tx,
    rx: &mut impl Rx,
) -> Result<(), Closed> {
    let opening = timeout(OPENING, rx.recv()).await.map_err(|_| Closed)??;
    let submitted = Message::decode(opening).and_then(|message| match message {
        Message::Signal(Signal::Open { call, resend }) => {
            let streams = call.streams;
            let after_restart = resend
                .as_ref()
                .is_some_and(|resend| resend.instance != daemon.instance);
            submit(
                &daemon,
                origin,
                call,
                if after_restart {
                    Arrival::AfterRestart
                } else {
                    Arrival::Plain
                },
            )
            .map(|submitted| (submitted, streams, resend))
        }
        _ => Err(broken("a call was expected")),
    });
    let ((live, is_new), streams, resend) = match submitted {
        Ok(submitted) => submitted,
        Err(error) => return tx.send(Signal::Refuse(error).encode()).await,
    };
    let _watching = live.watch();

    let resumed = resend.as_ref().filter(|_| !is_new);
    let conversation = live
        .own_conversation()
        .filter(|_| streams && (is_new || resumed.is_some()));
    let attached = conversation
        .and_then(|it| Some((it, it.attach(resumed.map_or(0, |resend| resend.seen)).ok()?)));
    match (&attached, resumed) {
        (Some((_, attachment)), Some(_)) => {
            tx.send(Signal::Resume { seen: attachment.seen }.encode()).await?
        }
        _ if resend.is_some() => tx.send(Signal::Restart.encode()).await?,
        _ => {}
    }
    match attached {
        Some((conversation, attachment)) => conversation.carry(&live, attachment, tx, rx).await,
        None => answer_only(&live, tx, rx).await?,
    }
    Ok(())
}

async fn answer_only(live: &Live, tx: &mut impl Tx, rx: &mut impl Rx) -> Result<(), Closed> {
    loop {
        tokio::select! {
            answer = live.answer() => return tx.send(encode_reply(answer)).await,
            heard = timeout(KEEPALIVE, rx.recv()) => match heard {
                Ok(message) => drop(message?),
                Err(_) => tx.send(Signal::Ack { seen: 0 }.encode()).await?,
            },
        }
    }
}
