//! The keyboard: single keys by the layout of the window that gets them, and text as Unicode.

use std::time::Duration;

use adom_windows::input::{self, Direction, InputEvent, KeyboardLayout, PhysicalKey};
use adom_windows::window::Window;

use super::errors::not_responding;
use super::waiting::{self, RESPONSE_TIMEOUT};
use super::{inspect, rights, session};
use crate::os::windows_rules::held_keys::HeldKeys;
use crate::os::windows_rules::key_codes::{self, KeyCode, Stroke};
use crate::{Error, ErrorKind, Key, Result, Typist};

/// The pause between characters. A program that falls behind on Unicode input reads the latest
/// character in place of the earlier ones.
const CHARACTER_INTERVAL: Duration = Duration::from_millis(4);

pub fn press(held_keys: &mut HeldKeys, key: Key) -> Result<()> {
    rights::require_foreground_not_elevated()?;
    let layout = foreground_layout();
    let strokes = held_keys.press(key, |unit| layout.key_for(unit))?;
    send_strokes(&strokes)
}

/// Sends the strokes with no other input between them.
pub fn send_strokes(strokes: &[Stroke]) -> Result<()> {
    let layout = foreground_layout();
    let events: Vec<_> = strokes.iter().map(|&stroke| to_event(stroke, layout)).collect();
    rights::send_input(&events)
}

/// Returns the layout of the control that has the keyboard, or else this thread's own.
fn foreground_layout() -> KeyboardLayout {
    let Some(window) = inspect::foreground() else { return KeyboardLayout::of_this_thread() };
    // Each thread has its own layout, and the control may run on another thread than its window.
    let control = window
        .thread_state()
        .and_then(|thread| thread.focus)
        .unwrap_or(window);
    KeyboardLayout::of_thread(control.thread_id()).unwrap_or_else(KeyboardLayout::of_this_thread)
}

fn to_event(stroke: Stroke, layout: KeyboardLayout) -> InputEvent {
    let (code, direction) = match stroke {
        Stroke::Down(code) => (code, Direction::Down),
        Stroke::Up(code) => (code, Direction::Up),
    };
    match code {
        KeyCode::TextUnit(unit) => InputEvent::text_unit(unit, direction),
        KeyCode::Virtual(virtual_key) => {
            let key = PhysicalKey {
                virtual_key,
                scan_code: layout.scan_code(virtual_key),
                is_extended: key_codes::is_extended(virtual_key),
            };
            InputEvent::key(key, direction)
        }
    }
}

/// Types text as Unicode. That depends on neither the layout nor Caps Lock, so neither has to be
/// changed.
#[derive(Default)]
pub struct TextTypist {
    /// The window whose rights were last checked. They are not checked again for each character.
    checked_window: Option<Window>,
    /// Whether the last character was Return or Tab, which often move the focus.
    focus_may_have_moved: bool,
}

impl Typist for TextTypist {
    fn prepare(&mut self, _upcoming: &[char]) -> Result<()> {
        if self.focus_may_have_moved {
            waiting::wait_for_delivery();
        } else {
            std::thread::sleep(CHARACTER_INTERVAL);
        }
        wait_for_modifiers_to_be_released()?;

        // With no window in the foreground, only the session can be checked.
        let Some(window) = inspect::foreground() else { return session::require_unlocked() };
        if self.checked_window != Some(window) {
            self.checked_window = Some(window);
            session::require_unlocked()?;
            rights::require_not_elevated(window)?;
        }

        // A hang matters only if the window still has the focus. If the focus has moved meanwhile,
        // the caller's own check of the focus deals with that.
        let has_answered = window.answers_within(RESPONSE_TIMEOUT);
        if !has_answered && inspect::foreground() == Some(window) {
            return Err(not_responding(window));
        }
        Ok(())
    }

    fn type_character(&mut self, character: char) -> Result<()> {
        self.focus_may_have_moved = character.is_control();
        send_strokes(&key_codes::strokes_for_text(character))
    }

    fn finish(self: Box<Self>) -> Result<()> {
        waiting::wait_for_delivery();
        Ok(())
    }
}

fn wait_for_modifiers_to_be_released() -> Result<()> {
    let are_released = waiting::poll_until(RESPONSE_TIMEOUT, || !input::is_any_modifier_down());
    if !are_released {
        return Err(Error::new(ErrorKind::Interrupted, "somebody is holding down a modifier key")
            .with_remedy("Type the rest once the keyboard is free."));
    }
    Ok(())
}
