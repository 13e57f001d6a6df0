//! The connection to UI Automation, through which elements are found.
//!
//! An element is UI Automation's handle for a control. An apartment is COM's rule for which threads
//! may call an object. Any thread may call the objects of the multithreaded apartment.

use std::time::Duration;

use adom_os::win32::Apartment;
use windows::Win32::System::Com::{CLSCTX_INPROC_SERVER, CoCreateInstance, CoIncrementMTAUsage};
use windows::Win32::System::Variant::VARIANT;
use windows::Win32::UI::Accessibility::{
    AccessibleObjectFromEvent, CUIAutomation8, IAccessible, IUIAutomation2,
    IUIAutomationCacheRequest, IUIAutomationElement, IUIAutomationTreeWalker,
};
use windows::Win32::UI::WindowsAndMessaging::STATE_SYSTEM_FOCUSED;
use windows::core::Result;

use super::element::Element;
use super::property::Property;
use crate::window::Window;

/// The current thread's membership of COM's multithreaded apartment, which ends when dropped.
pub struct SharedApartment {
    _apartment: Apartment,
}

impl SharedApartment {
    /// Enters the apartment. This fails on a thread that is in an apartment of its own.
    pub fn enter() -> Result<Self> {
        // SAFETY: each object of this module comes from a `Client`, which keeps the apartment
        // alive.
        let apartment = unsafe { Apartment::enter_multithreaded() }?;
        Ok(Self { _apartment: apartment })
    }
}

/// A connection to UI Automation. Each element that it returns comes with the same properties.
///
/// Its methods return `Ok(None)` where there is no such element.
pub struct Client {
    automation: IUIAutomation2,
    /// This steps through the tree of elements, and skips those that only serve the layout.
    walker: IUIAutomationTreeWalker,
    /// The list of the properties that are fetched along with each element.
    properties: IUIAutomationCacheRequest,
}

// SAFETY: `new` makes these objects in the multithreaded apartment, and keeps that alive for good.
// Any thread may call an object of that apartment.
unsafe impl Send for Client {}
// SAFETY: as for `Send`.
unsafe impl Sync for Client {}

impl Client {
    /// Connects. No call will wait longer than `timeout`, or move the focus by itself.
    ///
    /// Call it on one thread at a time: UI Automation fails if two threads start it at once.
    pub fn new(timeout: Duration, cached_properties: &[Property]) -> Result<Self> {
        let _apartment = SharedApartment::enter()?;
        let milliseconds = timeout.as_millis() as u32;

        // SAFETY: the calls take only numbers, on a thread in the multithreaded apartment.
        unsafe {
            let automation: IUIAutomation2 =
                CoCreateInstance(&CUIAutomation8, None, CLSCTX_INPROC_SERVER)?;
            automation.SetConnectionTimeout(milliseconds)?;
            automation.SetTransactionTimeout(milliseconds)?;
            automation.SetAutoSetFocus(false)?;

            let walker = automation.ControlViewWalker()?;
            let properties = automation.CreateCacheRequest()?;
            for &property in cached_properties {
                properties.AddProperty(property)?;
            }

            // This keeps the apartment alive for good. Otherwise it would end when its last thread
            // leaves, and the elements would stop working.
            CoIncrementMTAUsage()?;
            Ok(Self { automation, walker, properties })
        }
    }

    /// Finds the element of a whole window.
    pub fn element_of_window(&self, window: Window) -> Result<Option<Element>> {
        // SAFETY: the objects are live, and the call takes any window handle.
        optional(unsafe {
            self.automation
                .ElementFromHandleBuildCache(window.raw(), &self.properties)
        })
    }

    /// Finds the element that has the keyboard, in whatever application.
    pub fn focused_element(&self) -> Result<Option<Element>> {
        // SAFETY: the objects are live.
        optional(unsafe { self.automation.GetFocusedElementBuildCache(&self.properties) })
    }

    /// Fetches an element's properties again.
    pub fn refreshed(&self, element: &Element) -> Result<Option<Element>> {
        // SAFETY: the objects are live.
        optional(unsafe { element.0.BuildUpdatedCache(&self.properties) })
    }

    /// Finds the first control inside `parent`.
    pub fn first_child(&self, parent: &Element) -> Result<Option<Element>> {
        // SAFETY: the objects are live.
        optional(unsafe {
            self.walker
                .GetFirstChildElementBuildCache(&parent.0, &self.properties)
        })
    }

    /// Finds the control that follows `element` in its parent.
    pub fn next_sibling(&self, element: &Element) -> Result<Option<Element>> {
        // SAFETY: the objects are live.
        optional(unsafe {
            self.walker
                .GetNextSiblingElementBuildCache(&element.0, &self.properties)
        })
    }

    /// Finds the object that a [`WinEvent`](crate::events::WinEvent) names, if it still exists.
    pub fn event_source(&self, window: Window, object: i32, child: i32) -> Option<EventSource> {
        let mut container = None;
        let mut child_id = VARIANT::default();
        // SAFETY: the call takes any window handle, and the pointers are to locals.
        let outcome = unsafe {
            AccessibleObjectFromEvent(
                window.raw(),
                object.cast_unsigned(),
                child.cast_unsigned(),
                &raw mut container,
                &raw mut child_id,
            )
        };
        outcome.ok()?;
        Some(EventSource { container: container?, child_id })
    }

    /// Finds the element for an event's source.
    ///
    /// UI Automation refuses an object that the system made on a control's behalf, as it does for
    /// classic lists and for XAML.
    pub fn element_of_source(&self, source: &EventSource) -> Result<Option<Element>> {
        let child_id = i32::try_from(&source.child_id)?;
        // SAFETY: the objects are live.
        optional(unsafe {
            self.automation.ElementFromIAccessibleBuildCache(
                &source.container,
                child_id,
                &self.properties,
            )
        })
    }
}

/// The source of an event, as the older Active Accessibility API describes it.
pub struct EventSource {
    container: IAccessible,
    child_id: VARIANT,
}

impl EventSource {
    /// Asks whether the source has the keyboard.
    pub fn has_focus(&self) -> Result<bool> {
        // SAFETY: the objects are live.
        let state = unsafe { self.container.get_accState(&self.child_id) }?;
        let flags = i32::try_from(&state)?.cast_unsigned();
        Ok(flags & STATE_SYSTEM_FOCUSED != 0)
    }
}

/// Distinguishes "no element" from a failure. The bindings give "no element" as an error whose code
/// means success.
fn optional(answer: Result<IUIAutomationElement>) -> Result<Option<Element>> {
    match answer {
        Ok(element) => Ok(Some(Element(element))),
        Err(error) if error.code().is_ok() => Ok(None),
        Err(error) => Err(error),
    }
}
