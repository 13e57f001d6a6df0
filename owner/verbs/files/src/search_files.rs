use std::io::{self, Read};
use std::path::PathBuf;

use adom_daemon::{Cx, Plan, Verb, files};
use adom_protocol::{Error, Result};
use adom_transfer::Problems;
use adom_transfer::walk::Next;
use cap_std::fs::File;
use grep_matcher::Matcher;
use grep_regex::{RegexMatcher, RegexMatcherBuilder};
use grep_searcher::{Searcher, SearcherBuilder, sinks};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::selection::Selection;
use crate::text::{self, Block, Charset, Format, NOT_TEXT, Utf8Stream};

const DEFAULT_RESULTS: usize = 100;
const MAX_RESULTS: usize = 2000;
const MAX_LINE_BYTES: usize = 16 << 20;
const SHOWN_BEFORE: usize = 80;
const SHOWN_BYTES: usize = 240;

pub fn verb() -> Verb {
    let spec = crate::spec("search_files", "Search a folder on the desktop for text, or for files by name.")
        .notes("Binary files are only counted, text in another charset is named in `errors`, and a long line is shown around its match.")
        .example(r#"{"path":"~/Downloads","pattern":"BQ2579\\d","glob":"*.csv"}"#)
        .timeout(60);
    Verb::planned(spec, plan, run)
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Args {
    /// A folder or a file.
    path: String,
    /// A regular expression, as for ripgrep. Without it, files are listed by `glob` alone.
    #[schemars(extend("aliases" = ["query", "regex"]))]
    pattern: Option<String>,
    /// Only files that match, such as *.c or src/**/*.{c,h}.
    glob: Option<String>,
    /// Take `pattern` as plain text.
    #[serde(default)]
    literal: bool,
    #[serde(default)]
    ignore_case: bool,
    /// Only the first match in each file.
    #[serde(default)]
    files_only: bool,
    /// Leave out .git, and what .gitignore files name unless git tracks it. Default true.
    gitignore: Option<bool>,
    /// Default 100, at most 2000.
    #[schemars(extend("aliases" = ["limit"]))]
    max_results: Option<usize>,
    /// For every file with no byte-order mark, such as windows-1252 or shift_jis. Default utf-8.
    charset: Option<Charset>,
}

struct Job {
    path: PathBuf,
    matcher: Option<RegexMatcher>,
    selection: Selection,
    args: Args,
}

#[derive(Default, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Found {
    /// Paths are relative to the folder.
    matches: Vec<Match>,
    /// There are more than maxResults.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    truncated: bool,
    /// Private or links, and not searched.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    skipped: Vec<String>,
    /// Files that could not be searched in full.
    #[serde(skip_serializing_if = "Problems::is_empty")]
    errors: Problems,
    /// How many files were not searched because they are binary.
    #[serde(skip_serializing_if = "Option::is_none")]
    binary_files: Option<u64>,
    #[serde(rename = "_hint", skip_serializing_if = "Option::is_none")]
    hint: Option<&'static str>,
}

#[derive(Serialize, JsonSchema)]
struct Match {
    path: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    line: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    text: Option<String>,
}

fn plan(args: Args, plan: &mut Plan<'_>) -> Result<Job> {
    let compile = |pattern: &str| {
        let mut builder = RegexMatcherBuilder::new();
        builder
            .fixed_strings(args.literal)
            .case_insensitive(args.ignore_case)
            .multi_line(true)
            .crlf(true)
            .size_limit(8 << 20);
        builder.dfa_size_limit(8 << 20).build(pattern).map_err(|cause| {
            Error::invalid(format!(
                "`pattern`: {}",
                adom_protocol::text::clipped(&cause.to_string(), 400)
            ))
            .hint(r#""literal":true searches for plain text."#)
        })
    };
    let matcher = args.pattern.as_deref().map(compile).transpose()?;
    Ok(Job {
        path: plan.read(&files::expand(&args.path)?)?,
        matcher,
        selection: Selection::new(args.glob.as_deref())?,
        args,
    })
}

async fn run(cx: Cx, job: Job) -> Result<Found> {
    cx.blocking(move |cx| search(cx, &job).map_err(|error| files::about(&job.path, error)))
        .await
}

fn search(cx: &Cx, job: &Job) -> Result<Found> {
    let files = cx.files()?;
    let mut search = Search::new(cx, job);
    let is_folder = files.metadata(&job.path)?.is_some_and(|top| top.is_dir());
    if !is_folder {
        let name = adom_os::path_text::to_text(job.path.file_name().unwrap_or_default());
        return match search.file(&name, || files.open(&job.path)) {
            Ok(Kind::Text) => Ok(search.found),
            Ok(Kind::Binary) => Err(text::binary()),
            Err(error) => Err(error.with_all(&search.found)),
        };
    }

    let (folder, walk) = files.walk(&job.path)?;
    let left_out = walk
        .gitignore(job.args.gitignore.unwrap_or(true))
        .with_tracked_files(&job.path)
        .run(&folder, &mut |entry| {
            if entry.metadata.is_file() && job.selection.includes(entry.name) {
                let outcome = search.file(entry.name, || entry.open());
                search.found.note(entry.name, outcome);
            }
            cx.check_stopped().map_err(|why| why.with_all(&search.found))?;
            Ok(if search.found.truncated {
                Next::Stop
            } else {
                Next::Continue
            })
        })?;
    let mut found = search.found;
    found.errors.extend(left_out.errors);
    found.skipped = left_out.skipped.paths();
    Ok(found)
}

/// What a file turned out to be.
enum Kind {
    Text,
    Binary,
}

impl Found {
    /// Adds a match, or if there are `limit` already, notes that there are more.
    fn add(&mut self, found: Match, limit: usize) {
        if self.matches.len() < limit {
            self.matches.push(found);
        } else {
            self.truncated = true;
        }
    }

    /// Records how the search of one file in a folder went.
    fn note(&mut self, name: &str, outcome: Result<Kind>) {
        match outcome {
            Ok(Kind::Text) => {}
            Ok(Kind::Binary) => *self.binary_files.get_or_insert(0) += 1,
            Err(error) => {
                if error.code == NOT_TEXT {
                    self.hint = Some(
                        r#"Search each not_text file with its "charset", such as windows-1252."#,
                    );
                }
                self.errors.add(name, error);
            }
        }
    }
}

/// One call's search, with the buffers that all its files share.
struct Search<'a> {
    cx: &'a Cx,
    job: &'a Job,
    searcher: Searcher,
    block: Box<Block>,
    found: Found,
}

impl<'a> Search<'a> {
    fn new(cx: &'a Cx, job: &'a Job) -> Self {
        let searcher = SearcherBuilder::new()
            .bom_sniffing(false)
            .line_terminator(grep_matcher::LineTerminator::crlf())
            .heap_limit(Some(MAX_LINE_BYTES))
            .build();
        Self {
            cx,
            job,
            searcher,
            block: Box::new([0; Format::HEAD_BYTES]),
            found: Found::default(),
        }
    }

    /// Adds a file's matches. If some of it is not text, the other lines are still searched, and then it fails.
    fn file(&mut self, name: &str, open: impl FnOnce() -> Result<File>) -> Result<Kind> {
        let args = &self.job.args;
        let limit = args.max_results.unwrap_or(DEFAULT_RESULTS).min(MAX_RESULTS);
        let Some(matcher) = &self.job.matcher else {
            self.found
                .add(Match { path: name.to_owned(), line: None, text: None }, limit);
            return Ok(Kind::Text);
        };
        let file = Stoppable { file: open()?, cx: self.cx };
        let mut stream = Utf8Stream::open(file, args.charset, &mut self.block)?;
        if stream.format.is_binary {
            return Ok(Kind::Binary);
        }
        let sink = sinks::Bytes(|number, bytes: &[u8]| {
            // What matches in a malformed line may be half of a character.
            let Ok(line) = str::from_utf8(bytes) else { return Ok(true) };
            let start = matcher.find(bytes).ok().flatten().map_or(0, |span| span.start());
            let text = Some(excerpt(line, start));
            self.found
                .add(Match { path: name.to_owned(), line: Some(number), text }, limit);
            Ok(!self.found.truncated && !args.files_only)
        });
        self.searcher.search_reader(matcher, &mut stream, sink)?;
        match stream.first_malformed {
            Some(offset) => Err(text::malformed(stream.format.charset, offset)),
            None => Ok(Kind::Text),
        }
    }
}

/// A file whose reading fails once the call has been stopped.
struct Stoppable<'a> {
    file: File,
    cx: &'a Cx,
}

impl Read for Stoppable<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.cx.check_stopped()?;
        self.file.read(buffer)
    }
}

/// A line, or of a long one the part around the match at `start`.
fn excerpt(line: &str, start: usize) -> String {
    let line = line.lines().next().unwrap_or_default();
    if line.len() <= SHOWN_BYTES {
        return line.to_owned();
    }
    let from = line.ceil_char_boundary(start.saturating_sub(SHOWN_BEFORE));
    let to = line.floor_char_boundary(from + SHOWN_BYTES);
    let opening = if from > 0 { "…" } else { "" };
    let closing = if to < line.len() { "…" } else { "" };
    format!("{opening}{}{closing}", &line[from..to])
}
