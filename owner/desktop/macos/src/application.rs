//! This process as an AppKit application, whose event loop serves its windows and menus.

use objc2::MainThreadMarker;
use objc2::rc::Retained;
use objc2_app_kit::{
    NSApplication, NSApplicationActivationPolicy, NSEvent, NSEventModifierFlags, NSEventType,
};

use crate::geometry::Point;

/// The process's one application object.
pub struct Application(Retained<NSApplication>);

impl Application {
    /// Returns the application, which AppKit creates on first use.
    pub fn shared(main: MainThreadMarker) -> Self {
        Self(NSApplication::sharedApplication(main))
    }

    /// Keeps the application out of the Dock, while it can still show windows and a status item.
    pub fn hide_from_dock(&self) {
        self.0.setActivationPolicy(NSApplicationActivationPolicy::Accessory);
    }

    /// Handles events and the main thread's jobs until one of them calls [`Self::stop`].
    pub fn run(&self) {
        self.0.run();
    }

    /// Ends [`Self::run`].
    pub fn stop(&self) {
        self.0.stop(None);
        // The loop notices a stop only after an event.
        if let Some(event) = wake_up_event() {
            let at_front_of_queue = true;
            self.0.postEvent_atStart(&event, at_front_of_queue);
        }
    }
}

/// Makes an event that only wakes the loop. Its time, window, subtype and data are all zero.
fn wake_up_event() -> Option<Retained<NSEvent>> {
    NSEvent::otherEventWithType_location_modifierFlags_timestamp_windowNumber_context_subtype_data1_data2(
        NSEventType::ApplicationDefined,
        Point::ZERO,
        NSEventModifierFlags::empty(),
        0.0,
        0,
        None,
        0,
        0,
        0,
    )
}
