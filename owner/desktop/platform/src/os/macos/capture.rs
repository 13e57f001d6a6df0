//! Pictures from ScreenCaptureKit. It is loaded by name, since linking it would stop an older macOS at launch.

use std::ffi::{CStr, c_void};
use std::sync::{LazyLock, mpsc};
use std::time::{Duration, Instant};

use block2::RcBlock;
use objc2::rc::{Allocated, Retained, autoreleasepool};
use objc2::runtime::{AnyClass, AnyObject};
use objc2::{msg_send, sel};
use objc2_core_foundation::{CGPoint, CGRect, CGSize};
use objc2_core_graphics::{
    CGBitmapContextCreate, CGColorSpace, CGContext, CGImage, CGImageAlphaInfo,
    CGImageByteOrderInfo, kCGColorSpaceSRGB,
};
use objc2_foundation::{NSArray, NSError};

use super::session::Session;
use super::{MacOs, consent, displays, failed, surfaces};
use crate::geometry::BYTES_PER_PIXEL;
use crate::os::macos_rules::grid::Display;
use crate::os::macos_rules::picture;
use crate::{Capture, Consent, Error, ErrorKind, Frame, Monitor, Rect, Result, WindowId};

const FRAMEWORK: &CStr = c"/System/Library/Frameworks/ScreenCaptureKit.framework/ScreenCaptureKit";
const PATIENCE: Duration = Duration::from_secs(10);
/// `SCStreamErrorUserDeclined`.
const DECLINED: isize = -3801;

static KIT: LazyLock<Option<Kit>> = LazyLock::new(|| {
    // SAFETY: a system framework, which is never unloaded. If it is missing, so are its classes.
    unsafe { libc::dlopen(FRAMEWORK.as_ptr(), libc::RTLD_LAZY) };
    Some(Kit {
        content: AnyClass::get(c"SCShareableContent")?,
        filter: AnyClass::get(c"SCContentFilter")?,
        configuration: AnyClass::get(c"SCStreamConfiguration")?,
        screenshots: AnyClass::get(c"SCScreenshotManager")?,
    })
});

struct Kit {
    content: &'static AnyClass,
    filter: &'static AnyClass,
    configuration: &'static AnyClass,
    screenshots: &'static AnyClass,
}

/// An `SCShareableContent`.
struct Content(Retained<AnyObject>);

// SAFETY: it is an immutable snapshot, which the framework itself hands from thread to thread.
unsafe impl Send for Content {}

pub fn is_offered() -> bool {
    KIT.is_some()
}

impl Capture for MacOs {
    fn monitors(&self) -> Result<Vec<Monitor>> {
        Ok(displays::grid()?.monitors())
    }

    fn screen(&self) -> Result<Frame> {
        let (kit, grid, deadline) = (Kit::allowed()?, displays::grid()?, Instant::now() + PATIENCE);
        autoreleasepool(|_| {
            let content = kit.content(deadline)?;
            let shoot = |display: &Display| {
                let filter = kit.display_filter(&content, display.id);
                let filter = filter.ok_or_else(|| {
                    failed(format!("display {} cannot be captured now", display.id))
                })?;
                kit.shoot(&filter, grid.pixels_of(display), deadline)
            };
            picture::join(grid.displays().map(shoot).collect::<Result<_>>()?)
        })
    }

    fn window(&self, id: WindowId) -> Result<Frame> {
        let (kit, grid, deadline) = (Kit::allowed()?, displays::grid()?, Instant::now() + PATIENCE);
        autoreleasepool(|_| {
            let (content, surface) = (kit.content(deadline)?, surfaces::find(id)?);
            let filter = kit.window_filter(&content, surface.id).ok_or_else(|| {
                failed(format!(
                    "window {id} is minimized, hidden or on another Space, so it has no picture"
                ))
                .with_remedy("Show it first.")
            })?;
            kit.shoot(&filter, grid.to_pixels(surface.points), deadline)
        })
    }
}

impl Kit {
    fn allowed() -> Result<&'static Self> {
        let kit = KIT.as_ref().ok_or_else(|| {
            Error::new(ErrorKind::Unsupported, "screenshots need macOS 14 or later")
                .with_remedy("Update macOS. desktop_snapshot reads a window without a picture.")
        })?;
        Session::open_to(Consent::ScreenRecording).map(|_| kit)
    }

    /// Only what is on the screen, since listing the rest can take seconds.
    fn content(&self, deadline: Instant) -> Result<Content> {
        let (sender, answer) = mpsc::channel();
        let handler = RcBlock::new(move |content: *mut AnyObject, error: *mut NSError| {
            // SAFETY: each is null or an object that lives until the handler returns.
            let (content, error) = unsafe { (Retained::retain(content), error.as_ref()) };
            _ = sender.send(content.map(Content).ok_or_else(|| explain(error)));
        });
        // SAFETY: the method takes two booleans and a block of that signature, which it copies.
        let () = unsafe {
            msg_send![self.content, getShareableContentExcludingDesktopWindows: true, onScreenWindowsOnly: true, completionHandler: &*handler]
        };
        receive(&answer, deadline)
    }

    fn display_filter(&self, content: &Content, id: u32) -> Option<Retained<AnyObject>> {
        // SAFETY: the types are those of SCShareableContent.h and SCStream.h.
        unsafe {
            let displays: Option<Retained<NSArray>> = msg_send![&*content.0, displays];
            let number = |display: &AnyObject| -> u32 { msg_send![display, displayID] };
            let display = displays?.iter().find(|display| number(display) == id)?;
            let (filter, none): (Allocated<AnyObject>, Retained<NSArray>) =
                (msg_send![self.filter, alloc], NSArray::new());
            msg_send![filter, initWithDisplay: &*display, excludingWindows: &*none]
        }
    }

    fn window_filter(&self, content: &Content, id: u32) -> Option<Retained<AnyObject>> {
        // SAFETY: the types are those of SCShareableContent.h and SCStream.h.
        unsafe {
            let windows: Option<Retained<NSArray>> = msg_send![&*content.0, windows];
            let number = |window: &AnyObject| -> u32 { msg_send![window, windowID] };
            let window = windows?.iter().find(|window| number(window) == id)?;
            let filter: Allocated<AnyObject> = msg_send![self.filter, alloc];
            msg_send![filter, initWithDesktopIndependentWindow: &*window]
        }
    }

    fn configure(&self, rect: Rect) -> Option<Retained<AnyObject>> {
        // SAFETY: the types are those of SCStream.h. Only the last setter is newer than SCScreenshotManager.
        unsafe {
            let configuration: Option<Retained<AnyObject>> = msg_send![self.configuration, new];
            let settings = configuration.as_deref()?;
            let () = msg_send![settings, setWidth: rect.w as usize];
            let () = msg_send![settings, setHeight: rect.h as usize];
            let () = msg_send![settings, setScalesToFit: true];
            let () = msg_send![settings, setShowsCursor: false];
            // A shadow, or a popup that sticks out, would shrink the window within the picture.
            let () = msg_send![settings, setIgnoreShadowsSingleWindow: true];
            let () = msg_send![settings, setIgnoreGlobalClipSingleWindow: true];
            if self.configuration.responds_to(sel!(setIncludeChildWindows:)) {
                let () = msg_send![settings, setIncludeChildWindows: false];
            }
            configuration
        }
    }

    fn shoot(&self, filter: &AnyObject, rect: Rect, deadline: Instant) -> Result<Frame> {
        picture::byte_length(rect)?;
        let configuration = self.configure(rect).ok_or_else(|| explain(None))?;
        let (sender, answer) = mpsc::channel();
        let handler = RcBlock::new(move |image: *mut c_void, error: *mut NSError| {
            // SAFETY: each is null or an object that lives until the handler returns.
            let (image, error) = unsafe { (image.cast::<CGImage>().as_ref(), error.as_ref()) };
            _ = sender.send(
                image
                    .ok_or_else(|| explain(error))
                    .and_then(|image| draw(image, rect)),
            );
        });
        // SAFETY: the method takes a filter, a configuration and a block of that signature, which it copies.
        let () = unsafe {
            msg_send![self.screenshots, captureImageWithFilter: filter, configuration: &*configuration, completionHandler: &*handler]
        };
        receive(&answer, deadline)
    }
}

/// Drawing converts from the monitor's colours and from whatever layout the image has.
fn draw(image: &CGImage, rect: Rect) -> Result<Frame> {
    let mut pixels = vec![0u8; picture::byte_length(rect)?];
    let (w, h) = (rect.w as usize, rect.h as usize);
    let blue_first = CGImageAlphaInfo::NoneSkipFirst.0 | CGImageByteOrderInfo::Order32Little.0;
    // SAFETY: the buffer holds `h` such rows, and is left alone until the context has been dropped.
    let context = unsafe {
        let space = CGColorSpace::with_name(Some(kCGColorSpaceSRGB));
        CGBitmapContextCreate(
            pixels.as_mut_ptr().cast(),
            w,
            h,
            8,
            w * BYTES_PER_PIXEL,
            space.as_deref(),
            blue_first,
        )
    };
    let context = context.ok_or_else(|| failed("macOS would not convert the picture"))?;
    let whole = CGRect::new(CGPoint::ZERO, CGSize::new(rect.w.into(), rect.h.into()));
    CGContext::draw_image(Some(&context), whole, Some(image));
    drop(context);
    Ok(Frame { rect, pixels })
}

fn receive<T>(answer: &mpsc::Receiver<Result<T>>, deadline: Instant) -> Result<T> {
    answer
        .recv_timeout(deadline.saturating_duration_since(Instant::now()))
        .map_err(|_| {
            failed("macOS did not deliver the picture in time").with_remedy(
                "It may be asking the owner whether to go on allowing screen recording.",
            )
        })?
}

fn explain(error: Option<&NSError>) -> Error {
    match error {
        Some(error) if error.code() == DECLINED => consent::refusal(Consent::ScreenRecording),
        Some(error) => {
            failed(format!("macOS would not take the picture: {}", error.localizedDescription()))
        }
        None => failed("macOS would not take the picture"),
    }
}
