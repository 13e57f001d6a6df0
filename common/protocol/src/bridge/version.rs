use std::fmt;

use serde::{Deserialize, Serialize};

use crate::Error;
use crate::text::clipped;

/// Dotted numbers, compared as numbers. A suffix such as `-beta` makes it earlier than the plain one.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct Version {
    text: String,
    numbers: Vec<u64>,
    suffix: Option<String>,
}

impl Version {
    pub fn is_newer_than(&self, other: &Self) -> bool {
        self.rank() > other.rank()
    }

    fn rank(&self) -> impl Ord {
        let part = |part: &str| part.parse::<u64>().map_err(|_| part.to_owned());
        let suffix: Vec<_> = self
            .suffix
            .iter()
            .flat_map(|suffix| suffix.split('.'))
            .map(part)
            .collect();
        (self.numbers.clone(), self.suffix.is_none(), suffix)
    }
}

impl Default for Version {
    fn default() -> Self {
        Self { text: "0".into(), numbers: Vec::new(), suffix: None }
    }
}

impl TryFrom<String> for Version {
    type Error = Error;

    fn try_from(text: String) -> Result<Self, Error> {
        let text = text.trim();
        let release = text
            .trim_start_matches(['v', 'V'])
            .split('+')
            .next()
            .unwrap_or_default();
        let (numbers, suffix) = release
            .split_once('-')
            .map_or((release, None), |(numbers, suffix)| (numbers, Some(suffix.to_owned())));
        let is_plain = text.len() <= 64 && text.chars().all(|c| c.is_ascii_graphic());
        let numbers: Option<Vec<u64>> = numbers
            .split('.')
            .map(|number| number.parse().ok().filter(|_| is_plain))
            .collect();
        let mut numbers = numbers.ok_or_else(|| {
            Error::invalid(format!("{:?} is not a version such as 1.0.2", clipped(text, 64)))
        })?;
        while numbers.pop_if(|last| *last == 0).is_some() {}
        Ok(Self { text: text.to_owned(), numbers, suffix })
    }
}

impl From<Version> for String {
    fn from(version: Version) -> Self {
        version.text
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn versions_compare_as_numbers() {
        let version = |text: &str| Version::try_from(text.to_owned()).unwrap();
        let rising =
            ["0.9", "1.0.0-beta.2", "1.0.0-beta.10", "1", "v1.0.9", "1.0.10", "1.0.10.1", "10.0"]
                .map(version);
        for (index, later) in rising.iter().enumerate() {
            assert!(
                rising[..index]
                    .iter()
                    .all(|earlier| later.is_newer_than(earlier) && !earlier.is_newer_than(later)),
                "{later}"
            );
        }
        assert!(!version("1.0.0+build5").is_newer_than(&version("1")));
        assert!(
            ["", "latest", "1..2", "1.0-a\nb"]
                .iter()
                .all(|text| Version::try_from((*text).to_owned()).is_err())
        );
    }
}
