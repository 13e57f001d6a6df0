//! The reasons why text is not a chord.

use std::fmt;

use crate::key::NAMED_KEYS;

/// The error for text that does not spell a chord. Its message says what would be accepted.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum ParseError {
    /// The list of chords is empty.
    NoKeys,
    /// A part of a chord is not the name of any key.
    UnknownKey {
        /// The part that was not understood, such as `foo`.
        name: String,
        /// The whole chord as it was written, such as `ctrl+foo`.
        chord: String,
    },
}

impl fmt::Display for ParseError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let ParseError::UnknownKey { name, chord } = self else {
            return f.write_str("no keys were given");
        };

        write!(f, "unknown key {name:?}")?;
        // A chord of one key is the same text as that name, so it is not repeated.
        if name != chord {
            write!(f, " in {chord:?}")?;
        }
        let known: Vec<_> = NAMED_KEYS.iter().map(|(key, _)| key.to_string()).collect();
        write!(f, "; use one character, f1 to f24, or one of {}", known.join(", "))
    }
}

impl std::error::Error for ParseError {}

/// Lets the error be passed wherever a message is expected.
impl From<ParseError> for String {
    fn from(error: ParseError) -> String {
        error.to_string()
    }
}
