//! `read_file` returns a file's content, or a range of its bytes or lines.

use std::io::{Read, Seek};
use std::path::PathBuf;

use adom_daemon::{Cx, Plan, Verb, files};
use adom_protocol::{Code, Error, Result};
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::spec::file_verb;
use crate::text::{self, Charset, Decoded, Format, Malformed, TextFile};

const DEFAULT_LENGTH: u64 = 64 << 10;
const MAX_LENGTH: u64 = 2 << 20;
/// How far to read past `length`: enough to finish a character and to tell whether more follows.
const LOOKAHEAD_BYTES: u64 = 4;

pub fn verb() -> Verb {
    let summary = "Read a file on the desktop, or a range of its bytes or lines.";
    let spec = file_verb("read_file", summary)
        .notes(
            "Offsets count the file's own bytes, and text is cut only between characters. Line \
             ends come as they are.",
        )
        .example(r#"{"path":"~/Downloads/bom.csv","startLine":1,"endLine":20}"#);
    Verb::planned(spec, plan, run)
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Args {
    /// The file to read.
    path: String,
    /// The first byte, from 0. A negative one counts from the end.
    offset: Option<i64>,
    /// How many bytes to read. Default 65536, at most 2097152.
    #[schemars(extend("aliases" = ["maxBytes"]))]
    length: Option<u64>,
    /// The first line, from 1.
    start_line: Option<u64>,
    /// The last line.
    end_line: Option<u64>,
    /// For a file with no byte-order mark, such as windows-1252 or shift_jis. Default utf-8.
    charset: Option<Charset>,
    /// The form of `content`. Default text.
    encoding: Option<ContentEncoding>,
}

impl Args {
    fn first_line(&self) -> u64 {
        self.start_line.unwrap_or(1)
    }

    fn wants_text(&self) -> bool {
        self.encoding != Some(ContentEncoding::Base64)
    }
}

#[derive(PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum ContentEncoding {
    #[serde(alias = "utf8", alias = "utf-8")]
    Text,
    Base64,
}

#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Reply {
    /// The text, or the bytes in base64.
    content: String,
    /// The size of the whole file, in bytes.
    size: u64,
    /// Whether what was asked for goes on past `length`.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    truncated: bool,
    /// The `offset` to continue from, if the file has more.
    #[serde(skip_serializing_if = "Option::is_none")]
    next_offset: Option<u64>,
    /// The charset that the file's byte-order mark declares.
    #[serde(skip_serializing_if = "Option::is_none")]
    encoding: Option<String>,
}

struct Job {
    path: PathBuf,
    args: Args,
}

fn plan(args: Args, plan: &mut Plan<'_>) -> Result<Job> {
    let first_line = args.first_line();
    let last_line = args.end_line.unwrap_or(u64::MAX);
    let are_lines_valid = first_line >= 1 && first_line <= last_line;
    let has_lines = args.start_line.is_some() || args.end_line.is_some();
    let has_lines_and_offset = has_lines && args.offset.is_some();
    if !are_lines_valid || has_lines_and_offset {
        let message = "Give `offset`, or lines from `startLine` (1 or more) to `endLine`.";
        return Err(Error::invalid(message));
    }
    if args.charset.is_some() && !args.wants_text() {
        let message = "`charset` is for text, and base64 gives the bytes as they are.";
        return Err(Error::invalid(message));
    }

    let path = plan.read(&files::expand(&args.path)?)?;
    Ok(Job { path, args })
}

async fn run(cx: Cx, job: Job) -> Result<Reply> {
    cx.blocking(move |cx| {
        let opened = cx.files()?.open(&job.path);
        let result = match opened {
            Ok(file) => read(file, &job.args, || cx.check_stopped()),
            Err(error) => Err(error),
        };
        result.map_err(|error| files::about(&job.path, suggest_base64(error)))
    })
    .await
}

/// Extends the hint of a `not_text` error with the ways to get the file's bytes.
fn suggest_base64(error: Error) -> Error {
    if error.code != Code::NOT_TEXT {
        return error;
    }
    let hint = error.hint.clone().unwrap_or_default();
    error.hint(format!(r#"{hint} "encoding":"base64" or pull_file gives its bytes."#))
}

fn read(
    file: impl Read + Seek,
    args: &Args,
    check_stopped: impl Fn() -> Result<()>,
) -> Result<Reply> {
    let mut file = if args.wants_text() {
        TextFile::open(file, args.charset)?
    } else {
        TextFile::open_as_bytes(file)?
    };
    let format = file.format;

    let ByteRange { start, length } = find_range(&mut file, args, check_stopped)?;
    let bytes = file.bytes_at(start, length + LOOKAHEAD_BYTES)?;
    let length_without_lookahead = bytes.len().min(length as usize);
    let last_line_end =
        find_last_line_end(&bytes[..length_without_lookahead], format.charset, args);
    let wanted_length = last_line_end.unwrap_or(length_without_lookahead);

    let Decoded { text: content, byte_count } = if args.wants_text() {
        decode_whole_characters(format.charset, &bytes, wanted_length)
            .map_err(|malformed| file.decoding_error(start, malformed))?
    } else {
        Decoded {
            text: STANDARD.encode(&bytes[..wanted_length]),
            byte_count: wanted_length,
        }
    };
    // A part of a binary file is still given as text if it has no NUL.
    if format.is_binary && content.contains('\0') {
        return Err(text::binary_error());
    }

    let has_more = byte_count < bytes.len();
    let reached_end_line = last_line_end.is_some();
    let end = start + byte_count as u64;
    Ok(Reply {
        content,
        size: file.size,
        truncated: has_more && !reached_end_line,
        next_offset: if has_more { Some(end) } else { None },
        encoding: describe_bom(format),
    })
}

struct ByteRange {
    start: u64,
    length: u64,
}

/// Turns the arguments into a range of bytes. For text, the range starts at a whole character.
fn find_range(
    file: &mut TextFile<impl Read + Seek>,
    args: &Args,
    check_stopped: impl Fn() -> Result<()>,
) -> Result<ByteRange> {
    let length = args.length.unwrap_or(DEFAULT_LENGTH).min(MAX_LENGTH);
    let Some(offset) = args.offset else {
        let start = file.line_start(args.first_line(), check_stopped)?;
        return Ok(ByteRange { start, length });
    };

    let requested_start = if offset < 0 {
        file.size.saturating_add_signed(offset)
    } else {
        offset.unsigned_abs()
    };
    // Past the end there is no character whose start could be found. Offset 0 never counts as past
    // the end, even in an empty file.
    let is_past_end = requested_start > 0 && requested_start >= file.size;
    if !args.wants_text() || is_past_end {
        return Ok(ByteRange { start: requested_start, length });
    }

    // The range grows backward to a character's start, and still ends where it was asked to.
    let start = file.character_start(requested_start)?;
    let added_bytes = requested_start.saturating_sub(start);
    Ok(ByteRange { start, length: length + added_bytes })
}

/// Returns where `endLine` ends in `bytes`, if it was given and ends within them.
fn find_last_line_end(bytes: &[u8], charset: Charset, args: &Args) -> Option<usize> {
    let lines_after_first = args.end_line? - args.first_line();
    let lines_after_first = usize::try_from(lines_after_first).ok()?;
    charset.line_ends(bytes).nth(lines_after_first)
}

/// Decodes the whole characters in the first `wanted_length` of `bytes`.
///
/// A first character that is longer than that is included anyway, so that paging always advances.
fn decode_whole_characters(
    charset: Charset,
    bytes: &[u8],
    wanted_length: usize,
) -> Result<Decoded, Malformed> {
    // The first try succeeds unless it holds no whole character. Each further try adds a byte.
    for length in wanted_length..bytes.len() {
        let decoded = charset.decode_prefix(&bytes[..length])?;
        // A `length` of 0 means that no bytes were wanted, so empty text is the right answer.
        if decoded.byte_count > 0 || length == 0 {
            return Ok(decoded);
        }
    }
    // All of `bytes` are needed, so an unfinished character at their end is malformed.
    Ok(Decoded { text: charset.decode(bytes)?, byte_count: bytes.len() })
}

fn describe_bom(format: Format) -> Option<String> {
    if !format.has_bom() {
        return None;
    }
    Some(format!("{} with BOM", format.charset.name()))
}

#[cfg(test)]
mod tests {
    use std::io::Cursor;

    use proptest::prelude::*;

    use super::*;
    use crate::text::testing::{charset_and_text, seeded};

    fn read_bytes(bytes: &[u8], args: Args) -> Result<Reply> {
        read(Cursor::new(bytes), &args, || Ok(()))
    }

    fn at_offset(offset: i64) -> Args {
        Args { offset: Some(offset), ..Args::default() }
    }

    fn assert_not_text(bytes: &[u8], args: Args) {
        assert_eq!(read_bytes(bytes, args).unwrap_err().code, Code::NOT_TEXT, "{bytes:?}");
    }

    #[test]
    fn no_range_of_a_file_in_another_charset_passes_for_utf8() {
        // 0xb1 is `±` in windows-1252. The bytes 0x95 and `\` are one character in Shift-JIS.
        assert_not_text(b"a\n\xb15 V", Args { start_line: Some(2), ..Args::default() });
        assert_not_text(b"a \xb15 V", at_offset(2));
        assert_not_text(b"\x95\\a", at_offset(1));
    }

    proptest! {
        #![proptest_config(seeded(23))]

        #[test]
        fn pages_and_lines_add_up_to_the_text(
            (charset, text) in charset_and_text(),
            has_bom: bool,
            page_length in 1..9u64,
        ) {
            let is_unicode = charset.name().starts_with("UTF");
            let bom = if has_bom && is_unicode { "\u{feff}" } else { "" };
            let bytes = charset.encode(&format!("{bom}{text}")).unwrap();
            let read = |args| read_bytes(&bytes, Args { charset: Some(charset), ..args }).unwrap();

            let mut all_pages = String::new();
            let mut next_offset = Some(0);
            while let Some(offset) = next_offset {
                let page = read(Args { length: Some(page_length), ..at_offset(offset as i64) });
                all_pages += &page.content;
                next_offset = page.next_offset;
            }
            prop_assert_eq!(&all_pages, &text);

            for (index, line) in text.split_inclusive('\n').enumerate() {
                let number = Some(index as u64 + 1);
                let reply = read(Args { start_line: number, end_line: number, ..Args::default() });
                prop_assert_eq!(reply.content, line);
                prop_assert!(!reply.truncated);
            }

            // A read from the end may grow backward to a character's start. It is shorter than was
            // asked only if it is the whole text, which leaves out the byte-order mark.
            for from_end in 1..=bytes.len() {
                let tail = read(at_offset(-(from_end as i64))).content;
                let tail_bytes = charset.encode(&tail).unwrap().len();
                prop_assert!(text.ends_with(&tail), "{from_end}: {tail:?}");
                prop_assert!(tail_bytes >= from_end || tail == text, "{from_end}: {tail:?}");
            }
        }
    }
}
