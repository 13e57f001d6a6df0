//! Shows notifications through the D-Bus service `org.freedesktop.Notifications`.
//!
//! The program that provides the service is called the server. A [`Ticket`], by which the rest of
//! this crate knows a notification, is the server's name with its id for that notification.

use std::collections::HashMap;
use std::thread;
use std::time::Duration;

use adom_log::LogError;
use adom_protocol::presence::{Answer, Notification};
use anyhow::{Context, Result, anyhow, ensure};
use zbus::blocking::{Connection, MessageIterator, connection};
use zbus::names::UniqueName;
use zbus::zvariant::Value;
use zbus::{MatchRule, Message, message};

use crate::app::APP_NAME;
use crate::icon::app_icon;
use crate::notifications::{Answers, Notifier, Ticket};

/// The name of both the service and its interface.
const SERVICE: &str = "org.freedesktop.Notifications";
const PATH: &str = "/org/freedesktop/Notifications";
const CALL_TIMEOUT: Duration = Duration::from_secs(5);

/// The action of a click on the notification itself. A button's action is its index.
const DEFAULT_ACTION: &str = "default";
const ICON_SIDE: i32 = 48;

// The values that the specification gives to the arguments of `Notify`.
const REPLACES_NOTHING: u32 = 0;
const NO_NAMED_ICON: &str = "";
const URGENCY_NORMAL: u8 = 1;
const URGENCY_CRITICAL: u8 = 2;
const NEVER_EXPIRES: i32 = 0;
const EXPIRES_BY_DEFAULT: i32 = -1;

/// Connects to the session bus, and starts a thread that passes the owner's answers to `answers`.
pub fn notifier(answers: Answers) -> Result<Box<dyn Notifier>> {
    let bus = connect().map_err(|cause| {
        anyhow!(
            "Notifications need the session bus ({cause}). Start adom-bridge inside a desktop \
             session."
        )
    })?;

    let rule = MatchRule::builder()
        .msg_type(message::Type::Signal)
        .interface(SERVICE)?
        .path(PATH)?
        .build();
    let default_queue_length = None;
    let signals = MessageIterator::for_match_rule(rule, &bus, default_queue_length)?;
    thread::Builder::new()
        .name("answers".into())
        .spawn(move || forward_answers(signals, &answers))?;
    Ok(Box::new(DbusNotifier { bus }))
}

fn connect() -> zbus::Result<Connection> {
    connection::Builder::session()?.method_timeout(CALL_TIMEOUT).build()
}

struct DbusNotifier {
    bus: Connection,
}

/// The program that provides the service at the moment, and what it can show.
struct Server {
    name: Option<UniqueName<'static>>,
    /// Whether it can show buttons and report clicks, both of which the protocol calls actions.
    has_actions: bool,
    /// Whether it treats tags such as `<b>` in a notification's body as formatting.
    reads_markup: bool,
}

impl DbusNotifier {
    fn find_server(&self) -> Result<Server> {
        let reply = self
            .bus
            .call_method(Some(SERVICE), PATH, Some(SERVICE), "GetCapabilities", &())
            .map_err(|cause| {
                anyhow!(
                    "No notification server answers ({cause}). Start one, such as dunst or mako."
                )
            })?;
        let body = reply.body();
        let capabilities: Vec<&str> = body.deserialize()?;
        Ok(Server {
            name: reply.header().sender().map(UniqueName::to_owned),
            has_actions: capabilities.contains(&"actions"),
            reads_markup: capabilities.contains(&"body-markup"),
        })
    }
}

impl Notifier for DbusNotifier {
    fn show(&mut self, notification: &Notification) -> Result<Ticket> {
        let Notification { title, body, buttons, is_urgent, .. } = notification;
        let server = self.find_server()?;
        ensure!(
            server.has_actions || buttons.is_empty(),
            "This desktop's notifications cannot have buttons. Send it without, or use a server \
             such as dunst."
        );

        let actions = if server.has_actions {
            actions(buttons)
        } else {
            Vec::new()
        };
        let body = if server.reads_markup {
            escape_markup(body)
        } else {
            body.clone()
        };
        let urgency = if *is_urgent { URGENCY_CRITICAL } else { URGENCY_NORMAL };
        let expiry = if *is_urgent { NEVER_EXPIRES } else { EXPIRES_BY_DEFAULT };
        let hints = HashMap::from([("urgency", Value::from(urgency)), ("image-data", icon_hint())]);
        let arguments =
            (APP_NAME, REPLACES_NOTHING, NO_NAMED_ICON, title, body, actions, hints, expiry);

        // The call goes to the server's own name and not to `SERVICE`, so that it reaches the very
        // server whose capabilities were checked.
        let reply = self
            .bus
            .call_method(server.name, PATH, Some(SERVICE), "Notify", &arguments)
            .context("The notification server refused the notification")?;
        let id = reply.body().deserialize()?;
        make_ticket(&reply, id).context("The notification server has no name.")
    }

    fn withdraw(&mut self, ticket: &str) {
        let Some((server, id)) = parse_ticket(ticket) else { return };
        self.bus
            .call_method(Some(server), PATH, Some(SERVICE), "CloseNotification", &id)
            .or_debug("cannot close a notification");
    }
}

/// Returns the list of actions, in which each action's id is followed by its label.
fn actions(buttons: &[String]) -> Vec<String> {
    let mut actions = vec![DEFAULT_ACTION.to_owned(), "Open".to_owned()];
    for (index, label) in buttons.iter().enumerate() {
        actions.push(index.to_string());
        actions.push(label.clone());
    }
    actions
}

/// Returns the application's icon as the structure that the `image-data` hint takes.
fn icon_hint() -> Value<'static> {
    let has_alpha = true;
    let bits_per_sample = 8;
    let channels = 4;
    let row_stride = ICON_SIDE * channels;
    let pixels = app_icon(ICON_SIDE as u32);
    Value::from((ICON_SIDE, ICON_SIDE, row_stride, has_alpha, bits_per_sample, channels, pixels))
}

fn escape_markup(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}

/// Makes a ticket from the server that sent `message`, and its `id` for a notification.
///
/// The bus vouches for the sender, so only the server that showed a notification can answer it.
fn make_ticket(message: &Message, id: u32) -> Option<Ticket> {
    let header = message.header();
    let server = header.sender()?;
    Some(format!("{server} {id}"))
}

/// Splits a ticket into the server's name and its id for the notification.
fn parse_ticket(ticket: &str) -> Option<(&str, u32)> {
    let (server, id) = ticket.split_once(' ')?;
    Some((server, id.parse().ok()?))
}

/// Passes on the answers among the service's signals, until the bus goes away.
fn forward_answers(signals: MessageIterator, answers: &Answers) {
    for signal in signals {
        let Some(signal) = signal.or_warn("cannot hear the answers to notifications") else {
            return;
        };
        if let Some((ticket, answer)) = parse_answer(&signal) {
            answers.send(ticket, answer);
        }
    }
}

/// Returns the answer that a signal carries, or `None` if it carries none.
fn parse_answer(signal: &Message) -> Option<(Ticket, Answer)> {
    let body = signal.body();
    match signal.header().member()?.as_str() {
        "ActionInvoked" => {
            let (id, action): (u32, &str) = body.deserialize().ok()?;
            let answer = match action {
                DEFAULT_ACTION => Answer::Opened,
                index => Answer::Button(index.parse().ok()?),
            };
            Some((make_ticket(signal, id)?, answer))
        }
        "NotificationClosed" => {
            let (id, _reason): (u32, u32) = body.deserialize().ok()?;
            Some((make_ticket(signal, id)?, Answer::Dismissed))
        }
        _ => None,
    }
}
