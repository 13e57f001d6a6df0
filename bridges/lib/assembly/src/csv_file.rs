//! The CSV dialect that spreadsheets and assemblers' upload forms all read correctly.

use std::io;

const BYTE_ORDER_MARK: &str = "\u{feff}";

/// The cells of one line of a file.
pub type Row = Vec<String>;

/// Returns `text` as a cell that a spreadsheet shows and does not run as a formula.
pub fn text_cell(text: &str) -> String {
    let looks_like_formula = text.trim_start().starts_with(['=', '+', '-', '@']);
    if looks_like_formula {
        return format!("'{text}");
    }
    text.to_owned()
}

/// Returns an upper limit on the bytes that `row` takes in a file, with its line ending.
pub fn max_encoded_len(row: &Row) -> usize {
    const QUOTES_AND_SEPARATOR: usize = 3;

    let mut length = 0;
    for cell in row {
        let doubled_quotes = cell.matches('"').count();
        length += cell.len() + doubled_quotes + QUOTES_AND_SEPARATOR;
    }
    // The last cell is followed by CR LF, which is one byte longer than a comma.
    length + 1
}

/// Returns the content of a file that has a line of `headings` and then `rows`.
pub fn encode(headings: &[&str], rows: impl IntoIterator<Item = Row>) -> io::Result<Vec<u8>> {
    let mut writer = csv::WriterBuilder::new()
        .terminator(csv::Terminator::CRLF)
        .from_writer(Vec::new());
    writer.write_record(headings)?;
    for row in rows {
        writer.write_record(row)?;
    }
    let content = writer.into_inner().map_err(|error| error.into_error())?;

    // Without a byte-order mark Excel misreads µ and Ω. Other readers fail on that mark, so it is
    // left out of a file that is plain ASCII.
    if content.is_ascii() {
        return Ok(content);
    }
    Ok([BYTE_ORDER_MARK.as_bytes(), &content].concat())
}
