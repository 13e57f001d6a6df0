//! Notifications through UNUserNotificationCenter, for a process in an application bundle.

use std::collections::HashMap;
use std::sync::mpsc;
use std::time::Duration;

use adom_protocol::presence::{Answer, Notification};
use anyhow::{Context, Result, bail};
use block2::{DynBlock, RcBlock};
use objc2::rc::{Retained, autoreleasepool};
use objc2::runtime::{Bool, ProtocolObject};
use objc2::{AnyThread, DefinedClass, define_class, msg_send};
use objc2_foundation::{NSArray, NSError, NSObject, NSObjectProtocol, NSSet, NSString};
use objc2_user_notifications::*;

use crate::APP_NAME;
use crate::notifications::{Answers, Notifier, Ticket};

const PATIENCE: Duration = Duration::from_secs(5);

define_class!(
    // SAFETY: NSObject asks nothing of its subclasses, and this one has no `Drop`.
    #[unsafe(super(NSObject))]
    #[name = "AdomNotificationListener"]
    #[ivars = Answers]
    struct Listener;

    // SAFETY: NSObject implements it.
    unsafe impl NSObjectProtocol for Listener {}

    // SAFETY: the methods have the protocol's signatures, and may run on any thread.
    unsafe impl UNUserNotificationCenterDelegate for Listener {
        #[unsafe(method(userNotificationCenter:willPresentNotification:withCompletionHandler:))]
        fn will_present(
            &self,
            _: &UNUserNotificationCenter,
            _: &UNNotification,
            finish: &DynBlock<dyn Fn(UNNotificationPresentationOptions)>,
        ) {
            // Otherwise nothing shows while the application's own window is in front.
            finish
                .call((UNNotificationPresentationOptions::Banner
                    | UNNotificationPresentationOptions::List,));
        }

        #[unsafe(method(userNotificationCenter:didReceiveNotificationResponse:withCompletionHandler:))]
        fn did_receive(
            &self,
            _: &UNUserNotificationCenter,
            response: &UNNotificationResponse,
            finish: &DynBlock<dyn Fn()>,
        ) {
            let action = response.actionIdentifier();
            // SAFETY: a constant of the framework.
            let answer = if *action == *unsafe { UNNotificationDefaultActionIdentifier } {
                Answer::Opened
            } else {
                action.to_string().parse().map_or(Answer::Dismissed, Answer::Button)
            };
            self.ivars()
                .send(response.notification().request().identifier().to_string(), answer);
            finish.call(());
        }
    }
);

pub struct Centre {
    centre: Retained<UNUserNotificationCenter>,
    /// The centre holds its delegate only weakly.
    _listener: Retained<Listener>,
    /// Buttons belong to a category, so each notification has one of its own.
    categories: HashMap<Ticket, Retained<UNNotificationCategory>>,
    count: u64,
}

impl Centre {
    pub fn new(answers: Answers) -> Self {
        // SAFETY: this is NSObject's own initializer.
        let listener: Retained<Listener> =
            unsafe { msg_send![super(Listener::alloc().set_ivars(answers)), init] };
        let centre = UNUserNotificationCenter::currentNotificationCenter();
        centre.setDelegate(Some(ProtocolObject::from_ref(&*listener)));
        Self { centre, _listener: listener, categories: HashMap::new(), count: 0 }
    }

    fn require_consent(&self) -> Result<()> {
        let (sender, reply) = mpsc::channel();
        let handler = RcBlock::new(move |is_granted: Bool, _: *mut NSError| {
            _ = sender.send(is_granted.as_bool())
        });
        self.centre.requestAuthorizationWithOptions_completionHandler(
            UNAuthorizationOptions::Alert,
            &handler,
        );
        match reply.recv_timeout(PATIENCE) {
            Ok(true) => Ok(()),
            Ok(false) => {
                bail!(
                    "Notifications are turned off. Allow {APP_NAME} in System Settings, Notifications."
                )
            }
            Err(_) => {
                bail!("macOS is asking whether {APP_NAME} may notify. Allow it, and try again.")
            }
        }
    }

    /// Returns once the centre has caught up with this and every earlier request.
    fn publish_categories(&self) {
        let categories: Vec<_> = self.categories.values().map(|category| &**category).collect();
        self.centre.setNotificationCategories(&NSSet::from_slice(&categories));
        let (sender, reply) = mpsc::channel();
        self.centre
            .getNotificationCategoriesWithCompletionHandler(&RcBlock::new(move |_| {
                _ = sender.send(())
            }));
        _ = reply.recv_timeout(PATIENCE);
    }

    fn post(&mut self, ticket: &str, notification: &Notification) -> Result<()> {
        let identifier = NSString::from_str(ticket);
        self.categories
            .insert(ticket.into(), category(&identifier, &notification.buttons));
        self.publish_categories();
        let content = UNMutableNotificationContent::new();
        content.setTitle(&NSString::from_str(&notification.title));
        content.setBody(&NSString::from_str(&notification.body));
        content.setCategoryIdentifier(&identifier);
        let request = UNNotificationRequest::requestWithIdentifier_content_trigger(
            &identifier,
            &content,
            None,
        );
        let (sender, reply) = mpsc::channel();
        let handler = RcBlock::new(move |error: *mut NSError| {
            // SAFETY: it is null, or an error that lives through this call.
            _ = sender.send(
                unsafe { error.as_ref() }.map(|error| error.localizedDescription().to_string()),
            );
        });
        self.centre
            .addNotificationRequest_withCompletionHandler(&request, Some(&handler));
        match reply
            .recv_timeout(PATIENCE)
            .context("The notification centre does not answer")?
        {
            Some(cause) => bail!("macOS refused the notification: {cause}"),
            None => Ok(()),
        }
    }
}

impl Notifier for Centre {
    fn show(&mut self, notification: &Notification) -> Result<Ticket> {
        autoreleasepool(|_| {
            self.require_consent()?;
            self.count += 1;
            let ticket = format!("{}-{}", std::process::id(), self.count);
            self.post(&ticket, notification)
                .inspect_err(|_| self.withdraw(&ticket))?;
            Ok(ticket)
        })
    }

    fn withdraw(&mut self, ticket: &str) {
        autoreleasepool(|_| {
            let identifiers = NSArray::from_retained_slice(&[NSString::from_str(ticket)]);
            self.centre
                .removePendingNotificationRequestsWithIdentifiers(&identifiers);
            self.centre.removeDeliveredNotificationsWithIdentifiers(&identifiers);
            self.categories.remove(ticket);
            self.publish_categories();
        });
    }
}

fn category(identifier: &NSString, buttons: &[String]) -> Retained<UNNotificationCategory> {
    let action = |(index, label): (usize, &String)| {
        let (name, label) = (NSString::from_str(&index.to_string()), NSString::from_str(label));
        // A button may approve something, so not from the lock screen.
        let options = UNNotificationActionOptions::AuthenticationRequired;
        UNNotificationAction::actionWithIdentifier_title_options(&name, &label, options)
    };
    let actions: Vec<_> = buttons.iter().enumerate().map(action).collect();
    UNNotificationCategory::categoryWithIdentifier_actions_intentIdentifiers_options(
        identifier,
        &NSArray::from_retained_slice(&actions),
        &NSArray::new(),
        UNNotificationCategoryOptions::CustomDismissAction,
    )
}
