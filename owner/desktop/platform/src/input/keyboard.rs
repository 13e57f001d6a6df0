//! Presses chords, and checks that keys would reach the window that they are aimed at.
//!
//! A chord is keys that are held down together, such as `ctrl+s`. `stop` is the caller's function
//! that says whether to give up.

use std::thread::sleep;
use std::time::{Duration, Instant};

use crate::adapter::Adapter;
use crate::{Chord, Error, ErrorKind, Key, Result, WindowId};

/// While keys are held, this is how often we check for a stop or a loss of the focus.
const HOLD_CHECK_INTERVAL: Duration = Duration::from_millis(15);

/// Presses the chords in turn, holding each for `hold`. An error says how many were finished.
pub(crate) fn press_chords(
    adapter: &dyn Adapter,
    chords: &[Chord],
    hold: Duration,
    window: Option<WindowId>,
    stop: &dyn Fn() -> bool,
) -> Result<()> {
    if let Some(window) = window {
        ensure_focus(adapter, window)?;
    }
    let presser = ChordPresser { adapter, hold, window, stop };
    for (finished, chord) in chords.iter().enumerate() {
        if let Err(error) = presser.press(chord) {
            let progress = format!("finished {finished} of {} chords", chords.len());
            return Err(error.with_progress(&progress));
        }
    }
    Ok(())
}

/// What all the chords of one call have in common.
struct ChordPresser<'a> {
    adapter: &'a dyn Adapter,
    hold: Duration,
    window: Option<WindowId>,
    stop: &'a dyn Fn() -> bool,
}

impl ChordPresser<'_> {
    fn press(&self, Chord(keys): &Chord) -> Result<()> {
        self.check_may_continue()?;
        with_keys_down(self.adapter, keys, || self.wait_while_held())?;
        self.adapter.wait_until_handled()
    }

    fn wait_while_held(&self) -> Result<()> {
        let start = Instant::now();
        loop {
            let remaining = self.hold.saturating_sub(start.elapsed());
            if remaining.is_zero() {
                return Ok(());
            }
            sleep(remaining.min(HOLD_CHECK_INTERVAL));
            self.check_may_continue()?;
        }
    }

    fn check_may_continue(&self) -> Result<()> {
        if (self.stop)() {
            return Err(Error::new(ErrorKind::Interrupted, "pressing keys was stopped"));
        }
        match self.window {
            Some(window) => check_keys_reach(self.adapter, window),
            None => Ok(()),
        }
    }
}

/// Runs `action` with the keys down, and releases them in reverse order whatever happens.
///
/// Returns the first error, if there is any.
pub(super) fn with_keys_down(
    adapter: &dyn Adapter,
    keys: &[Key],
    action: impl FnOnce() -> Result<()>,
) -> Result<()> {
    let mut result = Ok(());
    let mut attempted_presses = 0;
    for &key in keys {
        // A press that reports a failure may still have gone through, so it is released too.
        attempted_presses += 1;
        result = adapter.press_key(key);
        if result.is_err() {
            break;
        }
    }

    if result.is_ok() {
        result = action();
    }

    for &key in keys[..attempted_presses].iter().rev() {
        let released = adapter.release_key(key);
        result = result.and(released);
    }
    result
}

/// Returns whether a window, or one of its popups or dialogs, has the focus.
pub(super) fn has_focus(adapter: &dyn Adapter, window: WindowId) -> Result<bool> {
    let focused = adapter.focused()?;
    adapter.belongs_to(focused, window)
}

/// Gives a window the focus, unless it has the focus already.
pub(super) fn ensure_focus(adapter: &dyn Adapter, window: WindowId) -> Result<()> {
    // Activating a window that is in use would take the focus from its dialog.
    if has_focus(adapter, window)? {
        return Ok(());
    }
    adapter.focus(window)
}

/// Fails unless a key that is pressed now would reach the window, its popup or its dialog.
pub(super) fn check_keys_reach(adapter: &dyn Adapter, window: WindowId) -> Result<()> {
    if !has_focus(adapter, window)? {
        return Err(focus_lost(format!("window {window} lost the focus")));
    }
    if adapter.is_input_blocked(window)? {
        let message =
            format!("a menu or a screen lock is taking the keys meant for window {window}");
        return Err(focus_lost(message));
    }
    Ok(())
}

fn focus_lost(message: String) -> Error {
    Error::new(ErrorKind::FocusLost, message)
        .with_remedy("Take a screenshot to see what took the keyboard, then type the rest.")
}
