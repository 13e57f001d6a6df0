//! File times as callers give and get them: in seconds since 1970, to the millisecond.

use adom_protocol::text::clipped;
use adom_protocol::{Error, Result};
use adom_transfer::Attributes;
use cap_std::fs::Metadata;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// As seconds this is the year 5138, and as milliseconds it is 1973. So a larger number was surely
/// meant as milliseconds.
const MAX_SECONDS: f64 = 1e11;
const NANOSECONDS_PER_MILLISECOND: i64 = 1_000_000;
const MAX_QUOTED_LENGTH: usize = 60;

/// A file's time, which is serialized as seconds since 1970.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
#[serde(into = "f64")]
#[schemars(with = "f64", description = "")]
pub struct FileTime {
    /// Milliseconds since 1970.
    milliseconds: i64,
}

impl FileTime {
    /// Returns when a file was last modified, or 1970 if that is not known.
    pub fn modified(metadata: &Metadata) -> Self {
        let nanoseconds = Attributes::of(metadata).modified.unwrap_or_default();
        Self { milliseconds: nanoseconds.div_euclid(NANOSECONDS_PER_MILLISECOND) }
    }

    fn from_seconds(seconds: f64) -> Result<Self> {
        if !(0.0..MAX_SECONDS).contains(&seconds) {
            let message = format!("{seconds} is not a time in seconds since 1970.");
            return Err(Error::invalid(message).hint("Divide milliseconds by 1000."));
        }
        Ok(Self { milliseconds: (seconds * 1000.0).round() as i64 })
    }

    /// Parses a number of seconds, or a timestamp that has an offset.
    fn from_text(text: &str) -> Result<Self> {
        if let Ok(seconds) = text.trim().parse::<f64>() {
            return Self::from_seconds(seconds);
        }
        if let Ok(timestamp) = text.trim().parse::<jiff::Timestamp>() {
            return Ok(Self { milliseconds: timestamp.as_millisecond() });
        }
        let message = format!("{:?} is not a time.", clipped(text, MAX_QUOTED_LENGTH));
        let hint =
            "Give seconds since 1970, or a time with its offset, such as 2026-05-04T22:30:00Z.";
        Err(Error::invalid(message).hint(hint))
    }
}

impl From<FileTime> for f64 {
    fn from(time: FileTime) -> Self {
        time.milliseconds as f64 / 1000.0
    }
}

/// A time as a caller writes it in an argument.
#[derive(Deserialize, JsonSchema)]
#[serde(untagged)]
#[schemars(description = "")]
pub enum TimeArg {
    Seconds(f64),
    Text(String),
}

impl TimeArg {
    /// Returns the time that is meant, and refuses one that is ambiguous.
    pub fn parse(&self) -> Result<FileTime> {
        match self {
            Self::Seconds(seconds) => FileTime::from_seconds(*seconds),
            Self::Text(text) => FileTime::from_text(text),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(json: &str) -> Result<FileTime> {
        let argument: TimeArg = serde_json::from_str(json).unwrap();
        argument.parse()
    }

    #[test]
    fn every_spelling_of_one_time_is_that_time() {
        for json in [
            "1777933800",
            "1777933800.0",
            r#""1777933800""#,
            r#""2026-05-04T22:30:00Z""#,
            r#""2026-05-04 15:30:00-07:00""#,
        ] {
            assert_eq!(f64::from(parse(json).unwrap()), 1_777_933_800.0, "{json}");
        }
    }

    #[test]
    fn an_ambiguous_time_is_refused() {
        for json in ["1777933800000", r#""2026-05-04T22:30:00""#, r#""01/02/2026""#, r#""NaN""#] {
            assert!(parse(json).is_err(), "{json}");
        }
    }
}
