//! Comparison of names that people spell in different ways.

use std::cmp::Ordering;

/// Orders names as people expect: `R2` comes before `R10`, and letter case is ignored.
pub fn natural_order(left: &str, right: &str) -> Ordering {
    natord::compare_ignore_case(left, right)
}

/// Returns only the letters and digits of `text`, in upper case, so that `Do-not_fit` and
/// `DO NOT FIT` compare equal.
pub(crate) fn normalize(text: &str) -> String {
    text.to_uppercase().replace(|c: char| !c.is_alphanumeric(), "")
}
