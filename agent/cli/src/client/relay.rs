//! Calling the relay's own verbs.

use std::time::Duration;

use adom_link::Closed;
use adom_protocol::conversation::{Message, Note, Signal, protocol_violation};
use adom_protocol::{Error, Fields, Reply, Result};
use adom_relay::verbs::{TARGETS, Targets};

use super::endpoint::Endpoint;
use crate::request::Request;

const REPLY_TIMEOUT: Duration = Duration::from_secs(60);

/// Runs one of the relay's own verbs.
pub fn call_relay(request: &Request) -> Result<Reply> {
    let endpoint = Endpoint::relay(&request.home)?;
    let mut socket = endpoint.connect("relay", REPLY_TIMEOUT)?;

    let open = Signal::Open { call: request.call.clone(), resend: None };
    socket.send(open.encode()).map_err(relay_closed)?;
    let bytes = socket.recv().map_err(relay_closed)?;
    match Message::decode(bytes)? {
        Message::Note(Note::Reply(reply)) => Ok(reply),
        _ => Err(protocol_violation("a reply was expected")),
    }
}

/// Asks the relay which desktops it has, on behalf of the caller of `request`.
pub fn list_targets(request: &Request) -> Result<Targets> {
    call_relay(&request.for_verb(TARGETS, Fields::new()))?.into_result()
}

fn relay_closed(_: Closed) -> Error {
    protocol_violation("the relay closed the connection")
}
