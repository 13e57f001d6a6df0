//! Keys and key combinations, and the parser of their names.
//!
//! This runs on the owner's computer. The desktop, the browser bridge and the bridge SDK all read
//! key names through it, so that a spelling means the same everywhere.
//!
//! - `key` defines [`Key`] and the names of each key.
//! - `chord` defines [`Chord`], a combination such as `ctrl+s`, and parses it.
//! - `shortcuts` tells which chords act outside the application that has the focus.
//! - `error` defines [`ParseError`].
//!
//! ```
//! use adom_keys::{Chord, Key};
//!
//! let chord = Chord::parse("Control+PgUp")?;
//! assert_eq!(chord, Chord(vec![Key::Control, Key::PageUp]));
//! assert_eq!(chord.to_string(), "ctrl+pageup");
//! # Ok::<(), adom_keys::ParseError>(())
//! ```

mod chord;
mod error;
mod key;
mod shortcuts;

pub use chord::Chord;
pub use error::ParseError;
pub use key::Key;
pub use shortcuts::Conventions;
