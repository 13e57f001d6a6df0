//! The starting points for declaring a verb of this crate.
//!
//! A verb's `topic` is the group that `help` lists it under.

use adom_protocol::{Class, Drive, VerbSpec};

/// Declares a verb that sends no input, and leaves the mouse and the focus alone.
pub fn passive(topic: &str, name: &str, summary: &str) -> VerbSpec {
    VerbSpec::new(topic, name, summary).drive(Drive::Background)
}

/// Declares a verb that sends input, but leaves the mouse and the focus alone.
pub fn background_input(topic: &str, name: &str, summary: &str) -> VerbSpec {
    passive(topic, name, summary).class(Class::Input).changes()
}

/// Declares a verb that sends input, and moves the mouse or the focus.
pub fn foreground_input(topic: &str, name: &str, summary: &str) -> VerbSpec {
    background_input(topic, name, summary).drive(Drive::Foreground)
}
