//! Bringing a window to the front, which Windows grants only to the program that the user last dealt with.

use std::time::Duration;

use windows::Win32::System::Threading::{AttachThreadInput, GetCurrentThreadId};
use windows::Win32::UI::Input::KeyboardAndMouse::{MOUSEEVENTF_MOVE, VK_LMENU};
use windows::Win32::UI::WindowsAndMessaging::*;

use super::handle::Handle;
use super::waiting::{self, PATIENCE};
use super::{change, keyboard, pointer};
use crate::os::windows_rules::keys::Code;
use crate::{Error, ErrorKind, Result};

const ATTEMPT_TIME: Duration = Duration::from_millis(400);
/// No keyboard has it. Pressed while Alt is down, it keeps Alt's release from opening a menu.
const UNASSIGNED_KEY: u16 = 0xE8;

pub fn give(window: Handle) -> Result<()> {
    let attempts: [fn(Handle) -> Result<()>; 4] =
        [ask, ask_after_input, ask_as_foreground, ask_holding_alt];
    if !window.answers_within(PATIENCE) {
        window.require_within_reach()?;
        Handle::of(window.id())?;
        return Err(Error {
            kind: ErrorKind::FocusLost,
            ..waiting::not_responding(&window.to_string())
        });
    }
    // A dialog is hidden for as long as its owner is minimized.
    for minimized in window.lineage().filter(|window| window.is_minimized()) {
        minimized.require_within_reach()?;
        change::show_as(minimized, SW_RESTORE, "restored", || !minimized.is_minimized())?;
    }
    let target = dialog_or_self(window);
    for attempt in attempts {
        let asked = waiting::aside(&window.to_string(), move || attempt(target));
        if asked.is_ok() && waiting::until(ATTEMPT_TIME, || has_keyboard(window)) {
            // Being in the foreground does not lift a window that was sent to the back while it was there.
            _ = change::restack(target, HWND_TOP);
            waiting::settle();
            if has_keyboard(window) {
                return Ok(());
            }
        }
        Handle::of(window.id())?;
    }
    window.require_within_reach()?;
    Handle::foreground().map_or(Ok(()), Handle::require_within_reach)?;
    Err(Error::new(ErrorKind::FocusLost, format!("Windows did not give {window} the focus"))
        .with_remedy("Close the Start menu or any other open menu with Escape, then try again."))
}

pub fn is_behind_foreign_menu(window: Handle) -> bool {
    let state = Handle::foreground().and_then(Handle::thread_state);
    let menu_owner = state
        .filter(|state| state.flags.contains(GUI_INMENUMODE))
        .map(|state| state.hwndMenuOwner);
    // Toolkits often give their menus to a hidden window of the same program.
    menu_owner.and_then(Handle::root_of).is_some_and(|owner| {
        !owner.belongs_to(window) && owner.thread_and_process().1 != window.thread_and_process().1
    })
}

/// A modal dialog disables its owner, and takes the keyboard in its stead.
fn dialog_or_self(window: Handle) -> Handle {
    let dialog = || {
        let mut above = super::listing::visible().ok()?.into_iter();
        let takes_keys = |other: Handle| !other.has_style(WS_DISABLED) && other.belongs_to(window);
        above.find(|(other, facts)| facts.is_drawn() && !facts.is_transient() && takes_keys(*other))
    };
    window
        .has_style(WS_DISABLED)
        .then(dialog)
        .flatten()
        .map_or(window, |(dialog, _)| dialog)
}

fn has_keyboard(window: Handle) -> bool {
    Handle::foreground()
        .is_some_and(|foreground| foreground.belongs_to(window) && !foreground.is_minimized())
}

fn ask(window: Handle) -> Result<()> {
    // SAFETY: takes any handle. Its answer is not reliable, so the caller looks for itself.
    _ = unsafe { SetForegroundWindow(window.raw()) };
    Ok(())
}

/// The source of the latest input may choose the foreground, and a move by nothing counts.
fn ask_after_input(window: Handle) -> Result<()> {
    pointer::send(MOUSEEVENTF_MOVE, (0, 0), 0)?;
    ask(window)
}

/// So may a thread that shares the foreground's input, and with it any hang.
fn ask_as_foreground(window: Handle) -> Result<()> {
    let Some(foreground) = Handle::foreground().filter(|other| other.answers_within(ATTEMPT_TIME))
    else {
        return ask(window);
    };
    // SAFETY: takes only numbers.
    let attach = |is_on| unsafe {
        AttachThreadInput(GetCurrentThreadId(), foreground.thread_and_process().0, is_on)
    };
    // SAFETY: the pointer is to a local. Looking at the message queue creates it, which attaching needs.
    _ = unsafe { PeekMessageW(&mut MSG::default(), None, 0, 0, PM_NOREMOVE) };
    _ = attach(true);
    let asked = ask(window);
    _ = attach(false);
    asked
}

/// Alt lifts the lock for everyone. It comes last because programs see the key.
fn ask_holding_alt(window: Handle) -> Result<()> {
    let (alt, unassigned) = (Code::Virtual(VK_LMENU.0), Code::Virtual(UNASSIGNED_KEY));
    let pressed = keyboard::strike(&[(alt, true), (unassigned, true), (unassigned, false)]);
    let asked = pressed.and_then(|()| ask(window));
    asked.and(keyboard::strike(&[(alt, false)]))
}
