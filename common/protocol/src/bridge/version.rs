//! The version of a bridge, and the order of versions.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::Error;
use crate::text::clipped;

const MAX_LENGTH: usize = 64;

/// A version such as `1.0.2`, `v2` or `1.0.0-beta.3+build5`.
///
/// Its dotted parts compare as numbers. A pre-release such as `1.0-beta` comes before `1.0`, and
/// what follows a `+` is ignored.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct Version {
    /// The version as it was written.
    text: String,
    precedence: Precedence,
}

/// What orders versions. The fields are compared in turn.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Precedence {
    /// The dotted numbers, without trailing zeros so that `1.0` equals `1`.
    numbers: Vec<u64>,
    stage: Stage,
}

/// How finished a version is, from the earliest stage to the latest.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Stage {
    PreRelease(Vec<Identifier>),
    Release,
}

/// One dotted part of a pre-release's suffix. A number comes before any word.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Identifier {
    Number(u64),
    Word(String),
}

impl Version {
    /// Says whether this version comes after `other`.
    pub fn is_newer_than(&self, other: &Self) -> bool {
        self.precedence > other.precedence
    }
}

impl Precedence {
    fn parse(text: &str) -> Option<Self> {
        let is_printable = text.chars().all(|character| character.is_ascii_graphic());
        if text.len() > MAX_LENGTH || !is_printable {
            return None;
        }

        let without_prefix = text.trim_start_matches(['v', 'V']);
        let without_build = without_prefix.split('+').next()?;
        let (dotted_numbers, stage) = match without_build.split_once('-') {
            Some((dotted_numbers, suffix)) => (dotted_numbers, Stage::pre_release(suffix)),
            None => (without_build, Stage::Release),
        };

        let mut numbers = Vec::new();
        for number in dotted_numbers.split('.') {
            numbers.push(number.parse().ok()?);
        }
        while numbers.last() == Some(&0) {
            numbers.pop();
        }
        Some(Self { numbers, stage })
    }
}

impl Stage {
    fn pre_release(suffix: &str) -> Self {
        Self::PreRelease(suffix.split('.').map(Identifier::parse).collect())
    }
}

impl Identifier {
    fn parse(text: &str) -> Self {
        match text.parse() {
            Ok(number) => Self::Number(number),
            Err(_) => Self::Word(text.to_owned()),
        }
    }
}

impl Default for Version {
    fn default() -> Self {
        let precedence = Precedence { numbers: Vec::new(), stage: Stage::Release };
        Self { text: "0".to_owned(), precedence }
    }
}

impl TryFrom<String> for Version {
    type Error = Error;

    fn try_from(text: String) -> Result<Self, Error> {
        let text = text.trim();
        let Some(precedence) = Precedence::parse(text) else {
            let quoted = clipped(text, MAX_LENGTH);
            return Err(Error::invalid(format!("{quoted:?} is not a version such as 1.0.2")));
        };
        Ok(Self { text: text.to_owned(), precedence })
    }
}

impl From<Version> for String {
    fn from(version: Version) -> Self {
        version.text
    }
}

impl fmt::Display for Version {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.text)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn version(text: &str) -> Version {
        Version::try_from(text.to_owned()).unwrap()
    }

    #[test]
    fn versions_compare_as_numbers() {
        let ascending =
            ["0.9", "1.0.0-beta.2", "1.0.0-beta.10", "1", "v1.0.9", "1.0.10", "1.0.10.1", "10.0"];
        let ascending = ascending.map(version);

        for (index, later) in ascending.iter().enumerate() {
            for earlier in &ascending[..index] {
                assert!(later.is_newer_than(earlier), "{later} after {earlier}");
                assert!(!earlier.is_newer_than(later), "{earlier} before {later}");
            }
        }
    }

    #[test]
    fn trailing_zeros_and_a_build_make_no_newer_version() {
        assert!(!version("1.0.0+build5").is_newer_than(&version("1")));
    }

    #[test]
    fn other_text_is_refused() {
        for text in ["", "latest", "1..2", "1.0-a\nb"] {
            assert!(Version::try_from(text.to_owned()).is_err(), "{text:?}");
        }
    }
}
