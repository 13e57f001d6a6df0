//! Notifications as WinRT toasts.

use std::collections::HashMap;

use adom_protocol::presence::{Answer, Notification};
use anyhow::{Context, Result, ensure};
use windows::Data::Xml::Dom::{XmlDocument, XmlElement};
use windows::Foundation::TypedEventHandler;
use windows::UI::Notifications::{
    NotificationSetting, ToastActivatedEventArgs, ToastDismissalReason, ToastDismissedEventArgs,
    ToastNotification, ToastNotificationManager, ToastNotifier,
};
use windows::core::{HSTRING, IInspectable, Interface, h};

use crate::APP_NAME;
use crate::notifications::{Answers, Notifier, Ticket};

const APP_ID: &str = "Adom.Bridge";
const GROUP: &str = "adom";
const MOST_BUTTONS: usize = 5;

pub fn notifier(answers: Answers) -> Result<Box<dyn Notifier>> {
    // Windows drops the toasts of an unpackaged program that it has not been told of.
    let key =
        windows_registry::CURRENT_USER.create(format!(r"Software\Classes\AppUserModelId\{APP_ID}"));
    key.and_then(|key| key.set_string("DisplayName", APP_NAME))
        .context("Cannot register for notifications")?;
    let notifier = ToastNotificationManager::CreateToastNotifierWithId(&APP_ID.into())
        .context("This edition of Windows has no notifications")?;
    Ok(Box::new(Toasts { notifier, answers, shown: HashMap::new(), count: 0 }))
}

struct Toasts {
    notifier: ToastNotifier,
    answers: Answers,
    shown: HashMap<Ticket, ToastNotification>,
    count: u32,
}

impl Notifier for Toasts {
    fn show(&mut self, notification: &Notification) -> Result<Ticket> {
        ensure!(
            notification.buttons.len() <= MOST_BUTTONS,
            "Windows shows at most {MOST_BUTTONS} buttons."
        );
        // The setting cannot be read before a program's first toast.
        ensure!(
            !self
                .notifier
                .Setting()
                .is_ok_and(|setting| setting != NotificationSetting::Enabled),
            "Notifications are turned off. Allow {APP_NAME} in Settings, System, Notifications."
        );
        self.count = self.count.wrapping_add(1);
        let ticket = format!("{:08x}{:08x}", std::process::id(), self.count);
        let toast = ToastNotification::CreateToastNotification(&document(notification)?)?;
        toast.SetTag(&HSTRING::from(&ticket))?;
        toast.SetGroup(&GROUP.into())?;
        self.listen(&toast, &ticket)?;
        self.notifier
            .Show(&toast)
            .context("Windows refused the notification")?;
        self.shown.insert(ticket.clone(), toast);
        Ok(ticket)
    }

    fn withdraw(&mut self, ticket: &str) {
        if let Some(toast) = self.shown.remove(ticket) {
            _ = self.notifier.Hide(&toast);
            _ = ToastNotificationManager::History().and_then(|history| {
                history.RemoveGroupedTagWithId(&ticket.into(), &GROUP.into(), &APP_ID.into())
            });
        }
    }
}

impl Toasts {
    fn listen(&self, toast: &ToastNotification, ticket: &str) -> Result<()> {
        let (answers, ticket) = (self.answers.clone(), ticket.to_owned());
        let answer = move |answer| answers.send(ticket.clone(), answer);
        let (activated, dismissed) = (answer.clone(), answer.clone());
        toast.Activated(&TypedEventHandler::<_, IInspectable>::new(move |_, event| {
            let argument = event.ok()?.cast::<ToastActivatedEventArgs>()?.Arguments()?;
            activated(argument.to_string().parse().map_or(Answer::Opened, Answer::Button));
            Ok(())
        }))?;
        toast.Dismissed(&TypedEventHandler::<_, ToastDismissedEventArgs>::new(
            move |_, event| {
                // One that timed out has only moved to the notification centre.
                if event.ok()?.Reason()? == ToastDismissalReason::UserCanceled {
                    dismissed(Answer::Dismissed);
                }
                Ok(())
            },
        ))?;
        toast.Failed(&TypedEventHandler::new(move |_, _| {
            answer(Answer::Dismissed);
            Ok(())
        }))?;
        Ok(())
    }
}

/// Built node by node, so that no text is ever parsed.
fn document(
    Notification { title, body, buttons, is_urgent, .. }: &Notification,
) -> Result<XmlDocument> {
    let document = XmlDocument::new()?;
    let add =
        |parent: &XmlElement, name: &str, attributes: &[(&str, &str)]| -> Result<XmlElement> {
            let element = document.CreateElement(&name.into())?;
            attributes
                .iter()
                .try_for_each(|&(name, value)| element.SetAttribute(&name.into(), &value.into()))?;
            parent.AppendChild(&element)?;
            Ok(element)
        };
    document.LoadXml(h!("<toast/>"))?;
    let toast = document.DocumentElement()?;
    let binding = add(&add(&toast, "visual", &[])?, "binding", &[("template", "ToastGeneric")])?;
    for text in [title, body] {
        add(&binding, "text", &[])?.SetInnerText(&text.into())?;
    }
    let actions = add(&toast, "actions", &[])?;
    for (index, label) in buttons.iter().enumerate() {
        add(&actions, "action", &[("content", label), ("arguments", &index.to_string())])?;
    }
    if *is_urgent {
        toast.SetAttribute(h!("scenario"), h!("reminder"))?;
        // A reminder stays only if it has a button.
        if buttons.is_empty() {
            add(
                &actions,
                "action",
                &[("content", ""), ("arguments", "dismiss"), ("activationType", "system")],
            )?;
        }
    }
    Ok(document)
}
