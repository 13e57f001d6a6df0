//! The keyboard layouts. Text Input Sources abort a process that asks from any thread but the main one.

use std::ffi::c_ulong;
use std::ptr::NonNull;

use objc2::MainThreadMarker;
use objc2_core_foundation::{CFData, CFRetained, CFString, CFType};

use super::{failed, main_thread};
use crate::Result;
use crate::os::macos_rules::keyboard::Layout;

const KEY_DOWN: u16 = 0;

#[link(name = "Carbon", kind = "framework")]
unsafe extern "C" {
    static kTISPropertyUnicodeKeyLayoutData: &'static CFString;

    fn TISCopyCurrentKeyboardLayoutInputSource() -> Option<NonNull<CFType>>;
    fn TISCopyCurrentASCIICapableKeyboardLayoutInputSource() -> Option<NonNull<CFType>>;
    fn TISGetInputSourceProperty<'a>(source: &'a CFType, key: &CFString) -> Option<&'a CFData>;
    fn LMGetKbdType() -> u8;
    fn UCKeyTranslate(
        layout: *const u8,
        code: u16,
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

/// The current layout, and the Latin one last used. There is no guessing: on a French keyboard the American
/// place of cmd+a quits the application.
pub fn current() -> Result<[Layout; 2]> {
    let layouts = main_thread::ask(|main| {
        [
            TISCopyCurrentKeyboardLayoutInputSource,
            TISCopyCurrentASCIICapableKeyboardLayoutInputSource,
        ]
        .map(|copy| {
            // SAFETY: this is the main thread, and what a Copy function returns is ours to release.
            let source = unsafe { copy().map(|source| CFRetained::from_raw(source)) };
            source.and_then(|source| read(&source, main)).unwrap_or_default()
        })
    });
    layouts.ok_or_else(|| {
        failed("the keyboard layout cannot be read, as the main thread is not answering")
    })
}

fn read(source: &CFType, _: MainThreadMarker) -> Option<Layout> {
    // SAFETY: this is the main thread. The property is data that the source owns, or null.
    let (table, keyboard_type) = unsafe {
        (
            TISGetInputSourceProperty(source, kTISPropertyUnicodeKeyLayoutData)?,
            LMGetKbdType().into(),
        )
    };
    Some(Layout::read(|code, modifiers| {
        let (mut units, mut length, mut dead_keys) = ([0; 4], 0, 0);
        let (layout, capacity, buffer) =
            (table.byte_ptr(), units.len() as c_ulong, units.as_mut_ptr());
        // SAFETY: the table is a `UCKeyboardLayout`, and the buffer has that capacity.
        let status = unsafe {
            UCKeyTranslate(
                layout,
                code,
                KEY_DOWN,
                modifiers,
                keyboard_type,
                0,
                &mut dead_keys,
                capacity,
                &mut length,
                buffer,
            )
        };
        // A dead key gives nothing, and so is never chosen.
        char::from_u32(units[0].into()).filter(|_| status == 0 && length == 1)
    }))
}
