//! Making a call on behalf of a plain HTTP caller, who cannot hold a conversation.

use std::sync::Arc;
use std::time::Instant;

use adom_link::{Closed, Rx, Service, Stream, Tx};
use adom_protocol::conversation::{Message, Note, Signal};
use adom_protocol::{Call, Code, Error, Reply, Result};
use futures_util::future::join_all;

use crate::fleet::Desktop;
use crate::{Shared, verbs};

pub async fn answer(shared: &Arc<Shared>, call: Call, target: Option<&str>) -> Reply {
    let started = Instant::now();
    let mut reply = if verbs::is_ours(&call.verb) {
        verbs::answer(shared, call).await
    } else if target.is_some_and(|target| target.eq_ignore_ascii_case("all")) {
        shared.fleet.settled().await;
        let desktops = shared.fleet.connected();
        let replies = join_all(desktops.iter().map(|desktop| ask(desktop, &call))).await;
        let results: Vec<_> = desktops
            .iter()
            .map(|desktop| desktop.hello.name.clone())
            .zip(replies)
            .collect();
        if results.is_empty() {
            Error::no_desktop().into()
        } else {
            Reply::broadcast(results)
        }
    } else {
        match shared.fleet.find(target).await {
            Ok(desktop) => ask(&desktop, &call).await,
            Err(error) => error.into(),
        }
    };
    reply.duration_ms = started.elapsed().as_millis() as u64;
    reply
}

pub fn open(desktop: &Desktop, service: Service) -> Result<Stream> {
    desktop.link.open(service).map_err(|Closed| {
        Error::new(Code::BUSY, "The desktop's link is full or has just dropped.").hint("Try again.")
    })
}

async fn ask(desktop: &Desktop, call: &Call) -> Reply {
    let lost = |Closed| {
        Error::new(Code::OUTCOME_UNKNOWN, "The link dropped before the reply came.")
            .with("callId", &call.id)
            .hint("Repeat the request with this callId beside `command`: it will not run twice.")
    };
    let converse = async {
        let mut stream = open(desktop, Service::Call)?;
        stream
            .tx
            .send(Signal::Open { call: call.clone(), resend: None }.encode())
            .await
            .map_err(lost)?;
        loop {
            match Message::decode(stream.rx.recv().await.map_err(lost)?)? {
                Message::Note(Note::Reply(reply)) => return Ok(reply),
                Message::Signal(Signal::Refuse(error)) => return Err(error),
                _ => {}
            }
        }
    };
    converse.await.unwrap_or_else(Reply::from)
}
