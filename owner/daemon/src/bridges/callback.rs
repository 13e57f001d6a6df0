//! A bridge calling the daemon. It has the authority of the call that it serves, and otherwise none.

use std::ops::Deref;
use std::sync::Arc;

use adom_platform::{Chord, Window};
use adom_protocol::args::OneOrMany;
use adom_protocol::{Call, Class, Code, Error, Fields, Reply, Result, VerbSpec, secret};
use parking_lot::Mutex;
use serde::Deserialize;
use tokio::sync::SetOnce;

use super::Bridge;
use super::artifacts::Scratch;
use crate::call::{Arrival, submit};
use crate::gate::Need;
use crate::principal::Origin;
use crate::{Cx, Daemon, Principal};

/// So that a bridge that hangs cannot use up the daemon's calls.
const MAX_CALLS_PER_BRIDGE: usize = 100;
/// Given an `hwnd`, these act on that window or fail.
const AIMED_INPUT: [&str; 10] = [
    "desktop_bring_to_front",
    "desktop_click",
    "desktop_menu",
    "desktop_press_key",
    "desktop_type",
    "desktop_ui_click",
    "desktop_ui_focus",
    "desktop_ui_select",
    "desktop_ui_toggle",
    "desktop_ui_window",
];

/// A call that a bridge is working on.
pub struct Served {
    pub token: String,
    pub bridge: String,
    /// What the owner has said yes to for this call alone.
    pub approved: Mutex<Vec<Need>>,
    scratch: Option<Arc<Scratch>>,
    cx: Cx,
    ended: SetOnce<()>,
}

pub struct Serving(Arc<Served>);

impl Deref for Serving {
    type Target = Served;

    fn deref(&self) -> &Served {
        &self.0
    }
}

impl Drop for Serving {
    fn drop(&mut self) {
        self.cx
            .daemon()
            .bridges
            .served
            .lock()
            .retain(|served| !Arc::ptr_eq(served, &self.0));
        let _ = self.ended.set(());
    }
}

impl Served {
    pub(super) fn enter(
        cx: &Cx,
        bridge: &Bridge,
        scratch: Option<Arc<Scratch>>,
    ) -> Result<Serving> {
        let (approved, mut all) =
            (Mutex::new(cx.clearance()?.approved().to_vec()), cx.daemon().bridges.served.lock());
        if all.iter().filter(|served| served.bridge == bridge.name()).count()
            >= MAX_CALLS_PER_BRIDGE
        {
            return Err(Error::new(
                Code::BUSY,
                format!(
                    "The {} bridge has {MAX_CALLS_PER_BRIDGE} calls in progress.",
                    bridge.name()
                ),
            )
            .hint("Try again."));
        }
        let served = Arc::new(Self {
            token: secret::random_hex::<16>(),
            bridge: bridge.name().into(),
            approved,
            scratch,
            cx: cx.clone(),
            ended: SetOnce::new(),
        });
        all.push(served.clone());
        Ok(Serving(served))
    }

    pub fn open(&self, name: &str) -> Result<cap_std::fs::File> {
        self.scratch
            .as_ref()
            .ok_or_else(|| Error::invalid("Only a declared verb has a scratch folder."))?
            .open(name)
    }

    /// `app:<bridge>`, for input that can reach only a window of the bridge's own application. It blocks.
    pub fn class_for_input(&self, spec: &VerbSpec, args: &Fields) -> Option<Class> {
        let is_aimed = AIMED_INPUT.contains(&spec.name.as_str()) && !args.contains_key("ref");
        let hwnd = args.get("hwnd").filter(|_| is_aimed)?.as_u64()?;
        let keys: Option<OneOrMany<String>> =
            args.get("keys").and_then(|keys| Deserialize::deserialize(keys).ok());
        if Chord::parse_all(&keys.map(OneOrMany::into_vec).unwrap_or_default()).is_ok_and(|all| {
            all.iter()
                .any(|chord| chord.is_the_systems(cfg!(target_os = "macos")))
        }) {
            return None;
        }
        self.windows()
            .ok()?
            .iter()
            .any(|window| window.id.0 == hwnd)
            .then(|| Class::App(self.bridge.clone()))
    }

    /// Those that the manifest names, and the others of their processes. It blocks.
    pub fn windows(&self) -> Result<Vec<Window>> {
        let unlisted = |cause: adom_platform::Error| Error {
            hint: cause.remedy,
            ..Error::new(Code::NO_WINDOW_LIST, cause.message)
        };
        let (bridge, mut all) = (
            self.cx.daemon().bridges.named(&self.bridge)?,
            self.cx.desktop().windows().map_err(unlisted)?,
        );
        let is_named = |window: &Window| bridge.manifest.detect.owns_window(&window.app);
        let processes: Vec<_> = all
            .iter()
            .filter(|window| is_named(window))
            .filter_map(|window| window.pid)
            .collect();
        all.retain(|window| {
            is_named(window) || window.pid.is_some_and(|pid| processes.contains(&pid))
        });
        Ok(all)
    }

    async fn answer(self: &Arc<Self>, mut call: Call) -> Result<Reply> {
        let (cx, line) = (&self.cx, &self.cx.live().line);
        call.caller =
            adom_protocol::Caller { delegate: Some(self.bridge.clone()), ..cx.caller().clone() };
        if let Some(reason) = cx.reason() {
            call.args.entry("reason").or_insert(reason.into());
        }
        let had_input = line.input_turn.lock().is_some();
        let (live, _) = submit(
            cx.daemon(),
            cx.live().origin.clone(),
            call,
            Arrival::Callback(cx.live(), self),
        )?;
        // It goes on alone, so that it is stopped with its call even if the bridge hangs up.
        let (served, watched) = (self.clone(), live.clone());
        tokio::spawn(async move {
            tokio::select! {
                _ = watched.reply() => {}
                _ = served.ended.wait() => watched.stop(Error::new(Code::CANCELLED, "The call that it served has ended.")),
            }
            served.cx.live().line.input_turn.lock().take_if(|_| !had_input);
        });
        Ok(live.reply().await)
    }
}

impl Daemon {
    pub(super) fn is_serving(&self, bridge: &Bridge) -> bool {
        self.bridges
            .served
            .lock()
            .iter()
            .any(|served| served.bridge == bridge.name())
    }

    /// A bridge that sends no call token is matched by the thread that it forwards. Also says whether that is sure.
    fn served_by(
        &self,
        bridge: &str,
        call_token: Option<&str>,
        call: &Call,
    ) -> Result<Option<(Arc<Served>, bool)>> {
        let all = self.bridges.served.lock();
        let mut its = all.iter().filter(|served| served.bridge == bridge);
        match call_token {
            Some("") => return Ok(None),
            Some(token) => {
                let served = its.find(|served| secret::matches(token, &served.token));
                let ended = || {
                    Error::new(Code::UNAUTHORIZED, "The call that this token was for has ended.")
                };
                return served.map(|served| Some((served.clone(), true))).ok_or_else(ended);
            }
            None => {}
        }
        let thread = call.caller.clone().tidied().ai_thread;
        let fitting: Vec<_> = its
            .filter(|served| {
                served.cx.caller().ai_thread == thread && !call.args.contains_key("caller")
            })
            .collect();
        let first = fitting.first().filter(|first| {
            fitting
                .iter()
                .all(|other| other.cx.principal() == first.cx.principal())
        });
        Ok(first.map(|served| (Arc::clone(served), fitting.len() == 1 && thread.is_some())))
    }

    pub(crate) async fn answer_bridge(
        self: &Arc<Self>,
        token: &str,
        call_token: Option<&str>,
        mut call: Call,
    ) -> Result<Reply> {
        let holds_it = |bridge: &Arc<Bridge>| {
            bridge
                .process()
                .is_some_and(|process| secret::matches(token, &process.token))
        };
        let bridge =
            self.bridges.all().into_iter().find(holds_it).ok_or_else(|| {
                Error::new(Code::UNAUTHORIZED, "That is no running bridge's token.")
            })?;
        let origin = match self.served_by(bridge.name(), call_token, &call)? {
            Some((served, true)) => return served.answer(call).await,
            // It is one of that relay's calls, so it gets their grants, but nothing that was allowed just once.
            Some((served, false)) => served.cx.live().origin.clone(),
            None => Origin { principal: Principal::Bridges, name: "bridges".into() },
        };
        let name = Some(bridge.name().to_owned());
        if call.caller.ai_thread.is_none() && origin.principal == Principal::Bridges {
            call.caller.ai_thread = name;
        } else {
            call.caller.delegate = name;
        }
        let (live, _) = submit(self, origin, call, Arrival::Plain)?;
        let _watching = live.watch();
        Ok(live.answer().await)
    }
}
