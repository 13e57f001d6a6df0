//! The window server's list of everything that it draws.
//!
//! The window server is the part of macOS that puts windows on the screen. A Space is one of its
//! virtual desktops.

use objc2_core_foundation::{CFDictionary, CFNumber, CFString};
use objc2_core_graphics::{
    CGRectMakeWithDictionaryRepresentation, CGWindowListCopyWindowInfo, CGWindowListOption,
    kCGNullWindowID,
};

use crate::core_foundation::{self, PropertyList};
use crate::geometry::Rect;

/// A title or a name is cut to this many UTF-16 units.
const MAX_NAME_UNITS: usize = 4096;

/// Which entries to list. The desktop's picture and icons are always left out.
#[derive(Debug, Clone, Copy)]
pub enum Scope {
    /// What is on the screen, topmost first.
    OnScreen,
    /// Everything, in no order. This adds minimized windows, those of other Spaces, and many that
    /// were closed or never shown.
    All,
}

/// Lists the window server's entries, or returns `None` if the server cannot be reached.
pub fn list(scope: Scope) -> Option<Vec<WindowInfo>> {
    let selection = match scope {
        Scope::OnScreen => CGWindowListOption::OptionOnScreenOnly,
        Scope::All => CGWindowListOption::OptionAll,
    };
    let options = selection | CGWindowListOption::ExcludeDesktopElements;
    let array = CGWindowListCopyWindowInfo(options, kCGNullWindowID)?;

    let mut windows = Vec::new();
    // SAFETY: the window server's array holds objects.
    for item in unsafe { core_foundation::items(&array) } {
        let Ok(dictionary) = item.downcast::<CFDictionary>() else { continue };
        // SAFETY: the window server's dictionaries are property lists.
        windows.push(WindowInfo(unsafe { PropertyList::new(dictionary) }));
    }
    Some(windows)
}

/// One entry of the list: a window, a menu, a shadow or anything else that is drawn separately.
///
/// A method returns `None` if the entry lacks that fact.
pub struct WindowInfo(PropertyList);

impl WindowInfo {
    /// Returns the number by which all of macOS knows the window.
    pub fn number(&self) -> Option<u32> {
        self.0.integer("kCGWindowNumber")
    }

    /// Returns the process that draws the window.
    pub fn owner_pid(&self) -> Option<i32> {
        self.0.integer("kCGWindowOwnerPID")
    }

    /// Returns the name of the application that draws the window.
    pub fn owner_name(&self) -> Option<String> {
        self.text("kCGWindowOwnerName")
    }

    /// Returns the title, which macOS withholds without the Screen Recording permission.
    pub fn title(&self) -> Option<String> {
        self.text("kCGWindowName")
    }

    /// Returns the layer. Ordinary windows are in layer 0, and a higher layer is drawn above it.
    pub fn layer(&self) -> Option<i64> {
        self.0.integer("kCGWindowLayer")
    }

    /// Returns the opacity of the whole window, from 0 to 1.
    pub fn alpha(&self) -> Option<f64> {
        self.0.get::<CFNumber>("kCGWindowAlpha")?.as_f64()
    }

    /// Says whether the window is on the current Space, and neither minimized nor hidden.
    pub fn is_on_screen(&self) -> bool {
        self.0.flag("kCGWindowIsOnscreen") == Some(true)
    }

    /// Returns the window's place and size.
    pub fn bounds(&self) -> Option<Rect> {
        let dictionary = self.0.get::<CFDictionary>("kCGWindowBounds")?;
        let mut bounds = Rect::default();
        // SAFETY: the dictionary is the server's own form of a rectangle, and `bounds` is writable.
        let is_read =
            unsafe { CGRectMakeWithDictionaryRepresentation(Some(&dictionary), &raw mut bounds) };
        if is_read { Some(bounds) } else { None }
    }

    fn text(&self, key: &'static str) -> Option<String> {
        let string = self.0.get::<CFString>(key)?;
        Some(core_foundation::text(&string, MAX_NAME_UNITS))
    }
}
