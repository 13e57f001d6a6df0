//! Reading Core Foundation's untyped values, each checked for its type.

use objc2_core_foundation::{
    CFArray, CFBoolean, CFDictionary, CFNumber, CFRange, CFRetained, CFString, CFType, CGRect,
    ConcreteType,
};

use crate::Rect;
use crate::os::macos_rules::grid::rounded;

const LONGEST_TEXT: isize = 4096;

pub fn entry<T: ConcreteType>(
    dictionary: &CFDictionary,
    key: &'static str,
) -> Option<CFRetained<T>> {
    // SAFETY: the system's dictionaries are property lists, with strings for keys and objects for values.
    let dictionary = unsafe { dictionary.cast_unchecked::<CFString, CFType>() };
    dictionary.get(&CFString::from_static_str(key))?.downcast().ok()
}

pub fn integer(dictionary: &CFDictionary, key: &'static str) -> Option<i64> {
    entry::<CFNumber>(dictionary, key)?.as_i64()
}

pub fn flag(dictionary: &CFDictionary, key: &'static str) -> Option<bool> {
    entry::<CFBoolean>(dictionary, key)
        .map(|flag| flag.as_bool())
        .or_else(|| Some(integer(dictionary, key)? != 0))
}

pub fn items<T: ConcreteType>(array: &CFArray) -> Vec<CFRetained<T>> {
    // SAFETY: the arrays of the window server and of accessibility hold objects.
    let array = unsafe { array.cast_unchecked::<CFType>() };
    array.iter().filter_map(|item| item.downcast().ok()).collect()
}

/// By way of UTF-16, since an application's string may hold half a surrogate pair.
pub fn text(string: &CFString) -> String {
    let length = string.length().clamp(0, LONGEST_TEXT);
    let mut units = vec![0; length.unsigned_abs()];
    // SAFETY: the range lies within the string, and the buffer is as long.
    unsafe { string.characters(CFRange { location: 0, length }, units.as_mut_ptr()) };
    String::from_utf16_lossy(&units)
}

pub fn rect(CGRect { origin, size }: CGRect) -> Rect {
    rounded(origin.x, origin.y, size.width, size.height)
}
