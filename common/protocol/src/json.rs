//! Saying where a JSON file that a person edits is wrong: at which key, and on which line.

use std::collections::HashMap;
use std::fmt;

use serde::de::DeserializeOwned;
use serde_json::Value;
use serde_json::value::RawValue;

use crate::text::clipped;

/// What is wrong in a JSON document, and where.
#[derive(Debug, PartialEq, Eq)]
pub struct Fault {
    /// Such as `servers[1].url`. It is empty for the document as a whole.
    pub key: String,
    pub line: usize,
    pub cause: String,
}

impl Fault {
    /// A fault in the value at `key`. If `text` has no such key, the line is that of what should hold it.
    pub fn at(text: &str, key: &str, cause: impl fmt::Display) -> Self {
        let mut value = text.trim_start();
        for step in key.split(['.', '[']) {
            let Some(inner) = member(value, step) else { break };
            value = inner;
        }
        let offset = value.as_ptr().addr() - text.as_ptr().addr();
        Self {
            key: key.to_owned(),
            line: line_at(text, offset),
            cause: cause.to_string(),
        }
    }

    /// A fault at the point where `start`, the good part of a document, ends.
    pub fn after(start: &str, cause: impl fmt::Display) -> Self {
        let key = parse::<Value>(start).err().map(|fault| fault.key).unwrap_or_default();
        Self { key, line: line_at(start, start.len()), cause: cause.to_string() }
    }

    /// Reads `value`, which was parsed from `text`, as a `T`.
    ///
    /// Unlike [`parse`], this finds the key even when `T` is flattened into another type as the file is read.
    pub fn check<T: DeserializeOwned>(text: &str, value: Value) -> Result<T, Self> {
        serde_path_to_error::deserialize(value)
            .map_err(|error| Self::at(text, &key_of(&error), error.inner()))
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "line {}", self.line)?;
        if !self.key.is_empty() {
            write!(f, ", `{}`", clipped(&self.key, 100))?;
        }
        write!(f, ": {}", clipped(self.cause.trim_end_matches('.'), 300))
    }
}

impl std::error::Error for Fault {}

pub fn parse<T: DeserializeOwned>(text: &str) -> Result<T, Fault> {
    let mut deserializer = serde_json::Deserializer::from_str(text);
    let parsed = serde_path_to_error::deserialize(&mut deserializer)
        .map_err(|error| reported(key_of(&error), error.inner()))?;
    deserializer.end().map_err(|error| reported(String::new(), &error))?;
    Ok(parsed)
}

fn reported(key: String, error: &serde_json::Error) -> Fault {
    let message = error.to_string();
    let position = format!(" at line {} column {}", error.line(), error.column());
    Fault {
        key,
        line: error.line().max(1),
        cause: message.trim_end_matches(&position).to_owned(),
    }
}

/// The library writes `.` for the document as a whole, and `?` for a key that it had not finished reading.
fn key_of(error: &serde_path_to_error::Error<serde_json::Error>) -> String {
    error.path().to_string().trim_end_matches(['.', '?']).to_owned()
}

/// The text of one member of an object, or with a step such as `2]` of an array.
fn member<'a>(text: &'a str, step: &str) -> Option<&'a str> {
    let member = match step.strip_suffix(']') {
        Some(index) => *serde_json::from_str::<Vec<&RawValue>>(text)
            .ok()?
            .get(index.parse::<usize>().ok()?)?,
        None => *serde_json::from_str::<HashMap<String, &RawValue>>(text)
            .ok()?
            .get(step)?,
    };
    Some(member.get())
}

fn line_at(text: &str, offset: usize) -> usize {
    text[..offset].matches('\n').count() + 1
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    #[test]
    fn broken_syntax_is_placed_by_key_and_line() {
        let fault = parse::<Value>("{\"a\": [1,\n{\"b\": tru}]}").unwrap_err();
        assert_eq!(fault.to_string(), "line 2, `a[1].b`: expected ident");
        assert_eq!(parse::<Value>("{}\n}").unwrap_err().to_string(), "line 2: trailing characters");
    }

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(31), failure_persistence: None, ..Config::default() })]

        #[test]
        fn a_wrong_value_is_placed_however_the_file_is_laid_out(gaps in proptest::collection::vec("[ \r\n]{0,3}", 4), good in 0..4usize) {
            let earlier = format!("{{\"port\":{}1}},", gaps[1]).repeat(good);
            let before = format!("{}{{\"é\":[],\"servers\":[{earlier}{}{{\"port\":{}", gaps[0], gaps[2], gaps[3]);
            let text = format!("{before}\"x\"\n}}]}}");
            let checked = Fault::check::<HashMap<String, Vec<HashMap<String, u16>>>>(&text, parse(&text).unwrap());
            let fault = checked.unwrap_err();
            prop_assert_eq!(fault.key, format!("servers[{good}].port"));
            prop_assert_eq!(fault.line, before.split('\n').count());
        }
    }
}
