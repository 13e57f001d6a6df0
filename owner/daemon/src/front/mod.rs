//! What the owner sees of the daemon. It is all drawn by other processes, which this module starts and keeps told.

mod child;
mod notifications;
mod overlays;
mod presence;
mod windows;
pub mod wire;

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::time::{Duration, Instant};

use adom_link::Backoff;
use adom_protocol::presence::{Mood, Notification, Order, Tray};
pub use overlays::Overlays;
use parking_lot::{Mutex, Once};
pub use windows::Window;

use self::notifications::PROMPT_KEY;
use self::wire::{Recording, Role};
use crate::Daemon;

/// How long the tray goes on saying that agents are at work, so that a quick call can be seen.
const AFTERGLOW: Duration = Duration::from_secs(2);
const REST: Duration = Duration::from_millis(50);

#[derive(Default)]
pub(crate) struct Front {
    windows: Mutex<HashMap<Role, Window>>,
    presence: Mutex<Option<Arc<presence::Presence>>>,
    greeted: Once,
    overlays: Mutex<Overlays>,
    recording: Mutex<Option<Recording>>,
    /// How many of agents' calls are in progress, and when the last ended.
    work: Mutex<(usize, Option<Instant>)>,
}

/// Stands for an agent's call that is in progress.
pub(crate) struct AtWork(Arc<Daemon>);

impl Drop for AtWork {
    fn drop(&mut self) {
        let (count, ended) = &mut *self.0.front.work.lock();
        (*count, *ended) = (*count - 1, Some(Instant::now()));
        self.0.note_change();
    }
}

pub(crate) fn maintain(daemon: Arc<Daemon>) {
    if daemon.settings.has_windows {
        if daemon.settings.launch.start_hidden || daemon.embedding().is_some() {
            daemon.front.greeted.call_once(|| daemon.greet(false));
        }
        tokio::spawn(keep_prompt_open(daemon.clone()));
        tokio::spawn(keep_tray(daemon.clone()));
    }
    tokio::spawn(async move {
        let mut changes = daemon.changes();
        loop {
            let next_end = daemon.front.overlays.lock().expire();
            let _ = daemon.show_overlays().await;
            until_changed(&mut changes, next_end).await;
        }
    });
}

async fn until_changed(changes: &mut tokio::sync::watch::Receiver<()>, at_latest: Option<Instant>) {
    tokio::time::sleep(REST).await;
    match at_latest {
        Some(deadline) => drop(tokio::time::timeout_at(deadline.into(), changes.changed()).await),
        None => drop(changes.changed().await),
    }
}

async fn keep_tray(daemon: Arc<Daemon>) {
    let mut changes = daemon.changes();
    while let Ok(presence) = daemon.presence() {
        let (running, ended) = *daemon.front.work.lock();
        let glow_ends = ended
            .map(|ended| ended + AFTERGLOW)
            .filter(|end| *end > Instant::now());
        let tray = daemon
            .embedding()
            .is_none()
            .then(|| daemon.tray(running > 0 || glow_ends.is_some()));
        let shown = std::mem::replace(&mut *presence.tray.lock(), tray.clone());
        if shown != tray {
            presence.tell(tray.map_or(Order::NoTray, Order::Tray));
        }
        until_changed(&mut changes, glow_ends).await;
    }
    adom_os::say(&format!(
        "There is no tray or window, since {} cannot be started.",
        adom_os::WINDOW_PROGRAM
    ));
}

/// The window comes back if it dies. If the owner closes it, it stays away until there is a new prompt.
async fn keep_prompt_open(daemon: Arc<Daemon>) {
    let (mut changes, mut backoff) =
        (daemon.changes(), Backoff::new(Duration::from_millis(250), Duration::from_secs(30)));
    let (mut announced, mut put_off) = (HashSet::new(), HashSet::new());
    let mut window: Option<Window> = None;
    loop {
        let prompts = daemon.gate.prompts.pending();
        let ids: HashSet<_> = prompts.iter().map(|prompt| prompt.id.clone()).collect();
        if let Some(prompt) = prompts.iter().find(|prompt| !announced.contains(&prompt.id)) {
            let (title, body) = (
                "Adom Bridge needs your answer".into(),
                format!("{} asks for {}.", prompt.question.caller, prompt.question.verb),
            );
            daemon.post(Notification {
                key: PROMPT_KEY,
                title,
                body,
                buttons: Vec::new(),
                is_urgent: false,
            });
        } else if let (true, false, Ok(presence)) =
            (ids.is_empty(), announced.is_empty(), daemon.presence())
        {
            presence.tell(Order::Withdraw { key: PROMPT_KEY });
        }
        window = window.or_else(|| daemon.window(Role::Prompt));
        if ids.is_empty() {
            window.take().inspect(Window::close);
            backoff.reset();
        } else if window.is_none() && !ids.is_subset(&put_off) {
            window = daemon.open_window(Role::Prompt).ok();
        }
        announced = ids;
        let gone = async {
            if let Some(window) = &window {
                window.gone().await
            } else {
                std::future::pending().await
            }
        };
        tokio::select! {
            () = until_changed(&mut changes, None) => {}
            was_closed = gone => {
                window = None;
                if was_closed {
                    put_off = announced.clone();
                } else {
                    tokio::time::sleep(backoff.wait()).await;
                }
            }
        }
    }
}

impl Daemon {
    pub(crate) fn at_work(self: &Arc<Self>) -> AtWork {
        self.front.work.lock().0 += 1;
        self.note_change();
        AtWork(self.clone())
    }

    /// Whether ending the daemon would cut short a job, a recording, or more than `own_calls` calls.
    pub(crate) fn is_busy(&self, own_calls: usize) -> bool {
        self.front.work.lock().0 > own_calls
            || self.calls.has_jobs()
            || self.front.recording.lock().is_some()
    }

    /// Whether no agent's call has ended within `time`.
    pub(crate) fn has_rested(&self, time: Duration) -> bool {
        self.front.work.lock().1.is_none_or(|ended| ended.elapsed() > time)
    }

    /// What the recorder's window says.
    pub fn set_recording(&self, recording: Option<Recording>) {
        *self.front.recording.lock() = recording;
        self.note_change();
    }

    pub fn has_windows(&self) -> bool {
        self.settings.has_windows
    }

    fn tray(&self, is_active: bool) -> Tray {
        let (mood, status) = match self.gate.prompts.pending().len() {
            _ if self.gate.is_paused() => (Mood::Paused, "Agents are paused".into()),
            1 => (Mood::Waiting, "1 request is waiting".into()),
            count @ 2.. => (Mood::Waiting, format!("{count} requests are waiting")),
            _ if self.front.recording.lock().is_some() => {
                (Mood::Active, "An agent may be recording the screen".into())
            }
            _ if is_active => (Mood::Active, "An agent is working".into()),
            _ if self.server_views().iter().any(|server| server.connected) => {
                (Mood::Idle, "Connected".into())
            }
            _ => (Mood::Idle, "Not connected".to_owned()),
        };
        let badge = self.front.overlays.lock().badge.clone();
        Tray {
            mood,
            status: badge.map_or(status.clone(), |badge| format!("{status} · {badge}")),
        }
    }
}
