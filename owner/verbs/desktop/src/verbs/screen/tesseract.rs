//! Runs the Tesseract OCR program, and reads its table of words.

use std::path::{Path, PathBuf};
use std::process::{Output, Stdio};

use adom_daemon::Cx;
use adom_log::LogError;
use adom_protocol::text::clipped;
use adom_protocol::{Code, Error, Result};
use schemars::JsonSchema;
use serde::Serialize;
use tokio::io::AsyncWriteExt;
use tokio::process::{Child, Command};

/// The page segmentation mode for scattered text, which suits a user interface.
const SPARSE_TEXT_MODE: &str = "11";
/// The `level` of the rows that describe one word, rather than a line, a block or a page.
const WORD_LEVEL: &str = "5";
/// The confidence, in percent, below which a word is taken for noise.
const MIN_CONFIDENCE: f64 = 30.0;
const MAX_ERROR_BYTES: usize = 400;

/// A word or phrase, and the box around it.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
pub struct Word {
    /// The text that was read.
    pub text: String,
    /// The x of its middle.
    pub x: i32,
    /// The y of its middle.
    pub y: i32,
    /// The width.
    pub w: i32,
    /// The height.
    pub h: i32,
    /// A key that the words of one line share.
    #[serde(skip)]
    line: String,
}

/// Finds Tesseract on the `PATH`.
pub fn find_program() -> Result<PathBuf> {
    which::which("tesseract").map_err(|_not_found| {
        Error::new(Code::OCR_NOT_INSTALLED, "The desktop has no Tesseract.")
            .hint("Ask the owner to install tesseract-ocr, or read a screenshot.")
    })
}

/// Returns whether `name` has the form of a language's name, such as `eng+chi_sim`.
pub fn is_language_name(name: &str) -> bool {
    let is_allowed =
        |character: char| character.is_ascii_alphanumeric() || "_+".contains(character);
    !name.is_empty() && name.chars().all(is_allowed)
}

/// Returns the words in a PNG, in reading order and measured in the PNG's pixels. Tesseract is
/// killed if the call is stopped.
pub async fn recognize(cx: &Cx, program: &Path, language: &str, png: Vec<u8>) -> Result<Vec<Word>> {
    let child = Command::new(program)
        .args(["stdin", "stdout", "-l", language, "--psm", SPARSE_TEXT_MODE, "--dpi", "200", "tsv"])
        // More threads only slow it down on an image this small.
        .env("OMP_THREAD_LIMIT", "1")
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .kill_on_drop(true)
        .spawn()?;
    let output = tokio::select! {
        output = feed_and_wait(child, png) => output?,
        stop = cx.stopped() => return Err(stop),
    };

    if !output.status.success() {
        let stderr = String::from_utf8_lossy(&output.stderr);
        return Err(Error::new(Code::OCR_FAILED, clipped(stderr.trim(), MAX_ERROR_BYTES)));
    }
    Ok(parse_table(&String::from_utf8_lossy(&output.stdout)))
}

async fn feed_and_wait(mut child: Child, png: Vec<u8>) -> Result<Output> {
    let mut stdin = child
        .stdin
        .take()
        .ok_or_else(|| Error::internal("Tesseract has no input"))?;
    let feed = async move { stdin.write_all(&png).await };
    let (fed, output) = tokio::join!(feed, child.wait_with_output());
    // If Tesseract exits before it has read the picture, its own message says why.
    fed.or_debug("cannot send the picture to Tesseract");
    Ok(output?)
}

fn parse_table(table: &str) -> Vec<Word> {
    table.lines().filter_map(parse_row).collect()
}

/// Parses one row of the table, or returns `None` unless it is a word read with confidence.
fn parse_row(row: &str) -> Option<Word> {
    let columns: Vec<&str> = row.split('\t').collect();
    let [WORD_LEVEL, _page, block, paragraph, line, _word, left, top, w, h, confidence, text] =
        columns[..]
    else {
        return None;
    };
    let text = text.trim();
    let is_confident = confidence.parse::<f64>().ok()? >= MIN_CONFIDENCE;
    if text.is_empty() || !is_confident {
        return None;
    }

    let w = parse_pixels(w)?;
    let h = parse_pixels(h)?;
    Some(Word {
        text: text.to_owned(),
        x: parse_pixels(left)? + w / 2,
        y: parse_pixels(top)? + h / 2,
        w,
        h,
        line: format!("{block}.{paragraph}.{line}"),
    })
}

fn parse_pixels(number: &str) -> Option<i32> {
    number.parse::<u16>().ok().map(i32::from)
}

/// Finds each run of words on one line that contains `phrase`, and returns the run as one box.
pub fn find_phrase(words: &[Word], phrase: &str) -> Vec<Word> {
    let wanted_words: Vec<_> = phrase.split_whitespace().map(str::to_lowercase).collect();
    let wanted = wanted_words.join(" ");
    // `windows` panics on a length of 0, which an empty phrase would give.
    let run_length = wanted_words.len().max(1);
    let runs = words.windows(run_length).filter_map(join);
    runs.filter(|run| run.text.to_lowercase().contains(&wanted)).collect()
}

/// Joins neighbouring words into one box, or returns `None` if they span several lines.
fn join(run: &[Word]) -> Option<Word> {
    let first = run.first()?;
    let last = run.last()?;
    if first.line != last.line {
        return None;
    }
    let texts: Vec<_> = run.iter().map(|word| word.text.as_str()).collect();
    let left = first.x - first.w / 2;
    let right = last.x + last.w / 2;
    Some(Word {
        text: texts.join(" "),
        x: left.midpoint(right),
        w: right - left,
        ..first.clone()
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    /// "Save As…", some noise and "save" on one line, and then "as" in another block.
    ///
    /// The columns are level, page, block, paragraph, line, word, left, top, width, height,
    /// confidence and text.
    const TABLE: &str = "level\tpage\n\
        5\t1\t1\t1\t1\t1\t10\t10\t40\t10\t95.1\tSave\n\
        5\t1\t1\t1\t1\t2\t60\t10\t20\t10\t91\tAs…\n\
        5\t1\t1\t1\t1\t3\t90\t10\t5\t5\t4\t~\n\
        5\t1\t1\t1\t1\t4\t99\t10\t40\t10\t90\tsave\n\
        5\t1\t2\t1\t1\t1\t0\t50\t20\t10\t90\tas\n";

    #[test]
    fn a_phrase_is_found_within_a_line_as_one_box() {
        let words = parse_table(TABLE);
        // The `~` is left out, since its confidence is only 4 percent.
        assert_eq!(words.len(), 4);

        let found = find_phrase(&words, "SAVE  as");
        // "Save" starts at x = 10, and "As…" ends at x = 80.
        let expected = Word {
            text: "Save As…".into(),
            x: 45,
            y: 15,
            w: 70,
            h: 10,
            line: "1.1.1".into(),
        };
        assert_eq!(found, [expected]);
    }
}
