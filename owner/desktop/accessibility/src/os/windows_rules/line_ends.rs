//! The conversion between Windows's line ends and the line feeds that callers use.

/// Converts a control's text. A rich edit control ends lines with CR, and Win32's plain edit
/// control ends them with CR LF.
pub fn to_line_feeds(text: &str) -> String {
    text.replace("\r\n", "\n").replace('\r', "\n")
}

/// Converts a text for Win32's plain edit control.
pub fn to_crlf(text: &str) -> String {
    to_line_feeds(text).replace('\n', "\r\n")
}
