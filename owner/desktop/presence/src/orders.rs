//! Reads orders, and hands each to its part.

use std::io::BufRead;
use std::sync::mpsc::{self, Receiver, SyncSender, TrySendError};
use std::time::Duration;

use adom_protocol::presence::{Order, Tray};
use anyhow::{Context, Result, anyhow, bail};

use crate::notifications::{self, Event};
use crate::{os, overlay, reports};

const QUEUE_LENGTH: usize = 256;
const FAREWELL_PATIENCE: Duration = Duration::from_secs(3);

pub fn obey() -> Result<()> {
    let mut tray = Part::new("tray", |_, trays| serve_tray(trays));
    let mut notifier = Part::new("notifications", notifications::serve);
    let mut overlays = Part::new("overlays", |_, scenes| overlay::serve(scenes));
    let outcome = std::io::stdin().lock().split(b'\n').try_for_each(|line| {
        let refuse = |serial, error| reports::done(serial, &Err(error));
        match serde_json::from_slice(&line?) {
            Ok(Order::Tray(state)) => tray.give(Some(state)).unwrap_or_else(complain),
            Ok(Order::NoTray) => tray.give(None).unwrap_or_else(complain),
            Ok(Order::Withdraw { key }) => {
                notifier.give(Event::Withdraw(key)).unwrap_or_else(complain)
            }
            Ok(Order::Notify { serial, notification }) => {
                notifier
                    .give(Event::Show(serial, notification))
                    .unwrap_or_else(|error| refuse(serial, error));
            }
            Ok(Order::Overlays { serial, scene }) => {
                overlays
                    .give((serial, scene))
                    .unwrap_or_else(|error| refuse(serial, error));
            }
            Err(error) => complain(anyhow!("an order cannot be read: {error}")),
        }
        std::io::Result::Ok(())
    });
    let (finished, farewell) = mpsc::channel();
    if notifier
        .queue
        .is_some_and(|queue| queue.try_send(Event::End(finished)).is_ok())
    {
        _ = farewell.recv_timeout(FAREWELL_PATIENCE);
    }
    outcome.context("cannot read orders")
}

fn serve_tray(trays: Receiver<Option<Tray>>) {
    let mut item = os::TrayItem::default();
    while let Ok(first) = trays.recv() {
        let changed = match trays.try_iter().last().unwrap_or(first) {
            Some(tray) => item.show(tray),
            None => item.hide(),
        };
        if let Err(error) = changed {
            complain(error.context("cannot show the tray item"));
            reports::has_tray(|_| false);
        }
    }
}

fn complain(error: anyhow::Error) {
    eprintln!("{error:#}");
}

/// A thread that starts with its first piece of work, and again if it has died.
struct Part<T> {
    name: &'static str,
    serve: fn(SyncSender<T>, Receiver<T>),
    queue: Option<SyncSender<T>>,
}

impl<T: Send + 'static> Part<T> {
    fn new(name: &'static str, serve: fn(SyncSender<T>, Receiver<T>)) -> Self {
        Self { name, serve, queue: None }
    }

    fn give(&mut self, work: T) -> Result<()> {
        let work = match &self.queue {
            None => work,
            Some(queue) => match queue.try_send(work) {
                Ok(()) => return Ok(()),
                Err(TrySendError::Full(_)) => {
                    bail!("The desktop is not keeping up with the {}.", self.name)
                }
                Err(TrySendError::Disconnected(work)) => work,
            },
        };
        let (queue, received) = mpsc::sync_channel(QUEUE_LENGTH);
        _ = queue.send(work);
        let (serve, own_queue) = (self.serve, queue.clone());
        let thread = std::thread::Builder::new().name(self.name.into());
        thread
            .spawn(move || serve(own_queue, received))
            .context("Cannot start a thread")?;
        self.queue = Some(queue);
        Ok(())
    }
}
