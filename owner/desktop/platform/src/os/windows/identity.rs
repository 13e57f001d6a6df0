//! The title, application and icon that the taskbar shows for a window.

use std::mem::ManuallyDrop;

use parking_lot::Mutex;
use windows::Win32::Foundation::PROPERTYKEY;
use windows::Win32::System::Com::StructuredStorage::{
    PROPVARIANT, PVCHF_DEFAULT, PropVariantChangeType,
};
use windows::Win32::System::Com::{COINIT_APARTMENTTHREADED, CoInitializeEx, CoUninitialize};
use windows::Win32::System::Variant::VT_LPWSTR;
use windows::Win32::UI::Shell::PropertiesSystem::{IPropertyStore, SHGetPropertyStoreForWindow};
use windows::Win32::UI::WindowsAndMessaging::*;
use windows::core::{GUID, HSTRING};

use super::failed;
use super::handle::Handle;
use super::waiting::{self, PATIENCE};
use crate::{Error, ErrorKind, Icon, Result};

const MAX_ICON_SIDE: u32 = 1024;
const MAX_ICONS: usize = 256;
/// `System.AppUserModel.ID`, by which the taskbar groups windows.
const APP_ID: PROPERTYKEY =
    PROPERTYKEY { fmtid: GUID::from_u128(0x9F4C2855_9F79_4B39_A8D0_E1D42DE1D5F3), pid: 5 };

/// A window only borrows its icon, so this process keeps each one, oldest first.
#[derive(Default)]
pub struct Icons(Mutex<Vec<(Handle, OwnedIcon)>>);

struct OwnedIcon(isize);

impl Drop for OwnedIcon {
    fn drop(&mut self) {
        // SAFETY: this process made the icon, and destroys it only here.
        _ = unsafe { DestroyIcon(HICON(self.0 as _)) };
    }
}

impl Icons {
    fn keep(&self, window: Handle, icon: OwnedIcon) {
        let mut icons = self.0.lock();
        icons.retain(|(other, _)| *other != window && Handle::of(other.id()).is_ok());
        if icons.len() == MAX_ICONS {
            icons.remove(0);
        }
        icons.push((window, icon));
    }
}

pub fn set(
    window: Handle,
    title: Option<&str>,
    app_id: Option<&str>,
    icon: Option<&Icon>,
    icons: &Icons,
) -> Result<()> {
    let refused = |what: &str| {
        Error::new(ErrorKind::Unsupported, format!("{window} did not accept the {what}"))
            .with_remedy("Try again if it was busy, or leave that out.")
    };
    // The icon is made first, so that a bad one changes nothing.
    let icon = icon.map(create).transpose()?;
    if let Some(app_id) = app_id.map(str::to_owned) {
        waiting::aside(&window.to_string(), move || set_app_id(window, &app_id))?;
    }
    if let Some(icon) = icon {
        // SAFETY: the message carries a handle, not a pointer.
        let answers = [ICON_SMALL, ICON_BIG]
            .map(|size| unsafe { window.send(WM_SETICON, size as usize, icon.0, PATIENCE) });
        icons.keep(window, icon);
        answers
            .iter()
            .all(Option::is_some)
            .then_some(())
            .ok_or_else(|| refused("icon"))?;
    }
    if let Some(title) = title {
        let (before, wide) = (window.facts().title, ManuallyDrop::new(HSTRING::from(title)));
        // SAFETY: the text ends in NUL, and is freed only once the window has answered.
        unsafe { window.send(WM_SETTEXT, 0, wide.as_ptr() as isize, PATIENCE) }
            .ok_or_else(|| refused("title"))?;
        drop(ManuallyDrop::into_inner(wide));
        if before != title && window.facts().title == before {
            return Err(refused("title"));
        }
    }
    Ok(())
}

fn create(&Icon { width, height, ref rgba }: &Icon) -> Result<OwnedIcon> {
    let is_side = |length| (1..=MAX_ICON_SIDE).contains(&length);
    if !is_side(width) || !is_side(height) || rgba.len() != (width * height * 4) as usize {
        let message = format!(
            "an icon needs sides of 1 to {MAX_ICON_SIDE} pixels, and four bytes for each pixel"
        );
        return Err(Error::new(ErrorKind::Failed, message));
    }
    let colours: Vec<_> = rgba
        .as_chunks()
        .0
        .iter()
        .flat_map(|&[red, green, blue, alpha]| [blue, green, red, alpha])
        .collect();
    let mask = vec![0; (width.div_ceil(32) * 4 * height) as usize];
    // SAFETY: both buffers cover the size given, and are copied.
    unsafe {
        CreateIcon(
            None,
            width.cast_signed(),
            height.cast_signed(),
            1,
            32,
            mask.as_ptr(),
            colours.as_ptr(),
        )
    }
    .map(|icon| OwnedIcon(icon.0 as isize))
    .map_err(|cause| failed("make the icon", cause))
}

fn set_app_id(window: Handle, app_id: &str) -> Result<()> {
    // SAFETY: every value is a local that frees itself, and all are gone before COM is closed.
    let stored = unsafe {
        CoInitializeEx(None, COINIT_APARTMENTTHREADED)
            .ok()
            .map_err(|cause| failed("start COM", cause))?;
        let stored =
            SHGetPropertyStoreForWindow::<IPropertyStore>(window.raw()).and_then(|store| {
                let mut value = PROPVARIANT::default();
                PropVariantChangeType(
                    &raw mut value,
                    &PROPVARIANT::from(app_id),
                    PVCHF_DEFAULT,
                    VT_LPWSTR,
                )?;
                store.SetValue(&APP_ID, &raw const value)?;
                Ok(store.GetValue(&APP_ID)?.to_string())
            });
        let stored = stored.ok();
        CoUninitialize();
        stored
    };
    if stored.as_deref() == Some(app_id) {
        return Ok(());
    }
    Err(Error::new(
        ErrorKind::Unsupported,
        format!("the taskbar did not take that application id for {window}"),
    )
    .with_remedy("Give at most 128 characters with no spaces, or leave it out."))
}
