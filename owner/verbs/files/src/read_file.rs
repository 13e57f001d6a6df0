use std::io::{Read, Seek};
use std::path::PathBuf;

use adom_daemon::{Cx, Plan, Verb, files};
use adom_protocol::{Error, Result};
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::text::{self, Charset, Malformed, NOT_TEXT, TextFile};

const DEFAULT_BYTES: u64 = 64 << 10;
const MAX_BYTES: u64 = 2 << 20;
/// Enough past `length` to finish one character, and so to tell whether the file goes on.
const LOOKAHEAD_BYTES: u64 = 4;

pub fn verb() -> Verb {
    let spec = crate::spec("read_file", "Read a file on the desktop, or a range of its bytes or lines.")
        .notes("Offsets count the file's own bytes, and text is cut only between characters. Line ends come as they are.")
        .example(r#"{"path":"~/Downloads/bom.csv","startLine":1,"endLine":20}"#);
    Verb::planned(spec, plan, run)
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Args {
    path: String,
    /// The first byte, from 0. A negative one counts from the end.
    offset: Option<i64>,
    /// Bytes to read. Default 65536, at most 2097152.
    #[schemars(extend("aliases" = ["maxBytes"]))]
    length: Option<u64>,
    /// The first line, from 1.
    start_line: Option<u64>,
    /// The last line.
    end_line: Option<u64>,
    /// For a file with no byte-order mark, such as windows-1252 or shift_jis. Default utf-8.
    charset: Option<Charset>,
    /// Default text.
    encoding: Option<Form>,
}

#[derive(PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Form {
    #[serde(alias = "utf8", alias = "utf-8")]
    Text,
    Base64,
}

#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Content {
    content: String,
    /// The size of the whole file, in bytes.
    size: u64,
    /// What was asked for goes on past `length`.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    truncated: bool,
    /// Where to go on from, when the file does.
    #[serde(skip_serializing_if = "Option::is_none")]
    next_offset: Option<u64>,
    /// The charset that the file's byte-order mark declares.
    #[serde(skip_serializing_if = "Option::is_none")]
    encoding: Option<String>,
}

fn plan(args: Args, plan: &mut Plan<'_>) -> Result<(PathBuf, Args)> {
    let first_line = args.start_line.unwrap_or(1);
    let are_lines_in_order = first_line >= 1 && first_line <= args.end_line.unwrap_or(u64::MAX);
    let has_lines = args.start_line.is_some() || args.end_line.is_some();
    if !are_lines_in_order || (has_lines && args.offset.is_some()) {
        return Err(Error::invalid(
            "Give `offset`, or lines from `startLine` (1 or more) to `endLine`.",
        ));
    }
    if args.charset.is_some() && args.encoding == Some(Form::Base64) {
        return Err(Error::invalid(
            "`charset` is for text, and base64 gives the bytes as they are.",
        ));
    }
    let path = plan.read(&files::expand(&args.path)?)?;
    Ok((path, args))
}

async fn run(cx: Cx, (path, args): (PathBuf, Args)) -> Result<Content> {
    cx.blocking(move |cx| {
        let opened = cx.files()?.open(&path);
        let content = opened.and_then(|file| read(file, &args, || cx.check_stopped()));
        content.map_err(|error| files::about(&path, offering_bytes(error)))
    })
    .await
}

/// Adds the ways to get a file's bytes to the hint of an error about its text.
fn offering_bytes(error: Error) -> Error {
    if error.code != NOT_TEXT {
        return error;
    }
    let for_text = error.hint.clone().unwrap_or_default();
    error.hint(format!(r#"{for_text} "encoding":"base64" or pull_file gives its bytes."#))
}

fn read(
    file: impl Read + Seek,
    args: &Args,
    check_stopped: impl Fn() -> Result<()>,
) -> Result<Content> {
    let is_text = args.encoding != Some(Form::Base64);
    let mut file = if is_text {
        TextFile::open(file, args.charset)?
    } else {
        TextFile::open_as_bytes(file)?
    };
    let format = file.format;
    let first_line = args.start_line.unwrap_or(1);
    let asked_start = match args.offset {
        None => file.line_start(first_line, check_stopped)?,
        Some(offset) if offset < 0 => file.size.saturating_add_signed(offset),
        Some(offset) => offset.unsigned_abs(),
    };
    let may_be_inside_character =
        is_text && args.offset.is_some() && asked_start < file.size.max(1);
    let start = if may_be_inside_character {
        file.character_start(asked_start)?
    } else {
        asked_start
    };

    // A character that the offset falls in is given whole, and the range still ends where it was asked to.
    let length =
        args.length.unwrap_or(DEFAULT_BYTES).min(MAX_BYTES) + asked_start.saturating_sub(start);
    let bytes = file.bytes_at(start, length + LOOKAHEAD_BYTES)?;
    let allowed = bytes.len().min(length as usize);
    let end_of_lines = args.end_line.and_then(|last_line| {
        let further_lines = usize::try_from(last_line - first_line).ok()?;
        format.charset.line_ends(&bytes[..allowed]).nth(further_lines)
    });
    let wanted = end_of_lines.unwrap_or(allowed);

    let (content, used) = if is_text {
        whole_characters(format.charset, &bytes, wanted)
            .map_err(|cause| file.malformed(start, cause))?
    } else {
        (STANDARD.encode(&bytes[..wanted]), wanted)
    };
    if format.is_binary && content.contains('\0') {
        return Err(text::binary());
    }
    let goes_on = used < bytes.len();
    Ok(Content {
        content,
        size: file.size,
        truncated: goes_on && end_of_lines.is_none(),
        next_offset: goes_on.then_some(start + used as u64),
        encoding: (format.mark_length > 0).then(|| format!("{} with BOM", format.charset.name())),
    })
}

/// The whole characters in the first `wanted` of `bytes`, and how many bytes they take.
///
/// If the first character is longer than that, it is given all the same, so that paging always moves on.
fn whole_characters(
    charset: Charset,
    bytes: &[u8],
    wanted: usize,
) -> Result<(String, usize), Malformed> {
    for length in wanted..bytes.len() {
        let (text, used) = charset.decode_prefix(&bytes[..length])?;
        if used > 0 || length == 0 {
            return Ok((text, used));
        }
    }
    Ok((charset.decode(bytes)?, bytes.len()))
}

#[cfg(test)]
mod tests {
    use std::io::Cursor;

    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;
    use crate::text::charset_and_text;

    fn read_bytes(bytes: &[u8], args: Args) -> Result<Content> {
        read(Cursor::new(bytes), &args, || Ok(()))
    }

    #[test]
    fn no_range_of_a_foreign_file_passes_for_utf8() {
        let from = |offset| Args { offset: Some(offset), ..Args::default() };
        let second_line = Args { start_line: Some(2), ..Args::default() };
        for (bytes, args) in
            [(&b"a\n\xb15 V"[..], second_line), (b"a \xb15 V", from(2)), (b"\x95\\a", from(1))]
        {
            assert_eq!(read_bytes(bytes, args).unwrap_err().code, NOT_TEXT, "{bytes:?}");
        }
    }

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(23), failure_persistence: None, ..Config::default() })]

        #[test]
        fn pages_and_lines_add_up_to_the_text((charset, text) in charset_and_text(), has_mark: bool, length in 1..9u64) {
            let mark = if has_mark && charset.name().starts_with("UTF") { "\u{feff}" } else { "" };
            let bytes = charset.encode(&format!("{mark}{text}")).unwrap();
            let read = |args| read_bytes(&bytes, Args { charset: Some(charset), ..args }).unwrap();

            let mut paged = String::new();
            let mut offset = Some(0);
            while let Some(at) = offset {
                let page = read(Args { offset: Some(at as i64), length: Some(length), ..Args::default() });
                paged += &page.content;
                offset = page.next_offset;
            }
            prop_assert_eq!(&paged, &text);

            for (number, line) in (1..).zip(text.split_inclusive('\n')) {
                let one = read(Args { start_line: Some(number), end_line: Some(number), ..Args::default() });
                prop_assert_eq!((one.content.as_str(), one.truncated), (line, false));
            }
            for from_end in 1..=bytes.len() {
                let tail = read(Args { offset: Some(-(from_end as i64)), ..Args::default() }).content;
                let is_whole = charset.encode(&tail).unwrap().len() >= from_end || tail == text;
                prop_assert!(text.ends_with(&tail) && is_whole, "{from_end}: {tail:?}");
            }
        }
    }
}
