//! The keyboard layouts, from Text Input Sources.
//!
//! That API must be called on the main thread. On any other thread it aborts the process.

use std::ffi::c_ulong;
use std::ptr::NonNull;

use objc2::MainThreadMarker;
use objc2_core_foundation::{CFData, CFRetained, CFString, CFType, Type};

const KEY_ACTION_DOWN: u16 = 0;
const NO_OPTIONS: u32 = 0;
const NO_ERROR: i32 = 0;
/// The most UTF-16 units that one key can type.
const MAX_UNITS: usize = 4;

#[link(name = "Carbon", kind = "framework")]
unsafe extern "C" {
    static kTISPropertyUnicodeKeyLayoutData: &'static CFString;

    fn TISCopyCurrentKeyboardLayoutInputSource() -> Option<NonNull<CFType>>;
    fn TISCopyCurrentASCIICapableKeyboardLayoutInputSource() -> Option<NonNull<CFType>>;
    fn TISGetInputSourceProperty<'a>(source: &'a CFType, key: &CFString) -> Option<&'a CFData>;
    fn LMGetKbdType() -> u8;
    fn UCKeyTranslate(
        layout: *const u8,
        key_code: u16,
        action: u16,
        modifiers: u32,
        keyboard_type: u32,
        options: u32,
        dead_key_state: &mut u32,
        capacity: c_ulong,
        length: &mut c_ulong,
        units: *mut u16,
    ) -> i32;
}

/// The mapping from keys to characters.
pub struct KeyboardLayout {
    /// The bytes of a `UCKeyboardLayout`.
    table: CFRetained<CFData>,
    keyboard_type: u32,
    _source: CFRetained<CFType>,
    /// This keeps the layout on the main thread.
    _main: MainThreadMarker,
}

impl KeyboardLayout {
    /// Returns the layout in use, or `None` if it has no table of keys.
    pub fn current(main: MainThreadMarker) -> Option<Self> {
        // SAFETY: this is the main thread, and what a Copy function returns is ours to release.
        let source = unsafe { CFRetained::from_raw(TISCopyCurrentKeyboardLayoutInputSource()?) };
        Self::from_source(source, main)
    }

    /// Returns the layout with Latin letters that was last in use.
    pub fn latest_latin(main: MainThreadMarker) -> Option<Self> {
        // SAFETY: this is the main thread, and what a Copy function returns is ours to release.
        let source =
            unsafe { CFRetained::from_raw(TISCopyCurrentASCIICapableKeyboardLayoutInputSource()?) };
        Self::from_source(source, main)
    }

    fn from_source(source: CFRetained<CFType>, main: MainThreadMarker) -> Option<Self> {
        // SAFETY: this is the main thread. The property is null, or data that the source owns.
        let table =
            unsafe { TISGetInputSourceProperty(&source, kTISPropertyUnicodeKeyLayoutData) }?;
        let table = table.retain();
        // SAFETY: this is the main thread.
        let keyboard_type = unsafe { LMGetKbdType() }.into();
        Some(Self { table, keyboard_type, _source: source, _main: main })
    }

    /// Returns the character that a key types under the modifier bits that `UCKeyTranslate` takes.
    ///
    /// Returns `None` for a dead key, which only puts an accent on the next one, and for a key that
    /// types anything but a single UTF-16 unit.
    pub fn character(&self, key_code: u16, modifiers: u32) -> Option<char> {
        let mut units = [0; MAX_UNITS];
        let mut length = 0;
        let mut dead_key_state = 0;
        // SAFETY: the table is a `UCKeyboardLayout`, and the buffer comes with its capacity.
        let status = unsafe {
            UCKeyTranslate(
                self.table.byte_ptr(),
                key_code,
                KEY_ACTION_DOWN,
                modifiers,
                self.keyboard_type,
                NO_OPTIONS,
                &mut dead_key_state,
                MAX_UNITS as c_ulong,
                &mut length,
                units.as_mut_ptr(),
            )
        };
        if status != NO_ERROR || length != 1 {
            return None;
        }
        char::from_u32(units[0].into())
    }
}
