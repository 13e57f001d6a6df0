//! The main thread, which AppKit demands.

use std::sync::mpsc;

use anyhow::{Context, Result, anyhow};
use dispatch2::DispatchQueue;
use objc2::MainThreadMarker;
use objc2::rc::autoreleasepool;
use objc2_app_kit::{
    NSApplication, NSApplicationActivationPolicy, NSEvent, NSEventModifierFlags, NSEventType,
};
use objc2_foundation::NSPoint;

pub fn beside_event_loop(work: fn() -> Result<()>) -> Result<()> {
    let application = NSApplication::sharedApplication(marker()?);
    application.setActivationPolicy(NSApplicationActivationPolicy::Accessory);
    let worker = std::thread::Builder::new().name("orders".into()).spawn(move || {
        let outcome = std::panic::catch_unwind(work);
        _ = on_main_thread(stop);
        outcome.ok()
    })?;
    application.run();
    worker
        .join()
        .ok()
        .flatten()
        .ok_or_else(|| anyhow!("the thread that reads orders failed"))?
}

pub fn on_main_thread<T: Send + 'static>(
    job: impl FnOnce() -> Result<T> + Send + 'static,
) -> Result<T> {
    let (sender, outcome) = mpsc::channel();
    DispatchQueue::main().exec_async(move || _ = sender.send(autoreleasepool(|_| job())));
    outcome.recv()?
}

pub fn marker() -> Result<MainThreadMarker> {
    MainThreadMarker::new().context("AppKit needs the main thread.")
}

fn stop() -> Result<()> {
    crate::os::native_tray::remove();
    let application = NSApplication::sharedApplication(marker()?);
    application.stop(None);
    // The loop notices a stop only after an event.
    let nudge =
        NSEvent::otherEventWithType_location_modifierFlags_timestamp_windowNumber_context_subtype_data1_data2(
            NSEventType::ApplicationDefined,
            NSPoint::ZERO,
            NSEventModifierFlags::empty(),
            0.0,
            0,
            None,
            0,
            0,
            0,
        );
    nudge.inspect(|nudge| application.postEvent_atStart(nudge, true));
    Ok(())
}
