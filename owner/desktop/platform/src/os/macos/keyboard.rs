//! The keyboard: single keys for shortcuts, and whole characters for text.

use std::thread::sleep;

use adom_log::LogError;
use adom_macos::input::Event;
use adom_macos::keyboard_layout::KeyboardLayout;
use adom_macos::main_thread;
use parking_lot::Mutex;

use super::errors::{failed, no_input_event};
use super::session;
use super::timing::{DELIVERY_TIME, EVENT_GAP};
use crate::os::macos_rules::held_keys::HeldKeys;
use crate::os::macos_rules::key_codes::NO_FLAGS;
use crate::os::macos_rules::layout::{Layout, Layouts};
use crate::{Consent, Key, Result, Typist};

/// The keys that this program presses and releases one at a time.
#[derive(Default)]
pub struct Keyboard {
    held: Mutex<HeldKeys>,
}

impl Keyboard {
    /// Returns the flags of the modifiers that are down, which every event has to carry.
    pub fn modifier_flags(&self) -> u64 {
        self.held.lock().modifier_flags()
    }

    pub fn press(&self, key: Key) -> Result<()> {
        let session = session::require_access(Consent::Accessibility)?;
        // Secure input, which a password field turns on, bars keys but not clicks. A modifier may
        // be for a click, so it is let through.
        if !key.is_modifier() {
            session::require_no_secure_input(&session)?;
        }

        let stroke = self.held.lock().press(key, read_layouts)?;
        Event::key_down(stroke.code)
            .ok_or_else(no_input_event)?
            .post(stroke.flags);
        sleep(EVENT_GAP);
        Ok(())
    }

    /// Releases a key. It checks nothing, so that a key comes up even if the screen has locked.
    pub fn release(&self, key: Key) -> Result<()> {
        let Some(stroke) = self.held.lock().release(key) else { return Ok(()) };
        Event::key_up(stroke.code)
            .ok_or_else(no_input_event)?
            .post(stroke.flags);
        sleep(EVENT_GAP);
        Ok(())
    }
}

/// Types text with events that each carry their character, and so work on any layout.
pub struct TextTypist {
    /// Some applications read an event's key code, and the layout supplies a fitting one.
    layout: Layout,
}

impl TextTypist {
    pub fn start() -> Result<Self> {
        require_keyboard()?;
        let layouts = read_layouts().or_warn("typing without key codes, for want of a layout");
        Ok(Self { layout: layouts.unwrap_or_default().current })
    }
}

impl Typist for TextTypist {
    fn prepare(&mut self, _upcoming: &[char]) -> Result<()> {
        sleep(EVENT_GAP);
        require_keyboard()
    }

    fn type_character(&mut self, character: char) -> Result<()> {
        let typed = self.layout.stroke_for_text(character);
        let mut down = Event::key_down(typed.stroke.code).ok_or_else(no_input_event)?;
        let mut up = Event::key_up(typed.stroke.code).ok_or_else(no_input_event)?;
        if typed.carries_character {
            down.set_character(character);
            up.set_character(character);
        }

        down.post(typed.stroke.flags);
        // The last event's flags stay in force, so the release carries none. Otherwise Shift could
        // stay on.
        up.post(NO_FLAGS);

        // Return and Tab may move the focus. The caller checks the focus before each character, so
        // the move has to be over by then.
        if matches!(character, '\n' | '\t') {
            sleep(DELIVERY_TIME);
        }
        Ok(())
    }

    fn finish(self: Box<Self>) -> Result<()> {
        sleep(DELIVERY_TIME);
        Ok(())
    }
}

fn require_keyboard() -> Result<()> {
    let session = session::require_access(Consent::Accessibility)?;
    session::require_no_secure_input(&session)
}

/// Reads the layouts, or fails. A guess could do harm: the key that makes cmd+a on an American
/// keyboard makes cmd+q on a French one, which quits the application.
fn read_layouts() -> Result<Layouts> {
    let layouts = main_thread::ask(|main| Layouts {
        current: read_layout(KeyboardLayout::current(main)),
        latin: read_layout(KeyboardLayout::latest_latin(main)),
    });
    layouts.ok_or_else(|| {
        failed("the keyboard layout cannot be read, as the main thread is not answering")
    })
}

fn read_layout(native: Option<KeyboardLayout>) -> Layout {
    let Some(native) = native else { return Layout::default() };
    Layout::read(|key_code, modifiers| native.character(key_code, modifiers))
}
