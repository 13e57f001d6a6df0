//! Cutting a stream of UTF-8 between its characters.

/// The most bytes that one character takes.
pub const MAX_CHARACTER_BYTES: usize = 4;

/// Counts the bytes at the start of `bytes` that belong to a character which began earlier.
pub fn leading_continuation_bytes<'a>(bytes: impl IntoIterator<Item = &'a u8>) -> usize {
    let candidates = bytes.into_iter().take(MAX_CHARACTER_BYTES - 1);
    candidates.take_while(|byte| is_continuation(**byte)).count()
}

/// Returns the bytes at the end of `bytes` that make no whole character.
pub fn invalid_suffix(bytes: &[u8]) -> &[u8] {
    match bytes.utf8_chunks().last() {
        Some(chunk) => chunk.invalid(),
        None => &[],
    }
}

/// Counts the bytes at the end of `bytes` that begin a character whose rest is still to come.
pub fn trailing_incomplete_bytes(bytes: &[u8]) -> usize {
    let suffix = invalid_suffix(bytes);
    // An error has no length when the bytes ran out, as opposed to being wrong.
    let is_incomplete = str::from_utf8(suffix).is_err_and(|error| error.error_len().is_none());
    if is_incomplete { suffix.len() } else { 0 }
}

fn is_continuation(byte: u8) -> bool {
    byte & 0b1100_0000 == 0b1000_0000
}
