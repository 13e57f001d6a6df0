//! Types text through the portal. Only characters on the owner's keyboard layouts can be typed.
//!
//! The desktop portal is told each key by its keysym, which is XKB's number for what a key means.

use std::thread::sleep;

use xkeysym::Keysym;

use super::layouts::Layouts;
use super::remote_input::{PortalKey, RemoteInput, SETTLING_TIME};
use crate::os::linux::wayland::input::{KEY_INTERVAL, key_for, named_key};
use crate::{Key, Result, Typist};

/// A session's keyboard, for one text.
pub struct PortalTypist {
    input: RemoteInput,
    layouts: Layouts,
    /// Whether the whole text has been checked against the layouts.
    is_text_checked: bool,
}

impl PortalTypist {
    /// Reads the owner's keyboard layouts, by which the text will be typed.
    pub fn new(input: RemoteInput) -> Result<Self> {
        Ok(Self { input, layouts: Layouts::read()?, is_text_checked: false })
    }

    fn keysym_for(&self, character: char) -> Result<Keysym> {
        match key_for(character) {
            Key::Character(_) => self.layouts.keysym_for(character),
            key => Ok(named_key(key)?.keysym),
        }
    }
}

impl Typist for PortalTypist {
    fn prepare(&mut self, upcoming: &[char]) -> Result<()> {
        // On the first call, `upcoming` is the whole text. Checking it now means that nothing is
        // typed if any character is untypeable.
        if !self.is_text_checked {
            self.is_text_checked = true;
            for &character in upcoming {
                self.keysym_for(character)?;
            }
        }
        sleep(KEY_INTERVAL);
        Ok(())
    }

    fn type_character(&mut self, character: char) -> Result<()> {
        let keysym = self.keysym_for(character)?;
        self.input.tap(PortalKey::Keysym(keysym))
    }

    fn finish(self: Box<Self>) -> Result<()> {
        sleep(SETTLING_TIME);
        Ok(())
    }
}
