//! One control of another application, with the properties that were fetched along with it.
//!
//! An apartment is COM's rule for which threads may call an object. Any thread may call the objects
//! of the multithreaded apartment.

use windows::Win32::System::Variant::{VARIANT, VariantToInt32Array};
use windows::Win32::UI::Accessibility::IUIAutomationElement;
use windows::core::{BSTR, Result};

use super::property::{Property, RUNTIME_ID};
use crate::geometry::Rect;

const MAX_RUNTIME_ID_LENGTH: usize = 32;

/// A reference to a control. Dropping the last clone may wait for the control's application.
///
/// The `cached_` methods read what was fetched with it, and never wait. They return `None` for a
/// property that was not fetched or has another type.
#[derive(Clone)]
pub struct Element(pub(super) IUIAutomationElement);

// SAFETY: elements come from a `Client`, so they live in the multithreaded apartment, which the
// client keeps alive for good. Any thread may call an object of that apartment.
unsafe impl Send for Element {}
// SAFETY: as for `Send`.
unsafe impl Sync for Element {}

impl Element {
    /// Reads a property that is true or false.
    pub fn cached_flag(&self, property: Property) -> Option<bool> {
        bool::try_from(&self.cached(property)).ok()
    }

    /// Reads a property that is a whole number.
    pub fn cached_integer(&self, property: Property) -> Option<i32> {
        i32::try_from(&self.cached(property)).ok()
    }

    /// Reads a property that is a real number.
    pub fn cached_number(&self, property: Property) -> Option<f64> {
        f64::try_from(&self.cached(property)).ok()
    }

    /// Reads a property that is a text.
    pub fn cached_text(&self, property: Property) -> Option<String> {
        let text = BSTR::try_from(&self.cached(property)).ok()?;
        Some(text.to_string())
    }

    /// Reads the numbers that identify the control while it exists. Some controls have none.
    pub fn cached_runtime_id(&self) -> Option<Vec<i32>> {
        let array = self.cached(RUNTIME_ID);
        let mut numbers = [0; MAX_RUNTIME_ID_LENGTH];
        let mut count = 0;
        // SAFETY: the pointers are to locals, and the buffer comes with its length.
        unsafe { VariantToInt32Array(&array, &mut numbers, &raw mut count) }.ok()?;
        Some(numbers.get(..count as usize)?.to_vec())
    }

    /// Reads the control's place on the screen.
    pub fn cached_rect(&self) -> Option<Rect> {
        // SAFETY: the element is live, and the call takes no arguments.
        let edges = unsafe { self.0.CachedBoundingRectangle() }.ok()?;
        Some(Rect::from_edges(edges))
    }

    /// Reads whether the control is a password field.
    pub fn cached_is_password(&self) -> Option<bool> {
        // SAFETY: the element is live, and the call takes no arguments.
        let is_password = unsafe { self.0.CachedIsPassword() }.ok()?;
        Some(is_password.as_bool())
    }

    fn cached(&self, property: Property) -> VARIANT {
        // SAFETY: the element is live, and the value that is returned frees itself.
        unsafe { self.0.GetCachedPropertyValue(property) }.unwrap_or_default()
    }

    /// Asks for the id of the control's process.
    pub fn process_id(&self) -> Result<u32> {
        // SAFETY: the element is live, and the call takes no arguments.
        let pid = unsafe { self.0.CurrentProcessId() }?;
        Ok(pid.cast_unsigned())
    }

    /// Gives the control the keyboard.
    pub fn focus(&self) -> Result<()> {
        // SAFETY: the element is live, and the call takes no arguments.
        unsafe { self.0.SetFocus() }
    }
}
