//! The keyboard: keys by the layout of the window that gets them, and text as Unicode.

use std::time::Duration;

use windows::Win32::UI::Input::KeyboardAndMouse::*;

use super::handle::Handle;
use super::waiting::{self, PATIENCE};
use super::{failed, session};
use crate::os::windows_rules::keys::{self, Code, Held, Stroke};
use crate::{Error, ErrorKind, Key, Result, Typist};

/// Programs that fall behind on Unicode input repeat the latest character in place of earlier ones.
const CHARACTER_INTERVAL: Duration = Duration::from_millis(4);
const MODIFIERS: [VIRTUAL_KEY; 5] = [VK_SHIFT, VK_CONTROL, VK_MENU, VK_LWIN, VK_RWIN];

pub fn press(held: &mut Held, key: Key) -> Result<()> {
    Handle::foreground().map_or(Ok(()), Handle::require_within_reach)?;
    let layout = layout();
    // SAFETY: takes a number, and a layout that Windows returned.
    strike(&held.press(key, |unit| unsafe { VkKeyScanExW(unit, layout) })?)
}

pub fn strike(strokes: &[Stroke]) -> Result<()> {
    let layout = layout();
    inject(
        &strokes
            .iter()
            .map(|&stroke| event(stroke, layout))
            .collect::<Vec<_>>(),
    )
}

/// No other input comes between the events.
pub fn inject(events: &[INPUT]) -> Result<()> {
    // SAFETY: the size is that of the slice's elements.
    if events.is_empty()
        || unsafe { SendInput(events, size_of::<INPUT>() as i32) } as usize == events.len()
    {
        return Ok(());
    }
    let cause = windows::core::Error::from_thread();
    session::require_unlocked()?;
    Handle::foreground().map_or(Ok(()), Handle::require_within_reach)?;
    Err(failed("send the input", cause))
}

/// Each thread has its own, and the control with the keyboard may be on another than its window.
fn layout() -> HKL {
    let control = |window: Handle| {
        window
            .thread_state()
            .and_then(|state| Handle::new(state.hwndFocus))
            .unwrap_or(window)
    };
    let thread = Handle::foreground().map_or(0, |window| control(window).thread_and_process().0);
    // SAFETY: takes only numbers. A console's layout cannot be read, so this thread's stands in.
    unsafe {
        Some(GetKeyboardLayout(thread))
            .filter(|layout| !layout.is_invalid())
            .unwrap_or(GetKeyboardLayout(0))
    }
}

fn event((code, is_down): Stroke, layout: HKL) -> INPUT {
    let (key, scan, kind) = match code {
        Code::Unit(unit) => (0, unit, KEYEVENTF_UNICODE),
        Code::Virtual(key) => {
            // SAFETY: takes numbers, and a layout that Windows returned.
            let scan =
                unsafe { MapVirtualKeyExW(key.into(), MAPVK_VK_TO_VSC, Some(layout)) } as u16;
            (
                key,
                scan,
                if keys::is_extended(key) {
                    KEYEVENTF_EXTENDEDKEY
                } else {
                    KEYBD_EVENT_FLAGS(0)
                },
            )
        }
    };
    let flags = if is_down { kind } else { kind | KEYEVENTF_KEYUP };
    let ki = KEYBDINPUT {
        wVk: VIRTUAL_KEY(key),
        wScan: scan,
        dwFlags: flags,
        ..Default::default()
    };
    INPUT { r#type: INPUT_KEYBOARD, Anonymous: INPUT_0 { ki } }
}

/// Unicode input depends on neither the layout nor Caps Lock, so there is nothing to put back.
#[derive(Default)]
pub struct TextTypist {
    /// The window that the last character was for, which is known to be within reach.
    receiver: Option<Handle>,
    /// Return and Tab often move the focus, which has to be seen before the next character.
    may_have_moved: bool,
}

impl Typist for TextTypist {
    fn prepare(&mut self, _upcoming: &[char]) -> Result<()> {
        if self.may_have_moved {
            waiting::settle()
        } else {
            std::thread::sleep(CHARACTER_INTERVAL)
        }
        // SAFETY: takes only a number.
        let is_down = |key: &VIRTUAL_KEY| unsafe { GetAsyncKeyState(key.0.into()) } < 0;
        if !waiting::until(PATIENCE, || !MODIFIERS.iter().any(is_down)) {
            return Err(Error::new(
                ErrorKind::Interrupted,
                "somebody is holding down a modifier key",
            )
            .with_remedy("Type the rest once the keyboard is free."));
        }
        let Some(window) = Handle::foreground() else { return session::require_unlocked() };
        if self.receiver.replace(window) != Some(window) {
            session::require_unlocked()?;
            window.require_within_reach()?;
        }
        if window.answers_within(PATIENCE) || Handle::foreground() != Some(window) {
            return Ok(());
        }
        Err(waiting::not_responding(&window.to_string()))
    }

    fn strike(&mut self, character: char) -> Result<()> {
        self.may_have_moved = character.is_control();
        strike(&keys::typed(character))
    }

    fn finish(self: Box<Self>) -> Result<()> {
        waiting::settle();
        Ok(())
    }
}
