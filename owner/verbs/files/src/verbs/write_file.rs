//! `write_file` makes, replaces or appends to a file.

use std::path::PathBuf;

use adom_daemon::{Cx, Plan, Verb, files};
use adom_os::path_text;
use adom_protocol::{Error, Result};
use adom_transfer::{Checksum, keys};
use base64::Engine;
use base64::engine::general_purpose::STANDARD_PAD_INDIFFERENT;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::spec::file_verb;
use crate::text::{Charset, NewText};

pub fn verb() -> Verb {
    let summary = "Make or replace a file on the desktop, and any folders that it needs.";
    let spec = file_verb("write_file", summary)
        .notes(
            "It appears whole or not at all. A file that it replaces keeps its mode, owner, \
             attributes and hard links, and its old content is kept for file_undo. An append \
             loses nothing of a program that has the file open.",
        )
        .example(r#"{"path":"~/Downloads/notes.txt","content":"Rev B is ready.\n"}"#)
        .changes();
    Verb::planned(spec, plan, run)
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Args {
    /// The file to write.
    path: String,
    /// The text to write. Give this or contentB64.
    #[schemars(extend("aliases" = ["text"]))]
    content: Option<String>,
    /// The bytes to write, in base64.
    content_b64: Option<String>,
    /// Add to the end of what is there.
    #[serde(default)]
    append: bool,
    /// Such as windows-1252 or shift_jis. Default: that of the file's byte-order mark, or utf-8.
    charset: Option<Charset>,
}

#[derive(Serialize, JsonSchema)]
struct Reply {
    /// The file that was written.
    path: String,
    /// Its new size in bytes.
    size: u64,
    /// The id to give file_undo.
    id: i64,
}

struct Job {
    path: PathBuf,
    content: Content,
    is_append: bool,
}

enum Content {
    Text(NewText),
    Bytes(Vec<u8>),
}

impl Content {
    /// Returns the content as the caller gave it, before any change of charset.
    fn as_bytes(&self) -> &[u8] {
        match self {
            Self::Text(new_text) => new_text.text.as_bytes(),
            Self::Bytes(bytes) => bytes,
        }
    }
}

fn plan(args: Args, plan: &mut Plan<'_>) -> Result<Job> {
    let requested = files::expand(&args.path)?;
    let content = match (args.content, args.content_b64) {
        (Some(text), None) => Content::Text(NewText { text, charset: args.charset }),
        (None, Some(_)) if args.charset.is_some() => {
            let message = "`charset` is for `content`; `contentB64` is written as it is.";
            return Err(Error::invalid(message));
        }
        (None, Some(encoded)) => Content::Bytes(decode_base64(&encoded)?),
        _ => return Err(Error::invalid("Give one of `content` and `contentB64`.")),
    };

    let bytes = content.as_bytes();
    // Content that holds a private key would make the file a secret, so the plan must know of it.
    let holds_key = keys::holds_key(&requested, bytes);
    let path = if args.append {
        plan.append(&requested, holds_key)?
    } else {
        plan.write_content(&requested, holds_key)?
    };

    let preposition = if args.append { "by adding" } else { "with" };
    let charset_note = match args.charset {
        Some(charset) => format!(", as {}", charset.name()),
        None => String::new(),
    };
    plan.show(&format!("{preposition} these {} bytes{charset_note}:", bytes.len()));
    // The content itself is shown only if the owner has to approve it.
    if plan.will_ask() {
        plan.show(&String::from_utf8_lossy(bytes));
    }
    Ok(Job { path, content, is_append: args.append })
}

fn decode_base64(encoded: &str) -> Result<Vec<u8>> {
    let without_spaces: String = encoded.split_whitespace().collect();
    STANDARD_PAD_INDIFFERENT
        .decode(without_spaces)
        .map_err(|cause| Error::invalid(format!("`contentB64` is not base64: {cause}")))
}

async fn run(cx: Cx, job: Job) -> Result<Reply> {
    cx.blocking(move |cx| {
        let result = if job.is_append {
            append(cx, &job)
        } else {
            replace(cx, &job)
        };
        let size = result.map_err(|error| files::about(&job.path, error))?;
        Ok(Reply { path: path_text::to_text(job.path), size, id: cx.journal_id() })
    })
    .await
}

/// Adds the content to the end of the file, and returns the file's new size.
fn append(cx: &Cx, job: &Job) -> Result<u64> {
    let files = cx.files()?;
    files.append(&job.path, |old_file| match &job.content {
        Content::Bytes(bytes) => Ok(bytes.clone()),
        Content::Text(text) => text.encode_to_append(old_file, || cx.check_stopped()),
    })
}

/// Puts the content in place of the file's own, and returns the file's new size.
fn replace(cx: &Cx, job: &Job) -> Result<u64> {
    let files = cx.files()?;
    let written = files.rewrite(&job.path, |old_file, new_file| {
        let bytes = match &job.content {
            Content::Bytes(bytes) => bytes.clone(),
            Content::Text(text) => text.encode_to_replace(old_file, || cx.check_stopped())?,
        };
        Ok(Checksum::copy(bytes.as_slice(), new_file)?)
    })?;
    Ok(written.size)
}
