//! The general pasteboard, which is macOS's clipboard.
//!
//! Any call may wait for the application that copied, or for another of the owner's devices.

use std::panic::AssertUnwindSafe;
use std::time::Instant;

use objc2::rc::{Retained, autoreleasepool};
use objc2_app_kit::{NSBitmapImageFileType, NSBitmapImageRep, NSPasteboard};
use objc2_foundation::{NSData, NSDictionary, NSString};
use parking_lot::Mutex;

/// `NSPasteboard` is not safe for two threads at once.
static ACCESS: Mutex<()> = Mutex::new(());

/// Why the pasteboard could not be used.
#[derive(Debug, Clone, Copy)]
pub enum PasteboardError {
    /// Another thread was using it until the deadline, so the work never started.
    Busy,
    /// AppKit raised an exception, as it does when it loses the pasteboard server.
    Exception,
}

/// Runs `work` while no other thread of this process uses the pasteboard.
///
/// It waits for the other threads until `latest_start`.
pub fn with_pasteboard<T>(
    latest_start: Instant,
    work: impl FnOnce(&Pasteboard) -> T,
) -> Result<T, PasteboardError> {
    let _access = ACCESS.try_lock_until(latest_start).ok_or(PasteboardError::Busy)?;
    let outcome = objc2::exception::catch(AssertUnwindSafe(|| {
        autoreleasepool(|_| work(&Pasteboard(NSPasteboard::generalPasteboard())))
    }));
    outcome.map_err(|_| PasteboardError::Exception)
}

/// The general pasteboard. A type of content is named by an identifier such as `public.png`.
pub struct Pasteboard(Retained<NSPasteboard>);

impl Pasteboard {
    /// Says whether the content is offered in this type.
    pub fn offers(&self, content_type: &str) -> bool {
        let Some(types) = self.0.types() else { return false };
        types.containsObject(&NSString::from_str(content_type))
    }

    /// Fetches the content, or returns `None` if it is not offered or not handed over in this type.
    pub fn read(&self, content_type: &str) -> Option<Data> {
        self.0.dataForType(&NSString::from_str(content_type)).map(Data)
    }

    /// Replaces the content. Returns `false` if another application took the pasteboard meanwhile.
    pub fn replace(&self, content_type: &str, bytes: &[u8]) -> bool {
        self.0.clearContents();
        let data = NSData::with_bytes(bytes);
        self.0.setData_forType(Some(&data), &NSString::from_str(content_type))
    }
}

/// Content from the pasteboard, which has not been copied yet.
pub struct Data(Retained<NSData>);

impl Data {
    /// Returns the number of bytes.
    pub fn size(&self) -> usize {
        self.0.len()
    }

    /// Copies the bytes.
    pub fn to_vec(&self) -> Vec<u8> {
        self.0.to_vec()
    }

    /// Converts a picture to PNG, or returns `None` if AppKit cannot read it.
    pub fn to_png(&self) -> Option<Vec<u8>> {
        let image = NSBitmapImageRep::imageRepWithData(&self.0)?;
        let no_options = NSDictionary::new();
        // SAFETY: an empty dictionary holds no property of a wrong type.
        let png = unsafe {
            image.representationUsingType_properties(NSBitmapImageFileType::PNG, &no_options)
        }?;
        Some(png.to_vec())
    }
}
