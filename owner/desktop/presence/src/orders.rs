//! Reads the daemon's orders, and hands each to the thread that carries it out.
//!
//! An [`Order`] is one message from the daemon, which says what to show or to take away.

use std::io::{self, BufRead};
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

use adom_log::LogError;
use adom_protocol::presence::{Order, Tray};
use anyhow::{Context, Result, anyhow};

use crate::notifications::{self, Event};
use crate::overlay::{self, SceneOrder};
use crate::worker::Worker;
use crate::{os, reports};

/// How long the process waits at its end for its notifications to be withdrawn.
const SHUTDOWN_TIMEOUT: Duration = Duration::from_secs(3);

/// Carries out the orders on standard input, one to a line, until that ends.
pub fn serve() -> Result<()> {
    let mut workers = Workers::new();
    let result = read_orders(&mut workers);
    workers.shut_down();
    result.context("cannot read orders")
}

fn read_orders(workers: &mut Workers) -> io::Result<()> {
    for line in io::stdin().lock().split(b'\n') {
        match serde_json::from_slice(&line?) {
            Ok(order) => workers.dispatch(order),
            Err(error) => print_error(anyhow!("an order cannot be read: {error}")),
        }
    }
    Ok(())
}

/// The three threads that carry out orders.
struct Workers {
    /// Each job is the tray item's new state, or `None` to hide the item.
    tray: Worker<Option<Tray>>,
    notifications: Worker<Event>,
    overlays: Worker<SceneOrder>,
}

impl Workers {
    fn new() -> Self {
        Self {
            tray: Worker::new("tray", |_own_queue, states| serve_tray(states)),
            notifications: Worker::new("notifications", |own_queue, events| {
                notifications::serve(own_queue, events, os::notifier);
            }),
            overlays: Worker::new("overlays", |_own_queue, scenes| {
                overlay::serve(scenes, os::screen);
            }),
        }
    }

    fn dispatch(&mut self, order: Order) {
        // The daemon waits for a report on each order that has a serial number.
        let serial = match order {
            Order::Notify { serial, .. } | Order::Overlays { serial, .. } => Some(serial),
            Order::Tray(_) | Order::NoTray | Order::Withdraw { .. } => None,
        };
        let Err(error) = self.enqueue(order) else { return };
        match serial {
            Some(serial) => reports::done(serial, &Err(error)),
            None => print_error(error),
        }
    }

    fn enqueue(&mut self, order: Order) -> Result<()> {
        match order {
            Order::Tray(state) => self.tray.send(Some(state)),
            Order::NoTray => self.tray.send(None),
            Order::Notify { serial, notification } => {
                self.notifications.send(Event::Show { serial, notification })
            }
            Order::Withdraw { key } => self.notifications.send(Event::Withdraw { key }),
            Order::Overlays { serial, scene } => self.overlays.send(SceneOrder { serial, scene }),
        }
    }

    /// Withdraws the notifications. Unlike the tray item and overlays, they would otherwise stay
    /// after this process has ended.
    fn shut_down(self) {
        let (finished, wait_for_finish) = mpsc::channel();
        let is_queued = self.notifications.finish_with(Event::Shutdown { finished });
        if is_queued {
            wait_for_finish
                .recv_timeout(SHUTDOWN_TIMEOUT)
                .or_warn("cannot withdraw the notifications in time");
        }
    }
}

/// Keeps the tray item in the state that was last ordered.
fn serve_tray(states: Receiver<Option<Tray>>) {
    let mut item = os::TrayItem::default();
    while let Ok(next) = states.recv() {
        // Of several queued states, only the last is worth showing.
        let latest = states.try_iter().last().unwrap_or(next);
        let result = match latest {
            Some(tray) => item.show(tray),
            None => item.hide(),
        };
        if let Err(error) = result {
            print_error(error.context("cannot show the tray item"));
            reports::send_has_tray(false);
        }
    }
}

/// Prints a failure that no report can carry.
fn print_error(error: anyhow::Error) {
    eprintln!("{error:#}");
}
