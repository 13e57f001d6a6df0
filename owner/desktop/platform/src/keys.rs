//! Keys that reach the window they were aimed at, and always come up again.

use std::time::{Duration, Instant};

use crate::adapter::Adapter;
use crate::{Chord, Error, ErrorKind, Key, Result, WindowId};

/// How long a held key may outlast a stop or the loss of the focus.
const HOLD_CHECK_INTERVAL: Duration = Duration::from_millis(15);

pub(crate) fn press_chords(
    adapter: &dyn Adapter,
    chords: &[Chord],
    hold: Duration,
    window: Option<WindowId>,
    stop: &dyn Fn() -> bool,
) -> Result<()> {
    let may_go_on = || {
        if stop() {
            return Err(Error::new(ErrorKind::Interrupted, "pressing keys was stopped"));
        }
        window.map_or(Ok(()), |window| require_keyboard(adapter, window))
    };
    let keep_down = || {
        let start = Instant::now();
        while let Some(left) = hold.checked_sub(start.elapsed()).filter(|left| !left.is_zero()) {
            std::thread::sleep(left.min(HOLD_CHECK_INTERVAL));
            may_go_on()?;
        }
        Ok(())
    };
    if let Some(window) = window {
        claim_keyboard(adapter, window)?;
    }
    for (done, chord) in chords.iter().enumerate() {
        let pressed = may_go_on().and_then(|()| holding(adapter, &chord.0, keep_down));
        pressed.and_then(|()| adapter.settle()).map_err(|error| Error {
            message: format!("{}; finished {done} of {} chords", error.message, chords.len()),
            ..error
        })?;
    }
    Ok(())
}

/// Runs `action` with the keys down, and releases them in reverse whatever happens.
pub(crate) fn holding(
    adapter: &dyn Adapter,
    keys: &[Key],
    action: impl FnOnce() -> Result<()>,
) -> Result<()> {
    // A press that reports failure may still have gone through, so it counts.
    let mut tried = 0;
    let pressed = keys.iter().try_for_each(|&key| {
        tried += 1;
        adapter.key(key, true)
    });
    let outcome = pressed.and_then(|()| action());
    keys[..tried]
        .iter()
        .rev()
        .map(|&key| adapter.key(key, false))
        .fold(outcome, Result::and)
}

pub(crate) fn claim_keyboard(adapter: &dyn Adapter, window: WindowId) -> Result<()> {
    // Activating a window that is already in use would take the focus from its dialog.
    if adapter.belongs_to(adapter.focused()?, window)? {
        Ok(())
    } else {
        adapter.focus(window)
    }
}

pub(crate) fn require_keyboard(adapter: &dyn Adapter, window: WindowId) -> Result<()> {
    let message = if !adapter.belongs_to(adapter.focused()?, window)? {
        format!("window {window} lost the focus")
    } else if adapter.is_shut_out(window)? {
        format!("a menu or a screen lock is taking the keys meant for window {window}")
    } else {
        return Ok(());
    };
    Err(Error::new(ErrorKind::FocusLost, message)
        .with_remedy("Take a screenshot to see what took the keyboard, then type the rest."))
}
