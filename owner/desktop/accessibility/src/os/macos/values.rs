//! Between Core Foundation's untyped values and ours. Each is checked for its type.

use std::ptr::NonNull;

use objc2_application_services::{AXUIElement, AXValue, AXValueType};
use objc2_core_foundation::{
    CFArray, CFBoolean, CFNumber, CFRange, CFRetained, CFString, CFType, CGPoint, CGSize, Type,
};

use super::element::Ax;
use crate::os::macos_rules::element::Value;

/// In UTF-16 units, and more than any caller asks for.
const LONGEST_TEXT: isize = 1 << 24;

pub fn items(array: &CFArray) -> Vec<CFRetained<CFType>> {
    // SAFETY: the arrays of accessibility and of the window server hold objects.
    unsafe { array.cast_unchecked::<CFType>() }.to_vec()
}

/// By way of UTF-16, since an application's string may hold half a surrogate pair.
pub fn text(string: &CFString) -> String {
    let length = string.length().clamp(0, LONGEST_TEXT);
    let mut units = vec![0; length.unsigned_abs()];
    // SAFETY: the range lies within the string, and the buffer is as long.
    unsafe { string.characters(CFRange { location: 0, length }, units.as_mut_ptr()) };
    String::from_utf16_lossy(&units)
}

/// Lists are read in parts, and not through this.
pub fn decode(value: &CFType) -> Value<Ax> {
    if let Some(string) = value.downcast_ref::<CFString>() {
        Value::Text(text(string))
    } else if let Some(flag) = value.downcast_ref::<CFBoolean>() {
        Value::Flag(flag.as_bool())
    } else if let Some(number) = value.downcast_ref::<CFNumber>() {
        number.as_f64().map_or(Value::Missing, Value::Number)
    } else if let Some(element) = value.downcast_ref::<AXUIElement>() {
        Value::Element(Ax::new(element.retain()))
    } else {
        // SAFETY: each type is the one that its tag names.
        let (position, size) = unsafe {
            (
                unpack::<CGPoint>(value, AXValueType::CGPoint),
                unpack::<CGSize>(value, AXValueType::CGSize),
            )
        };
        let position = position.map(|position| Value::Pair(position.x, position.y));
        position
            .or(size.map(|size| Value::Pair(size.width, size.height)))
            .unwrap_or(Value::Missing)
    }
}

/// In a batch, an attribute that could not be read is an error code in its place.
pub fn error_code(value: &CFType) -> Option<i32> {
    // SAFETY: an `AXError` is a 32-bit integer.
    unsafe { unpack(value, AXValueType::AXError) }
}

/// # Safety
///
/// `T` must have the layout that `tag` names.
unsafe fn unpack<T: Default>(value: &CFType, tag: AXValueType) -> Option<T> {
    let (value, mut content) = (value.downcast_ref::<AXValue>()?, T::default());
    // SAFETY: it writes a `T`, and only if the value has that tag.
    unsafe { value.r#type() == tag && value.value(tag, NonNull::from(&mut content).cast()) }
        .then_some(content)
}

pub fn encode(value: &Value<Ax>) -> Option<CFRetained<CFType>> {
    let erased = |value: &CFType| Some(value.retain());
    match value {
        Value::Flag(flag) => erased(CFBoolean::new(*flag)),
        Value::Number(number) => erased(&CFNumber::new_f64(*number)),
        Value::Text(text) => erased(&CFString::from_str(text)),
        Value::Elements(elements) => erased(
            CFArray::from_objects(&elements.iter().map(Ax::raw).collect::<Vec<_>>()).as_opaque(),
        ),
        Value::Missing | Value::Pair(..) | Value::Element(_) => None,
    }
}
