//! Translucent windows that lie above all others, on every Space, and take no input.
//!
//! Frames here are AppKit's, measured up from the primary monitor's bottom left corner.
//!
//! A Space is one of macOS's virtual desktops.

use objc2::rc::Retained;
use objc2::{AnyThread, MainThreadMarker, MainThreadOnly};
use objc2_app_kit::{
    NSBackingStoreType, NSBitmapImageRep, NSColor, NSDeviceRGBColorSpace, NSImage, NSImageView,
    NSScreenSaverWindowLevel, NSWindow, NSWindowAnimationBehavior, NSWindowCollectionBehavior,
    NSWindowStyleMask,
};
use objc2_quartz_core::CATransaction;

use crate::geometry::{Rect, Size};

const BITS_PER_CHANNEL: isize = 8;
const CHANNELS: isize = 4;

/// A picture that an [`Overlay`] can show.
pub struct Image(Retained<NSImage>);

impl Image {
    /// Copies rows of premultiplied red, green, blue and alpha, to be shown at a size in points.
    ///
    /// Returns `None` if `pixels` is not `width` by `height`, or macOS will not make the image.
    pub fn from_rgba(pixels: &[u8], width: u32, height: u32, size: Size) -> Option<Self> {
        let bitmap = copy_to_bitmap(pixels, width as isize, height as isize)?;
        bitmap.setSize(size);

        let image = NSImage::initWithSize(NSImage::alloc(), size);
        image.addRepresentation(&bitmap);
        Some(Self(image))
    }
}

fn copy_to_bitmap(
    pixels: &[u8],
    width: isize,
    height: isize,
) -> Option<Retained<NSBitmapImageRep>> {
    let row_length = width * CHANNELS;
    let expected_length = row_length.checked_mul(height)?;
    if expected_length != pixels.len().cast_signed() {
        return None;
    }

    let has_alpha = true;
    let is_planar = false;
    let no_buffers = std::ptr::null_mut();
    // SAFETY: given no buffers, AppKit allocates the rows itself.
    let bitmap = unsafe {
        NSBitmapImageRep::initWithBitmapDataPlanes_pixelsWide_pixelsHigh_bitsPerSample_samplesPerPixel_hasAlpha_isPlanar_colorSpaceName_bytesPerRow_bitsPerPixel(
            NSBitmapImageRep::alloc(),
            no_buffers,
            width,
            height,
            BITS_PER_CHANNEL,
            CHANNELS,
            has_alpha,
            is_planar,
            NSDeviceRGBColorSpace,
            row_length,
            BITS_PER_CHANNEL * CHANNELS,
        )
    }?;

    let target = bitmap.bitmapData();
    if target.is_null() {
        return None;
    }
    // SAFETY: the bitmap has `height` rows of `row_length` bytes, which is the length of `pixels`.
    unsafe { target.copy_from_nonoverlapping(pixels.as_ptr(), pixels.len()) };
    Some(bitmap)
}

/// A borderless window that shows one picture. A clone is the same window.
#[derive(Clone)]
pub struct Overlay {
    window: Retained<NSWindow>,
    view: Retained<NSImageView>,
}

impl Overlay {
    /// Makes an overlay that is empty and not yet on the screen.
    pub fn new(main: MainThreadMarker, frame: Rect) -> Self {
        let defer_creation = false;
        // SAFETY: the window is told not to release itself on closing, so `Retained` alone owns it.
        let window = unsafe {
            let window = NSWindow::initWithContentRect_styleMask_backing_defer(
                NSWindow::alloc(main),
                frame,
                NSWindowStyleMask::Borderless,
                NSBackingStoreType::Buffered,
                defer_creation,
            );
            window.setReleasedWhenClosed(false);
            window
        };

        window.setOpaque(false);
        window.setBackgroundColor(Some(&NSColor::clearColor()));
        window.setHasShadow(false);
        window.setIgnoresMouseEvents(true);
        window.setCanHide(false);
        window.setLevel(NSScreenSaverWindowLevel);
        window.setAnimationBehavior(NSWindowAnimationBehavior::None);
        // The window shows on every Space and over full-screen applications. Mission Control leaves
        // it in place, and cycling through windows skips it.
        window.setCollectionBehavior(
            NSWindowCollectionBehavior::CanJoinAllSpaces
                | NSWindowCollectionBehavior::FullScreenAuxiliary
                | NSWindowCollectionBehavior::Stationary
                | NSWindowCollectionBehavior::IgnoresCycle,
        );

        let view = NSImageView::new(main);
        window.setContentView(Some(&view));
        Self { window, view }
    }

    /// Shows `image` in `frame`, in front of the other overlays.
    pub fn show(&self, image: &Image, frame: Rect) {
        self.view.setImage(Some(&image.0));
        let redraw = true;
        self.window.setFrame_display(frame, redraw);
        self.window.orderFrontRegardless();
    }

    /// Returns the number by which the window server knows the overlay, if it has one.
    pub fn window_number(&self) -> Option<u64> {
        self.window.windowNumber().try_into().ok()
    }

    /// Removes the overlay from the screen.
    pub fn close(self) {
        self.window.close();
    }
}

/// Sends the changes so far to the window server. Without this, AppKit would wait for the end of
/// the event loop's current pass.
pub fn flush(_main: MainThreadMarker) {
    CATransaction::flush();
}
