//! The daemon's windows: starting them, keeping them told, and doing what the owner asks in them.

use std::sync::Arc;
use std::time::{Duration, Instant};

use adom_protocol::{Code, Error, Reply, Result};
use tokio::sync::{mpsc, watch};

use super::child::{self, Reader, Writer};
use super::wire::{FromWindow, Role, ScrollState, State, ToWindow};
use crate::Daemon;
use crate::owner::{BridgeVerb, Request};

const STARTING: Duration = Duration::from_secs(25);
/// How long a covered or minimised window has to come into view.
const RAISING: Duration = Duration::from_secs(3);
/// A window is told of changes no more often than this.
const REST: Duration = Duration::from_millis(100);
/// An agent's click or key can take this long to come back as a window's request.
const INPUT_IN_FLIGHT: Duration = Duration::from_millis(1500);
/// How long agents' input then waits, so that the owner can have their say.
const OWNERS_TURN: Duration = Duration::from_secs(8);

/// A window that is open or opening.
#[derive(Clone)]
pub struct Window {
    pub pid: u32,
    orders: mpsc::Sender<ToWindow>,
    seen: watch::Sender<Seen>,
    /// Held while a scroll awaits its answer, which does not say whose it is.
    scrolling: Arc<tokio::sync::Mutex<()>>,
}

#[derive(Default)]
struct Seen {
    is_shown: bool,
    is_raised: bool,
    is_focused: bool,
    is_unwanted: bool,
    scroll: Option<Result<ScrollState>>,
    /// Once it has gone: whether it was closed, rather than crashed.
    was_closed: Option<bool>,
}

impl Window {
    pub fn tell(&self, order: ToWindow) {
        // A window this far behind has hung.
        let _ = self.orders.try_send(order);
    }

    pub fn is_focused(&self) -> bool {
        self.seen.borrow().is_focused
    }

    pub fn close(&self) {
        self.seen.send_modify(|seen| seen.is_unwanted = true);
    }

    /// Resolves when it has gone, and says whether it was closed rather than crashed.
    pub async fn gone(&self) -> bool {
        self.seen
            .subscribe()
            .wait_for(|seen| seen.was_closed.is_some())
            .await
            .is_ok_and(|seen| seen.was_closed == Some(true))
    }

    pub async fn shown(&self) -> Result<()> {
        self.wait_for(|seen| seen.is_shown.then_some(())).await
    }

    /// Asks it to come to the front, and says whether it came into view.
    pub async fn raise(&self) -> bool {
        self.seen.send_modify(|seen| seen.is_raised = false);
        self.tell(ToWindow::Raise);
        let raised = self.wait_for(|seen| seen.is_raised.then_some(()));
        matches!(tokio::time::timeout(RAISING, raised).await, Ok(Ok(())))
    }

    pub async fn scroll(&self, order: ToWindow) -> Result<ScrollState> {
        let _turn = self.scrolling.lock().await;
        self.seen.send_modify(|seen| seen.scroll = None);
        self.tell(order);
        self.wait_for(|seen| seen.scroll.clone()).await?
    }

    async fn wait_for<T>(&self, look: impl Fn(&Seen) -> Option<T>) -> Result<T> {
        let mut seen = self.seen.subscribe();
        let found = tokio::time::timeout(
            STARTING,
            seen.wait_for(|seen| look(seen).is_some() || seen.was_closed.is_some()),
        )
        .await;
        found.ok().and_then(|seen| look(&*seen.ok()?)).ok_or_else(|| {
            Error::new(Code::WINDOW_FAILED, "The daemon's window could not be shown.")
                .hint("It needs OpenGL 2; the daemon's log says more.")
        })
    }
}

fn not_drawn() -> Error {
    Error::new(Code::WINDOW_HIDDEN, "This desktop lets no window draw while it is out of sight.")
        .hint("desktop_window_show brings it into view.")
}

impl Daemon {
    pub fn window(&self, role: Role) -> Option<Window> {
        self.front.windows.lock().get(&role).cloned()
    }

    /// The window, which is started if it is not open.
    pub fn open_window(self: &Arc<Self>, role: Role) -> Result<Window> {
        let mut windows = self.front.windows.lock();
        if let Some(window) = windows.get(&role).filter(|window| !window.seen.borrow().is_unwanted)
        {
            return Ok(window.clone());
        }
        let (process, writer, reader) = child::spawn(self, &format!("{role:?}").to_lowercase())?;
        let (orders, queue) = mpsc::channel(256);
        let window = Window {
            pid: process.id().unwrap_or_default(),
            orders,
            seen: watch::Sender::default(),
            scrolling: Arc::default(),
        };
        self.desktop.protect(window.pid, true);
        windows.insert(role, window.clone());
        self.note_change();

        let (daemon, opened) = (self.clone(), window.clone());
        tokio::spawn(async move {
            let mut seen = window.seen.subscribe();
            tokio::select! {
                _ = daemon.keep_told(role, writer, queue) => {}
                () = daemon.listen_to(&window, reader) => {}
                _ = seen.wait_for(|seen| seen.is_unwanted) => {}
            }
            let was_closed = child::reap(process).await;
            daemon.desktop.protect(window.pid, false);
            daemon.front.windows.lock().retain(|_, open| open.pid != window.pid);
            window.seen.send_modify(|seen| seen.was_closed = Some(was_closed));
            daemon.note_change();
        });
        Ok(opened)
    }

    /// Opens a window or raises it, unless the daemon was started without windows.
    pub fn summon(self: &Arc<Self>, role: Role) -> Result<Window> {
        if !self.settings.has_windows {
            return Err(Error::new(Code::HEADLESS, "This daemon was started without its windows."));
        }
        self.open_window(role).inspect(|window| window.tell(ToWindow::Raise))
    }

    async fn keep_told(
        &self,
        role: Role,
        mut writer: Writer,
        mut queue: mpsc::Receiver<ToWindow>,
    ) -> Option<()> {
        let (mut changes, mut rested) = (self.changes(), tokio::time::Instant::now());
        writer.send(&ToWindow::State(Box::new(self.state(role)))).await?;
        loop {
            let changed = async {
                tokio::time::sleep_until(rested).await;
                changes.changed().await
            };
            let message = tokio::select! {
                biased;
                _ = changed => {
                    rested = tokio::time::Instant::now() + REST;
                    ToWindow::State(Box::new(self.state(role)))
                }
                order = queue.recv() => order?,
            };
            writer.send(&message).await?;
        }
    }

    fn state(&self, role: Role) -> State {
        State {
            trouble: self.config.current().err().map(|error| error.message),
            overview: self.overview(),
            preferences: self.config.last_good().preferences.clone(),
            prompt: self
                .gate
                .prompts
                .pending()
                .first()
                .filter(|_| role == Role::Prompt)
                .map(|prompt| crate::owner::view(prompt)),
            recording: self.front.recording.lock().clone(),
            update: self.offered_update(),
            bridges: if role == Role::Main {
                self.bridge_views()
            } else {
                Vec::new()
            },
        }
    }

    async fn listen_to(self: &Arc<Self>, window: &Window, mut reader: Reader) {
        while let Some(message) = reader.next().await {
            match message {
                FromWindow::Shown => window.seen.send_modify(|seen| seen.is_shown = true),
                FromWindow::Raised => window.seen.send_modify(|seen| seen.is_raised = true),
                FromWindow::Scrolled(state) => {
                    window.seen.send_modify(|seen| seen.scroll = Some(Ok(state)))
                }
                FromWindow::NotDrawn => {
                    window.seen.send_modify(|seen| seen.scroll = Some(Err(not_drawn())))
                }
                FromWindow::Focused(is_focused) => {
                    window.seen.send_modify(|seen| seen.is_focused = is_focused);
                    self.note_change();
                }
                FromWindow::Review => drop(self.summon(Role::Prompt)),
                FromWindow::Ask { serial, request } => {
                    let (daemon, window, doubt) =
                        (self.clone(), window.clone(), self.doubt(&request));
                    tokio::spawn(async move {
                        let reply = match doubt {
                            Some(doubt) => Reply::from(doubt),
                            None => daemon.owner(request).await,
                        };
                        window.tell(ToWindow::Reply { serial, reply });
                    });
                }
            }
        }
    }

    /// Input refuses these windows where it can see them. This holds even where it cannot.
    fn doubt(&self, request: &Request) -> Option<Error> {
        let moment = Instant::now().checked_sub(INPUT_IN_FLIGHT)?;
        if matches!(
            request,
            Request::Pause
                | Request::Search { .. }
                | Request::Rows(_)
                | Request::Bridges { verb: BridgeVerb::BridgeLogRead, .. }
        ) || !self.agent_input_since(moment)
        {
            return None;
        }
        self.calls.input.hold(OWNERS_TURN);
        Some(Error::new(
            Code::BUSY,
            "An agent has just used the mouse or keyboard. It is being held back, so try again in a moment.",
        ))
    }
}
