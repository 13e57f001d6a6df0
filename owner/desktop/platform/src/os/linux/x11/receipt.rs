//! Learning that an application has read the keys and other events sent to it.

use std::sync::atomic::{AtomicU32, Ordering};
use std::time::{Duration, Instant};

use x11rb::protocol::Event;
use x11rb::protocol::xproto::{ClientMessageEvent, ConnectionExt, EventMask, Window};

use super::display::Display;
use super::errors::unless_gone;
use crate::{Error, ErrorKind, Result};

const READ_TIMEOUT: Duration = Duration::from_secs(5);
const REACTION_TIMEOUT: Duration = Duration::from_millis(500);
const IDLE_SAMPLE_INTERVAL: Duration = Duration::from_millis(5);
const IDLE_SAMPLES: u32 = 10;
/// All that can be done for an application that neither answers pings nor runs where we can see it.
const BLIND_WAIT: Duration = Duration::from_millis(300);

/// Fails if the application does not catch up. A window that has closed has nothing left to misread.
pub fn await_read(display: &Display, window: Window) -> Result<()> {
    if unless_gone(catches_up(display, window, READ_TIMEOUT))? == Some(false) {
        let message = format!(
            "window {window} did not read its keys in time, and may get some of them wrong"
        );
        return Err(Error::new(ErrorKind::Failed, message)
            .with_remedy("Check its text once it responds again."));
    }
    Ok(())
}

/// Whether the application reads, in time, all that it has been sent so far.
pub fn catches_up(display: &Display, window: Window, timeout: Duration) -> Result<bool> {
    if answers_pings(display, window)? {
        ping(display, window, timeout)
    } else {
        falls_idle(display, window, timeout)
    }
}

/// Gives the application a moment to close the window or move the focus.
pub fn allow_to_react(display: &Display, window: Window) -> Result<()> {
    if unless_gone(answers_pings(display, window))? == Some(true) {
        unless_gone(ping(display, window, REACTION_TIMEOUT))?;
    }
    Ok(())
}

fn answers_pings(display: &Display, window: Window) -> Result<bool> {
    Ok(display
        .list_property(window, display.atoms.WM_PROTOCOLS)?
        .contains(&display.atoms._NET_WM_PING))
}

/// The ping queues behind the keys, so its answer shows that they have been read.
fn ping(display: &Display, window: Window, timeout: Duration) -> Result<bool> {
    // It takes the place of a timestamp, which the application only echoes.
    static SERIAL: AtomicU32 = AtomicU32::new(1);
    let question =
        [display.atoms._NET_WM_PING, SERIAL.fetch_add(1, Ordering::Relaxed), window, 0, 0];
    // GTK addresses its answer to the first, and Qt to the second.
    display
        .subscribe(display.root, EventMask::SUBSTRUCTURE_NOTIFY | EventMask::STRUCTURE_NOTIFY)?;
    display.subscribe(window, EventMask::STRUCTURE_NOTIFY)?;
    let message = ClientMessageEvent::new(32, window, display.atoms.WM_PROTOCOLS, question);
    display
        .connection
        .send_event(false, window, EventMask::NO_EVENT, message)?
        .check()?;
    display.await_event(timeout, |event| {
        Ok(match event {
            Event::ClientMessage(answer) => answer.data.as_data32()[..2] == question[..2],
            Event::DestroyNotify(destroyed) => destroyed.window == window,
            _ => false,
        })
    })
}

/// Without pings X has no event to wait for. But a process with unread events does not stay asleep, so
/// its state is sampled instead.
fn falls_idle(display: &Display, window: Window, timeout: Duration) -> Result<bool> {
    let pid = display
        .list_property(window, display.atoms._NET_WM_PID)?
        .first()
        .copied();
    let deadline = Instant::now() + timeout;
    let mut idle_samples = 0;
    while idle_samples < IDLE_SAMPLES && Instant::now() < deadline {
        let Some(asleep) = pid.and_then(is_asleep) else {
            std::thread::sleep(BLIND_WAIT);
            return Ok(true);
        };
        idle_samples = if asleep { idle_samples + 1 } else { 0 };
        std::thread::sleep(IDLE_SAMPLE_INTERVAL);
        // The process also sleeps while it waits for a busy server, which must not count as idle for long.
        display.sync()?;
    }
    Ok(idle_samples == IDLE_SAMPLES)
}

/// `None` if no such process is running here.
fn is_asleep(pid: u32) -> Option<bool> {
    let stat = std::fs::read_to_string(format!("/proc/{pid}/stat")).ok()?;
    // The state follows the program's name, which is in parentheses and may contain them.
    let state = stat.rsplit_once(") ")?.1.chars().next()?;
    (state != 'Z').then_some(state == 'S')
}
