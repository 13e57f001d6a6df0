//! The process that shows the tray item, notifications and overlays.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use adom_protocol::presence::{MenuChoice, Order, Report, Scene, Tray};
use adom_protocol::{Code, Error, Result};
use parking_lot::Mutex;
use tokio::sync::{mpsc, oneshot};

use super::child::{self, Reader};
use super::wire::Role;
use crate::Daemon;

const PATIENCE: Duration = Duration::from_secs(20);

/// It is sent why the order failed, if it did.
type Waiter = oneshot::Sender<Option<String>>;

/// What one run of the process has been told, and has yet to answer.
pub(super) struct Presence {
    orders: mpsc::Sender<Order>,
    waiting: Mutex<(u64, HashMap<u64, Waiter>)>,
    pub tray: Mutex<Option<Tray>>,
    pub scene: tokio::sync::Mutex<Scene>,
    /// The window that last showed the cursor.
    pub cursor_window: Mutex<Option<u64>>,
}

impl Presence {
    pub fn tell(&self, order: Order) {
        // A process this far behind has hung, which those who wait on it will hear of.
        let _ = self.orders.try_send(order);
    }

    /// Waits until the order that `make` makes of a serial number has been carried out.
    pub async fn ask(&self, code: &'static str, make: impl FnOnce(u64) -> Order) -> Result<()> {
        let (done, outcome) = oneshot::channel();
        let serial = {
            let (serial, waiting) = &mut *self.waiting.lock();
            *serial += 1;
            waiting.retain(|_, waiter| !waiter.is_closed());
            waiting.insert(*serial, done);
            *serial
        };
        self.tell(make(serial));
        match tokio::time::timeout(PATIENCE, outcome).await {
            Ok(Ok(None)) => Ok(()),
            Ok(Ok(Some(failure))) => Err(Error::new(Code::new(code), failure)),
            _ => Err(Error::new(Code::new(code), "The process that shows it did not answer.")
                .hint("The daemon's log says more.")),
        }
    }
}

impl Daemon {
    /// Starts it if it is not running.
    pub(super) fn presence(self: &Arc<Self>) -> Result<Arc<Presence>> {
        let mut running = self.front.presence.lock();
        if let Some(presence) = &*running {
            return Ok(presence.clone());
        }
        let ((process, mut writer, reader), (orders, mut queue)) =
            (child::spawn(self, "presence")?, mpsc::channel(256));
        let presence = Arc::new(Presence {
            orders,
            waiting: Mutex::default(),
            tray: Mutex::default(),
            scene: Default::default(),
            cursor_window: Mutex::default(),
        });
        let (daemon, started) = (self.clone(), running.insert(presence.clone()).clone());
        tokio::spawn(async move {
            let write = async move {
                while let Some(order) = queue.recv().await
                    && writer.send(&order).await.is_some()
                {}
            };
            tokio::select! {
                () = write => {}
                () = daemon.hear(&presence, reader) => {}
            }
            presence.waiting.lock().1.clear();
            child::reap(process).await;
            // One that cannot start is not tried over and over.
            tokio::time::sleep(Duration::from_secs(3)).await;
            *daemon.front.presence.lock() = None;
            daemon.note_change();
        });
        Ok(started)
    }

    async fn hear(self: &Arc<Self>, presence: &Presence, mut reader: Reader) {
        while let Some(report) = reader.next().await {
            match report {
                Report::Done { serial, failure, cursor_window } => {
                    if cursor_window.is_some() {
                        *presence.cursor_window.lock() = cursor_window;
                    }
                    if let Some(waiter) = presence.waiting.lock().1.remove(&serial) {
                        let _ = waiter.send(failure);
                    }
                }
                // At launch, the window stands in for a missing tray, and welcomes an owner who has paired nothing.
                Report::HasTray(has_tray) => self.front.greeted.call_once(|| {
                    self.greet(!has_tray || self.config.last_good().servers.is_empty())
                }),
                Report::Answered { key, answer } => self.take_answer(key, answer),
                Report::Chose(MenuChoice::Open) => drop(self.summon(Role::Main)),
                Report::Chose(MenuChoice::Review) => drop(self.summon(Role::Prompt)),
                Report::Chose(MenuChoice::Pause) => self.set_paused(true).await,
                Report::Chose(MenuChoice::Resume) => self.set_paused(false).await,
                Report::Chose(MenuChoice::Quit) => self.quit(),
            }
        }
    }

    pub(super) fn greet(self: &Arc<Self>, needs_window: bool) {
        if needs_window || self.config.last_good().preferences.always_show_window_on_launch {
            let _ = self.summon(Role::Main);
        }
    }
}
