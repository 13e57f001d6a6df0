//! Keeping a tab's state and logs up to date with the browser's events.

use adom_bridge_sdk::text::clipped;

use super::logs::{ConsoleMessage, LoggedRequest};
use super::state::Dialog;
use super::tab::Tab;
use crate::cdp::Event;
use crate::cdp::network::{HttpResponse, RequestUpdate};
use crate::cdp::page::{AcknowledgeScreencastFrame, Disposition, FrameInfo};
use crate::cdp::runtime::RemoteObject;

const MAX_MESSAGE_LENGTH: usize = 1000;
const MAX_LOGGED_URL_LENGTH: usize = 300;

impl Tab {
    /// Handles an event from the tab's main frame, or from one of its other frames.
    pub fn handle_event(&self, cdp_session: &str, event: Event) {
        // A tab's main frame has the same id as the tab's target.
        let is_main = |frame_id: &str| frame_id == self.target_id;
        match event {
            Event::NavigationRequested { frame_id, disposition, url } if is_main(&frame_id) => {
                // Only http and https count. An address such as `mailto:` may load nothing here.
                let leaves_page = disposition == Disposition::CurrentTab && url.starts_with("http");
                if leaves_page {
                    self.on_navigation_started();
                }
            }
            Event::StartedLoading { frame_id } if is_main(&frame_id) => {
                self.on_navigation_started();
            }
            Event::StoppedLoading { frame_id } if is_main(&frame_id) => self.on_loading_stopped(),
            Event::NavigatedWithinDocument { frame_id, url } if is_main(&frame_id) => {
                self.state.send_modify(|state| state.url = url);
            }
            Event::Navigated { frame } => self.on_new_document(frame),

            Event::DialogOpening { kind, message } => {
                let dialog = Dialog { kind, message: clipped(&message, MAX_MESSAGE_LENGTH) };
                self.state.send_modify(|state| state.dialog = Some(dialog));
            }
            Event::DialogClosed {} => self.state.send_modify(|state| state.dialog = None),
            // If only the process of an inner frame has crashed, the tab is still usable.
            Event::Crashed {} if cdp_session == self.cdp_session => {
                tracing::info!(tab = self.id, "a tab has crashed");
                self.state.send_modify(|state| state.is_crashed = true);
            }
            Event::ReloadedAfterCrash {} => {
                self.state.send_modify(|state| state.is_crashed = false);
            }
            Event::DragIntercepted { data } => {
                self.state.send_modify(|state| state.intercepted_drag = Some(data));
            }
            Event::ScreencastFrame { frame_number, data } => {
                let acknowledgement = AcknowledgeScreencastFrame { frame_number };
                self.client.send_and_forget(cdp_session, acknowledgement);
                let recording = self.recording.lock();
                if let Some(recording) = &*recording {
                    recording.show(&data);
                }
            }

            Event::ConsoleCalled { level, args } => {
                let values: Vec<String> = args.iter().map(RemoteObject::describe).collect();
                self.add_to_console(level, &values.join(" "));
            }
            Event::ExceptionThrown { exception_details } => {
                let text = format!("Uncaught {}", exception_details.describe());
                self.add_to_console("error".to_owned(), &text);
            }
            Event::LogEntryAdded { entry } => {
                let text = format!("{} {}", entry.text, entry.url);
                self.add_to_console(entry.level, text.trim_end());
            }
            Event::RequestUpdated(update) => self.on_request_updated(cdp_session, update),
            _ => {}
        }
    }

    fn on_navigation_started(&self) {
        self.state.send_modify(|state| {
            state.is_loading = true;
            state.is_awaiting_server = true;
            state.navigation_count += 1;
        });
    }

    fn on_loading_stopped(&self) {
        self.state.send_modify(|state| {
            state.is_loading = false;
            state.is_awaiting_server = false;
        });
    }

    fn on_new_document(&self, frame: FrameInfo) {
        // The refs that snapshots gave to the old document's elements no longer mean anything.
        self.refs.lock().forget_frame(&frame.id);
        if frame.id != self.target_id {
            return;
        }
        // A script can make a new document too, from a `blob:` or a `javascript:` address.
        let is_from_server = self.state.borrow().awaited_request_id == Some(frame.loader_id);
        if is_from_server && frame.url.starts_with("http") {
            self.family.lock().on_page_from_server(self.id);
        }
        self.state.send_modify(|state| {
            // An earlier navigation's document may arrive after the next request has begun.
            if is_from_server {
                state.awaited_request_id = None;
            }
            state.has_stored_content = state.next_has_stored_content;
            state.document_count += 1;
            state.shows_error_page = frame.unreachable_url.is_some();
            // On an error page, the tab reports the address that failed to load.
            let url = frame.unreachable_url.unwrap_or(frame.url);
            state.url = url + &frame.url_fragment;
            state.is_awaiting_server = false;
            state.is_crashed = false;
        });
    }

    fn add_to_console(&self, level: String, text: &str) {
        let message = ConsoleMessage { level, text: clipped(text, MAX_MESSAGE_LENGTH) };
        self.console.lock().push(message);
    }

    fn on_request_updated(&self, cdp_session: &str, update: RequestUpdate) {
        if update.response.as_ref().is_some_and(HttpResponse::is_from_storage) {
            self.state.send_modify(|state| {
                state.has_stored_content = true;
                state.next_has_stored_content = true;
            });
        }
        let status = update.response.map(|response| response.status);
        let redirect_status = update.redirect_response.map(|response| response.status);
        let is_for_main_page =
            update.frame_id == self.target_id && update.resource_type == "Document";
        if is_for_main_page {
            // The request's start clears the old page's status, and its response sets the new one.
            self.state.send_modify(|state| state.http_status = status);
        }
        if is_for_main_page && update.request.is_some() {
            self.state.send_modify(|state| {
                state.awaited_request_id = Some(update.request_id.clone());
                state.next_has_stored_content = false;
            });
        }

        // Every step of a redirect has the same id, so an update is about the latest step.
        let mut requests = self.requests.lock();
        let latest = requests
            .entries
            .iter_mut()
            .rfind(|request| request.request_id == update.request_id);
        if let Some(latest) = latest {
            latest.status = status.or(redirect_status).or(latest.status);
            latest.error = update.error_text;
        }

        if let Some(request) = update.request {
            requests.push(LoggedRequest {
                request_id: update.request_id,
                method: request.method,
                url: clipped(&request.url, MAX_LOGGED_URL_LENGTH),
                resource_type: update.resource_type,
                status: None,
                error: None,
                cdp_session: cdp_session.to_owned(),
            });
        }
    }
}
