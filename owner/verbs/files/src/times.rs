//! File times as callers give and get them: seconds since 1970, to the millisecond.

use adom_protocol::text::clipped;
use adom_protocol::{Error, Result};
use adom_transfer::Attributes;
use cap_std::fs::Metadata;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The year 5138 in seconds, and 1973 in milliseconds: anything larger was given in the wrong unit.
const LATEST_SECONDS: f64 = 1e11;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
#[serde(into = "f64")]
#[schemars(with = "f64")]
pub struct Moment {
    milliseconds: i64,
}

impl Moment {
    pub fn modified(metadata: &Metadata) -> Self {
        Self {
            milliseconds: Attributes::of(metadata)
                .modified
                .unwrap_or_default()
                .div_euclid(1_000_000),
        }
    }
}

impl From<Moment> for f64 {
    fn from(moment: Moment) -> Self {
        moment.milliseconds as f64 / 1000.0
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(untagged)]
pub enum Spelt {
    Seconds(f64),
    Text(String),
}

impl Spelt {
    pub fn moment(&self) -> Result<Moment> {
        let seconds = match self {
            Self::Seconds(seconds) => *seconds,
            Self::Text(text) => {
                match (text.trim().parse::<f64>(), text.trim().parse::<jiff::Timestamp>()) {
                    (Ok(seconds), _) => seconds,
                    (_, Ok(time)) => return Ok(Moment { milliseconds: time.as_millisecond() }),
                    _ => {
                        return Err(Error::invalid(format!("{:?} is not a time.", clipped(text, 60))).hint(
                        "Give seconds since 1970, or a time with its offset, such as 2026-05-04T22:30:00Z.",
                    ));
                    }
                }
            }
        };
        if !(0.0..LATEST_SECONDS).contains(&seconds) {
            return Err(Error::invalid(format!("{seconds} is not a time in seconds since 1970."))
                .hint("Divide milliseconds by 1000."));
        }
        Ok(Moment { milliseconds: (seconds * 1000.0).round() as i64 })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_of_one_time_is_that_time_and_an_ambiguous_one_is_refused() {
        let read = |json: &str| {
            serde_json::from_str::<Spelt>(json)
                .unwrap()
                .moment()
                .map(f64::from)
                .ok()
        };
        for json in [
            "1777933800",
            "1777933800.0",
            r#""1777933800""#,
            r#""2026-05-04T22:30:00Z""#,
            r#""2026-05-04 15:30:00-07:00""#,
        ] {
            assert_eq!(read(json), Some(1_777_933_800.0), "{json}");
        }
        for json in ["1777933800000", r#""2026-05-04T22:30:00""#, r#""01/02/2026""#, r#""NaN""#] {
            assert_eq!(read(json), None, "{json}");
        }
    }
}
