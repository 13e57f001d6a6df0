//! Notifications through org.freedesktop.Notifications.

use std::collections::HashMap;
use std::time::Duration;

use adom_protocol::presence::{Answer, Notification};
use anyhow::{Context, Result, anyhow, ensure};
use zbus::blocking::{Connection, MessageIterator, connection};
use zbus::zvariant::Value;
use zbus::{MatchRule, Message, message};

use crate::notifications::{Answers, Notifier, Ticket};
use crate::{APP_NAME, app_icon};

const SERVICE: &str = "org.freedesktop.Notifications";
const PATH: &str = "/org/freedesktop/Notifications";
const PATIENCE: Duration = Duration::from_secs(5);
/// The action of a click on the notification itself.
const DEFAULT_ACTION: &str = "default";
const ICON_SIDE: i32 = 48;

pub fn notifier(answers: Answers) -> Result<Box<dyn Notifier>> {
    let connect = || connection::Builder::session()?.method_timeout(PATIENCE).build();
    let bus = connect().map_err(|cause| {
        anyhow!("Notifications need the session bus ({cause}). Start adom-bridge inside a desktop session.")
    })?;
    let rule = MatchRule::builder()
        .msg_type(message::Type::Signal)
        .interface(SERVICE)?
        .path(PATH)?
        .build();
    let signals = MessageIterator::for_match_rule(rule, &bus, None)?;
    std::thread::Builder::new().name("answers".into()).spawn(move || {
        for (ticket, answer) in
            signals.map_while(Result::ok).filter_map(|signal| answer_in(&signal))
        {
            answers.send(ticket, answer);
        }
    })?;
    Ok(Box::new(Server(bus)))
}

struct Server(Connection);

impl Notifier for Server {
    fn show(&mut self, notification: &Notification) -> Result<Ticket> {
        let Notification { title, body, buttons, is_urgent, .. } = notification;
        let reply = self
            .0
            .call_method(Some(SERVICE), PATH, Some(SERVICE), "GetCapabilities", &());
        let reply = reply.map_err(|cause| {
            anyhow!("No notification server answers ({cause}). Start one, such as dunst or mako.")
        })?;
        let capabilities: Vec<String> = reply.body().deserialize()?;
        let can = |wanted: &str| capabilities.iter().any(|capability| capability == wanted);
        ensure!(
            can("actions") || buttons.is_empty(),
            "This desktop's notifications cannot have buttons. Send it without, or use a server such as dunst."
        );

        let mut actions = Vec::new();
        if can("actions") {
            actions.extend([DEFAULT_ACTION.into(), "Open".into()]);
            actions.extend(
                buttons
                    .iter()
                    .enumerate()
                    .flat_map(|(index, label)| [index.to_string(), label.clone()]),
            );
        }
        let body = if can("body-markup") {
            escaped(body)
        } else {
            body.clone()
        };
        let (urgency, timeout) = if *is_urgent { (2u8, 0) } else { (1, -1) };
        let icon = (ICON_SIDE, ICON_SIDE, ICON_SIDE * 4, true, 8, 4, app_icon(ICON_SIDE as u32));
        let hints =
            HashMap::from([("urgency", Value::from(urgency)), ("image-data", Value::from(icon))]);
        let arguments = (APP_NAME, 0u32, "", title, body, actions, hints, timeout);
        // To the very server whose capabilities these are.
        let reply = self.0.call_method(
            reply.header().sender().cloned(),
            PATH,
            Some(SERVICE),
            "Notify",
            &arguments,
        );
        let reply = reply.context("The notification server refused the notification")?;
        ticket(&reply, reply.body().deserialize()?).context("The notification server has no name.")
    }

    fn withdraw(&mut self, ticket: &str) {
        if let Some((server, Ok(id))) =
            ticket.split_once(' ').map(|(server, id)| (server, id.parse::<u32>()))
        {
            _ = self
                .0
                .call_method(Some(server), PATH, Some(SERVICE), "CloseNotification", &id);
        }
    }
}

/// The bus vouches for the sender, so only the server that showed a notification can answer it.
fn ticket(message: &Message, id: u32) -> Option<Ticket> {
    Some(format!("{} {id}", message.header().sender()?))
}

fn answer_in(signal: &Message) -> Option<(Ticket, Answer)> {
    let (id, answer) = match signal.header().member()?.as_str() {
        "ActionInvoked" => match signal.body().deserialize::<(u32, &str)>().ok()? {
            (id, DEFAULT_ACTION) => (id, Answer::Opened),
            (id, index) => (id, Answer::Button(index.parse().ok()?)),
        },
        "NotificationClosed" => {
            (signal.body().deserialize::<(u32, u32)>().ok()?.0, Answer::Dismissed)
        }
        _ => return None,
    };
    Some((ticket(signal, id)?, answer))
}

fn escaped(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}
