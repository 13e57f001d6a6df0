//! Notifications, and the owner's answers to them.

use std::collections::{HashMap, VecDeque};
use std::time::{Duration, Instant};

use adom_protocol::args::Nothing;
use adom_protocol::presence::Notification;
use adom_protocol::text::{clipped, visible, visible_lines};
use adom_protocol::{Code, Error, Result, VerbSpec};
use parking_lot::Mutex;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::journal::Click;
use crate::{Cx, Plan, Principal, Verb};

const MAX_BUTTONS: usize = 4;
const MAX_PER_MINUTE: usize = 30;
const WAIT: Duration = Duration::from_secs(120);

pub fn verbs() -> Vec<Verb> {
    let spec = |name, summary| VerbSpec::new("notifications", name, summary).changes();
    vec![
        Verb::planned(
            spec("notify_user", "Show the owner a notification, with buttons if you want an answer.")
                .notes("With `wait` it waits 120 s, or timeoutSeconds. A later answer keeps, for notify_response.")
                .example(r#"{"title":"Gerbers are ready","body":"Order now?","buttons":["Yes","Later"],"wait":true}"#),
            plan_notify,
            notify,
        ),
        Verb::new(spec("notify_response", "Take the answer to one notification, if it has come.").example(r#"{"id":"order"}"#), response),
        Verb::new(spec("notify_events", "Take all answers to your notifications since you last asked, across restarts."), events),
    ]
}

#[derive(Deserialize, JsonSchema)]
struct Notifying {
    title: Option<String>,
    #[schemars(extend("aliases" = ["message", "text"]))]
    body: Option<String>,
    /// error and emergency stay until they are answered, as does one with buttons.
    level: Option<Level>,
    /// Up to 4 labels.
    #[serde(default)]
    #[schemars(extend("aliases" = ["actions"]))]
    buttons: Vec<Button>,
    /// Yours, for notify_response. Using one again replaces that notification.
    id: Option<String>,
    /// Wait for the answer.
    #[serde(default)]
    wait: bool,
    /// Not shown.
    #[serde(rename = "progress")]
    _progress: Option<serde_json::Value>,
    /// Not shown.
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
    Plain(String),
    Object { label: String },
}

#[derive(Serialize, JsonSchema)]
struct Response {
    id: String,
    /// The owner has not answered.
    pending: bool,
    /// A button's label; or `clicked` or `dismissed`, for the notification itself.
    #[serde(skip_serializing_if = "Option::is_none")]
    action: Option<String>,
}

/// When each principal last showed some.
#[derive(Default)]
struct Recent(Mutex<HashMap<Principal, VecDeque<Instant>>>);

impl Recent {
    fn admit(&self, principal: Principal) -> Result<()> {
        let mut all = self.0.lock();
        let times = all.entry(principal).or_default();
        times.retain(|time| time.elapsed() < Duration::from_secs(60));
        if times.len() >= MAX_PER_MINUTE {
            return Err(Error::new(
                Code::BUSY,
                format!("At most {MAX_PER_MINUTE} notifications are shown in a minute."),
            ));
        }
        times.push_back(Instant::now());
        Ok(())
    }
}

fn plan_notify(args: Notifying, plan: &mut Plan<'_>) -> Result<Notifying> {
    let is_long =
        |text: &Option<String>, most| text.as_ref().is_some_and(|text| text.chars().count() > most);
    if args.title.is_none() && args.body.is_none()
        || is_long(&args.title, 200)
        || is_long(&args.id, 200)
        || is_long(&args.body, 4000)
        || args.buttons.len() > MAX_BUTTONS
    {
        return Err(Error::invalid(format!(
            "Give a `title` of up to 200 characters or a `body` of up to 4000, and at most {MAX_BUTTONS} buttons."
        )));
    }
    if args.wait {
        plan.timeout(WAIT);
    }
    Ok(args)
}

async fn notify(cx: Cx, args: Notifying) -> Result<Response> {
    cx.shared::<Recent>().admit(cx.principal())?;
    let (daemon, id) = (cx.daemon(), args.id.unwrap_or_else(|| format!("n{}", cx.number())));
    let labels: Vec<_> = args
        .buttons
        .into_iter()
        .map(|(Button::Plain(label) | Button::Object { label })| clipped(&label, 200))
        .collect();
    let (key, mut changes) =
        (daemon.journal.add_notification(cx.principal(), &id, &labels)?, daemon.changes());
    let notification = Notification {
        key: key.cast_unsigned(),
        title: visible(args.title.as_deref().unwrap_or("Message")),
        // So that it cannot pass for the system's, or for the daemon's own.
        body: format!(
            "{}\nFrom the agent {}",
            visible_lines(&args.body.unwrap_or_default()),
            cx.caller()
        )
        .trim_start()
        .to_owned(),
        is_urgent: !labels.is_empty()
            || matches!(args.level, Some(Level::Error | Level::Emergency)),
        buttons: labels.iter().map(|label| visible(label)).collect(),
    };
    daemon
        .notify(notification)
        .await
        .inspect_err(|_| drop(daemon.journal.forget_notification(key)))?;
    if !args.wait {
        return Ok(Response { id, pending: true, action: None });
    }
    loop {
        if let response @ Response { pending: false, .. } = take(&cx, id.clone())? {
            return Ok(response);
        }
        tokio::select! {
            _ = async { tokio::join!(changes.changed(), tokio::time::sleep(Duration::from_millis(50))) } => {}
            why = cx.stopped() => return Err(why.with("id", id).with("pending", true).hint("notify_response gives the answer when it comes.")),
        }
    }
}

fn take(cx: &Cx, id: String) -> Result<Response> {
    let action = cx.daemon().journal.take_response(cx.principal(), &id)?;
    let action = action.ok_or_else(|| {
        Error::new(Code::NOT_FOUND, "You have no such notification, or its answer has been taken.")
    })?;
    Ok(Response { id, pending: action.is_none(), action })
}

#[derive(Deserialize, JsonSchema)]
struct Which {
    id: String,
}

async fn response(cx: Cx, Which { id }: Which) -> Result<Response> {
    take(&cx, id)
}

#[derive(Serialize, JsonSchema)]
struct Events {
    events: Vec<Click>,
}

async fn events(cx: Cx, _: Nothing) -> Result<Events> {
    Ok(Events { events: cx.daemon().journal.drain_clicks(cx.principal())? })
}
