//! The presence process, which shows the tray item, the notifications and the overlays.
//!
//! The daemon sends it an [`Order`] for each thing to show, and it sends back each [`Report`]. An
//! order that is waited on has a serial number, which the report of its completion repeats.

use std::collections::HashMap;
use std::io;
use std::sync::Arc;
use std::time::Duration;

use adom_log::LogError;
use adom_protocol::presence::{Order, Report, Scene, Tray};
use adom_protocol::{Code, Error, Result};
use parking_lot::Mutex;
use tokio::sync::{mpsc, oneshot};

use super::child::{self, GuiProcess, Launcher, MessageReader, MessageWriter, QUEUE_LENGTH};
use super::reports::ReportHandler;
use crate::support::signals::ChangeSignal;
use crate::support::wait::wait_at_most;

const ORDER_TIMEOUT: Duration = Duration::from_secs(20);
/// Without this delay, a process that fails as it starts would be restarted in a tight loop.
const RESTART_DELAY: Duration = Duration::from_secs(3);

/// Starts the presence process when it is needed, and again after it has ended.
pub struct Presence {
    running: Mutex<Option<Arc<PresenceProcess>>>,
    launcher: Launcher,
    reports: Arc<ReportHandler>,
    changes: ChangeSignal,
}

impl Presence {
    /// Makes a presence whose process has not been started.
    pub fn new(launcher: Launcher, reports: Arc<ReportHandler>, changes: ChangeSignal) -> Self {
        Self { running: Mutex::default(), launcher, reports, changes }
    }

    /// Returns the process, if it has been started.
    pub fn running(&self) -> Option<Arc<PresenceProcess>> {
        self.running.lock().clone()
    }

    /// Returns the process, after starting it if it is not running.
    pub fn ensure_running(self: &Arc<Self>) -> Result<Arc<PresenceProcess>> {
        let mut running = self.running.lock();
        if let Some(process) = &*running {
            return Ok(process.clone());
        }

        let spawned = self.launcher.spawn("presence")?;
        let (outbox, queue) = mpsc::channel(QUEUE_LENGTH);
        let process = Arc::new(PresenceProcess::new(outbox));
        *running = Some(process.clone());
        tokio::spawn(self.clone().supervise(process.clone(), spawned, queue));
        Ok(process)
    }

    /// Talks to the process until it ends, and then lets another be started.
    async fn supervise(
        self: Arc<Self>,
        process: Arc<PresenceProcess>,
        spawned: GuiProcess,
        queue: mpsc::Receiver<Order>,
    ) {
        let GuiProcess { child, writer, reader } = spawned;
        tokio::select! {
            outcome = write_orders(writer, queue) => {
                outcome.or_debug("cannot write to the presence process");
            }
            () = self.read_reports(&process, reader) => {}
        }
        // This fails the orders that are still waiting.
        process.pending.lock().waiters.clear();
        let has_exited_well = child::reap(child).await;
        tracing::warn!(has_exited_well, "the presence process ended");

        tokio::time::sleep(RESTART_DELAY).await;
        *self.running.lock() = None;
        self.changes.notify();
    }

    async fn read_reports(&self, process: &PresenceProcess, mut reader: MessageReader) {
        while let Some(report) = reader.next().await {
            match report {
                Report::Done { serial, failure, cursor_window } => {
                    // A notification's report has no such id, and must not erase the known one.
                    if cursor_window.is_some() {
                        *process.cursor_window.lock() = cursor_window;
                    }
                    process.complete_order(serial, failure);
                }
                Report::HasTray(has_tray) => self.reports.on_tray_status(has_tray),
                Report::Answered { key, answer } => self.reports.on_answer(key, answer).await,
                Report::Chose(choice) => self.reports.on_menu_choice(choice).await,
            }
        }
    }
}

async fn write_orders(
    mut writer: MessageWriter,
    mut queue: mpsc::Receiver<Order>,
) -> io::Result<()> {
    while let Some(order) = queue.recv().await {
        writer.send(&order).await?;
    }
    Ok(())
}

/// One run of the presence process: what it is showing, and what it has yet to answer.
pub struct PresenceProcess {
    outbox: mpsc::Sender<Order>,
    pending: Mutex<PendingOrders>,
    /// The tray item that it was last told to show.
    tray: Mutex<Option<Tray>>,
    /// The overlays that it is showing. The lock is held while they are being changed.
    pub scene: tokio::sync::Mutex<Scene>,
    /// The id of the window that last showed the cursor.
    pub cursor_window: Mutex<Option<u64>>,
}

/// The orders that someone is waiting on.
#[derive(Default)]
struct PendingOrders {
    last_serial: u64,
    /// Each order's waiter, by its serial number. The waiter is sent the cause of the order's
    /// failure, or `None` on success.
    waiters: HashMap<u64, oneshot::Sender<Option<String>>>,
}

impl PresenceProcess {
    fn new(outbox: mpsc::Sender<Order>) -> Self {
        Self {
            outbox,
            pending: Mutex::default(),
            tray: Mutex::default(),
            scene: tokio::sync::Mutex::default(),
            cursor_window: Mutex::default(),
        }
    }

    /// Queues an order. It is dropped if the process has gone or has hung.
    pub fn send(&self, order: Order) {
        self.outbox
            .try_send(order)
            .or_debug("the presence process takes no more orders");
    }

    /// Shows or changes the tray item, or with `None` removes it.
    pub fn set_tray(&self, tray: Option<Tray>) {
        let mut shown = self.tray.lock();
        if *shown == tray {
            return;
        }
        shown.clone_from(&tray);
        match tray {
            Some(tray) => self.send(Order::Tray(tray)),
            None => self.send(Order::NoTray),
        }
    }

    /// Sends the order that `make_order` makes of a serial number, and waits until it is done.
    ///
    /// If it is not done, the error has the code `failure_code`.
    pub async fn carry_out(
        &self,
        failure_code: Code,
        make_order: impl FnOnce(u64) -> Order,
    ) -> Result<()> {
        let (waiter, completion) = oneshot::channel();
        let serial = self.register(waiter);
        self.send(make_order(serial));

        let Some(Ok(failure)) = wait_at_most(ORDER_TIMEOUT, completion).await else {
            // The wait has timed out, or the process has ended.
            return Err(Error::new(failure_code, "The process that shows it did not answer.")
                .hint("The daemon's log says more."));
        };
        match failure {
            Some(cause) => Err(Error::new(failure_code, cause)),
            None => Ok(()),
        }
    }

    /// Adds a waiter, and returns the serial number of its order.
    fn register(&self, waiter: oneshot::Sender<Option<String>>) -> u64 {
        let mut pending = self.pending.lock();
        pending.waiters.retain(|_, waiter| !waiter.is_closed());
        pending.last_serial += 1;
        let serial = pending.last_serial;
        pending.waiters.insert(serial, waiter);
        serial
    }

    fn complete_order(&self, serial: u64, failure: Option<String>) {
        let waiter = self.pending.lock().waiters.remove(&serial);
        if let Some(waiter) = waiter {
            waiter.send(failure).or_debug("nobody waits for an order any more");
        }
    }
}
