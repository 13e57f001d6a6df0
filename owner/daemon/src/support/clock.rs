//! The forms in which times are stored and shown.

use std::time::{Duration, SystemTime};

/// Converts a time to milliseconds since 1970, as the journal stores it.
pub fn to_millis(time: SystemTime) -> i64 {
    let since_1970 = time.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default();
    since_1970.as_millis() as i64
}

/// Converts milliseconds since 1970 back to a time.
pub fn from_millis(millis: i64) -> SystemTime {
    SystemTime::UNIX_EPOCH + Duration::from_millis(millis.max(0) as u64)
}

/// Formats a time as replies show it, such as `2027-01-02T11:52:21Z`.
pub fn timestamp(time: SystemTime) -> String {
    let timestamp = jiff::Timestamp::try_from(time).unwrap_or_default();
    // A precision of 0 leaves out the fraction of a second.
    format!("{timestamp:.0}")
}
