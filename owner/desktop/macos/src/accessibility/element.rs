//! An application, a window or a control in another process.
//!
//! In Apple's naming, a Copy function is one that hands its caller an object to release.

use std::ptr::{self, NonNull};
use std::time::Duration;

use objc2_application_services::{AXCopyMultipleAttributeOptions, AXError, AXUIElement};
use objc2_core_foundation::{CFArray, CFRange, CFRetained, CFString, CFType, Type};

use super::error::AxError;
use super::value::Value;
use crate::geometry::Point;
use crate::private_symbols::GET_WINDOW;

type Result<T> = std::result::Result<T, AxError>;

/// A reference to something in another application. Two are equal if they stand for the same thing.
///
/// Each constructor takes the timeout of the requests that go through this reference.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Element(pub(super) CFRetained<AXUIElement>);

// SAFETY: an element is a token for something in another process. It is tied to no thread, and is
// not changed once it has been given its timeout.
unsafe impl Send for Element {}
// SAFETY: as for `Send`.
unsafe impl Sync for Element {}

impl Element {
    pub(super) fn new(element: CFRetained<AXUIElement>, timeout: Duration) -> Self {
        // SAFETY: the element is live, and the timeout is not negative.
        unsafe { element.set_messaging_timeout(timeout.as_secs_f32()) };
        Self(element)
    }

    /// Returns the element of the whole system. Its timeout becomes the default of this process.
    pub fn system_wide(timeout: Duration) -> Self {
        // SAFETY: the call has no preconditions.
        Self::new(unsafe { AXUIElement::new_system_wide() }, timeout)
    }

    /// Returns the element of an application. The bindings panic if macOS makes none for `pid`.
    pub fn application(pid: i32, timeout: Duration) -> Self {
        // SAFETY: the call takes any process id.
        Self::new(unsafe { AXUIElement::new_application(pid) }, timeout)
    }

    /// Returns the element that an attribute's value holds, if it holds one.
    pub fn from_value(value: &Value, timeout: Duration) -> Option<Self> {
        let element = value.0.downcast_ref::<AXUIElement>()?;
        Some(Self::new(element.retain(), timeout))
    }

    /// Turns a list of elements into an attribute's value.
    pub fn list_value<'a>(elements: impl IntoIterator<Item = &'a Self>) -> Value {
        let objects: Vec<&AXUIElement> = elements.into_iter().map(|element| &*element.0).collect();
        Value::retaining(CFArray::from_objects(&objects).as_opaque())
    }

    /// Returns the element's process. This sends no message.
    pub fn pid(&self) -> Option<i32> {
        let mut pid = 0;
        // SAFETY: `pid` is writable.
        let status = unsafe { self.0.pid(NonNull::from(&mut pid)) };
        if status == AXError::Success { Some(pid) } else { None }
    }

    /// Says whether this macOS still has the private function behind [`Self::window_number`].
    pub fn can_read_window_numbers() -> bool {
        GET_WINDOW.is_some()
    }

    /// Asks for the window server's number of the element's window, if there is one.
    pub fn window_number(&self) -> Result<Option<u32>> {
        let Some(get_window) = *GET_WINDOW else { return Ok(None) };
        let mut number = 0;
        // SAFETY: both references outlive the call.
        AxError::check(unsafe { get_window(&self.0, &mut number) })?;
        Ok(if number == 0 { None } else { Some(number) })
    }

    /// Asks for the innermost element at a point on the screen.
    pub fn element_at(&self, point: Point) -> Result<Option<Value>> {
        let x = point.x as f32;
        let y = point.y as f32;
        // SAFETY: this is a Copy function.
        unsafe { copy(|out| self.0.copy_element_at_position(x, y, out)) }
    }

    /// Reads one attribute.
    pub fn attribute(&self, name: &'static str) -> Result<Option<Value>> {
        let name = CFString::from_static_str(name);
        // SAFETY: this is a Copy function.
        unsafe { copy(|out| self.0.copy_attribute_value(&name, out)) }
    }

    /// Reads several attributes with one message, as a list in the order of `names`.
    ///
    /// An attribute that cannot be read has an [error](Value::as_error) in its place.
    pub fn attributes<const N: usize>(&self, names: [&'static str; N]) -> Result<Option<Value>> {
        let names = CFArray::from_retained_objects(&names.map(CFString::from_static_str));
        let continue_on_error = AXCopyMultipleAttributeOptions::empty();
        // SAFETY: this is a Copy function, and the array holds strings.
        unsafe {
            copy(|out| {
                self.0
                    .copy_multiple_attribute_values(names.as_opaque(), continue_on_error, out)
            })
        }
    }

    /// Reads up to `max_count` items of a list attribute. Fails if `start` is past its end.
    pub fn attribute_items(
        &self,
        name: &'static str,
        start: usize,
        max_count: usize,
    ) -> Result<Option<Value>> {
        let name = CFString::from_static_str(name);
        // SAFETY: this is a Copy function, which checks the start and shortens the count.
        unsafe {
            copy(|out| {
                self.0
                    .copy_attribute_values(&name, to_cf_index(start), to_cf_index(max_count), out)
            })
        }
    }

    /// Asks how many items an attribute that is a list has.
    pub fn attribute_count(&self, name: &'static str) -> Result<Option<usize>> {
        let name = CFString::from_static_str(name);
        let mut count = 0;
        // SAFETY: `count` is writable.
        AxError::check(unsafe { self.0.attribute_value_count(&name, NonNull::from(&mut count)) })?;
        Ok(count.try_into().ok())
    }

    /// Reads the first `units` UTF-16 units of the element's text, which must have that many.
    pub fn text_start(&self, units: usize) -> Result<Option<Value>> {
        let name = CFString::from_static_str("AXStringForRange");
        let Some(range) = Value::range(CFRange { location: 0, length: to_cf_index(units) }) else {
            return Ok(None);
        };
        // SAFETY: this is a Copy function, and the attribute's parameter is a range.
        unsafe { copy(|out| self.0.copy_parameterized_attribute_value(&name, &range.0, out)) }
    }

    /// Asks for the list of the names of the element's attributes.
    pub fn attribute_names(&self) -> Result<Option<Value>> {
        // SAFETY: this is a Copy function.
        unsafe { copy(|out| self.0.copy_attribute_names(out)) }
    }

    /// Asks for the list of the names of the element's actions.
    pub fn action_names(&self) -> Result<Option<Value>> {
        // SAFETY: this is a Copy function.
        unsafe { copy(|out| self.0.copy_action_names(out)) }
    }

    /// Asks whether an attribute can be written.
    pub fn is_settable(&self, name: &'static str) -> Result<bool> {
        let name = CFString::from_static_str(name);
        let mut answer = 0;
        // SAFETY: `answer` is writable.
        AxError::check(unsafe { self.0.is_attribute_settable(&name, NonNull::from(&mut answer)) })?;
        Ok(answer != 0)
    }

    /// Writes an attribute. An application may ignore the write and still report success.
    pub fn set_attribute(&self, name: &'static str, value: &Value) -> Result<()> {
        let name = CFString::from_static_str(name);
        // SAFETY: the value is only sent to the application, which checks its type.
        AxError::check(unsafe { self.0.set_attribute_value(&name, &value.0) })
    }

    /// Carries out an action. The application never answers an action that opens a menu or a modal
    /// dialog, or that makes it quit.
    pub fn perform(&self, action: &'static str) -> Result<()> {
        let action = CFString::from_static_str(action);
        // SAFETY: the element and the name are live.
        AxError::check(unsafe { self.0.perform_action(&action) })
    }
}

/// Makes a request that returns an object through a pointer, and takes ownership of the object.
///
/// # Safety
///
/// `request` must be a Copy function: on success it leaves null, or an object for us to release.
unsafe fn copy<T: Type + AsRef<CFType>>(
    request: impl FnOnce(NonNull<*const T>) -> AXError,
) -> Result<Option<Value>> {
    let mut copied = ptr::null();
    AxError::check(request(NonNull::from(&mut copied)))?;

    let Some(copied) = NonNull::new(copied.cast_mut()) else { return Ok(None) };
    // SAFETY: the caller vouches that the object is ours. Every such object is a `CFType`.
    let object = unsafe { CFRetained::from_raw(copied.cast::<CFType>()) };
    Ok(Some(Value(object)))
}

/// Converts an index or a count to Core Foundation's type. The number is capped, because it travels
/// to the application in 32 bits.
fn to_cf_index(number: usize) -> isize {
    number.min(i32::MAX as usize).cast_signed()
}
