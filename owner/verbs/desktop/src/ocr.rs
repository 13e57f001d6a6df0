//! Reading words off the screen with Tesseract, for applications that have no accessibility tree.

use std::process::Stdio;

use adom_daemon::{Cx, Verb};
use adom_protocol::{Code, Error, Result};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tokio::io::AsyncWriteExt;

use crate::aim::Aim;
use crate::screenshot::{Region, take_turn};
use crate::shots::Size;
use crate::{image, is_false, looking};

const MAX_WORDS: usize = 400;
/// Screen text is too small for Tesseract, so a picture up to this long is doubled first.
const DOUBLED_UP_TO: u32 = 2000;
const MIN_CONFIDENCE: f64 = 30.0;

pub fn verb() -> Verb {
    let spec = looking(
        "screen",
        "desktop_ocr",
        "Read the words in a window or on the screen, with where to click each.",
    )
    .notes("For applications that desktop_snapshot cannot see into. It needs Tesseract on the desktop.")
    .example(r#"{"window":"Terminal","contains":"error"}"#)
    .timeout(60);
    Verb::new(spec, run).capability("ocr", |cx| {
        which::which("tesseract").is_ok() && cx.desktop().capabilities().contains(&"screenshot")
    })
}

#[derive(Deserialize, JsonSchema)]
struct Args {
    #[serde(flatten)]
    aim: Aim,
    #[serde(flatten)]
    region: Region,
    /// Only where this word or phrase is, in any letter case.
    #[schemars(extend("aliases" = ["text"]))]
    contains: Option<String>,
    /// Tesseract's name for it, such as deu or eng+jpn. Default eng.
    #[schemars(extend("aliases" = ["lang"]))]
    language: Option<String>,
}

#[derive(Serialize, JsonSchema)]
struct Read {
    /// In reading order. x and y are each one's middle, on the screen.
    words: Vec<Word>,
    /// There are more than 400; give a region.
    #[serde(skip_serializing_if = "is_false")]
    truncated: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
struct Word {
    text: String,
    x: i32,
    y: i32,
    w: i32,
    h: i32,
    #[serde(skip)]
    line: String,
}

async fn run(cx: Cx, Args { aim, region, contains, language }: Args) -> Result<Read> {
    let language = language.unwrap_or_else(|| "eng".into());
    if language.is_empty()
        || !language
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || "_+".contains(c))
    {
        return Err(Error::invalid("`language` is a name such as eng or eng+deu."));
    }
    let program = which::which("tesseract").map_err(|_| {
        Error::new(Code::OCR_NOT_INSTALLED, "The desktop has no Tesseract.")
            .hint("Ask the owner to install tesseract-ocr, or read a screenshot.")
    })?;
    let capture = move |cx: &Cx| {
        let (window, _turn) = (aim.find(cx)?, take_turn());
        let frame = region.capture(cx, window.as_ref())?;
        let zoom = if frame.rect.w.max(frame.rect.h) <= DOUBLED_UP_TO {
            2
        } else {
            1
        };
        let size = Size { w: frame.rect.w * zoom, h: frame.rect.h * zoom };
        Ok((image::png(&image::resized(&frame, size)?, size)?, frame.rect, zoom as i32))
    };
    let (png, rect, zoom) = cx.blocking(capture).await?;

    let mut command = tokio::process::Command::new(program);
    // Sparse text suits a user interface. More threads only slow it down on an image this small.
    command
        .args(["stdin", "stdout", "-l", &language, "--psm", "11", "--dpi", "200", "tsv"])
        .env("OMP_THREAD_LIMIT", "1");
    let mut child = command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .kill_on_drop(true)
        .spawn()?;
    let mut input = child
        .stdin
        .take()
        .ok_or_else(|| Error::internal("Tesseract has no input"))?;
    let feed = async move { input.write_all(&png).await };
    let output = tokio::select! {
        (_, output) = async { tokio::join!(feed, child.wait_with_output()) } => output?,
        why = cx.stopped() => return Err(why),
    };
    if !output.status.success() {
        return Err(Error::new(
            Code::OCR_FAILED,
            adom_protocol::text::clipped(String::from_utf8_lossy(&output.stderr).trim(), 400),
        ));
    }
    let on_screen = |word: Word| Word {
        x: rect.x + word.x / zoom,
        y: rect.y + word.y / zoom,
        w: word.w / zoom,
        h: word.h / zoom,
        ..word
    };
    let words: Vec<_> = String::from_utf8_lossy(&output.stdout)
        .lines()
        .filter_map(parse_row)
        .collect();
    let words = match contains {
        Some(phrase) => phrases(&words, &phrase),
        None => words,
    };
    Ok(Read {
        truncated: words.len() > MAX_WORDS,
        words: words.into_iter().take(MAX_WORDS).map(on_screen).collect(),
    })
}

/// A row of level, page, block, paragraph, line, word, left, top, width, height, confidence and text.
fn parse_row(row: &str) -> Option<Word> {
    let ["5", _, block, paragraph, line, _, left, top, w, h, confidence, text] =
        row.split('\t').collect::<Vec<_>>()[..]
    else {
        return None;
    };
    let [left, top, w, h] =
        [left, top, w, h].map(|number| number.parse::<u16>().ok().map(i32::from));
    let word = Word {
        text: text.trim().to_owned(),
        x: left? + w? / 2,
        y: top? + h? / 2,
        w: w?,
        h: h?,
        line: format!("{block}.{paragraph}.{line}"),
    };
    (confidence.parse::<f64>().ok()? >= MIN_CONFIDENCE && !word.text.is_empty()).then_some(word)
}

/// Each run of words on one line that holds `phrase`, as one box.
fn phrases(words: &[Word], phrase: &str) -> Vec<Word> {
    let wanted: Vec<_> = phrase.split_whitespace().map(str::to_lowercase).collect();
    let join =
        |run: &[Word]| {
            let (first, last) = (run.first()?, run.last()?);
            let text = run
                .iter()
                .map(|word| word.text.as_str())
                .collect::<Vec<_>>()
                .join(" ");
            let (left, right) = (first.x - first.w / 2, last.x + last.w / 2);
            (first.line == last.line && text.to_lowercase().contains(&wanted.join(" ")))
                .then(|| Word { text, x: left.midpoint(right), w: right - left, ..first.clone() })
        };
    words.windows(wanted.len().max(1)).filter_map(join).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_phrase_is_found_within_a_line_as_one_box() {
        let rows = "level\tpage\n5\t1\t1\t1\t1\t1\t10\t10\t40\t10\t95.1\tSave\n5\t1\t1\t1\t1\t2\t60\t10\t20\t10\t91\tAs…\n\
                    5\t1\t1\t1\t1\t3\t90\t10\t5\t5\t4\t~\n5\t1\t1\t1\t1\t4\t99\t10\t40\t10\t90\tsave\n5\t1\t2\t1\t1\t1\t0\t50\t20\t10\t90\tas\n";
        let words: Vec<_> = rows.lines().filter_map(parse_row).collect();
        let found: Vec<_> = phrases(&words, "SAVE  as")
            .into_iter()
            .map(|word| (word.text, word.x, word.y, word.w))
            .collect();
        assert_eq!((words.len(), found), (4, vec![("Save As…".into(), 45, 15, 70)]));
    }
}
