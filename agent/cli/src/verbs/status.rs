//! `status`: the desktop's own answer, together with who is connected to the relay.

use adom_protocol::{Error, Fields, Reply, Result};
use adom_relay::verbs::Targets;

use crate::client::endpoint::Endpoint;
use crate::client::{call_desktop, call_relay};
use crate::invocation::Request;

pub fn answer(request: &Request) -> Result<Reply> {
    if !Endpoint::choose(&request.home, request.target.is_some())?.is_relay {
        return call_desktop(request);
    }
    let Targets { count, targets, .. } =
        call_relay(&request.asking("targets", Fields::new()))?.into_result()?;
    let mut reply = if request.target.is_some() || count == 1 {
        call_desktop(request).unwrap_or_else(Reply::from)
    } else {
        let mut reply = Reply::of(());
        reply.hint = if count == 0 {
            Error::no_desktop().hint
        } else {
            Some("Add --target NAME for one desktop's details.".into())
        };
        reply
    };
    reply.set("clients", targets);
    Ok(reply)
}
