//! Finds out whether an application has read the keys and other events that it was sent.

use std::sync::atomic::{AtomicU32, Ordering};
use std::thread::sleep;
use std::time::{Duration, Instant};

use x11rb::protocol::Event;
use x11rb::protocol::xproto::{EventMask, Window};

use super::display::Display;
use super::errors::unless_gone;
use crate::{Error, ErrorKind, Result};

/// How long an application has to read its keys.
const READ_TIMEOUT: Duration = Duration::from_secs(5);
/// How long an application is given to react to a key, where that is not essential.
const REACTION_TIMEOUT: Duration = Duration::from_millis(500);
const IDLE_SAMPLE_INTERVAL: Duration = Duration::from_millis(5);
/// How many samples in a row must find a process asleep for it to count as idle.
const IDLE_SAMPLES_NEEDED: u32 = 10;
/// The wait for an application that answers no pings, and whose process cannot be seen from here.
const FALLBACK_DELAY: Duration = Duration::from_millis(300);

/// Waits until a window's application has read its keys, and fails if that takes too long.
///
/// A window that has closed passes, since it has nothing left to misread.
pub fn await_keys_read(display: &Display, window: Window) -> Result<()> {
    let caught_up = unless_gone(catches_up(display, window, READ_TIMEOUT))?;
    if caught_up == Some(false) {
        let message = format!(
            "window {window} did not read its keys in time, and may get some of them wrong"
        );
        return Err(Error::new(ErrorKind::Failed, message)
            .with_remedy("Check its text once it responds again."));
    }
    Ok(())
}

/// Returns whether a window's application reads, in time, all that it has been sent so far.
pub fn catches_up(display: &Display, window: Window, timeout: Duration) -> Result<bool> {
    if answers_pings(display, window)? {
        ping(display, window, timeout)
    } else {
        await_idle(display, window, timeout)
    }
}

/// Gives a window's application a moment to close the window or move the focus.
pub fn allow_to_react(display: &Display, window: Window) -> Result<()> {
    let can_ping = unless_gone(answers_pings(display, window))?;
    if can_ping == Some(true) {
        unless_gone(ping(display, window, REACTION_TIMEOUT))?;
    }
    Ok(())
}

fn answers_pings(display: &Display, window: Window) -> Result<bool> {
    display.supports_protocol(window, display.atoms._NET_WM_PING)
}

/// Returns whether the application answers a ping in time, or closes the window.
///
/// The ping queues behind the keys, so its answer shows that they have been read.
fn ping(display: &Display, window: Window, timeout: Duration) -> Result<bool> {
    // A ping has a field for a timestamp, which the application only echoes. We put a serial number
    // there, to recognize the answer.
    static NEXT_SERIAL: AtomicU32 = AtomicU32::new(1);
    let serial = NEXT_SERIAL.fetch_add(1, Ordering::Relaxed);
    let protocol = display.atoms._NET_WM_PING;

    // The answer goes to the root window. GTK sends it to those who listen for
    // `SUBSTRUCTURE_NOTIFY`, and Qt to those who listen for `STRUCTURE_NOTIFY`.
    let answer_events = EventMask::SUBSTRUCTURE_NOTIFY | EventMask::STRUCTURE_NOTIFY;
    display.subscribe(display.root, answer_events)?;
    // This subscription tells us if the window closes.
    display.subscribe(window, EventMask::STRUCTURE_NOTIFY)?;
    display.send_protocol_message(window, [protocol, serial, window, 0, 0])?;

    let answer = display.await_event(timeout, |event| match event {
        Event::ClientMessage(message) => message.data.as_data32().starts_with(&[protocol, serial]),
        Event::DestroyNotify(destroyed) => destroyed.window == window,
        _ => false,
    })?;
    Ok(answer.is_some())
}

/// Returns whether a window's process falls idle in time.
///
/// Without pings there is no event to wait for. But a process with unread events does not stay
/// asleep, so its state is sampled instead.
fn await_idle(display: &Display, window: Window, timeout: Duration) -> Result<bool> {
    let pid = display.first_in_property(window, display.atoms._NET_WM_PID)?;
    let deadline = Instant::now() + timeout;

    let mut idle_samples = 0;
    while idle_samples < IDLE_SAMPLES_NEEDED && Instant::now() < deadline {
        match pid.and_then(process_state) {
            Some(ProcessState::Asleep) => idle_samples += 1,
            Some(ProcessState::Busy) => idle_samples = 0,
            None => {
                sleep(FALLBACK_DELAY);
                return Ok(true);
            }
        }
        sleep(IDLE_SAMPLE_INTERVAL);
        // The process also sleeps while it waits for a busy X server. Waiting for the server here
        // keeps that from counting as idle.
        display.sync()?;
    }
    Ok(idle_samples == IDLE_SAMPLES_NEEDED)
}

enum ProcessState {
    /// The process is waiting for something, such as its next event.
    Asleep,
    /// The process is running, is stopped, or is waiting for a disk.
    Busy,
}

/// Returns the state of a process, or `None` if no such process is running on this machine.
fn process_state(pid: u32) -> Option<ProcessState> {
    let stat = std::fs::read_to_string(format!("/proc/{pid}/stat")).ok()?;
    // The state follows the program's name, which is in parentheses and may contain them.
    let (_, after_name) = stat.rsplit_once(") ")?;
    match after_name.chars().next()? {
        'S' => Some(ProcessState::Asleep),
        // A zombie has ended.
        'Z' => None,
        _ => Some(ProcessState::Busy),
    }
}
