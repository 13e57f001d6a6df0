//! The notifications by which an application reports changes to its elements.

use std::ffi::c_void;
use std::ptr::{self, NonNull};
use std::rc::Rc;
use std::time::Duration;

use objc2_application_services::{AXObserver, AXUIElement};
use objc2_core_foundation::{CFRetained, CFRunLoop, CFString, Type};

use super::element::Element;
use super::error::AxError;
use crate::{core_foundation, run_loop};

/// A notification's name is cut to this many UTF-16 units.
const MAX_NAME_UNITS: usize = 256;

/// Takes a notification's name, and the element that it is about.
type Handler = Rc<dyn Fn(&str, Element)>;

/// What the callback needs, which macOS hands back to it as a pointer.
struct Context {
    handler: Handler,
    element_timeout: Duration,
}

/// A listener to one application, which stays on its thread and stops when it is dropped.
pub struct Observer {
    /// Dropping this field stops the callbacks, which use `context`. So it is declared first, in
    /// order to be dropped first.
    observer: CFRetained<AXObserver>,
    context: Rc<Context>,
}

impl Observer {
    /// Makes an observer that has no subscription yet, unless macOS refuses to.
    ///
    /// `handler` gets each notification's name, and its element with a timeout of
    /// `element_timeout`.
    pub fn new(
        pid: i32,
        element_timeout: Duration,
        handler: impl Fn(&str, Element) + 'static,
    ) -> Option<Self> {
        let mut created = ptr::null_mut();
        // SAFETY: `created` is writable, and `subscribe` gives the callback the context it expects.
        let status =
            unsafe { AXObserver::create(pid, Some(on_notification), NonNull::from(&mut created)) };
        AxError::check(status).ok()?;
        // SAFETY: what a Create function returns is ours to release.
        let observer = unsafe { CFRetained::from_raw(NonNull::new(created)?) };

        let context = Rc::new(Context { handler: Rc::new(handler), element_timeout });
        Some(Self { observer, context })
    }

    /// Asks for one kind of notification about `element` and everything inside it.
    pub fn subscribe(&self, element: &Element, notification: &'static str) -> Result<(), AxError> {
        let name = CFString::from_static_str(notification);
        let context = Rc::as_ptr(&self.context).cast_mut().cast();
        // SAFETY: only this thread's run loop uses the context, and only while the observer lives.
        AxError::check(unsafe { self.observer.add_notification(&element.0, &name, context) })
    }

    /// Has this thread's [run loop](crate::run_loop) deliver the notifications.
    ///
    /// Returns `false` if the thread has no run loop.
    pub fn start(&self) -> bool {
        let Some(current) = CFRunLoop::current() else { return false };
        // SAFETY: the observer is live.
        let source = unsafe { self.observer.run_loop_source() };
        current.add_source(Some(&source), run_loop::default_mode());
        true
    }
}

/// Passes a notification to its handler.
///
/// # Safety
///
/// `context` must point to a live [`Context`], and the other arguments to live objects.
unsafe extern "C-unwind" fn on_notification(
    _observer: NonNull<AXObserver>,
    element: NonNull<AXUIElement>,
    name: NonNull<CFString>,
    context: *mut c_void,
) {
    // SAFETY: the caller vouches for the pointer.
    let context = unsafe { &*context.cast::<Context>() };
    // SAFETY: the caller vouches for the pointer.
    let element = Element::new(unsafe { element.as_ref() }.retain(), context.element_timeout);
    // SAFETY: the caller vouches for the pointer.
    let name = core_foundation::text(unsafe { name.as_ref() }, MAX_NAME_UNITS);

    // This clone keeps the handler alive even if it drops its own observer.
    let handler = Rc::clone(&context.handler);
    handler(&name, element);
}
