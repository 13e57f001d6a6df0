//! Parsing a JSON file that a person edits, and saying at which key and line it is wrong.

use std::collections::HashMap;
use std::fmt;

use serde::de::DeserializeOwned;
use serde_json::Value;
use serde_json::value::RawValue;

use crate::text::clipped;

const MAX_SHOWN_KEY_BYTES: usize = 100;
const MAX_SHOWN_CAUSE_BYTES: usize = 300;

/// What is wrong in a JSON document, and where.
#[derive(Debug, PartialEq, Eq)]
pub struct Fault {
    /// The path to the wrong value, such as `servers[1].url`. It is empty for the whole document.
    pub key: String,
    /// The line of the wrong value, counted from 1.
    pub line: usize,
    /// What is wrong with the value.
    pub cause: String,
}

impl Fault {
    /// Makes a fault in the value at `key` of the document `text`.
    ///
    /// If the document has no such key, the fault is on the line of the object that lacks it.
    pub fn at(text: &str, key: &str, cause: impl fmt::Display) -> Self {
        let mut value = text.trim_start();
        for step in key.split(['.', '[']) {
            let Some(inner) = member(value, step) else { break };
            value = inner;
        }
        // `value` is a slice of `text`, so the distance between them is its offset.
        let offset = value.as_ptr().addr() - text.as_ptr().addr();
        Self {
            key: key.to_owned(),
            line: line_at(text, offset),
            cause: cause.to_string(),
        }
    }

    /// Makes a fault at the end of `start`, which is the part of a document that could be read.
    pub fn after(start: &str, cause: impl fmt::Display) -> Self {
        // Parsing fails where `start` breaks off, and that failure names the key there.
        let key = match parse::<Value>(start) {
            Ok(_) => String::new(),
            Err(unfinished) => unfinished.key,
        };
        Self { key, line: line_at(start, start.len()), cause: cause.to_string() }
    }

    /// Converts `value`, which was parsed from the document `text`, to a `T`.
    ///
    /// [`parse`] cannot name the key of a fault inside a `#[serde(flatten)]` field. This function
    /// can, if `T` is the type of that field alone.
    pub fn check<T: DeserializeOwned>(text: &str, value: Value) -> Result<T, Self> {
        serde_path_to_error::deserialize(value)
            .map_err(|error| Self::at(text, &key_of(&error), error.inner()))
    }

    fn from_parser(key: String, error: &serde_json::Error) -> Self {
        let message = error.to_string();
        let position = format!(" at line {} column {}", error.line(), error.column());
        let cause = message.trim_end_matches(&position).to_owned();
        // The parser gives line 0 for an error that has no position.
        Self { key, line: error.line().max(1), cause }
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "line {}", self.line)?;
        if !self.key.is_empty() {
            write!(f, ", `{}`", clipped(&self.key, MAX_SHOWN_KEY_BYTES))?;
        }
        write!(f, ": {}", clipped(self.cause.trim_end_matches('.'), MAX_SHOWN_CAUSE_BYTES))
    }
}

impl std::error::Error for Fault {}

/// Parses a whole document as a `T`, or says where it is wrong.
pub fn parse<T: DeserializeOwned>(text: &str) -> Result<T, Fault> {
    let mut deserializer = serde_json::Deserializer::from_str(text);
    let parsed = serde_path_to_error::deserialize(&mut deserializer)
        .map_err(|error| Fault::from_parser(key_of(&error), error.inner()))?;
    deserializer
        .end()
        .map_err(|error| Fault::from_parser(String::new(), &error))?;
    Ok(parsed)
}

fn key_of(error: &serde_path_to_error::Error<serde_json::Error>) -> String {
    // The library writes `.` for the whole document, and `?` for a key that it had only half read.
    let path = error.path().to_string();
    path.trim_end_matches(['.', '?']).to_owned()
}

/// Returns the text of one member of the object or array `text`.
///
/// `step` is an object's key, or an array's index followed by `]`.
fn member<'a>(text: &'a str, step: &str) -> Option<&'a str> {
    if let Some(index) = step.strip_suffix(']') {
        let index: usize = index.parse().ok()?;
        let items: Vec<&RawValue> = serde_json::from_str(text).ok()?;
        return Some(items.get(index)?.get());
    }
    let members: HashMap<String, &RawValue> = serde_json::from_str(text).ok()?;
    Some(members.get(step)?.get())
}

fn line_at(text: &str, offset: usize) -> usize {
    text[..offset].matches('\n').count() + 1
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    type Servers = HashMap<String, Vec<HashMap<String, u16>>>;

    #[test]
    fn broken_syntax_is_placed_by_key_and_line() {
        let fault = parse::<Value>("{\"a\": [1,\n{\"b\": tru}]}").unwrap_err();
        assert_eq!(fault.to_string(), "line 2, `a[1].b`: expected ident");
        assert_eq!(parse::<Value>("{}\n}").unwrap_err().to_string(), "line 2: trailing characters");
    }

    proptest! {
        #![proptest_config(Config {
            rng_seed: RngSeed::Fixed(31),
            failure_persistence: None,
            ..Config::default()
        })]

        #[test]
        fn a_wrong_value_is_placed_however_the_file_is_laid_out(
            gaps in proptest::collection::vec("[ \r\n]{0,3}", 4),
            good_count in 0..4usize,
        ) {
            // The text has some good servers, and then one whose port is a string. Each of the
            // `gaps` is white space.
            let opening = [gaps[0].as_str(), r#"{"é":[],"servers":["#].concat();
            let good_server = [r#"{"port":"#, gaps[1].as_str(), "1},"].concat();
            let bad_server_start = [gaps[2].as_str(), r#"{"port":"#, gaps[3].as_str()].concat();
            let before_fault = [opening, good_server.repeat(good_count), bad_server_start].concat();
            let text = [before_fault.as_str(), r#""x""#, "\n}]}"].concat();

            let fault = Fault::check::<Servers>(&text, parse(&text).unwrap()).unwrap_err();

            prop_assert_eq!(fault.key, format!("servers[{good_count}].port"));
            prop_assert_eq!(fault.line, before_fault.split('\n').count());
        }
    }
}
