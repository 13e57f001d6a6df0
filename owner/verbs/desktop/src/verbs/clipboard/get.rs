//! `desktop_clipboard_get`, which reads the clipboard.

use std::io::Write;
use std::path::PathBuf;

use adom_daemon::{Cx, Plan, SpoolFile, Verb};
use adom_platform::ClipboardKind;
use adom_protocol::text::clipped;
use adom_protocol::{Class, Result, Transfer};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::errors::Explain;
use crate::pictures::{PictureBatch, PicturePaths};
use crate::{aim, spec};

const MAX_TEXT_BYTES: usize = 64 * 1024;

/// Declares the verb that this file implements.
pub fn verbs() -> Vec<Verb> {
    let summary = "Read the clipboard's text, or its image.";
    let spec = spec::passive("input", "desktop_clipboard_get", summary)
        .class(Class::Private)
        .example(r#"{"reason":"Read what you copied."}"#)
        .transfer(Transfer::Optional);
    vec![Verb::planned(spec, plan, get)]
}

#[derive(Deserialize, JsonSchema)]
struct Args {
    /// What to read. Default: text if there is any, and otherwise an image.
    format: Option<Format>,
    /// A folder on this machine, for an image. Default: the screenshot cache.
    #[serde(rename = "saveTo")]
    // The CLI acts on `saveTo`. It is declared here so that it is accepted and documented.
    _save_to: Option<String>,
}

#[derive(Clone, Copy, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Format {
    Text,
    Image,
}

#[derive(Default, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Content {
    /// What was read. Null when the clipboard holds nothing of the kind.
    format: Option<Format>,
    /// The clipboard's text.
    #[serde(skip_serializing_if = "Option::is_none")]
    text: Option<String>,
    /// A file on the desktop with the exact bytes, when `text` is cut at 64 KiB or was not UTF-8.
    #[serde(skip_serializing_if = "Option::is_none")]
    text_file: Option<PathBuf>,
    #[serde(flatten)]
    image: PicturePaths,
}

fn plan(args: Args, plan: &mut Plan<'_>) -> Result<Args> {
    aim::require_display(plan)?;
    Ok(args)
}

async fn get(cx: Cx, args: Args) -> Result<Content> {
    cx.blocking(move |cx| {
        let content = match args.format {
            Some(Format::Text) => read_text(cx)?,
            Some(Format::Image) => read_image(cx)?,
            None => read_text_or_image(cx)?,
        };
        Ok(content.unwrap_or_default())
    })
    .await
}

fn read_text_or_image(cx: &Cx) -> Result<Option<Content>> {
    match read_text(cx)? {
        Some(content) => Ok(Some(content)),
        None => read_image(cx),
    }
}

fn read_text(cx: &Cx) -> Result<Option<Content>> {
    let Some(bytes) = cx.desktop().read_clipboard(ClipboardKind::Text).explained()? else {
        return Ok(None);
    };
    let text = clipped(&String::from_utf8_lossy(&bytes), MAX_TEXT_BYTES);

    let mut text_file = None;
    // If the text was cut or was not UTF-8, the exact bytes also go into a file.
    let is_exact = text.as_bytes() == bytes;
    if !is_exact {
        let SpoolFile { mut file, path } = cx.spool().create(".txt")?;
        file.write_all(&bytes)?;
        text_file = Some(path);
    }
    Ok(Some(Content {
        format: Some(Format::Text),
        text: Some(text),
        text_file,
        ..Content::default()
    }))
}

fn read_image(cx: &Cx) -> Result<Option<Content>> {
    let Some(png) = cx.desktop().read_clipboard(ClipboardKind::Png).explained()? else {
        return Ok(None);
    };
    let mut batch = PictureBatch::new(cx);
    let no_smaller_copy = None;
    let image = batch.add_pngs("screen/shot-clipboard", png, no_smaller_copy)?;
    batch.send()?;
    Ok(Some(Content { format: Some(Format::Image), image, ..Content::default() }))
}
