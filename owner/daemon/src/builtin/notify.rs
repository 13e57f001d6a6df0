//! The verbs that show the owner a notification, and that fetch the owner's answers.
//!
//! A notification has two names. The agent knows it by its `id`. The journal, and the process that
//! shows notifications, know it by a number called its `key`.

use std::collections::{HashMap, VecDeque};
use std::time::{Duration, Instant};

use adom_log::LogError;
use adom_protocol::args::Nothing;
use adom_protocol::presence::Notification;
use adom_protocol::text::{clipped, visible, visible_lines};
use adom_protocol::{Code, Error, Result, VerbSpec};
use parking_lot::Mutex;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::journal::{NotificationEvent, NotificationState};
use crate::principal::Principal;
use crate::support::signals::ChangeListener;
use crate::verb::{Cx, Plan, Verb};

const MAX_TITLE_CHARACTERS: usize = 200;
const MAX_BODY_CHARACTERS: usize = 4000;
const MAX_ID_CHARACTERS: usize = 200;
const MAX_BUTTONS: usize = 4;
const MAX_LABEL_BYTES: usize = 200;
const MAX_PER_MINUTE: usize = 30;
const DEFAULT_WAIT: Duration = Duration::from_secs(120);
/// A call that waits for an answer looks in the journal no more often than this.
const MIN_POLL_INTERVAL: Duration = Duration::from_millis(50);

const NOTIFY_EXAMPLE: &str =
    r#"{"title":"Gerbers are ready","body":"Order now?","buttons":["Yes","Later"],"wait":true}"#;

/// Declares the verbs of the `notifications` topic.
pub fn verbs() -> Vec<Verb> {
    let spec = |name, summary| VerbSpec::new("notifications", name, summary).changes();
    let notify_spec =
        spec("notify_user", "Show the owner a notification, with buttons if you want an answer.")
            .notes(
                "With `wait` it waits 120 s, or timeoutSeconds. \
                 A later answer keeps, for notify_response.",
            )
            .example(NOTIFY_EXAMPLE);
    let response_spec =
        spec("notify_response", "Take the answer to one notification, if it has come.")
            .example(r#"{"id":"order"}"#);
    let events_spec = spec(
        "notify_events",
        "Take all answers to your notifications since you last asked, across restarts.",
    );
    vec![
        Verb::planned(notify_spec, plan_notify, notify_user),
        Verb::new(response_spec, notify_response),
        Verb::new(events_spec, notify_events),
    ]
}

#[derive(Deserialize, JsonSchema)]
struct NotifyArgs {
    /// The heading, of up to 200 characters.
    title: Option<String>,
    /// The text, of up to 4000 characters.
    #[schemars(extend("aliases" = ["message", "text"]))]
    body: Option<String>,
    /// With error or emergency it stays until it is answered, as does one with buttons.
    level: Option<Level>,
    /// The labels of up to 4 buttons.
    #[serde(default)]
    #[schemars(extend("aliases" = ["actions"]))]
    buttons: Vec<Button>,
    /// Your own id for it, for notify_response. Using one again replaces that notification.
    id: Option<String>,
    /// Wait for the answer.
    #[serde(default)]
    wait: bool,
    /// Accepted, but not shown.
    #[serde(rename = "progress")]
    _progress: Option<serde_json::Value>,
    /// Accepted, but not shown.
    #[serde(rename = "inputs")]
    _inputs: Option<serde_json::Value>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Level {
    Info,
    Success,
    Warning,
    Error,
    Emergency,
}

#[derive(Deserialize, JsonSchema)]
#[serde(untagged)]
enum Button {
    Label(String),
    Object {
        /// The text on the button.
        label: String,
    },
}

impl Button {
    fn label(&self) -> String {
        let (Self::Label(label) | Self::Object { label }) = self;
        clipped(label, MAX_LABEL_BYTES)
    }
}

#[derive(Serialize, JsonSchema)]
struct Response {
    /// The notification's id, for notify_response.
    id: String,
    /// Whether the owner has yet to answer.
    pending: bool,
    /// A button's label; or `clicked` or `dismissed`, for the notification itself.
    #[serde(skip_serializing_if = "Option::is_none")]
    action: Option<String>,
}

/// The times of the last minute's notifications, for each source of calls, such as a relay.
#[derive(Default)]
struct RateLimit {
    times_by_principal: Mutex<HashMap<Principal, VecDeque<Instant>>>,
}

impl RateLimit {
    /// Counts one more notification, or refuses it.
    fn admit(&self, principal: Principal) -> Result<()> {
        let mut times_by_principal = self.times_by_principal.lock();
        let times = times_by_principal.entry(principal).or_default();
        times.retain(|time| time.elapsed() < Duration::from_secs(60));
        if times.len() >= MAX_PER_MINUTE {
            let message = format!("At most {MAX_PER_MINUTE} notifications are shown in a minute.");
            return Err(Error::new(Code::BUSY, message));
        }
        times.push_back(Instant::now());
        Ok(())
    }
}

fn plan_notify(args: NotifyArgs, plan: &mut Plan<'_>) -> Result<NotifyArgs> {
    let is_empty = args.title.is_none() && args.body.is_none();
    let is_too_large = is_longer_than(args.title.as_deref(), MAX_TITLE_CHARACTERS)
        || is_longer_than(args.body.as_deref(), MAX_BODY_CHARACTERS)
        || is_longer_than(args.id.as_deref(), MAX_ID_CHARACTERS)
        || args.buttons.len() > MAX_BUTTONS;
    if is_empty || is_too_large {
        return Err(Error::invalid(format!(
            "Give a `title` of up to {MAX_TITLE_CHARACTERS} characters or a `body` of up to \
             {MAX_BODY_CHARACTERS}, and at most {MAX_BUTTONS} buttons."
        )));
    }
    if args.wait {
        plan.timeout(DEFAULT_WAIT);
    }
    Ok(args)
}

fn is_longer_than(text: Option<&str>, max_characters: usize) -> bool {
    text.is_some_and(|text| text.chars().count() > max_characters)
}

async fn notify_user(cx: Cx, args: NotifyArgs) -> Result<Response> {
    cx.shared::<RateLimit>().admit(cx.principal())?;
    let id = args.id.clone().unwrap_or_else(|| format!("n{}", cx.journal_id()));
    let labels: Vec<_> = args.buttons.iter().map(Button::label).collect();
    let key = store_notification(&cx, id.clone(), labels.clone()).await?;
    let changes = cx.services().changes.subscribe();

    let notification = to_notification(&cx, &args, key, &labels);
    if let Err(error) = cx.services().gui.notifier.show(notification).await {
        let removal = cx.blocking(move |cx| cx.services().journal.remove_notification(key));
        removal
            .await
            .or_warn("cannot forget a notification that was not shown");
        return Err(error);
    }

    if args.wait {
        wait_for_answer(&cx, id, changes).await
    } else {
        Ok(Response { id, pending: true, action: None })
    }
}

/// Puts a notification in the journal, and returns the key under which to show it.
async fn store_notification(cx: &Cx, id: String, labels: Vec<String>) -> Result<i64> {
    cx.blocking(move |cx| cx.services().journal.add_notification(cx.principal(), &id, &labels))
        .await
}

fn to_notification(cx: &Cx, args: &NotifyArgs, key: i64, labels: &[String]) -> Notification {
    let text = visible_lines(args.body.as_deref().unwrap_or_default());
    // The added line keeps an agent's notification from passing for the system's or the daemon's.
    let body = format!("{text}\nFrom the agent {}", cx.caller());
    let is_serious = matches!(args.level, Some(Level::Error | Level::Emergency));
    Notification {
        key: key.cast_unsigned(),
        title: visible(args.title.as_deref().unwrap_or("Message")),
        body: body.trim_start().to_owned(),
        is_urgent: is_serious || !labels.is_empty(),
        buttons: labels.iter().map(|label| visible(label)).collect(),
    }
}

async fn wait_for_answer(cx: &Cx, id: String, mut changes: ChangeListener) -> Result<Response> {
    loop {
        let response = take_answer(cx, id.clone()).await?;
        if !response.pending {
            return Ok(response);
        }
        let next_change = async {
            tokio::time::sleep(MIN_POLL_INTERVAL).await;
            changes.changed().await;
        };
        tokio::select! {
            () = next_change => {}
            reason = cx.stopped() => {
                let hint = "notify_response gives the answer when it comes.";
                return Err(reason.with("id", id).with("pending", true).hint(hint));
            }
        }
    }
}

/// Returns a notification's answer, which is given only once, or says that it is pending.
async fn take_answer(cx: &Cx, id: String) -> Result<Response> {
    cx.blocking(move |cx| {
        match cx.services().journal.take_notification_answer(cx.principal(), &id)? {
            NotificationState::Pending => Ok(Response { id, pending: true, action: None }),
            NotificationState::Answered(action) => {
                Ok(Response { id, pending: false, action: Some(action) })
            }
            NotificationState::Unknown => {
                let message = "You have no such notification, or its answer has been taken.";
                Err(Error::new(Code::NOT_FOUND, message))
            }
        }
    })
    .await
}

#[derive(Deserialize, JsonSchema)]
struct ResponseArgs {
    /// The id from notify_user.
    id: String,
}

async fn notify_response(cx: Cx, args: ResponseArgs) -> Result<Response> {
    take_answer(&cx, args.id).await
}

#[derive(Serialize, JsonSchema)]
struct Events {
    /// The answers, oldest first.
    events: Vec<NotificationEvent>,
}

async fn notify_events(cx: Cx, _: Nothing) -> Result<Events> {
    let events = cx.blocking(|cx| cx.services().journal.take_notification_events(cx.principal()));
    Ok(Events { events: events.await? })
}
