//! What the browser's events have said about a tab.

use adom_bridge_sdk::text::clipped;
use adom_bridge_sdk::{Code, Error};
use schemars::JsonSchema;
use serde::Serialize;

use crate::cdp::input::DragData;

/// The length to which a page's title is cut.
pub const MAX_TITLE_LENGTH: usize = 300;
const MAX_URL_LENGTH_IN_MESSAGE: usize = 200;

/// The last known state of a tab. Reading it costs no round trip to the browser.
#[derive(Default)]
pub struct TabState {
    pub url: String,
    pub title: String,
    /// The page's open dialog, which stops its scripts until it is answered.
    pub dialog: Option<Dialog>,
    pub is_crashed: bool,
    pub is_closed: bool,
    /// Whether the page has stopped answering, as it does in an endless loop.
    pub is_frozen: bool,
    /// Whether the browser shows its own error page in place of the page.
    pub shows_error_page: bool,
    pub is_loading: bool,
    /// Whether a navigation waits for its server. The browser holds commands back meanwhile.
    pub is_awaiting_server: bool,
    /// How many navigations have begun.
    pub navigation_count: u64,
    /// How many of those have brought a new document.
    pub document_count: u64,
    /// The status of the main document's response, if it came from a server.
    pub http_status: Option<u64>,
    /// The id of the web request for the next main document, until that document has come.
    pub awaited_request_id: Option<String>,
    /// Whether a service worker has answered any of the page's requests out of the site's storage.
    pub has_stored_content: bool,
    /// Whether one has since the request for the next main document began.
    pub next_has_stored_content: bool,
    /// The drag that the page has started, while drags are intercepted.
    pub intercepted_drag: Option<DragData>,
}

/// A dialog that a page has opened.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Dialog {
    /// One of alert, confirm, prompt and beforeunload.
    #[serde(rename = "type")]
    pub kind: String,
    /// What the dialog says.
    pub message: String,
}

impl TabState {
    /// Returns the reason why the tab cannot answer a command, if there is one.
    pub fn blocking_error(&self) -> Option<Error> {
        if self.is_closed {
            let error = Error::new(Code::TAB_CLOSED, "The tab has closed.");
            return Some(error.hint("browser_list_tabs shows what is left."));
        }
        if self.is_crashed {
            let error = Error::new(Code::PAGE_CRASHED, "The tab has crashed.");
            return Some(error.hint("browser_reload loads it again."));
        }
        let dialog = self.dialog.as_ref()?;
        let message = format!("The page is waiting on its {} dialog.", dialog.kind);
        let error = Error::new(Code::DIALOG_OPEN, message).with("dialog", dialog);
        Some(error.hint("browser_dialog answers it."))
    }

    /// Says whether the tab is unable to answer a command.
    pub fn is_blocked(&self) -> bool {
        self.blocking_error().is_some()
    }

    /// Describes the failure of the last navigation, if no server answered it.
    pub fn load_failure(&self) -> Option<String> {
        let has_server_answered = self.http_status.is_some();
        let has_failed = self.shows_error_page && !has_server_answered;
        if !has_failed {
            return None;
        }
        Some(format!("{} did not load", clipped(&self.url, MAX_URL_LENGTH_IN_MESSAGE)))
    }
}
