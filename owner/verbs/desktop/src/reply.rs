//! Helpers that keep replies short.

use adom_protocol::text::clipped;

const MAX_TITLE_BYTES: usize = 300;

/// Tells serde's `skip_serializing_if` to leave out a flag that is not set.
pub fn is_false(flag: &bool) -> bool {
    !flag
}

/// Returns `None` for 0, so that a reply leaves the count out.
pub fn nonzero(count: usize) -> Option<usize> {
    if count > 0 { Some(count) } else { None }
}

/// Shortens a window's title, because an application can set a title of any length.
pub fn short_title(title: &str) -> String {
    clipped(title, MAX_TITLE_BYTES)
}
