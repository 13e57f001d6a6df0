//! Overlays as borderless windows.

use std::cell::RefCell;

use adom_platform::Monitor;
use anyhow::{Context, Result};
use objc2::rc::Retained;
use objc2::{AnyThread, MainThreadMarker, MainThreadOnly};
use objc2_app_kit::{
    NSBackingStoreType, NSBitmapImageRep, NSColor, NSDeviceRGBColorSpace, NSImage, NSImageView,
    NSScreenSaverWindowLevel, NSWindow, NSWindowAnimationBehavior, NSWindowCollectionBehavior,
    NSWindowStyleMask,
};
use objc2_foundation::{NSPoint, NSRect, NSSize};
use tiny_skia::Pixmap;

use super::main_thread::{marker, on_main_thread};
use crate::overlay::{Screen, Sprite};

type Pane = (Retained<NSWindow>, Retained<NSImageView>);

thread_local! {
    static PANES: RefCell<Vec<Pane>> = const { RefCell::new(Vec::new()) };
}

pub fn screen(monitors: &[Monitor]) -> Result<Box<dyn Screen>> {
    Ok(Box::new(Windows { monitors: monitors.to_vec() }))
}

struct Windows {
    monitors: Vec<Monitor>,
}

impl Screen for Windows {
    fn put(&mut self, pane: usize, sprite: Sprite) -> Result<()> {
        let ([left, bottom, width, height], picture) = sprite.in_points(&self.monitors)?;
        on_main_thread(move || {
            let (main, frame) =
                (marker()?, NSRect::new(NSPoint::new(left, bottom), NSSize::new(width, height)));
            let (window, view) = PANES.with_borrow_mut(|panes| match panes.get(pane) {
                Some(pane) => pane.clone(),
                None => panes.push_mut(create(main, frame)).clone(),
            });
            view.setImage(Some(&*image(&picture, frame.size)?));
            window.setFrame_display(frame, true);
            window.orderFrontRegardless();
            Ok(())
        })
    }

    fn window_id(&self, pane: usize) -> Option<u64> {
        let number = move || {
            Ok(PANES.with_borrow(|panes| panes.get(pane).map(|(window, _)| window.windowNumber())))
        };
        on_main_thread(number).ok()??.try_into().ok()
    }

    fn present(&mut self, count: usize) -> Result<()> {
        on_main_thread(move || {
            let spare = PANES.with_borrow_mut(|panes| panes.split_off(count.min(panes.len())));
            spare.iter().for_each(|(window, _)| window.close());
            // AppKit would wait for the end of this turn of the loop.
            objc2_quartz_core::CATransaction::flush();
            Ok(())
        })
    }
}

fn create(main: MainThreadMarker, frame: NSRect) -> Pane {
    let (style, backing) = (NSWindowStyleMask::Borderless, NSBackingStoreType::Buffered);
    // SAFETY: the window is told not to release itself on closing, so `Retained` is its one owner.
    let window = unsafe {
        let window = NSWindow::initWithContentRect_styleMask_backing_defer(
            NSWindow::alloc(main),
            frame,
            style,
            backing,
            false,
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
    window.setCollectionBehavior(
        NSWindowCollectionBehavior::CanJoinAllSpaces
            | NSWindowCollectionBehavior::FullScreenAuxiliary
            | NSWindowCollectionBehavior::Stationary
            | NSWindowCollectionBehavior::IgnoresCycle,
    );
    let view = NSImageView::new(main);
    window.setContentView(Some(&view));
    (window, view)
}

fn image(picture: &Pixmap, points: NSSize) -> Result<Retained<NSImage>> {
    let (width, height) = (picture.width() as isize, picture.height() as isize);
    // SAFETY: given no planes, AppKit allocates the rows itself, as premultiplied RGBA of just the picture's length.
    let bitmap = unsafe {
        let bitmap = NSBitmapImageRep::initWithBitmapDataPlanes_pixelsWide_pixelsHigh_bitsPerSample_samplesPerPixel_hasAlpha_isPlanar_colorSpaceName_bytesPerRow_bitsPerPixel(
            NSBitmapImageRep::alloc(), std::ptr::null_mut(), width, height, 8, 4, true, false, NSDeviceRGBColorSpace,
            width * 4, 32,
        );
        let bitmap = bitmap
            .filter(|bitmap| !bitmap.bitmapData().is_null())
            .context("macOS would not make an image.")?;
        std::ptr::copy_nonoverlapping(
            picture.data().as_ptr(),
            bitmap.bitmapData(),
            picture.data().len(),
        );
        bitmap
    };
    bitmap.setSize(points);
    let image = NSImage::initWithSize(NSImage::alloc(), points);
    image.addRepresentation(&bitmap);
    Ok(image)
}
