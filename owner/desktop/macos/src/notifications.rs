//! Notifications through the system's notification centre, for a process in an application bundle.

use std::collections::HashMap;
use std::sync::mpsc;
use std::time::Duration;

use adom_log::LogError;
use block2::{DynBlock, RcBlock};
use objc2::rc::{Retained, autoreleasepool};
use objc2::runtime::{Bool, ProtocolObject};
use objc2::{AnyThread, DefinedClass, define_class, msg_send};
use objc2_foundation::{NSArray, NSBundle, NSError, NSObject, NSObjectProtocol, NSSet, NSString};
use objc2_user_notifications::{
    UNAuthorizationOptions, UNMutableNotificationContent, UNNotification, UNNotificationAction,
    UNNotificationActionOptions, UNNotificationCategory, UNNotificationCategoryOptions,
    UNNotificationDefaultActionIdentifier, UNNotificationPresentationOptions,
    UNNotificationRequest, UNNotificationResponse, UNUserNotificationCenter,
    UNUserNotificationCenterDelegate,
};

/// What a notification says.
pub struct Content<'a> {
    /// The first line, in bold.
    pub title: &'a str,
    /// The text under the title.
    pub body: &'a str,
    /// The labels of the buttons. None of them works from the lock screen.
    pub buttons: &'a [String],
}

/// What the owner did with a notification.
#[derive(Debug, Clone, Copy)]
pub enum Response {
    /// The owner clicked the notification itself.
    Clicked,
    /// The owner clicked the button with this index.
    Button(usize),
    /// The owner closed the notification.
    Dismissed,
}

/// Whether this application may show notifications.
#[derive(Debug, Clone, Copy)]
pub enum Authorization {
    /// The owner allows them.
    Granted,
    /// The owner has turned them off.
    Denied,
    /// No answer came in time, most likely because macOS is asking the owner.
    Undecided,
}

/// Why a notification was not posted.
#[derive(Debug)]
pub enum PostError {
    /// The notification centre did not answer.
    NoAnswer(mpsc::RecvTimeoutError),
    /// macOS refused, with this description of the reason.
    Refused(String),
}

/// Takes a notification's id and the owner's response to it, on any thread.
type ResponseHandler = Box<dyn Fn(String, Response) + Send + Sync>;

define_class!(
    // SAFETY: NSObject asks nothing of its subclasses, and this one has no `Drop`.
    #[unsafe(super(NSObject))]
    #[name = "AdomNotificationListener"]
    #[ivars = ResponseHandler]
    struct Delegate;

    // SAFETY: NSObject implements this protocol.
    unsafe impl NSObjectProtocol for Delegate {}

    // SAFETY: the methods have the protocol's signatures, and may run on any thread.
    unsafe impl UNUserNotificationCenterDelegate for Delegate {
        #[unsafe(method(userNotificationCenter:willPresentNotification:withCompletionHandler:))]
        fn will_present(
            &self,
            _center: &UNUserNotificationCenter,
            _notification: &UNNotification,
            finish: &DynBlock<dyn Fn(UNNotificationPresentationOptions)>,
        ) {
            // Without this, nothing shows while the application's own window is in front.
            let options =
                UNNotificationPresentationOptions::Banner | UNNotificationPresentationOptions::List;
            finish.call((options,));
        }

        #[unsafe(method(userNotificationCenter:didReceiveNotificationResponse:withCompletionHandler:))]
        fn did_receive(
            &self,
            _center: &UNUserNotificationCenter,
            response: &UNNotificationResponse,
            finish: &DynBlock<dyn Fn()>,
        ) {
            let id = response.notification().request().identifier().to_string();
            let handler = self.ivars();
            handler(id, response_for(&response.actionIdentifier()));
            finish.call(());
        }
    }
);

fn response_for(action: &NSString) -> Response {
    // SAFETY: this is a constant of the framework.
    let default_action = unsafe { UNNotificationDefaultActionIdentifier };
    if action == default_action {
        return Response::Clicked;
    }
    // A button's identifier is its index. The only other action is the dismissal.
    match action.to_string().parse() {
        Ok(index) => Response::Button(index),
        Err(_) => Response::Dismissed,
    }
}

/// This application's connection to the notification centre.
pub struct NotificationCenter {
    center: Retained<UNUserNotificationCenter>,
    /// The centre holds its delegate only weakly.
    _delegate: Retained<Delegate>,
    /// Each notification's category, by the notification's id. macOS attaches buttons to a
    /// category, so every notification needs one of its own.
    categories: HashMap<String, Retained<UNNotificationCategory>>,
    timeout: Duration,
}

impl NotificationCenter {
    /// Connects, or returns `None` outside an application bundle, where macOS would abort.
    ///
    /// Each later wait for the centre lasts up to `timeout`. `on_response` gets a notification's
    /// id and the owner's response to it.
    pub fn connect(
        timeout: Duration,
        on_response: impl Fn(String, Response) + Send + Sync + 'static,
    ) -> Option<Self> {
        if !is_in_application_bundle() {
            return None;
        }

        let delegate = Delegate::alloc().set_ivars(Box::new(on_response));
        // SAFETY: this is NSObject's own initializer.
        let delegate: Retained<Delegate> = unsafe { msg_send![super(delegate), init] };
        let center = UNUserNotificationCenter::currentNotificationCenter();
        center.setDelegate(Some(ProtocolObject::from_ref(&*delegate)));
        Some(Self { center, _delegate: delegate, categories: HashMap::new(), timeout })
    }

    /// Asks whether notifications are allowed. The first time, macOS asks the owner.
    pub fn request_authorization(&self) -> Authorization {
        let (sender, receiver) = mpsc::channel();
        let handler = RcBlock::new(move |is_granted: Bool, _error: *mut NSError| {
            sender
                .send(is_granted.as_bool())
                .or_debug("the permission to notify came too late");
        });
        autoreleasepool(|_| {
            let options = UNAuthorizationOptions::Alert;
            self.center
                .requestAuthorizationWithOptions_completionHandler(options, &handler);
        });

        match receiver.recv_timeout(self.timeout) {
            Ok(true) => Authorization::Granted,
            Ok(false) => Authorization::Denied,
            Err(_) => Authorization::Undecided,
        }
    }

    /// Shows a notification. Its category is kept even if this fails, so call [`Self::withdraw`] in
    /// either case.
    pub fn post(&mut self, id: &str, content: &Content) -> Result<(), PostError> {
        autoreleasepool(|_| {
            let identifier = NSString::from_str(id);
            self.categories
                .insert(id.into(), make_category(&identifier, content.buttons));
            self.publish_categories();
            self.add_request(&make_request(&identifier, content))
        })
    }

    /// Removes a notification, whether or not it has been shown yet.
    pub fn withdraw(&mut self, id: &str) {
        autoreleasepool(|_| {
            let identifiers = NSArray::from_retained_slice(&[NSString::from_str(id)]);
            self.center
                .removePendingNotificationRequestsWithIdentifiers(&identifiers);
            self.center.removeDeliveredNotificationsWithIdentifiers(&identifiers);
            self.categories.remove(id);
            self.publish_categories();
        });
    }

    /// Hands the categories to the centre, and waits until it has caught up with every request.
    fn publish_categories(&self) {
        let categories: Vec<_> = self.categories.values().map(|category| &**category).collect();
        self.center.setNotificationCategories(&NSSet::from_slice(&categories));

        // The centre works in order, so the answer to a question shows that it has caught up.
        let (sender, receiver) = mpsc::channel();
        self.center
            .getNotificationCategoriesWithCompletionHandler(&RcBlock::new(move |_| {
                sender.send(()).or_debug("the notification centre answered too late");
            }));
        receiver
            .recv_timeout(self.timeout)
            .or_warn("the notification centre is not answering");
    }

    fn add_request(&self, request: &UNNotificationRequest) -> Result<(), PostError> {
        let (sender, receiver) = mpsc::channel();
        let handler = RcBlock::new(move |error: *mut NSError| {
            // SAFETY: it is null, or an error that lives until the handler returns.
            let outcome = match unsafe { error.as_ref() } {
                Some(error) => Err(PostError::Refused(error.localizedDescription().to_string())),
                None => Ok(()),
            };
            sender
                .send(outcome)
                .or_debug("the notification centre answered too late");
        });
        self.center
            .addNotificationRequest_withCompletionHandler(request, Some(&handler));
        receiver.recv_timeout(self.timeout).map_err(PostError::NoAnswer)?
    }
}

fn is_in_application_bundle() -> bool {
    let bundle = NSBundle::mainBundle();
    bundle.bundleIdentifier().is_some() && bundle.bundlePath().to_string().ends_with(".app")
}

fn make_request(identifier: &NSString, content: &Content) -> Retained<UNNotificationRequest> {
    let native = UNMutableNotificationContent::new();
    native.setTitle(&NSString::from_str(content.title));
    native.setBody(&NSString::from_str(content.body));
    native.setCategoryIdentifier(identifier);
    // With no trigger (`None`), the notification is shown at once.
    UNNotificationRequest::requestWithIdentifier_content_trigger(identifier, &native, None)
}

fn make_category(identifier: &NSString, buttons: &[String]) -> Retained<UNNotificationCategory> {
    let mut actions = Vec::new();
    for (index, label) in buttons.iter().enumerate() {
        actions.push(UNNotificationAction::actionWithIdentifier_title_options(
            &NSString::from_str(&index.to_string()),
            &NSString::from_str(label),
            // A button may approve something, so it must not work from the lock screen.
            UNNotificationActionOptions::AuthenticationRequired,
        ));
    }
    UNNotificationCategory::categoryWithIdentifier_actions_intentIdentifiers_options(
        identifier,
        &NSArray::from_retained_slice(&actions),
        &NSArray::new(),
        // Without this, macOS would not report that the owner closed the notification.
        UNNotificationCategoryOptions::CustomDismissAction,
    )
}
