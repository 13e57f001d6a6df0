//! Sending a call and seeing it through.

mod broadcast;
pub mod endpoint;
mod exchange;
pub mod loopback;
mod socket;

use std::time::Duration;

use adom_protocol::conversation::{Message, Note, RESUME_WITHIN, Signal, broken};
use adom_protocol::{BatchArgs, Call, Offered, Reply, Result};
pub use broadcast::broadcast;
use endpoint::Endpoint;
use exchange::{Event, Exchange};

use crate::files::Side;
use crate::invocation::Request;
use crate::{catalog, progress};

/// These are for finding things out, so they report a bad link rather than wait it out.
const PROBES: [&str; 3] = ["ping", "status", "list_commands"];
const PROBE_PATIENCE: Duration = Duration::from_secs(5);

/// Runs a verb on one desktop.
pub fn call_desktop(request: &Request) -> Result<Reply> {
    let endpoint = Endpoint::choose(&request.home, request.target.is_some())?;
    let (is_batch, mut sides, mut step) = (request.call.verb == "batch", sides_of(request)?, 0);
    let numbered = |(step, side): (usize, &Side)| {
        side.offered()
            .into_iter()
            .map(move |offered| Offered { step: is_batch.then_some(step), ..offered })
    };
    let call = Call {
        offered: sides.iter().enumerate().flat_map(numbered).collect(),
        ..request.call.clone()
    };
    let patience = if PROBES.contains(&call.verb.as_str()) {
        PROBE_PATIENCE
    } else {
        RESUME_WITHIN
    };
    let mut exchange =
        Exchange::open(&endpoint, request.target.as_deref(), call, patience, &request.observer)?;
    let bar = |bytes| progress::bar(bytes, !request.is_one_of_many);
    let meter = |bytes| request.observer.meter(bytes);
    loop {
        let moved = match (exchange.next()?, sides.get_mut(step)) {
            (Event::Note(Note::Reply(reply)), _) => {
                return amended(reply, sides, is_batch, &exchange.finish());
            }
            (Event::Note(Note::Step(next)), _) => {
                step = next;
                Ok(())
            }
            (Event::Restart, _) => {
                step = 0;
                let restarted: Result<_> =
                    std::mem::take(&mut sides).into_iter().map(Side::restarted).collect();
                restarted.map(|fresh| sides = fresh)
            }
            (Event::Note(Note::Files { purpose, bytes }), Some(side)) => {
                side.receive(purpose, bar(bytes).wrap_read(meter(bytes).on(exchange.reader())))
            }
            (Event::Note(Note::SendFiles), Some(side)) => {
                let bytes = side.bytes_to_send();
                side.send(bar(bytes).wrap_write(meter(bytes).on(exchange.writer())))
            }
            (Event::Note(Note::Sync(asked)), Some(side)) => {
                side.sync(asked, bar(0).wrap_write(meter(0).on(exchange.writer())))
            }
            (Event::Note(_) | Event::Data(_), _) => Ok(()),
        };
        // When the desktop broke the stream off, what it says next gives the reason.
        if let (Err(error), false) = (moved, exchange.was_interrupted()) {
            exchange.cancel();
            return Err(error);
        }
    }
}

/// One for the call, or one for each step of a batch.
fn sides_of(request: &Request) -> Result<Vec<Side>> {
    let Some(batch) = (request.call.verb == "batch")
        .then(|| catalog::find("batch"))
        .flatten()
    else {
        return Ok(vec![Side::of(request.clone())?.scanned()?]);
    };
    let BatchArgs { calls, .. } = batch.parse(request.call.args.clone())?;
    calls
        .into_iter()
        .map(|step| Side::of(request.asking(&step.verb, step.args)))
        .collect()
}

fn amended(mut reply: Reply, sides: Vec<Side>, is_batch: bool, desktop: &str) -> Result<Reply> {
    if !is_batch {
        return sides
            .into_iter()
            .try_for_each(|side| side.amend(&mut reply, desktop))
            .map(|()| reply);
    }
    let Some(results) = reply.fields.get("results").cloned() else { return Ok(reply) };
    let mut results: Vec<Reply> = serde_json::from_value(results).map_err(broken)?;
    results
        .iter_mut()
        .zip(sides)
        .try_for_each(|(result, side)| side.amend(result, desktop))?;
    // A step can fail at this end after the desktop has gone on.
    if let Some((step, failed)) = results
        .iter()
        .enumerate()
        .find(|(_, result)| reply.succeeded() && !result.succeeded())
    {
        failed
            .clone()
            .into_result::<()>()
            .err()
            .into_iter()
            .for_each(|error| {
                reply.fail(
                    adom_protocol::Error::new(error.code, error.message).with("failedStep", step),
                )
            });
    }
    reply.set("results", results);
    Ok(reply)
}

/// Runs one of the relay's own verbs.
pub fn call_relay(request: &Request) -> Result<Reply> {
    let mut socket = Endpoint::relay(&request.home)?.connect("relay", Duration::from_secs(60))?;
    let lost = |_| broken("the relay closed the connection");
    socket
        .send(Signal::Open { call: request.call.clone(), resend: None }.encode())
        .map_err(lost)?;
    match Message::decode(socket.recv().map_err(lost)?)? {
        Message::Note(Note::Reply(reply)) => Ok(reply),
        _ => Err(broken("a reply was expected")),
    }
}
