//! `desktop_ocr`, which reads words off the screen for applications with no accessibility tree.

use adom_daemon::{Cx, Plan, Verb};
use adom_platform::Rect;
use adom_protocol::{Error, Result};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::tesseract::{self, Word};
use crate::geometry::Size;
use crate::pictures::capture::{self, RegionArgs};
use crate::pictures::encoding::encode_resized;
use crate::reply::is_false;
use crate::spec;
use crate::window_query::WindowQuery;

const MAX_WORDS: usize = 400;
/// Screen text is too small for Tesseract, so a picture with sides up to this long is doubled.
const MAX_SIDE_TO_DOUBLE: u32 = 2000;

/// Declares the verb that this file implements.
pub fn verbs() -> Vec<Verb> {
    let summary = "Read the words in a window or on the screen, with where to click each.";
    let spec = spec::passive("screen", "desktop_ocr", summary)
        .notes(
            "For applications that desktop_snapshot cannot see into. \
             It needs Tesseract on the desktop.",
        )
        .example(r#"{"window":"Terminal","contains":"error"}"#)
        .timeout(60);
    vec![Verb::planned(spec, plan, read_words).capability("ocr", is_available)]
}

fn is_available(cx: &Cx) -> bool {
    tesseract::find_program().is_ok() && capture::is_supported(cx)
}

#[derive(Deserialize, JsonSchema)]
struct Args {
    #[serde(flatten)]
    window: WindowQuery,
    #[serde(flatten)]
    region: RegionArgs,
    /// Give only the places of this word or phrase, in any letter case.
    #[schemars(extend("aliases" = ["text"]))]
    contains: Option<String>,
    /// Tesseract's name for the language, such as deu or eng+jpn. Default eng.
    #[schemars(extend("aliases" = ["lang"]))]
    language: Option<String>,
}

#[derive(Serialize, JsonSchema)]
struct Reply {
    /// The words in reading order. x and y are each one's middle, on the screen.
    words: Vec<Word>,
    /// There are more than 400 words; give a region.
    #[serde(skip_serializing_if = "is_false")]
    truncated: bool,
}

/// A capture that is ready for Tesseract.
struct Picture {
    png: Vec<u8>,
    /// The part of the screen that it shows.
    screen_rect: Rect,
    /// How many of its pixels stand for one of the screen's, along each side.
    zoom: i32,
}

fn plan(args: Args, plan: &mut Plan<'_>) -> Result<Args> {
    if !args.language.as_deref().is_none_or(tesseract::is_language_name) {
        return Err(Error::invalid("`language` is a name such as eng or eng+deu."));
    }
    tesseract::find_program()?;
    if !args.window.is_given() {
        capture::plan_whole_screen(plan)?;
    }
    Ok(args)
}

async fn read_words(cx: Cx, args: Args) -> Result<Reply> {
    let Args { window, region, contains, language } = args;
    let language = language.unwrap_or_else(|| "eng".into());
    let program = tesseract::find_program()?;

    let picture = cx.blocking(move |cx| take_picture(cx, &window, &region)).await?;
    let mut words = tesseract::recognize(&cx, &program, &language, picture.png).await?;
    if let Some(phrase) = contains {
        words = tesseract::find_phrase(&words, &phrase);
    }

    let truncated = words.len() > MAX_WORDS;
    words.truncate(MAX_WORDS);
    // Tesseract measured in the picture's pixels, and the reply is in the screen's.
    for word in &mut words {
        word.x = picture.screen_rect.x + word.x / picture.zoom;
        word.y = picture.screen_rect.y + word.y / picture.zoom;
        word.w /= picture.zoom;
        word.h /= picture.zoom;
    }
    Ok(Reply { words, truncated })
}

fn take_picture(cx: &Cx, window: &WindowQuery, region: &RegionArgs) -> Result<Picture> {
    let window = window.find_id_if_given(cx)?;
    let _capture_lock = capture::lock();
    let frame = region.capture(cx, window)?;

    let size = Size::of(frame.rect);
    let zoom = if size.longest_side() <= MAX_SIDE_TO_DOUBLE {
        2
    } else {
        1
    };
    let png = encode_resized(&frame, Size { w: size.w * zoom, h: size.h * zoom })?;
    Ok(Picture { png, screen_rect: frame.rect, zoom: zoom as i32 })
}
