//! The rules for the names in a manifest, which become parts of paths and of command lines.

const MAX_NAME_LENGTH: usize = 64;

/// Says whether a bridge's or a verb's name has 1 to 64 letters, digits, dashes or underscores.
pub fn is_valid_name(name: &str) -> bool {
    let is_allowed =
        |character: char| character.is_ascii_alphanumeric() || "-_".contains(character);
    (1..=MAX_NAME_LENGTH).contains(&name.len()) && name.chars().all(is_allowed)
}

/// Says whether a verb prefix is a valid name that ends in an underscore, and is not just `_`.
pub fn is_valid_prefix(prefix: &str) -> bool {
    is_valid_name(prefix) && prefix.ends_with('_') && prefix != "_"
}

/// Says what is wrong with a verb's name that is not valid.
pub fn not_a_verb_name(name: &str) -> String {
    format!("{name:?} is not a verb's name")
}
