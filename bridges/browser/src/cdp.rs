//! A thin client: commands out, and their answers and events in, over whatever carries text.

use std::collections::HashMap;
use std::sync::{Arc, LazyLock};

use adom_bridge_sdk::text::clipped;
use adom_bridge_sdk::{Code, Error, Result};
use parking_lot::Mutex;
use regex::{Captures, Regex};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::value::RawValue;
use serde_json::{Value, json};
use tokio::sync::{SetOnce, mpsc, oneshot};

use crate::shapes::Event;

/// The browser refused a command.
pub const REFUSED: Code = Code::CDP_ERROR;

type Answer = oneshot::Sender<Result<Box<RawValue>>>;

pub struct Cdp {
    outbox: mpsc::Sender<String>,
    pending: Mutex<(u64, HashMap<u64, Answer>)>,
    pub closed: SetOnce<()>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Incoming<'a> {
    id: Option<u64>,
    #[serde(default)]
    session_id: String,
    #[serde(borrow)]
    result: Option<&'a RawValue>,
    error: Option<Refusal>,
}

#[derive(Deserialize)]
struct Refusal {
    #[serde(default)]
    message: String,
}

/// A page's strings can hold half of a surrogate pair, which is no Unicode.
fn parse<T: DeserializeOwned>(json: &str) -> Result<T> {
    static ESCAPES: LazyLock<Option<Regex>> =
        LazyLock::new(|| Regex::new(r"(?i)\\\\|\\ud[89ab]..\\ud[c-f]..|(\\ud[89a-f]..)").ok());
    let mend = |found: &Captures<'_>| {
        if found.get(1).is_some() {
            "\u{fffd}".to_owned()
        } else {
            found[0].to_owned()
        }
    };
    let mended = |cause: serde_json::Error| {
        if !cause.is_syntax() {
            return Err(cause);
        }
        serde_json::from_str(
            &ESCAPES
                .as_ref()
                .map_or(json.into(), |escapes| escapes.replace_all(json, mend)),
        )
    };
    serde_json::from_str(json).or_else(mended).map_err(|cause| {
        Error::new(Code::PROTOCOL, format!("The browser's answer cannot be read: {cause}."))
    })
}

/// A browser that leaves this many commands unread is as good as gone.
const MAX_UNSENT: usize = 20_000;

pub fn gone() -> Error {
    Error::new(Code::BROWSER_CLOSED, "The browser has closed.")
        .hint("browser_open_window opens another.")
}

impl Cdp {
    /// Also gives what is to be written to the browser.
    pub fn new() -> (Arc<Self>, mpsc::Receiver<String>) {
        let (outbox, outgoing) = mpsc::channel(MAX_UNSENT);
        (Arc::new(Self { outbox, pending: Mutex::default(), closed: SetOnce::new() }), outgoing)
    }

    /// It is sent at once, so commands go in the order of these calls, whenever their answers are awaited.
    pub fn send<T: DeserializeOwned>(
        &self,
        session: &str,
        method: &str,
        params: Value,
    ) -> impl Future<Output = Result<T>> + use<T> {
        let ((answer, answered), mut pending) = (oneshot::channel(), self.pending.lock());
        pending.0 += 1;
        let mut command = json!({ "id": pending.0, "method": method, "params": params });
        if !session.is_empty() {
            command["sessionId"] = session.into();
        }
        if !self.closed.initialized() && self.outbox.try_send(command.to_string()).is_ok() {
            let (id, waiting) = &mut *pending;
            waiting.retain(|_, waiter| !waiter.is_closed());
            waiting.insert(*id, answer);
        }
        async move { parse(answered.await.map_err(|_| gone())??.get()) }
    }

    /// For a command whose answer does not matter.
    pub fn tell(&self, session: &str, method: &str, params: Value) {
        drop(self.send::<Value>(session, method, params));
    }

    /// Delivers an answer, or gives an event that we know, with its session. The browser's own is empty.
    pub fn hear(&self, text: &str) -> Option<(String, Event)> {
        let Incoming { id, session_id, result, error } = serde_json::from_str(text).ok()?;
        let Some(id) = id else { return Some((session_id, parse(text).ok()?)) };
        let refusal = |Refusal { message }| Error::new(REFUSED, clipped(&message, 400));
        let answer = error
            .map_or(Ok(result.unwrap_or(RawValue::NULL).to_owned()), |error| Err(refusal(error)));
        let _ = self.pending.lock().1.remove(&id)?.send(answer);
        None
    }

    pub fn close(&self) {
        let mut pending = self.pending.lock();
        let _ = self.closed.set(());
        pending.1.clear();
    }
}

/// A string in an answer; empty when there is none.
pub fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn half_a_surrogate_pair_costs_one_character() {
        assert_eq!(
            parse::<String>(r#""a\ud83d \ud83d\ude00 \\ud83d""#).unwrap(),
            "a\u{fffd} 😀 \\ud83d"
        );
    }

    #[test]
    fn an_event_is_heard_whatever_else_it_holds_and_an_unknown_one_is_passed_over() {
        let (cdp, _) = Cdp::new();
        let opening = r#"{"params":{"type":"alert","message":"\ud83d","new":[1]},"sessionId":"s","method":"Page.javascriptDialogOpening"}"#;
        let Some((session, Event::DialogOpens { message, .. })) = cdp.hear(opening) else {
            panic!()
        };
        assert_eq!([session, message], ["s", "\u{fffd}"]);
        assert!(cdp.hear(r#"{"method":"Page.somethingNew","params":{}}"#).is_none());
    }
}
