//! The window server's list of everything that it draws.

use objc2_core_foundation::{CFDictionary, CFNumber, CFString, CGRect};
use objc2_core_graphics::{
    CGRectMakeWithDictionaryRepresentation, CGWindowListCopyWindowInfo, CGWindowListOption,
};

use super::cf;
use crate::os::macos_rules::stack::Surface;
use crate::{Error, ErrorKind, Result, WindowId};

/// Topmost first.
pub fn on_screen() -> Result<Vec<Surface>> {
    list(CGWindowListOption::OptionOnScreenOnly)
}

/// In no order: minimized windows, those of other Spaces, and many that were closed or never shown.
pub fn off_screen() -> Result<Vec<Surface>> {
    Ok(list(CGWindowListOption::OptionAll)?
        .into_iter()
        .filter(|surface| !surface.is_on_screen)
        .collect())
}

pub fn find(id: WindowId) -> Result<Surface> {
    let among =
        |surfaces: Vec<Surface>| surfaces.into_iter().find(|surface| u64::from(surface.id) == id.0);
    match among(on_screen()?) {
        Some(surface) => Ok(surface),
        None => among(list(CGWindowListOption::OptionAll)?).ok_or_else(|| gone(id)),
    }
}

pub fn gone(id: WindowId) -> Error {
    Error::new(ErrorKind::WindowGone, format!("window {id} is closed, or on another Space"))
        .with_remedy("List the windows again.")
}

fn list(option: CGWindowListOption) -> Result<Vec<Surface>> {
    let list = CGWindowListCopyWindowInfo(option | CGWindowListOption::ExcludeDesktopElements, 0)
        .ok_or_else(|| {
        Error::new(ErrorKind::NoDisplay, "the window server cannot be reached")
    })?;
    Ok(cf::items::<CFDictionary>(&list)
        .iter()
        .filter_map(|facts| surface(facts))
        .collect())
}

fn surface(facts: &CFDictionary) -> Option<Surface> {
    let text = |key| {
        cf::entry::<CFString>(facts, key)
            .map(|text| cf::text(&text))
            .unwrap_or_default()
    };
    let (bounds, mut frame) =
        (cf::entry::<CFDictionary>(facts, "kCGWindowBounds")?, CGRect::default());
    // SAFETY: the dictionary is the server's own form of a rectangle, and `frame` is writable.
    unsafe { CGRectMakeWithDictionaryRepresentation(Some(&bounds), &mut frame) }.then_some(())?;
    Some(Surface {
        id: cf::integer(facts, "kCGWindowNumber")?.try_into().ok()?,
        pid: cf::integer(facts, "kCGWindowOwnerPID")?.try_into().ok()?,
        app: text("kCGWindowOwnerName"),
        title: text("kCGWindowName"),
        points: cf::rect(frame),
        layer: cf::integer(facts, "kCGWindowLayer")?,
        is_transparent: cf::entry::<CFNumber>(facts, "kCGWindowAlpha")
            .and_then(|alpha| alpha.as_f64())
            == Some(0.0),
        is_on_screen: cf::flag(facts, "kCGWindowIsOnscreen") == Some(true),
    })
}
