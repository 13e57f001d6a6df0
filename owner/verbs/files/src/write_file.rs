use std::path::PathBuf;

use adom_daemon::{Cx, Plan, Verb, files};
use adom_protocol::{Error, Result};
use adom_transfer::{Checked, keys};
use base64::Engine;
use base64::engine::general_purpose::STANDARD_PAD_INDIFFERENT;
use cap_std::fs::File;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::text::{self, Charset, NOT_TEXT, TextFile};

const BYTE_ORDER_MARK: char = '\u{feff}';

pub fn verb() -> Verb {
    let spec = crate::spec("write_file", "Make or replace a file on the desktop, and any folders that it needs.")
        .notes("It appears whole or not at all. A file that it replaces keeps its mode, owner, attributes and hard links, and its old content is kept for file_undo. An append loses nothing of a program that has the file open.")
        .example(r#"{"path":"~/Downloads/notes.txt","content":"Rev B is ready.\n"}"#)
        .changes();
    Verb::planned(spec, plan, run)
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Args {
    path: String,
    /// Text. Give this or contentB64.
    #[schemars(extend("aliases" = ["text"]))]
    content: Option<String>,
    /// Bytes, in base64.
    content_b64: Option<String>,
    /// Add to the end of what is there.
    #[serde(default)]
    append: bool,
    /// Such as windows-1252 or shift_jis. Default: that of the file's byte-order mark, or else utf-8.
    charset: Option<Charset>,
}

#[derive(Serialize, JsonSchema)]
pub struct Written {
    #[serde(with = "adom_os::path_text")]
    #[schemars(with = "String")]
    pub path: PathBuf,
    pub size: u64,
    /// For file_undo.
    pub id: i64,
}

struct Job {
    path: PathBuf,
    content: Content,
    appends: bool,
}

enum Content {
    Text { text: String, charset: Option<Charset> },
    Bytes(Vec<u8>),
}

fn plan(args: Args, plan: &mut Plan<'_>) -> Result<Job> {
    let written = files::expand(&args.path)?;
    let content = match (args.content, args.content_b64) {
        (Some(text), None) => Content::Text { text, charset: args.charset },
        (None, Some(_)) if args.charset.is_some() => {
            return Err(Error::invalid(
                "`charset` is for `content`; `contentB64` is written as it is.",
            ));
        }
        (None, Some(encoded)) => Content::Bytes(from_base64(&encoded)?),
        _ => return Err(Error::invalid("Give one of `content` and `contentB64`.")),
    };
    let given = match &content {
        Content::Text { text, .. } => text.as_bytes(),
        Content::Bytes(bytes) => bytes,
    };
    let holds_key = keys::holds_key(&written, given);
    let path = if args.append {
        plan.append(&written, holds_key)?
    } else {
        plan.write_knowing(&written, holds_key)?
    };
    let manner = if args.append { "by adding" } else { "with" };
    let charset = args
        .charset
        .map(|charset| format!(", as {}", charset.name()))
        .unwrap_or_default();
    plan.show(&format!("{manner} these {} bytes{charset}:", given.len()));
    if plan.will_ask() {
        plan.show(&String::from_utf8_lossy(given));
    }
    Ok(Job { path, content, appends: args.append })
}

fn from_base64(encoded: &str) -> Result<Vec<u8>> {
    STANDARD_PAD_INDIFFERENT
        .decode(encoded.split_whitespace().collect::<String>())
        .map_err(|cause| Error::invalid(format!("`contentB64` is not base64: {cause}")))
}

async fn run(cx: Cx, job: Job) -> Result<Written> {
    cx.blocking(move |cx| {
        let written = if job.appends {
            append(cx, &job)
        } else {
            replace(cx, &job)
        };
        let size = written.map_err(|error| files::about(&job.path, error))?;
        Ok(Written { path: job.path, size, id: cx.number() })
    })
    .await
}

/// Gives the file's new size.
fn append(cx: &Cx, job: &Job) -> Result<u64> {
    cx.files()?
        .append(&job.path, |old| bytes_to_append(cx, &job.content, old))
}

/// Gives the file's new size.
fn replace(cx: &Cx, job: &Job) -> Result<u64> {
    let written = cx.files()?.rewrite(&job.path, |old, out| {
        let bytes = bytes_to_replace(cx, &job.content, old)?;
        Ok(Checked::copy(&bytes[..], out)?)
    })?;
    Ok(written.size)
}

/// The bytes to add to the present file, in the charset that it already has.
fn bytes_to_append(cx: &Cx, content: &Content, old: Option<File>) -> Result<Vec<u8>> {
    let (text, named) = match content {
        Content::Bytes(bytes) => return Ok(bytes.clone()),
        Content::Text { text, charset } => (text, *charset),
    };
    let mut old = match old.map(|old| TextFile::open(old, named)).transpose()? {
        Some(old) if old.size > 0 => old,
        _ => return encode_file(text, named.unwrap_or(Charset::UTF_8), false),
    };
    let format = old.format;
    if format.is_binary && (named.is_none() || format.mark_length > 0) {
        return Err(text::binary());
    }
    if format.charset.is_utf16() && old.size % 2 == 1 {
        return Err(Error::new(NOT_TEXT, "It ends in half of a UTF-16 character"));
    }
    // ASCII is the same in every charset but UTF-16, so only other text needs the file to be in the one given.
    if format.mark_length == 0 && !format.charset.is_utf16() && !text.is_ascii() {
        old.check_charset(|| cx.check_stopped())?;
    }
    format.charset.encode(text)
}

/// The bytes to put in place of the present file, whose charset changes only if the caller names another.
fn bytes_to_replace(cx: &Cx, content: &Content, old: Option<File>) -> Result<Vec<u8>> {
    let (text, named) = match content {
        Content::Bytes(bytes) => return Ok(bytes.clone()),
        Content::Text { text, charset } => (text, *charset),
    };
    let mut old = match old.map(|old| TextFile::open(old, None)).transpose()? {
        Some(old) if !old.format.is_binary => old,
        _ => return encode_file(text, named.unwrap_or(Charset::UTF_8), false),
    };
    let had_mark = old.format.mark_length > 0;
    if named.is_none() && !had_mark && !text.is_ascii() {
        old.check_charset(|| cx.check_stopped())
            .map_err(offering_conversion)?;
    }
    let charset = named.unwrap_or(old.format.charset);
    encode_file(text, charset, had_mark && charset == old.format.charset)
}

fn offering_conversion(error: Error) -> Error {
    if error.code != NOT_TEXT {
        return error;
    }
    error
        .hint(r#"Give its "charset" to keep that, such as windows-1252 or shift_jis, or utf-8 to change it."#)
}

/// Encodes the whole of a file. UTF-16 always gets a byte-order mark, since few programs read it without one.
fn encode_file(text: &str, charset: Charset, keeps_mark: bool) -> Result<Vec<u8>> {
    let needs_mark = keeps_mark || charset.is_utf16();
    if needs_mark && !text.starts_with(BYTE_ORDER_MARK) {
        return charset.encode(&format!("{BYTE_ORDER_MARK}{text}"));
    }
    charset.encode(text)
}
