//! What the browser says unasked. It is dealt with as it is read, so it is known before any later answer is.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use adom_bridge_sdk::text::clipped;
use serde_json::{Value, json};

use crate::browser::Browser;
use crate::shapes::{Event, JsValue, Target, Traffic};
use crate::tab::{Dialog, Message, Request, Tab};

const MAX_TEXT: usize = 1000;

pub fn auto_attach() -> Value {
    json!({ "autoAttach": true, "waitForDebuggerOnStart": true, "flatten": true })
}

impl Browser {
    pub fn hear(self: &Arc<Self>, message: &str) {
        let Some((session, event)) = self.cdp.hear(message) else { return };
        let tab = self.by_session.lock().get(&session).cloned();
        match (event, &self.isolation, tab) {
            (Event::Attached { session_id, target_info }, _, parent) => {
                self.attached(parent, &session_id, &target_info)
            }
            (Event::Detached { session_id }, ..) => self.detached(&session_id),
            (Event::TargetChanged { target_info }, ..) => self.note_target(&target_info),
            (Event::TargetCreated { target_info }, None, _)
                if self.tab_of(&target_info.opener_id).is_some() =>
            {
                let attach = json!({ "targetId": target_info.target_id, "flatten": true });
                self.cdp.tell("", "Target.attachToTarget", attach);
            }
            (Event::DownloadBegins(download), Some(isolation), _) => {
                let frame = &download.frame_id;
                let tab = self
                    .tabs
                    .borrow()
                    .iter()
                    .find(|tab| {
                        tab.target == *frame || tab.remote_frames.lock().contains_key(frame)
                    })
                    .cloned();
                if !isolation
                    .downloads
                    .begin(&download, tab.map_or(0, |tab| tab.owner.load(Ordering::SeqCst)))
                {
                    self.cdp
                        .tell("", "Browser.cancelDownload", json!({ "guid": download.guid }));
                }
            }
            (Event::DownloadProgress(progress), Some(isolation), _) => {
                isolation.downloads.advance(progress)
            }
            (Event::RequestPaused { request_id, request }, Some(isolation), _) => {
                let (cdp, guard) = (self.cdp.clone(), isolation.guard.clone());
                tokio::spawn(async move {
                    if guard.admits_file(&request.url).await {
                        cdp.tell(
                            &session,
                            "Fetch.continueRequest",
                            json!({ "requestId": request_id }),
                        );
                    } else {
                        let refusal =
                            json!({ "requestId": request_id, "errorReason": "AccessDenied" });
                        cdp.tell(&session, "Fetch.failRequest", refusal);
                    }
                });
            }
            (event, _, Some(tab)) => tab.hear(&session, event),
            _ => {}
        }
    }

    pub fn note_target(&self, target: &Target) {
        self.tab_of(&target.target_id)
            .iter()
            .for_each(|tab| tab.note_info(target));
    }

    fn tab_of(&self, target_id: &str) -> Option<Arc<Tab>> {
        self.tabs.borrow().iter().find(|tab| tab.target == target_id).cloned()
    }

    /// A new target waits for us, so nothing in it runs before it is watched and guarded.
    fn attached(&self, parent: Option<Arc<Tab>>, session: &str, target: &Target) {
        let tell = |method, params| self.cdp.tell(session, method, params);
        let is_page = target.r#type == "page" && target.subtype.is_none();
        let tab = match parent {
            None if is_page && self.tab_of(&target.target_id).is_none() => {
                let owner = self
                    .tab_of(&target.opener_id)
                    .map_or(0, |opener| opener.owner.load(Ordering::SeqCst));
                let id = self.last_tab.fetch_add(1, Ordering::SeqCst) + 1;
                Some(Arc::new(Tab::new(id, self.cdp.clone(), session, target, owner)))
            }
            Some(tab) if target.r#type == "iframe" => {
                tab.remote_frames
                    .lock()
                    .insert(target.target_id.clone(), session.into());
                Some(tab)
            }
            _ => None,
        };
        if self.isolation.is_some() {
            tell("Fetch.enable", json!({ "patterns": [{ "urlPattern": "file://*" }] }));
        }
        if let Some(tab) = &tab {
            self.by_session.lock().insert(session.into(), tab.clone());
            ["Page.enable", "Runtime.enable", "Log.enable", "Inspector.enable"]
                .into_iter()
                .for_each(|method| tell(method, json!({})));
            tell("Network.enable", json!({ "maxTotalBufferSize": 32 << 20, "maxPostDataSize": 0 }));
            tell("Target.setAutoAttach", auto_attach());
            // A tab that is covered or behind another goes on as if it were in use.
            tell("Emulation.setFocusEmulationEnabled", json!({ "enabled": true }));
        }
        tell("Runtime.runIfWaitingForDebugger", json!({}));
        if let Some(tab) = tab.filter(|tab| tab.session == session) {
            self.tabs.send_modify(|tabs| tabs.push(tab));
        }
    }

    fn detached(&self, session: &str) {
        let Some(tab) = self.by_session.lock().remove(session) else { return };
        tab.remote_frames.lock().retain(|_, theirs| theirs != session);
        if tab.session == session {
            self.by_session.lock().retain(|_, other| other.id != tab.id);
            self.tabs.send_modify(|tabs| tabs.retain(|other| other.id != tab.id));
            // The owner has closed its last window, and it is not to linger unseen.
            if let Some(isolation) =
                self.isolation.as_ref().filter(|_| self.tabs.borrow().is_empty())
            {
                let _ = isolation.stop.set(());
            }
            tab.note_closed();
        }
    }
}

impl Tab {
    fn hear(&self, session: &str, event: Event) {
        let log = |level: &str, words: &str| {
            self.console
                .lock()
                .add(Message { level: level.into(), text: clipped(words, MAX_TEXT) })
        };
        match event {
            Event::NavigationRequested { frame_id, disposition, url }
                if frame_id == self.target
                    && disposition == "currentTab"
                    && url.starts_with("http") =>
            {
                self.note_leaving()
            }
            Event::StartedLoading { frame_id } if frame_id == self.target => self.note_leaving(),
            Event::StoppedLoading { frame_id } if frame_id == self.target => self
                .state
                .send_modify(|state| (state.is_loading, state.is_leaving) = (false, false)),
            Event::NavigatedWithin { frame_id, url } if frame_id == self.target => {
                self.state.send_modify(|state| state.url = url)
            }
            Event::Navigated { frame } => {
                self.refs.lock().forget_frame(&frame.id);
                if frame.id == self.target {
                    self.state.send_modify(|state| {
                        state.documents += 1;
                        state.is_unreachable = frame.unreachable_url.is_some();
                        state.url =
                            frame.unreachable_url.unwrap_or(frame.url) + &frame.url_fragment;
                        (state.is_leaving, state.is_crashed) = (false, false);
                    });
                }
            }
            Event::DialogOpens { r#type, message } => self.state.send_modify(|state| {
                state.dialog = Some(Dialog { kind: r#type, message: clipped(&message, MAX_TEXT) })
            }),
            Event::DialogClosed {} => self.state.send_modify(|state| state.dialog = None),
            Event::Crashed {} if session == self.session => {
                self.state.send_modify(|state| state.is_crashed = true)
            }
            Event::Recovered {} => self.state.send_modify(|state| state.is_crashed = false),
            Event::DragIntercepted { data } => {
                self.state.send_modify(|state| state.drag = Some(data))
            }
            Event::ScreencastFrame { session_id, data } => {
                self.cdp.tell(
                    session,
                    "Page.screencastFrameAck",
                    json!({ "sessionId": session_id }),
                );
                self.recording
                    .lock()
                    .iter()
                    .for_each(|recording| recording.show(&data));
            }
            Event::Console { r#type, args } => {
                log(&r#type, &args.iter().map(JsValue::shown).collect::<Vec<_>>().join(" "))
            }
            Event::Uncaught { exception_details } => {
                log("error", &format!("Uncaught {}", exception_details.shown()))
            }
            Event::Logged { entry } => {
                log(&entry.level, format!("{} {}", entry.text, entry.url).trim_end())
            }
            Event::Traffic(traffic) => self.note_traffic(session, traffic),
            _ => {}
        }
    }

    pub fn note_leaving(&self) {
        self.state.send_modify(|state| {
            (state.is_loading, state.is_leaving, state.navigations) =
                (true, true, state.navigations + 1)
        });
    }

    fn note_traffic(&self, session: &str, traffic: Traffic) {
        let [status, redirect] =
            [traffic.response, traffic.redirect_response].map(|response| Some(response?.status));
        if traffic.frame_id == self.target && traffic.r#type == "Document" {
            self.state.send_modify(|state| state.http_status = status);
        }
        let mut requests = self.requests.lock();
        if let Some(earlier) = requests
            .entries
            .iter_mut()
            .rfind(|known| known.request_id == traffic.request_id)
        {
            (earlier.status, earlier.error) =
                (status.or(redirect).or(earlier.status), traffic.error_text);
        }
        if let Some(request) = traffic.request {
            requests.add(Request {
                request_id: traffic.request_id,
                method: request.method,
                url: clipped(&request.url, 300),
                kind: traffic.r#type,
                session: session.into(),
                ..Request::default()
            });
        }
    }
}
