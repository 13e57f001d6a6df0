//! One tab, and all that can be done with the page in it. It knows nothing of sessions or verbs.
//!
//! - `tab` defines [`Tab`], and sends it commands without ever hanging on it.
//! - `state`, `logs`, `refs` and `recording` are what a tab keeps, and `events` updates them.
//! - `scripts` knows whether a script of an agent may have tampered with the page.
//! - `frame` addresses the nodes of a page's frames.
//! - `convert` and `tree` read the accessibility tree, from which a snapshot is made.
//! - [`operations`] and `element` run the functions of `script.js` on an element.
//! - `locator` finds an element, and `reach` waits until the mouse can reach it.
//! - `keys` and `input` send keyboard and mouse input.
//! - `content` reads text, evaluates scripts and saves streams.

mod content;
mod convert;
mod element;
mod events;
mod frame;
mod input;
mod keys;
mod locator;
mod logs;
pub mod operations;
mod reach;
mod recording;
mod refs;
mod scripts;
mod state;
mod tab;
mod tree;

pub use element::Element;
pub use keys::{Keystroke, parse_modifiers};
pub use locator::Locator;
pub use logs::{ConsoleMessage, LoggedRequest, RecentEntries};
pub use reach::IfDisabled;
pub use recording::Recording;
pub use refs::RefCounter;
pub use state::{Dialog, MAX_TITLE_LENGTH};
pub use tab::{NO_SESSION, Tab};
