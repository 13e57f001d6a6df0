//! The protocol client, which numbers commands and matches the browser's replies to them.
//!
//! It does no I/O. A transport writes out what the client queues, and feeds it what comes in.
//!
//! The protocol is Chrome's DevTools protocol (CDP). A `cdp_session` is the id that addresses a
//! message to one tab or frame.

use std::collections::HashMap;
use std::sync::Arc;

use adom_bridge_sdk::text::clipped;
use adom_bridge_sdk::{Code, Error, Result};
use adom_log::LogError;
use parking_lot::Mutex;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_json::value::RawValue;
use tokio::sync::{mpsc, oneshot};

use super::command::Command;
use super::decode::parse_json;
use super::event::Event;
use crate::signal::Signal;

/// The id of the protocol session that addresses the browser itself, and no tab.
pub const BROWSER_SESSION: &str = "";

/// How many commands may wait to be sent. Any further command fails as if the browser had closed.
const MAX_UNSENT_COMMANDS: usize = 20_000;
const MAX_ERROR_LENGTH: usize = 400;

/// A reply whose JSON is still to be parsed, by the task that knows its type.
type RawReply = Result<Box<RawValue>>;

/// The client's end of one connection to a browser.
pub struct Client {
    outbox: mpsc::Sender<String>,
    pending: Mutex<PendingCommands>,
    closed: Signal,
}

#[derive(Default)]
struct PendingCommands {
    last_id: u64,
    waiters_by_id: HashMap<u64, oneshot::Sender<RawReply>>,
}

/// An event, with the protocol session that it came from.
pub struct SessionEvent {
    /// The session of a tab or a frame, or [`BROWSER_SESSION`].
    pub cdp_session: String,
    pub event: Event,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct OutgoingMessage<'a, Params> {
    id: u64,
    method: &'a str,
    params: Params,
    #[serde(skip_serializing_if = "str::is_empty")]
    session_id: &'a str,
}

/// A reply, which has an `id`, or the envelope of an event, which has none.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct IncomingMessage<'a> {
    id: Option<u64>,
    #[serde(default)]
    session_id: String,
    #[serde(borrow)]
    result: Option<&'a RawValue>,
    error: Option<ProtocolError>,
}

#[derive(Deserialize)]
struct ProtocolError {
    #[serde(default)]
    message: String,
}

/// Makes the error for a command that will never be answered.
pub fn browser_closed() -> Error {
    Error::new(Code::BROWSER_CLOSED, "The browser has closed.")
        .hint("browser_open_window opens another.")
}

impl Client {
    /// Makes a client, and the queue of messages that a transport must write to the browser.
    pub fn new() -> (Arc<Self>, mpsc::Receiver<String>) {
        let (outbox, outgoing) = mpsc::channel(MAX_UNSENT_COMMANDS);
        let client = Self { outbox, pending: Mutex::default(), closed: Signal::default() };
        (Arc::new(client), outgoing)
    }

    /// Sends a command, and returns the future of its reply.
    ///
    /// The command is queued before this returns. So commands reach the browser in the order in
    /// which this function was called, no matter when their replies are awaited. If the browser
    /// refuses the command, the error has the code `cdp_error`.
    pub fn send<C: Command>(
        &self,
        cdp_session: &str,
        command: C,
    ) -> impl Future<Output = Result<C::Reply>> + use<C> {
        parse_reply(self.enqueue(cdp_session, C::METHOD, command))
    }

    /// Sends a command that has no type of its own, as [`Self::send`] does.
    pub fn send_untyped(
        &self,
        cdp_session: &str,
        method: &str,
        params: Value,
    ) -> impl Future<Output = Result<Value>> + use<> {
        parse_reply(self.enqueue(cdp_session, method, params))
    }

    /// Sends a command, and does not wait for its reply.
    pub fn send_and_forget<C: Command>(&self, cdp_session: &str, command: C) {
        let reply = self.enqueue(cdp_session, C::METHOD, command);
        drop(reply);
    }

    /// Queues a command, and returns the channel that its reply will come through. If the command
    /// cannot be queued, that channel is already closed.
    fn enqueue(
        &self,
        cdp_session: &str,
        method: &str,
        params: impl Serialize,
    ) -> oneshot::Receiver<RawReply> {
        let (waiter, reply) = oneshot::channel();
        let mut pending = self.pending.lock();
        if self.closed.is_raised() {
            return reply;
        }

        pending.last_id += 1;
        let id = pending.last_id;
        let message = OutgoingMessage { id, method, params, session_id: cdp_session };
        let json = serde_json::to_string(&message).or_warn("cannot serialize a command");
        let Some(json) = json else {
            return reply;
        };

        let queued = self.outbox.try_send(json).or_debug("cannot queue a command");
        if queued.is_some() {
            // Commands whose replies nobody awaits any more are forgotten here.
            pending.waiters_by_id.retain(|_, waiter| !waiter.is_closed());
            pending.waiters_by_id.insert(id, waiter);
        }
        reply
    }

    /// Takes in one message from the browser.
    ///
    /// A reply goes to the task that awaits it. An event is returned, if the bridge knows its kind.
    pub fn receive(&self, json: &str) -> Option<SessionEvent> {
        let message: IncomingMessage<'_> =
            serde_json::from_str(json).or_debug("cannot parse a browser's message")?;
        let Some(id) = message.id else {
            // A parse failure is normal, because `Event` has only the kinds that the bridge reads.
            let event = parse_json(json).ok()?;
            return Some(SessionEvent { cdp_session: message.session_id, event });
        };

        let waiter = self.pending.lock().waiters_by_id.remove(&id)?;
        let reply = match message.error {
            Some(error) => {
                Err(Error::new(Code::CDP_ERROR, clipped(&error.message, MAX_ERROR_LENGTH)))
            }
            None => Ok(message.result.unwrap_or(RawValue::NULL).to_owned()),
        };
        waiter.send(reply).or_debug("nobody waits for a command's reply");
        None
    }

    /// Fails every pending command, and all later ones, with [`browser_closed`].
    pub fn close(&self) {
        let mut pending = self.pending.lock();
        self.closed.raise();
        pending.waiters_by_id.clear();
    }

    /// Says whether [`Self::close`] has been called.
    pub fn is_closed(&self) -> bool {
        self.closed.is_raised()
    }

    /// Waits until [`Self::close`] is called.
    pub async fn wait_until_closed(&self) {
        self.closed.wait().await;
    }
}

async fn parse_reply<T: DeserializeOwned>(reply: oneshot::Receiver<RawReply>) -> Result<T> {
    let Ok(reply) = reply.await else {
        return Err(browser_closed());
    };
    parse_json(reply?.get())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::cdp::page::Navigate;

    const NAVIGATE: Navigate<'_> = Navigate { url: "about:blank" };

    #[test]
    fn an_event_is_read_whatever_else_it_holds() {
        let (client, _outgoing) = Client::new();
        let json = r#"{
            "params": { "type": "alert", "message": "\ud83d", "new": [1] },
            "sessionId": "tab",
            "method": "Page.javascriptDialogOpening"
        }"#;

        let received = client.receive(json).unwrap();

        assert_eq!(received.cdp_session, "tab");
        let Event::DialogOpening { message, .. } = received.event else {
            panic!("it is another event");
        };
        // The message was half of a surrogate pair, which becomes the replacement character.
        assert_eq!(message, "\u{fffd}");
    }

    #[test]
    fn an_unknown_event_is_ignored() {
        let (client, _outgoing) = Client::new();
        let json = r#"{ "method": "Page.somethingNew", "params": {} }"#;
        assert!(client.receive(json).is_none());
    }

    #[tokio::test]
    async fn a_reply_may_have_unknown_fields_and_lack_known_ones() {
        let (client, mut outgoing) = Client::new();

        let reply = client.send("tab", NAVIGATE);
        assert_eq!(
            outgoing.try_recv().unwrap(),
            r#"{"id":1,"method":"Page.navigate","params":{"url":"about:blank"},"sessionId":"tab"}"#
        );
        client.receive(r#"{ "id": 1, "result": { "new": true } }"#);

        assert_eq!(reply.await.unwrap().error_text, None);
    }

    #[tokio::test]
    async fn closing_fails_pending_commands_and_later_ones() {
        let (client, _outgoing) = Client::new();

        let pending = client.send("tab", NAVIGATE);
        client.close();
        let later = client.send("tab", NAVIGATE);

        assert_eq!(pending.await.unwrap_err().code, Code::BROWSER_CLOSED);
        assert_eq!(later.await.unwrap_err().code, Code::BROWSER_CLOSED);
    }
}
