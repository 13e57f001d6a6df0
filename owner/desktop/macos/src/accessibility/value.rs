//! The value of an attribute, whose type only the application knows.

use std::ptr::NonNull;

use objc2_application_services::{AXValue, AXValueType};
use objc2_core_foundation::{
    CFArray, CFBoolean, CFNumber, CFRange, CFRetained, CFString, CFType, Type,
};

use super::error::AxError;
use crate::core_foundation;
use crate::geometry::{Point, Size};

/// An attribute's value. Each `as_` method returns `None` if the value has another type.
pub struct Value(pub(super) CFRetained<CFType>);

impl Value {
    /// Makes a boolean.
    pub fn flag(flag: bool) -> Self {
        Self::retaining(CFBoolean::new(flag))
    }

    /// Makes a number.
    pub fn number(number: f64) -> Self {
        Self::retaining(&CFNumber::new_f64(number))
    }

    /// Makes a string.
    pub fn text(text: &str) -> Self {
        Self::retaining(&CFString::from_str(text))
    }

    /// Makes a position, unless macOS refuses to.
    pub fn point(point: Point) -> Option<Self> {
        // SAFETY: the tag names the type of the content.
        unsafe { Self::pack(point, AXValueType::CGPoint) }
    }

    /// Makes a size, unless macOS refuses to.
    pub fn size(size: Size) -> Option<Self> {
        // SAFETY: the tag names the type of the content.
        unsafe { Self::pack(size, AXValueType::CGSize) }
    }

    pub(super) fn range(range: CFRange) -> Option<Self> {
        // SAFETY: the tag names the type of the content.
        unsafe { Self::pack(range, AXValueType::CFRange) }
    }

    pub(super) fn retaining(object: &CFType) -> Self {
        Self(object.retain())
    }

    /// Reads a boolean.
    pub fn as_flag(&self) -> Option<bool> {
        Some(self.0.downcast_ref::<CFBoolean>()?.as_bool())
    }

    /// Reads a number.
    pub fn as_number(&self) -> Option<f64> {
        self.0.downcast_ref::<CFNumber>()?.as_f64()
    }

    /// Reads up to `max_units` UTF-16 units of a string.
    pub fn as_text(&self, max_units: usize) -> Option<String> {
        let string = self.0.downcast_ref::<CFString>()?;
        Some(core_foundation::text(string, max_units))
    }

    /// Reads a position.
    pub fn as_point(&self) -> Option<Point> {
        // SAFETY: the tag names the type that is returned.
        unsafe { self.unpack(AXValueType::CGPoint) }
    }

    /// Reads a size.
    pub fn as_size(&self) -> Option<Size> {
        // SAFETY: the tag names the type that is returned.
        unsafe { self.unpack(AXValueType::CGSize) }
    }

    /// Reads the error that takes the place of an unreadable attribute, when several attributes are
    /// read at once.
    pub fn as_error(&self) -> Option<AxError> {
        // SAFETY: the tag names a 32-bit integer.
        let code: i32 = unsafe { self.unpack(AXValueType::AXError) }?;
        Some(AxError(code))
    }

    /// Reads the items of a list.
    pub fn as_list(&self) -> Option<Vec<Self>> {
        let array = self.0.downcast_ref::<CFArray>()?;
        // SAFETY: every array of the accessibility API holds objects.
        let items = unsafe { core_foundation::items(array) };
        Some(items.into_iter().map(Self).collect())
    }

    /// Wraps a plain structure.
    ///
    /// # Safety
    ///
    /// `T` must have the layout that `tag` names.
    unsafe fn pack<T>(mut content: T, tag: AXValueType) -> Option<Self> {
        // SAFETY: the caller vouches for the type, and the content is copied.
        let value = unsafe { AXValue::new(tag, NonNull::from(&mut content).cast()) }?;
        Some(Self::retaining(&value))
    }

    /// Copies a plain structure out, if the value has that tag.
    ///
    /// # Safety
    ///
    /// `T` must have the layout that `tag` names.
    unsafe fn unpack<T: Default>(&self, tag: AXValueType) -> Option<T> {
        let value = self.0.downcast_ref::<AXValue>()?;
        // SAFETY: the value is live.
        let actual_tag = unsafe { value.r#type() };
        if actual_tag != tag {
            return None;
        }

        let mut content = T::default();
        // SAFETY: the caller vouches for the type, and `content` is writable.
        let is_read = unsafe { value.value(tag, NonNull::from(&mut content).cast()) };
        if is_read { Some(content) } else { None }
    }
}
