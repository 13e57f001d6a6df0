//! Pictures from ScreenCaptureKit.
//!
//! The framework is loaded by name, since linking it would stop an older macOS at launch. So its
//! objects are untyped here, and each message follows `SCShareableContent.h` or `SCStream.h`.

use std::ffi::{CStr, c_void};
use std::sync::{LazyLock, mpsc};
use std::time::Instant;

use adom_log::LogError;
use block2::RcBlock;
use objc2::rc::{Allocated, Retained, autoreleasepool};
use objc2::runtime::{AnyClass, AnyObject};
use objc2::{msg_send, sel};
use objc2_core_graphics::{
    CGBitmapContextCreate, CGColorSpace, CGContext, CGImage, CGImageAlphaInfo,
    CGImageByteOrderInfo, kCGColorSpaceSRGB,
};
use objc2_foundation::{NSArray, NSError};

use crate::geometry::{Point, Rect, Size};

const FRAMEWORK: &CStr = c"/System/Library/Frameworks/ScreenCaptureKit.framework/ScreenCaptureKit";
/// The error code `SCStreamErrorUserDeclined`.
const USER_DECLINED: isize = -3801;
const BYTES_PER_PIXEL: usize = 4;
const BITS_PER_CHANNEL: usize = 8;

static LOADED: LazyLock<Option<ScreenCaptureKit>> = LazyLock::new(ScreenCaptureKit::load);

/// Why there is no picture.
#[derive(Debug)]
pub enum CaptureError {
    /// The owner has not allowed screen recording.
    Declined,
    /// macOS did not answer by the deadline.
    TimedOut,
    /// macOS refused, with its own description of the reason if it gave one.
    Refused(Option<String>),
    /// The picture could not be converted to plain pixels.
    NotConverted,
}

/// The size of a picture in pixels.
#[derive(Debug, Clone, Copy)]
pub struct PixelSize {
    /// The number of pixels in a row.
    pub width: u32,
    /// The number of rows.
    pub height: u32,
}

/// The displays and windows that could be captured at one moment: an `SCShareableContent`.
pub struct Content(Retained<AnyObject>);

// SAFETY: it is an immutable snapshot, which the framework itself hands from thread to thread.
unsafe impl Send for Content {}

/// The choice of one display or one window to capture: an `SCContentFilter`.
pub struct Filter(Retained<AnyObject>);

/// The framework's classes.
pub struct ScreenCaptureKit {
    content_class: &'static AnyClass,
    filter_class: &'static AnyClass,
    configuration_class: &'static AnyClass,
    screenshot_class: &'static AnyClass,
}

impl ScreenCaptureKit {
    /// Returns the framework, or `None` before macOS 14, where it cannot take screenshots.
    pub fn get() -> Option<&'static Self> {
        LOADED.as_ref()
    }

    fn load() -> Option<Self> {
        // SAFETY: this system framework is never unloaded. If it is missing, so are its classes.
        unsafe { libc::dlopen(FRAMEWORK.as_ptr(), libc::RTLD_LAZY) };
        Some(Self {
            content_class: AnyClass::get(c"SCShareableContent")?,
            filter_class: AnyClass::get(c"SCContentFilter")?,
            configuration_class: AnyClass::get(c"SCStreamConfiguration")?,
            screenshot_class: AnyClass::get(c"SCScreenshotManager")?,
        })
    }

    /// Lists the displays and the windows that are on the screen. Other windows are left out,
    /// because listing them can take seconds.
    pub fn on_screen_content(&self, deadline: Instant) -> Result<Content, CaptureError> {
        let (sender, receiver) = mpsc::channel();
        let handler = RcBlock::new(move |content: *mut AnyObject, error: *mut NSError| {
            // SAFETY: it is null, or an object that lives until the handler returns.
            let content = unsafe { Retained::retain(content) };
            // SAFETY: it is null, or an error that lives until the handler returns.
            let error = unsafe { error.as_ref() };
            let outcome = content.map(Content).ok_or_else(|| to_capture_error(error));
            sender
                .send(outcome)
                .or_debug("the list of windows to capture came too late");
        });

        autoreleasepool(|_| {
            // SAFETY: the method takes two booleans and a block of this signature, which it copies.
            unsafe {
                let () = msg_send![
                    self.content_class,
                    getShareableContentExcludingDesktopWindows: true,
                    onScreenWindowsOnly: true,
                    completionHandler: &*handler
                ];
            }
            receive(&receiver, deadline)
        })
    }

    /// Chooses a whole display, or returns `None` if `content` does not have it.
    pub fn display_filter(&self, content: &Content, display_id: u32) -> Option<Filter> {
        // SAFETY: the receivers and the types are those of the framework's headers.
        let filter: Option<Retained<AnyObject>> = autoreleasepool(|_| unsafe {
            let displays: Option<Retained<NSArray>> = msg_send![&*content.0, displays];
            let id_of = |display: &AnyObject| -> u32 { msg_send![display, displayID] };
            let display = displays?.iter().find(|display| id_of(display) == display_id)?;

            let filter: Allocated<AnyObject> = msg_send![self.filter_class, alloc];
            let no_windows: Retained<NSArray> = NSArray::new();
            msg_send![filter, initWithDisplay: &*display, excludingWindows: &*no_windows]
        });
        filter.map(Filter)
    }

    /// Chooses one window, even a covered one, or returns `None` if `content` does not have it.
    pub fn window_filter(&self, content: &Content, window_number: u32) -> Option<Filter> {
        // SAFETY: the receivers and the types are those of the framework's headers.
        let filter: Option<Retained<AnyObject>> = autoreleasepool(|_| unsafe {
            let windows: Option<Retained<NSArray>> = msg_send![&*content.0, windows];
            let number_of = |window: &AnyObject| -> u32 { msg_send![window, windowID] };
            let window = windows?.iter().find(|window| number_of(window) == window_number)?;

            let filter: Allocated<AnyObject> = msg_send![self.filter_class, alloc];
            msg_send![filter, initWithDesktopIndependentWindow: &*window]
        });
        filter.map(Filter)
    }

    /// Takes a picture without the pointer, as sRGB rows of blue, green, red and an unused byte.
    pub fn capture(
        &self,
        filter: &Filter,
        size: PixelSize,
        deadline: Instant,
    ) -> Result<Vec<u8>, CaptureError> {
        let (sender, receiver) = mpsc::channel();
        let handler = RcBlock::new(move |image: *mut c_void, error: *mut NSError| {
            // SAFETY: it is null, or an image that lives until the handler returns.
            let image = unsafe { image.cast::<CGImage>().as_ref() };
            // SAFETY: it is null, or an error that lives until the handler returns.
            let error = unsafe { error.as_ref() };
            let outcome = match image {
                Some(image) => to_pixels(image, size).ok_or(CaptureError::NotConverted),
                None => Err(to_capture_error(error)),
            };
            sender.send(outcome).or_debug("a screenshot came too late");
        });

        autoreleasepool(|_| {
            let configuration = self.configuration(size).ok_or(CaptureError::Refused(None))?;
            // SAFETY: the method takes these two objects and a block of this signature. It copies
            // the block.
            unsafe {
                let () = msg_send![
                    self.screenshot_class,
                    captureImageWithFilter: &*filter.0,
                    configuration: &*configuration,
                    completionHandler: &*handler
                ];
            }
            receive(&receiver, deadline)
        })
    }

    /// Makes an `SCStreamConfiguration`.
    fn configuration(&self, size: PixelSize) -> Option<Retained<AnyObject>> {
        // SAFETY: the types are those of the framework's headers. Every macOS that can take
        // screenshots has these setters, except `setIncludeChildWindows:`, which is checked for.
        unsafe {
            let configuration: Option<Retained<AnyObject>> =
                msg_send![self.configuration_class, new];
            let settings = configuration.as_deref()?;
            let () = msg_send![settings, setWidth: size.width as usize];
            let () = msg_send![settings, setHeight: size.height as usize];
            let () = msg_send![settings, setScalesToFit: true];
            let () = msg_send![settings, setShowsCursor: false];

            // A shadow, or a popup that sticks out, would shrink the window within the picture.
            let () = msg_send![settings, setIgnoreShadowsSingleWindow: true];
            let () = msg_send![settings, setIgnoreGlobalClipSingleWindow: true];
            if self.configuration_class.responds_to(sel!(setIncludeChildWindows:)) {
                let () = msg_send![settings, setIncludeChildWindows: false];
            }
            configuration
        }
    }
}

/// Draws an image into a buffer, which converts it from the monitor's colours and from its layout.
fn to_pixels(image: &CGImage, size: PixelSize) -> Option<Vec<u8>> {
    let width = size.width as usize;
    let height = size.height as usize;
    let row_length = width * BYTES_PER_PIXEL;
    let mut pixels = vec![0u8; row_length.checked_mul(height)?];

    // SAFETY: the name is a constant of the framework.
    let color_space = CGColorSpace::with_name(Some(unsafe { kCGColorSpaceSRGB }));
    // `NoneSkipFirst` orders a pixel as unused, red, green, blue.
    // Little-endian storage reverses that order.
    let blue_first = CGImageAlphaInfo::NoneSkipFirst.0 | CGImageByteOrderInfo::Order32Little.0;
    // SAFETY: the buffer holds `height` such rows, and is left alone until the context is dropped.
    let context = unsafe {
        CGBitmapContextCreate(
            pixels.as_mut_ptr().cast(),
            width,
            height,
            BITS_PER_CHANNEL,
            row_length,
            color_space.as_deref(),
            blue_first,
        )
    }?;

    let whole = Rect::new(Point::ZERO, Size::new(size.width.into(), size.height.into()));
    CGContext::draw_image(Some(&context), whole, Some(image));
    drop(context);
    Some(pixels)
}

fn receive<T>(
    receiver: &mpsc::Receiver<Result<T, CaptureError>>,
    deadline: Instant,
) -> Result<T, CaptureError> {
    let timeout = deadline.saturating_duration_since(Instant::now());
    receiver.recv_timeout(timeout).unwrap_or(Err(CaptureError::TimedOut))
}

fn to_capture_error(error: Option<&NSError>) -> CaptureError {
    match error {
        Some(error) if error.code() == USER_DECLINED => CaptureError::Declined,
        Some(error) => CaptureError::Refused(Some(error.localizedDescription().to_string())),
        None => CaptureError::Refused(None),
    }
}
