//! The shape of the catalog of error codes.

/// The error codes of one topic.
#[derive(Debug)]
pub struct Section {
    /// The topic, as a heading.
    pub title: &'static str,
    /// Its codes, in alphabetical order.
    pub entries: &'static [Entry],
}

/// One error code, explained.
#[derive(Debug)]
pub struct Entry {
    /// The code as a reply's `errorCode` spells it.
    pub name: &'static str,
    /// What went wrong.
    pub meaning: &'static str,
    /// What the agent or the owner can do about it.
    pub remedy: &'static str,
}
