//! Toasts, which are Windows's notifications.

use windows::Data::Xml::Dom::{XmlDocument, XmlElement};
use windows::Foundation::TypedEventHandler;
use windows::UI::Notifications::{
    NotificationSetting, ToastActivatedEventArgs, ToastDismissalReason, ToastDismissedEventArgs,
    ToastNotification, ToastNotificationManager, ToastNotifier,
};
use windows::core::{HSTRING, IInspectable, Interface, Result, h};

/// The most buttons that Windows shows on a toast.
pub const MAX_BUTTONS: usize = 5;

/// What a toast says.
pub struct ToastContent<'a> {
    /// The first line, in bold.
    pub title: &'a str,
    /// The text under the title.
    pub body: &'a str,
    /// The labels of the buttons, from left to right.
    pub buttons: &'a [String],
    /// Whether the toast stays on the screen until the owner deals with it.
    pub is_reminder: bool,
}

/// How a toast ended. A toast that times out has not ended, but moves to the notification centre.
#[derive(Debug, Clone, Copy)]
pub enum ToastResponse {
    /// The owner clicked the toast itself.
    Clicked,
    /// The owner clicked the button with this index.
    Button(usize),
    /// The owner closed the toast.
    Dismissed,
    /// Windows could not show the toast.
    Failed,
}

/// Registers a program that was not installed as an app package. Windows would otherwise drop its
/// toasts.
pub fn register_app(app_id: &str, display_name: &str) -> Result<()> {
    let path = format!(r"Software\Classes\AppUserModelId\{app_id}");
    let key = windows_registry::CURRENT_USER.create(path)?;
    key.set_string("DisplayName", display_name)
}

/// The sender of one program's toasts.
pub struct Toaster {
    notifier: ToastNotifier,
    app_id: HSTRING,
}

impl Toaster {
    /// Connects to the notification service, which some editions of Windows lack.
    pub fn new(app_id: &str) -> Result<Self> {
        let app_id = HSTRING::from(app_id);
        let notifier = ToastNotificationManager::CreateToastNotifierWithId(&app_id)?;
        Ok(Self { notifier, app_id })
    }

    /// Says whether this program's toasts are known to be turned off.
    pub fn is_turned_off(&self) -> bool {
        // The setting cannot be read before a program's first toast.
        let Ok(setting) = self.notifier.Setting() else { return false };
        setting != NotificationSetting::Enabled
    }

    /// Puts a toast on the screen.
    pub fn show(&self, toast: &Toast) -> Result<()> {
        self.notifier.Show(&toast.notification)
    }

    /// Takes a toast off the screen.
    pub fn hide(&self, toast: &Toast) -> Result<()> {
        self.notifier.Hide(&toast.notification)
    }

    /// Takes a toast out of the notification centre.
    pub fn remove_from_history(&self, toast: &Toast) -> Result<()> {
        let history = ToastNotificationManager::History()?;
        history.RemoveGroupedTagWithId(&toast.tag, &toast.group, &self.app_id)
    }
}

/// One notification, which may or may not have been shown.
pub struct Toast {
    notification: ToastNotification,
    tag: HSTRING,
    group: HSTRING,
}

impl Toast {
    /// Makes a toast. Together, `tag` and `group` identify it among the program's toasts.
    pub fn new(content: &ToastContent, tag: &str, group: &str) -> Result<Self> {
        let document = build_document(content)?;
        let notification = ToastNotification::CreateToastNotification(&document)?;

        let tag = HSTRING::from(tag);
        let group = HSTRING::from(group);
        notification.SetTag(&tag)?;
        notification.SetGroup(&group)?;
        Ok(Self { notification, tag, group })
    }

    /// Has Windows call `handler`, on a thread of its own, when the toast ends.
    pub fn on_response(
        &self,
        handler: impl Fn(ToastResponse) + Clone + Send + 'static,
    ) -> Result<()> {
        let on_click = handler.clone();
        let activated = TypedEventHandler::<_, IInspectable>::new(move |_, event| {
            let event: ToastActivatedEventArgs = event.ok()?.cast()?;
            // A button's argument is its index, and the toast itself has none.
            match event.Arguments()?.to_string().parse() {
                Ok(index) => on_click(ToastResponse::Button(index)),
                Err(_) => on_click(ToastResponse::Clicked),
            }
            Ok(())
        });
        self.notification.Activated(&activated)?;

        let on_dismissal = handler.clone();
        let dismissed = TypedEventHandler::<_, ToastDismissedEventArgs>::new(move |_, event| {
            // The other reasons are that the toast timed out, or that this program hid it.
            if event.ok()?.Reason()? == ToastDismissalReason::UserCanceled {
                on_dismissal(ToastResponse::Dismissed);
            }
            Ok(())
        });
        self.notification.Dismissed(&dismissed)?;

        self.notification.Failed(&TypedEventHandler::new(move |_, _| {
            handler(ToastResponse::Failed);
            Ok(())
        }))?;
        Ok(())
    }
}

/// Builds the toast's XML node by node, so that none of the content is ever parsed.
fn build_document(content: &ToastContent) -> Result<XmlDocument> {
    let document = XmlDocument::new()?;
    document.LoadXml(h!("<toast/>"))?;
    let toast = document.DocumentElement()?;

    let visual = append(&document, &toast, "visual", &[])?;
    let binding = append(&document, &visual, "binding", &[("template", "ToastGeneric")])?;
    for text in [content.title, content.body] {
        append(&document, &binding, "text", &[])?.SetInnerText(&text.into())?;
    }

    let actions = append(&document, &toast, "actions", &[])?;
    for (index, label) in content.buttons.iter().enumerate() {
        let argument = index.to_string();
        let button = [("content", label.as_str()), ("arguments", argument.as_str())];
        append(&document, &actions, "action", &button)?;
    }

    if content.is_reminder {
        toast.SetAttribute(h!("scenario"), h!("reminder"))?;
        // A reminder stays on the screen only if it has a button.
        if content.buttons.is_empty() {
            let dismiss = [("content", ""), ("arguments", "dismiss"), ("activationType", "system")];
            append(&document, &actions, "action", &dismiss)?;
        }
    }
    Ok(document)
}

/// Adds an element to the end of `parent`. Each attribute is a name and a value.
fn append(
    document: &XmlDocument,
    parent: &XmlElement,
    tag: &str,
    attributes: &[(&str, &str)],
) -> Result<XmlElement> {
    let element = document.CreateElement(&tag.into())?;
    for &(name, value) in attributes {
        element.SetAttribute(&name.into(), &value.into())?;
    }
    parent.AppendChild(&element)?;
    Ok(element)
}
