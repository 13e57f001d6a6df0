//! Times, lengths and outcomes, as people say them.

use std::path::MAIN_SEPARATOR;

use adom_owner_api::GrantDuration;
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};

/// Like `4:05` or `1:02:03`.
pub fn clock(length: SignedDuration) -> String {
    match length.as_secs().max(0) {
        seconds @ ..3600 => format!("{}:{:02}", seconds / 60, seconds % 60),
        seconds => format!("{}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60),
    }
}

pub fn until(time: &str) -> SignedDuration {
    time.parse()
        .map(|time: Timestamp| time.duration_since(Timestamp::now()))
        .unwrap_or_default()
}

pub fn roughly(seconds: i64) -> String {
    let (count, unit) = match (seconds.max(1) + 59) / 60 {
        minutes @ ..60 => (minutes, "minute"),
        minutes @ ..=2880 => ((minutes + 30) / 60, "hour"),
        minutes => ((minutes + 720) / 1440, "day"),
    };
    format!("{count} {unit}{}", if count == 1 { "" } else { "s" })
}

pub fn lasting(lasting: GrantDuration) -> String {
    match lasting {
        GrantDuration::For(length) => {
            format!("for {}", roughly(length.as_secs().min(u32::MAX.into()).cast_signed()))
        }
        GrantDuration::Always => "always".into(),
    }
}

/// With `~` for the home folder.
pub fn from_home(text: &str) -> String {
    let Ok(home) = adom_os::Home::of_user() else { return text.into() };
    text.replace(&format!(" {}{MAIN_SEPARATOR}", home.display()), &format!(" ~{MAIN_SEPARATOR}"))
}

/// The time alone, if it was today.
pub fn moment(time: &str) -> String {
    let Ok(time) = time
        .parse()
        .map(|time: Timestamp| time.to_zoned_datetime(TimeZone::system()))
    else {
        return time.into();
    };
    time.strftime(if time.date() == jiff::ZonedDateTime::now().date() {
        "%H:%M:%S"
    } else {
        "%b %-d, %H:%M"
    })
    .to_string()
}

pub fn took(milliseconds: i64) -> String {
    match milliseconds {
        ..1000 => format!("{milliseconds} ms"),
        1000..60_000 => format!("{:.1} s", milliseconds as f64 / 1000.0),
        _ => clock(SignedDuration::from_millis(milliseconds)),
    }
}

/// `timed_out` as `Timed out`.
pub fn sentence(words: &str) -> String {
    let mut letters = words.chars();
    letters
        .next()
        .into_iter()
        .flat_map(char::to_uppercase)
        .chain(letters)
        .collect::<String>()
        .replace('_', " ")
}

pub fn thousands(count: usize) -> String {
    if count < 1000 {
        count.to_string()
    } else {
        format!("{},{:03}", thousands(count / 1000), count % 1000)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lengths_are_rounded_as_people_would() {
        assert_eq!(
            [5, 61, 3599, 86_400, 400_000].map(roughly),
            ["1 minute", "2 minutes", "1 hour", "24 hours", "5 days"]
        );
        assert_eq!([12, 1540, 3_723_000].map(took), ["12 ms", "1.5 s", "1:02:03"]);
        assert_eq!(thousands(100_007), "100,007");
    }
}
