//! How the taskbar shows a window: its icon, its application and its call for attention.

use std::time::Duration;

use adom_log::LogError;
use adom_os::win32::Apartment;
use windows::Win32::Foundation::{E_INVALIDARG, PROPERTYKEY};
use windows::Win32::System::Com::StructuredStorage::{
    PROPVARIANT, PVCHF_DEFAULT, PropVariantChangeType,
};
use windows::Win32::System::Variant::VT_LPWSTR;
use windows::Win32::UI::Shell::PropertiesSystem::{IPropertyStore, SHGetPropertyStoreForWindow};
use windows::Win32::UI::WindowsAndMessaging::{
    CreateIcon, DestroyIcon, FLASHW_STOP, FLASHW_TIMERNOFG, FLASHW_TRAY, FLASHWINFO,
    FLASHWINFO_FLAGS, FlashWindowEx, HICON, ICON_BIG, ICON_SMALL, WM_SETICON,
};
use windows::core::{GUID, Result};

use crate::canvas::{BITS_PER_PIXEL, byte_length};
use crate::window::Window;

/// The property `System.AppUserModel.ID`, by which the taskbar groups windows.
const APP_ID: PROPERTYKEY =
    PROPERTYKEY { fmtid: GUID::from_u128(0x9F4C2855_9F79_4B39_A8D0_E1D42DE1D5F3), pid: 5 };

/// An icon that this process owns. A window only borrows it, and loses it when this is dropped.
pub struct Icon {
    /// The handle is kept as a number, since any thread may use it.
    handle: isize,
}

impl Icon {
    /// Makes an icon from rows of blue, green, red and alpha bytes, top row first.
    pub fn from_bgra(width: u32, height: u32, pixels: &[u8]) -> Result<Self> {
        if pixels.len() != byte_length(width, height)? {
            return Err(E_INVALIDARG.into());
        }
        // `CreateIcon` needs a transparency mask, which stays empty since the pixels' alpha
        // overrides it. The mask has a bit for each pixel, in rows of whole 32-bit words.
        let mask_row_bytes = width.div_ceil(u32::BITS) as usize * size_of::<u32>();
        let mask = vec![0; mask_row_bytes * height as usize];
        let colour_planes = 1;

        // SAFETY: both buffers cover the size that is given, and Windows copies them.
        let icon = unsafe {
            CreateIcon(
                None,
                width.cast_signed(),
                height.cast_signed(),
                colour_planes,
                BITS_PER_PIXEL,
                mask.as_ptr(),
                pixels.as_ptr(),
            )
        }?;
        Ok(Self { handle: icon.0 as isize })
    }

    /// Makes this the window's small and large icon, and says whether the window answered both
    /// messages.
    pub fn send_to(&self, window: Window, timeout: Duration) -> bool {
        let took_small = self.send_as(ICON_SMALL, window, timeout);
        let took_large = self.send_as(ICON_BIG, window, timeout);
        took_small && took_large
    }

    fn send_as(&self, size: u32, window: Window, timeout: Duration) -> bool {
        // SAFETY: the arguments are a number and an icon handle.
        unsafe { window.send(WM_SETICON, size as usize, self.handle, timeout) }
    }
}

impl Drop for Icon {
    fn drop(&mut self) {
        // SAFETY: this process made the icon, and destroys it only here.
        unsafe { DestroyIcon(HICON(self.handle as _)) }.or_debug("cannot destroy an icon");
    }
}

/// Flashes the window's taskbar button until it comes to the front. A hung program blocks this.
pub fn start_flashing(window: Window) {
    flash(window, FLASHW_TRAY | FLASHW_TIMERNOFG);
}

/// Undoes [`start_flashing`]. A hung program blocks this.
pub fn stop_flashing(window: Window) {
    flash(window, FLASHW_STOP);
}

fn flash(window: Window, flags: FLASHWINFO_FLAGS) {
    let request = FLASHWINFO {
        cbSize: size_of::<FLASHWINFO>() as u32,
        hwnd: window.raw(),
        dwFlags: flags,
        ..Default::default()
    };
    // SAFETY: the structure is a local that states its size.
    let _was_active = unsafe { FlashWindowEx(&raw const request) };
}

/// The current thread's access to the properties that the shell keeps for windows.
pub struct ShellProperties {
    _apartment: Apartment,
}

impl ShellProperties {
    /// Starts COM on this thread, which must not be in the multithreaded apartment.
    pub fn open() -> Result<Self> {
        // SAFETY: only `set_app_id` makes COM objects, and it drops them before it returns.
        let apartment = unsafe { Apartment::enter_single_threaded() }?;
        Ok(Self { _apartment: apartment })
    }

    /// Sets the application under which the taskbar groups a window, and reads back what it kept.
    pub fn set_app_id(&self, window: Window, app_id: &str) -> Result<String> {
        // SAFETY: the call takes any handle, and this thread is in an apartment.
        let store: IPropertyStore = unsafe { SHGetPropertyStoreForWindow(window.raw()) }?;

        // The bindings make a BSTR, which is COM's own kind of string. It is converted to a plain
        // wide string (`VT_LPWSTR`), the type of this property.
        let as_bstr = PROPVARIANT::from(app_id);
        let mut value = PROPVARIANT::default();
        // SAFETY: every pointer is to a constant or to a local that frees itself.
        let stored = unsafe {
            PropVariantChangeType(&raw mut value, &as_bstr, PVCHF_DEFAULT, VT_LPWSTR)?;
            store.SetValue(&APP_ID, &raw const value)?;
            store.GetValue(&APP_ID)?
        };
        Ok(stored.to_string())
    }
}
