//! Finding where the atoms, lists and comments of an S-expression end.
//!
//! Every position here is a byte offset, and an end is the offset just past the last byte.

const MAX_DEPTH: usize = 100;

/// Why a list has no end.
#[derive(Clone, Copy, Debug)]
pub enum ListError {
    TooDeep,
    Unclosed,
}

/// Returns whether a byte ends an atom that has no quotes.
pub fn is_separator(byte: u8) -> bool {
    byte.is_ascii_whitespace() || byte == b'(' || byte == b')'
}

/// Returns `text` from its first byte that is neither white space nor part of a comment.
pub fn skip_blank(text: &str) -> &str {
    let bytes = text.as_bytes();
    let mut position = 0;
    while position < bytes.len() {
        match bytes[position] {
            b'#' if starts_comment(bytes, position) => position = end_of_line(bytes, position),
            byte if byte.is_ascii_whitespace() => position += 1,
            _ => break,
        }
    }
    &text[position..]
}

/// Returns the end of the list that `bytes` starts with.
pub fn end_of_list(bytes: &[u8]) -> Result<usize, ListError> {
    let mut depth = 0;
    let mut position = 0;
    while position < bytes.len() {
        match bytes[position] {
            b'(' if depth == MAX_DEPTH => return Err(ListError::TooDeep),
            b'(' => {
                depth += 1;
                position += 1;
            }
            b')' if depth <= 1 => return Ok(position + 1),
            b')' => {
                depth -= 1;
                position += 1;
            }
            b'#' if starts_comment(bytes, position) => position = end_of_line(bytes, position),
            byte if byte.is_ascii_whitespace() => position += 1,
            _ => position = end_of_atom(bytes, position),
        }
    }
    Err(ListError::Unclosed)
}

/// Returns the end of the atom at `start`, which may be in quotes.
pub fn end_of_atom(bytes: &[u8], start: usize) -> usize {
    if bytes[start] == b'"' {
        return end_of_quoted(bytes, start);
    }
    match bytes[start..].iter().position(|&byte| is_separator(byte)) {
        Some(length) => start + length,
        None => bytes.len(),
    }
}

fn end_of_quoted(bytes: &[u8], start: usize) -> usize {
    let mut position = start + 1;
    while position < bytes.len() {
        match bytes[position] {
            b'"' => return position + 1,
            // A backslash escapes the byte after it, which may be a quote.
            b'\\' => position += 2,
            _ => position += 1,
        }
    }
    bytes.len()
}

/// Returns the position of the line break that follows `start`, or the end of the text.
pub fn end_of_line(bytes: &[u8], start: usize) -> usize {
    match bytes[start..].iter().position(|&byte| byte == b'\n') {
        Some(length) => start + length,
        None => bytes.len(),
    }
}

/// Returns whether the `#` at `position` starts a comment, which it does only as the first thing
/// on its line. Elsewhere it starts an atom, as in `#PWR01`.
fn starts_comment(bytes: &[u8], position: usize) -> bool {
    let last_non_blank = bytes[..position].iter().rfind(|byte| !matches!(byte, b' ' | b'\t'));
    last_non_blank == Some(&b'\n')
}
