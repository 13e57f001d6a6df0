//! `desktop_clipboard_set`, which puts text or an image on the clipboard.

use std::io::Read;
use std::path::{Path, PathBuf};

use adom_daemon::{Cx, Plan, Verb, files};
use adom_platform::ClipboardKind;
use adom_protocol::{Class, Code, Error, Result};
use base64::Engine;
use base64::engine::general_purpose::STANDARD_PAD_INDIFFERENT;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::errors::Explain;
use crate::{aim, spec};

const MAX_IMAGE_MIB: u64 = 32;
const MAX_IMAGE_BYTES: u64 = MAX_IMAGE_MIB * 1024 * 1024;
const PNG_SIGNATURE: &[u8] = b"\x89PNG\r\n\x1a\n";

/// Declares the verb that this file implements.
pub fn verbs() -> Vec<Verb> {
    let spec =
        spec::passive("input", "desktop_clipboard_set", "Put text or a PNG on the clipboard.")
            .class(Class::Private)
            .example(r#"{"text":"BQ25792","reason":"For you to paste."}"#)
            .changes();
    vec![Verb::planned(spec, plan, set)]
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Args {
    /// The text to copy. Give this, imagePath or imageB64.
    #[schemars(extend("secret" = "value"))]
    text: Option<String>,
    /// A PNG on the desktop.
    image_path: Option<String>,
    /// A PNG in base64.
    image_b64: Option<String>,
}

/// The one thing that a call asks to copy.
enum Source {
    Text(String),
    Image(Vec<u8>),
    ImageFile(PathBuf),
}

#[derive(Serialize, JsonSchema)]
struct Reply {
    /// The size of what was copied.
    bytes: usize,
}

fn plan(args: Args, plan: &mut Plan<'_>) -> Result<Source> {
    aim::require_display(plan)?;
    match (args.text, args.image_path, args.image_b64) {
        (Some(text), None, None) => Ok(Source::Text(text)),
        (None, Some(path), None) => {
            let path = plan.read(&files::expand(&path)?)?;
            Ok(Source::ImageFile(path))
        }
        (None, None, Some(encoded)) => {
            let png = decode_base64(&encoded)?;
            require_png(&png)?;
            plan.show(&format!("an image of {} bytes", png.len()));
            Ok(Source::Image(png))
        }
        _ => Err(Error::invalid("Give one of `text`, `imagePath` and `imageB64`.")),
    }
}

fn require_png(content: &[u8]) -> Result<()> {
    if !content.starts_with(PNG_SIGNATURE) {
        return Err(Error::invalid("The image is not a PNG."));
    }
    Ok(())
}

fn decode_base64(encoded: &str) -> Result<Vec<u8>> {
    let without_whitespace: String = encoded.split_whitespace().collect();
    STANDARD_PAD_INDIFFERENT
        .decode(without_whitespace)
        .map_err(|cause| Error::invalid(format!("`imageB64` is not base64: {cause}")))
}

async fn set(cx: Cx, source: Source) -> Result<Reply> {
    cx.blocking(move |cx| {
        let (kind, content) = match source {
            Source::Text(text) => (ClipboardKind::Text, text.into_bytes()),
            Source::Image(png) => (ClipboardKind::Png, png),
            Source::ImageFile(path) => (ClipboardKind::Png, read_image_file(cx, &path)?),
        };

        let bytes = content.len();
        cx.desktop().write_clipboard(kind, content).explained()?;
        Ok(Reply { bytes })
    })
    .await
}

fn read_image_file(cx: &Cx, path: &Path) -> Result<Vec<u8>> {
    let file = cx.files()?.open(path).map_err(|error| files::about(path, error))?;
    let mut content = Vec::new();
    // One byte more than the limit shows whether the file is over it.
    file.take(MAX_IMAGE_BYTES + 1).read_to_end(&mut content)?;
    if content.len() as u64 > MAX_IMAGE_BYTES {
        return Err(Error::new(Code::TOO_LARGE, format!("An image may have {MAX_IMAGE_MIB} MiB.")));
    }
    require_png(&content)?;
    Ok(content)
}
