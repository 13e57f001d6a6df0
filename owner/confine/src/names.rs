//! The names that a command may not write, for a mechanism that needs them all beforehand.

/// Lists of names in lower case. A *hidden* name is one that starts with a dot.
#[derive(Clone, Default)]
pub struct ProtectedNames {
    /// The names that are protected as they stand, with all that is in a folder of such a name.
    pub whole: Vec<&'static str>,
    /// The endings that make any name protected.
    pub endings: &'static [&'static str],
    /// The endings that make a hidden name protected.
    pub hidden_endings: &'static [&'static str],
    /// The texts that make a hidden name a secret, wherever they are in it.
    pub secret_fragments: &'static [&'static str],
    /// The words that make a hidden name a secret, if no letter is next to them.
    pub secret_words: &'static [&'static str],
    /// The endings that mark a name as a sample, and so as no secret.
    pub sample_endings: &'static [&'static str],
}
