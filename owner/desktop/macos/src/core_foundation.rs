//! The reading of Core Foundation's untyped values, each of which is checked for its type.

use objc2_core_foundation::{
    CFArray, CFBoolean, CFDictionary, CFNumber, CFRange, CFRetained, CFString, CFType, ConcreteType,
};

/// A dictionary from the system, with strings for keys and objects for values.
pub struct PropertyList(CFRetained<CFDictionary>);

impl PropertyList {
    /// Wraps a dictionary.
    ///
    /// # Safety
    ///
    /// Its keys must be strings, and its values Core Foundation objects.
    pub unsafe fn new(dictionary: CFRetained<CFDictionary>) -> Self {
        Self(dictionary)
    }

    /// Returns the value of `key`, or `None` if that is missing or of another type.
    pub fn get<T: ConcreteType>(&self, key: &'static str) -> Option<CFRetained<T>> {
        // SAFETY: the caller of `new` vouched for these types.
        let dictionary = unsafe { self.0.cast_unchecked::<CFString, CFType>() };
        let value = dictionary.get(&CFString::from_static_str(key))?;
        value.downcast().ok()
    }

    /// Returns the value of `key`, if it is a number that fits in a `T`.
    pub fn integer<T: TryFrom<i64>>(&self, key: &'static str) -> Option<T> {
        let number = self.get::<CFNumber>(key)?.as_i64()?;
        number.try_into().ok()
    }

    /// Returns the value of `key`, which the system gives as a boolean or as a number.
    pub fn flag(&self, key: &'static str) -> Option<bool> {
        if let Some(flag) = self.get::<CFBoolean>(key) {
            return Some(flag.as_bool());
        }
        let number: i64 = self.integer(key)?;
        Some(number != 0)
    }
}

/// Returns the items of an array.
///
/// # Safety
///
/// The array must hold Core Foundation objects.
pub unsafe fn items(array: &CFArray) -> Vec<CFRetained<CFType>> {
    // SAFETY: the caller vouches for the items.
    unsafe { array.cast_unchecked::<CFType>() }.to_vec()
}

/// Copies up to `max_units` UTF-16 units of a string.
///
/// It goes by way of UTF-16 because an application's string may hold half a surrogate pair.
pub fn text(string: &CFString, max_units: usize) -> String {
    let length = usize::try_from(string.length()).unwrap_or(0).min(max_units);
    let range = CFRange { location: 0, length: length.cast_signed() };
    let mut units = vec![0; length];
    // SAFETY: the range lies within the string, and the buffer is as long as the range.
    unsafe { string.characters(range, units.as_mut_ptr()) };
    String::from_utf16_lossy(&units)
}
