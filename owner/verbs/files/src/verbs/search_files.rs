//! `search_files` searches a folder for text, or for files by name.

use std::io::{self, Read};
use std::path::PathBuf;

use adom_daemon::files::{self, Files};
use adom_daemon::{Cx, Plan, Verb};
use adom_os::path_text;
use adom_protocol::text::clipped;
use adom_protocol::{Code, Error, Result};
use adom_transfer::Problems;
use adom_transfer::walk::Next;
use cap_std::fs::File;
use grep_matcher::{LineTerminator, Matcher};
use grep_regex::{RegexMatcher, RegexMatcherBuilder};
use grep_searcher::{Searcher, SearcherBuilder, sinks};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::selection::Selection;
use crate::spec::file_verb;
use crate::text::{self, Block, Charset, Format, Utf8Stream};

const TIMEOUT_SECONDS: u64 = 60;
const DEFAULT_RESULTS: usize = 100;
const MAX_RESULTS: usize = 2000;
const MAX_LINE_BYTES: usize = 16 << 20;
const MAX_REGEX_BYTES: usize = 8 << 20;
const MAX_REGEX_ERROR_LENGTH: usize = 400;
/// How much of a long line is shown.
const EXCERPT_BYTES: usize = 240;
/// How much of that comes before the match.
const EXCERPT_BYTES_BEFORE_MATCH: usize = 80;

const CHARSET_HINT: &str = r#"Search each not_text file with its "charset", such as windows-1252."#;

pub fn verb() -> Verb {
    let summary = "Search a folder on the desktop for text, or for files by name.";
    let spec = file_verb("search_files", summary)
        .notes(
            "Binary files are only counted, text in another charset is named in `errors`, and a \
             long line is shown around its match.",
        )
        .example(r#"{"path":"~/Downloads","pattern":"BQ2579\\d","glob":"*.csv"}"#)
        .timeout(TIMEOUT_SECONDS);
    Verb::planned(spec, plan, run)
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Args {
    /// The folder or file to search.
    path: String,
    /// A regular expression, as for ripgrep. Without it, files are listed by `glob` alone.
    #[schemars(extend("aliases" = ["query", "regex"]))]
    pattern: Option<String>,
    /// Only files that match, such as *.c or src/**/*.{c,h}.
    glob: Option<String>,
    /// Take `pattern` as plain text.
    #[serde(default)]
    literal: bool,
    /// Ignore letter case in `pattern`.
    #[serde(default)]
    ignore_case: bool,
    /// List only the first match in each file.
    #[serde(default)]
    files_only: bool,
    /// Leave out .git, and what .gitignore files name unless git tracks it. Default true.
    gitignore: Option<bool>,
    /// The most matches to list. Default 100, at most 2000.
    #[schemars(extend("aliases" = ["limit"]))]
    max_results: Option<usize>,
    /// For every file with no byte-order mark, such as windows-1252 or shift_jis. Default utf-8.
    charset: Option<Charset>,
}

#[derive(Default, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Reply {
    /// The matching lines, or the matching files if there is no `pattern`.
    matches: Vec<Match>,
    /// Whether there are more than maxResults.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    truncated: bool,
    /// What was not searched because it is private or a link.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    skipped: Vec<String>,
    /// The files that could not be searched in full.
    #[serde(skip_serializing_if = "Problems::is_empty")]
    errors: Problems,
    /// How many files were not searched because they are binary.
    #[serde(skip_serializing_if = "Option::is_none")]
    binary_files: Option<u64>,
    /// How to search the files that were left out or did not decode.
    #[serde(rename = "_hint", skip_serializing_if = "Option::is_none")]
    hint: Option<&'static str>,
}

#[derive(Serialize, JsonSchema)]
struct Match {
    /// The file's path, relative to the folder.
    path: String,
    /// The line's number, from 1.
    #[serde(skip_serializing_if = "Option::is_none")]
    line: Option<u64>,
    /// The line, or the part of a long one around the match.
    #[serde(skip_serializing_if = "Option::is_none")]
    text: Option<String>,
}

impl Reply {
    /// Adds a match, or notes that there are more if `limit` has been reached.
    fn add_match(&mut self, found: Match, limit: usize) {
        if self.matches.len() < limit {
            self.matches.push(found);
        } else {
            self.truncated = true;
        }
    }

    /// Records how the search of one file in a folder went.
    fn add_outcome(&mut self, name: &str, outcome: Result<FileKind>) {
        match outcome {
            Ok(FileKind::Text) => {}
            Ok(FileKind::Binary) => self.binary_files = Some(self.binary_files.unwrap_or(0) + 1),
            Err(error) => {
                if error.code == Code::NOT_TEXT {
                    self.hint = Some(CHARSET_HINT);
                }
                self.errors.add(name, error);
            }
        }
    }
}

struct Job {
    path: PathBuf,
    /// The compiled `pattern`, if there is one.
    matcher: Option<RegexMatcher>,
    selection: Selection,
    args: Args,
}

fn plan(args: Args, plan: &mut Plan<'_>) -> Result<Job> {
    let matcher = match &args.pattern {
        Some(pattern) => Some(compile(pattern, &args)?),
        None => None,
    };
    let path = plan.read(&files::expand(&args.path)?)?;
    let selection = Selection::new(args.glob.as_deref())?;
    Ok(Job { path, matcher, selection, args })
}

fn compile(pattern: &str, args: &Args) -> Result<RegexMatcher> {
    let result = RegexMatcherBuilder::new()
        .fixed_strings(args.literal)
        .case_insensitive(args.ignore_case)
        // These two make `^` and `$` match at each line, which may end in CRLF.
        .multi_line(true)
        .crlf(true)
        .size_limit(MAX_REGEX_BYTES)
        .dfa_size_limit(MAX_REGEX_BYTES)
        .build(pattern);
    result.map_err(|cause| {
        let cause = cause.to_string();
        let message = format!("`pattern`: {}", clipped(&cause, MAX_REGEX_ERROR_LENGTH));
        Error::invalid(message).hint(r#""literal":true searches for plain text."#)
    })
}

async fn run(cx: Cx, job: Job) -> Result<Reply> {
    cx.blocking(move |cx| search(cx, &job).map_err(|error| files::about(&job.path, error)))
        .await
}

fn search(cx: &Cx, job: &Job) -> Result<Reply> {
    let files = cx.files()?;
    let search = Search::new(cx, job);
    let metadata = files.metadata(&job.path)?;
    if metadata.is_some_and(|metadata| metadata.is_dir()) {
        search.run_on_folder(&files)
    } else {
        search.run_on_file(&files)
    }
}

/// What a searched file turned out to be.
enum FileKind {
    Text,
    Binary,
}

/// One call's search, with the buffers that all its files share.
struct Search<'a> {
    cx: &'a Cx,
    job: &'a Job,
    searcher: Searcher,
    block: Box<Block>,
    reply: Reply,
}

impl<'a> Search<'a> {
    fn new(cx: &'a Cx, job: &'a Job) -> Self {
        let searcher = SearcherBuilder::new()
            // `Utf8Stream` has decoded the file already.
            .bom_sniffing(false)
            .line_terminator(LineTerminator::crlf())
            .heap_limit(Some(MAX_LINE_BYTES))
            .build();
        let block = Box::new([0; Format::HEAD_BYTES]);
        Self { cx, job, searcher, block, reply: Reply::default() }
    }

    /// Searches the one file that the call names. Any trouble with it fails the call.
    fn run_on_file(mut self, files: &Files<'_>) -> Result<Reply> {
        let path = &self.job.path;
        let name = path_text::to_text(path.file_name().unwrap_or_default());
        match self.search_file(&name, || files.open(path)) {
            Ok(FileKind::Text) => Ok(self.reply),
            Ok(FileKind::Binary) => Err(text::binary_error()),
            Err(error) => Err(error.with_all(&self.reply)),
        }
    }

    /// Searches each selected file in the folder. Trouble with one is only listed in the reply.
    fn run_on_folder(mut self, files: &Files<'_>) -> Result<Reply> {
        let Job { path, selection, args, .. } = self.job;
        let (folder, walk) = files.walk(path)?;
        let walk = walk
            .gitignore(args.gitignore.unwrap_or(true))
            .with_tracked_files(path);

        let left_out = walk.run(&folder, &mut |entry| {
            if entry.metadata.is_file() && selection.includes(entry.name) {
                let outcome = self.search_file(entry.name, || entry.open());
                self.reply.add_outcome(entry.name, outcome);
            }
            // If the call times out or is cancelled, its error carries the matches so far.
            self.cx.check_stopped().map_err(|error| error.with_all(&self.reply))?;
            if self.reply.truncated {
                return Ok(Next::Stop);
            }
            Ok(Next::Continue)
        })?;

        self.reply.hint = left_out.concealed_notice().or(self.reply.hint);
        self.reply.errors.extend(left_out.errors);
        self.reply.skipped = left_out.skipped.paths();
        Ok(self.reply)
    }

    /// Adds a file's matches. If part of it does not decode, this searches the rest and then fails.
    fn search_file(&mut self, name: &str, open: impl FnOnce() -> Result<File>) -> Result<FileKind> {
        let args = &self.job.args;
        let limit = args.max_results.unwrap_or(DEFAULT_RESULTS).min(MAX_RESULTS);
        // Without a pattern, each file is a match and is not read.
        let Some(matcher) = &self.job.matcher else {
            let found = Match { path: name.to_owned(), line: None, text: None };
            self.reply.add_match(found, limit);
            return Ok(FileKind::Text);
        };

        let file = CancellableFile { file: open()?, cx: self.cx };
        let mut stream = Utf8Stream::open(file, args.charset, &mut self.block)?;
        if stream.format.is_binary {
            return Ok(FileKind::Binary);
        }

        // The sink is given each matching line, and returns `Ok(true)` to go on to the next.
        let sink = sinks::Bytes(|line_number, bytes: &[u8]| {
            // What matches in a malformed line may be half of a character, so the line is skipped.
            let Ok(line) = str::from_utf8(bytes) else { return Ok(true) };
            let text = excerpt(line, find_match_start(matcher, bytes));
            let found = Match { path: name.to_owned(), line: Some(line_number), text: Some(text) };
            self.reply.add_match(found, limit);
            let is_done_with_file = self.reply.truncated || args.files_only;
            Ok(!is_done_with_file)
        });
        self.searcher.search_reader(matcher, &mut stream, sink)?;

        match stream.first_malformed {
            Some(offset) => Err(text::malformed_error(stream.format.charset, offset)),
            None => Ok(FileKind::Text),
        }
    }
}

/// A file whose reads fail once the call has been cancelled or has timed out.
struct CancellableFile<'a> {
    file: File,
    cx: &'a Cx,
}

impl Read for CancellableFile<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.cx.check_stopped()?;
        self.file.read(buffer)
    }
}

/// Returns the offset of the first match in a line that is known to have one.
fn find_match_start(matcher: &RegexMatcher, line: &[u8]) -> usize {
    match matcher.find(line) {
        Ok(Some(span)) => span.start(),
        _ => 0,
    }
}

/// Returns a line without its line end. A long line is cut down to the part around `match_start`.
fn excerpt(line: &str, match_start: usize) -> String {
    let line = line.lines().next().unwrap_or_default();
    if line.len() <= EXCERPT_BYTES {
        return line.to_owned();
    }

    let start = line.ceil_char_boundary(match_start.saturating_sub(EXCERPT_BYTES_BEFORE_MATCH));
    let end = line.floor_char_boundary(start + EXCERPT_BYTES);
    let prefix = if start > 0 { "…" } else { "" };
    let suffix = if end < line.len() { "…" } else { "" };
    format!("{prefix}{}{suffix}", &line[start..end])
}
