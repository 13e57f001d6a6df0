//! Writing times, durations and numbers as people say them.

use std::path::MAIN_SEPARATOR;

use adom_owner_api::GrantDuration;
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};

const MINUTES_PER_HOUR: i64 = 60;
const MINUTES_PER_DAY: i64 = 24 * MINUTES_PER_HOUR;

/// Writes a duration as `4:05` or `1:02:03`. A negative one is `0:00`.
pub fn clock(duration: SignedDuration) -> String {
    let total = duration.as_secs().max(0);
    let hours = total / 3600;
    let minutes = total / 60 % 60;
    let seconds = total % 60;
    if hours == 0 {
        return format!("{minutes}:{seconds:02}");
    }
    format!("{hours}:{minutes:02}:{seconds:02}")
}

/// Returns how long it is until a timestamp, or zero if that cannot be read.
pub fn time_until(timestamp: &str) -> SignedDuration {
    match timestamp.parse::<Timestamp>() {
        Ok(time) => time.duration_since(Timestamp::now()),
        Err(_) => SignedDuration::ZERO,
    }
}

/// Writes a number of seconds as `5 minutes`, `24 hours` or `3 days`.
pub fn rounded_duration(seconds: i64) -> String {
    // Minutes are rounded up, so that a time that has not run out is never shown as `0 minutes`.
    let minutes = (seconds.max(1) + 59) / 60;
    let rounded_to = |unit_minutes: i64| (minutes + unit_minutes / 2) / unit_minutes;
    if minutes < MINUTES_PER_HOUR {
        counted(minutes, "minute")
    } else if minutes <= 2 * MINUTES_PER_DAY {
        counted(rounded_to(MINUTES_PER_HOUR), "hour")
    } else {
        counted(rounded_to(MINUTES_PER_DAY), "day")
    }
}

fn counted(count: i64, unit: &str) -> String {
    let ending = if count == 1 { "" } else { "s" };
    format!("{count} {unit}{ending}")
}

/// Writes how long a grant lasts, as `for 1 hour` or `always`.
pub fn grant_duration(duration: GrantDuration) -> String {
    match duration {
        GrantDuration::For(length) => {
            let seconds = u32::try_from(length.as_secs()).unwrap_or(u32::MAX);
            format!("for {}", rounded_duration(seconds.into()))
        }
        GrantDuration::Always => "always".into(),
    }
}

/// Shortens the paths in a line of text by writing `~` for the home folder.
pub fn with_tilde(text: &str) -> String {
    let Ok(home) = adom_os::user_home_dir() else { return text.into() };
    // The leading space ensures that the home folder matches only at the start of a path.
    let spelt_out = format!(" {}{MAIN_SEPARATOR}", home.display());
    text.replace(&spelt_out, &format!(" ~{MAIN_SEPARATOR}"))
}

/// Writes a timestamp in local time. The date is left out if it is today's.
pub fn local_time(timestamp: &str) -> String {
    let Ok(time) = timestamp.parse::<Timestamp>() else { return timestamp.into() };
    let local = time.to_zoned_datetime(TimeZone::system());
    let is_today = local.date() == jiff::ZonedDateTime::now().date();
    let pattern = if is_today { "%H:%M:%S" } else { "%b %-d, %H:%M" };
    local.strftime(pattern).to_string()
}

/// Writes how long a call took, as `12 ms`, `1.5 s` or `2:03`.
pub fn call_duration(milliseconds: i64) -> String {
    match milliseconds {
        ..1000 => format!("{milliseconds} ms"),
        1000..60_000 => format!("{:.1} s", milliseconds as f64 / 1000.0),
        _ => clock(SignedDuration::from_millis(milliseconds)),
    }
}

/// Gives a text a capital first letter.
pub fn capitalized(text: &str) -> String {
    let mut letters = text.chars();
    let Some(first) = letters.next() else { return String::new() };
    format!("{}{}", first.to_uppercase(), letters.as_str())
}

/// Writes a code such as `timed_out` as `Timed out`.
pub fn as_words(code: &str) -> String {
    capitalized(code).replace('_', " ")
}

/// Writes a number with commas between its thousands.
pub fn thousands(count: usize) -> String {
    if count < 1000 {
        return count.to_string();
    }
    format!("{},{:03}", thousands(count / 1000), count % 1000)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn durations_are_rounded_as_people_would() {
        assert_eq!(rounded_duration(5), "1 minute");
        assert_eq!(rounded_duration(61), "2 minutes");
        assert_eq!(rounded_duration(3599), "1 hour");
        assert_eq!(rounded_duration(86_400), "24 hours");
        assert_eq!(rounded_duration(400_000), "5 days");

        assert_eq!(call_duration(12), "12 ms");
        assert_eq!(call_duration(1540), "1.5 s");
        assert_eq!(call_duration(3_723_000), "1:02:03");
    }

    #[test]
    fn thousands_keep_their_zeros() {
        assert_eq!(thousands(100_007), "100,007");
    }
}
