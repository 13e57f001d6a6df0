//! The conversion between Windows's line ends and the line feeds that callers use.
//!
//! A classic menu or control is one of Win32's own, rather than one that a toolkit draws.

/// Converts a control's text. A rich edit control ends lines with CR, and a classic one with CR LF.
pub fn to_line_feeds(text: &str) -> String {
    text.replace("\r\n", "\n").replace('\r', "\n")
}

/// Converts a text for a classic edit control.
pub fn to_crlf(text: &str) -> String {
    to_line_feeds(text).replace('\n', "\r\n")
}
