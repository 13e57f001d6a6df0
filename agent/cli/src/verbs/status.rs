//! `status`: the desktop's own answer, together with the list of the relay's desktops.

use adom_protocol::{Error, Reply, Result};
use adom_relay::verbs::Targets;

use crate::call::call_desktop;
use crate::client::{Endpoint, list_targets};
use crate::request::Request;

pub fn answer(request: &Request) -> Result<Reply> {
    let endpoint = Endpoint::for_request(request)?;
    if !endpoint.is_relay() {
        return call_desktop(request);
    }

    let Targets { count, targets, .. } = list_targets(request)?;
    let knows_which_desktop = request.target.is_some() || count == 1;
    let mut reply = if knows_which_desktop {
        call_desktop(request).unwrap_or_else(Reply::from)
    } else {
        reply_without_desktop(count)
    };
    reply.set("clients", targets);
    Ok(reply)
}

/// Makes the reply for when no desktop is connected, or several are and none was chosen.
fn reply_without_desktop(connected_count: usize) -> Reply {
    let mut reply = Reply::of(());
    reply.hint = if connected_count == 0 {
        Error::no_desktop().hint
    } else {
        Some("Add --target NAME for one desktop's details.".into())
    };
    reply
}
