//! `edit_file` replaces one piece of text in a file.

use std::io::Read;
use std::path::PathBuf;

use adom_daemon::{Cx, Plan, Verb, files};
use adom_os::path_text;
use adom_protocol::{Code, Error, Result};
use adom_transfer::Checksum;
use cap_std::fs::File;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::spec::file_verb;
use crate::text::{Charset, Edit};

/// The size of the largest file that can be edited, since all of it is held in memory.
const MAX_FILE_MIB: u64 = 32;
const MAX_FILE_BYTES: u64 = MAX_FILE_MIB << 20;

pub fn verb() -> Verb {
    let summary = "Replace one piece of text in a file on the desktop, leaving every other byte.";
    let spec = file_verb("edit_file", summary)
        .notes(
            "`old` must occur exactly once. In a file with CRLF line ends, write line ends as \\n \
             or \\r\\n; the file's own are kept.",
        )
        .example(r#"{"path":"~/Downloads/notes.txt","old":"Rev B","new":"Rev C"}"#)
        .changes();
    Verb::planned(spec, plan, run)
}

#[derive(Deserialize, JsonSchema)]
struct Args {
    /// The file to edit.
    path: String,
    /// The text to replace.
    #[schemars(extend("aliases" = ["oldString", "old_string"]))]
    old: String,
    /// The text to put in its place.
    #[schemars(extend("aliases" = ["newString", "new_string"]))]
    new: String,
    /// For a file with no byte-order mark, such as windows-1252 or shift_jis. Default utf-8.
    charset: Option<Charset>,
}

#[derive(Serialize, JsonSchema)]
struct Reply {
    /// The file that was edited.
    path: String,
    /// Its new size in bytes.
    size: u64,
    /// The id to give file_undo.
    id: i64,
    /// The line on which the new text starts.
    line: usize,
}

struct Job {
    path: PathBuf,
    args: Args,
}

fn plan(args: Args, plan: &mut Plan<'_>) -> Result<Job> {
    if args.old.is_empty() {
        let hint = "write_file makes a file, or adds to one.";
        return Err(Error::invalid("`old` is empty.").hint(hint));
    }

    // Whether the file will hold a private key is known only after the edit, and is checked then.
    let holds_key = false;
    let requested = files::expand(&args.path)?;
    let path = plan.write_content(&requested, holds_key)?;
    // Only the owner's prompt shows the diff, so the diff is made only if there will be a prompt.
    if plan.will_ask() {
        let removed = prefix_lines('-', &args.old);
        let added = prefix_lines('+', &args.new);
        plan.show(&format!("{removed}\n{added}"));
    }
    Ok(Job { path, args })
}

/// Starts each line with `sign`, as a diff does.
fn prefix_lines(sign: char, text: &str) -> String {
    let lines: Vec<_> = text.split('\n').map(|line| format!("{sign} {line}")).collect();
    lines.join("\n")
}

async fn run(cx: Cx, job: Job) -> Result<Reply> {
    cx.blocking(move |cx| edit(cx, &job).map_err(|error| files::about(&job.path, error)))
        .await
}

fn edit(cx: &Cx, job: &Job) -> Result<Reply> {
    let Job { path, args } = job;
    let files = cx.files()?;
    // The file must exist. `rewrite` makes any missing folders, so a mistyped path would otherwise
    // leave new folders behind.
    files.metadata(path)?.ok_or_else(no_such_file)?;

    let mut line = 0;
    let written = files.rewrite(path, |old_file, new_file| {
        let old_file = old_file.ok_or_else(no_such_file)?;
        let bytes = read_whole(old_file)?;
        let edit = Edit::find(&bytes, &args.old, &args.new, args.charset)?;
        line = edit.line;
        Ok(Checksum::copy(edit.apply(&bytes), new_file)?)
    })?;
    Ok(Reply {
        path: path_text::to_text(path),
        size: written.size,
        id: cx.journal_id(),
        line,
    })
}

fn read_whole(file: File) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    // Reading one byte more shows whether the file is over the limit.
    file.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > MAX_FILE_BYTES {
        return Err(Error::new(Code::TOO_LARGE, format!("It is larger than {MAX_FILE_MIB} MiB")));
    }
    Ok(bytes)
}

fn no_such_file() -> Error {
    Error::new(Code::NOT_FOUND, "No such file")
}
