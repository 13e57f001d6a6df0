//! The clipboard, which often holds a password and so is private.

use std::io::{Read, Write};
use std::path::PathBuf;

use adom_daemon::{Cx, Plan, Verb, files};
use adom_platform::ClipKind;
use adom_protocol::{Class, Code, Error, Result, Transfer};
use base64::Engine;
use base64::engine::general_purpose::STANDARD_PAD_INDIFFERENT;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::screenshot::{Album, Paths};
use crate::{Explain, looking};

const MAX_TEXT_BYTES: usize = 64 << 10;
const MAX_IMAGE_BYTES: u64 = 32 << 20;
const PNG_SIGNATURE: &[u8] = b"\x89PNG\r\n\x1a\n";

pub fn verbs() -> Vec<Verb> {
    let spec = |name, summary| looking("input", name, summary).class(Class::Private);
    vec![
        Verb::new(
            spec("desktop_clipboard_get", "Read the clipboard's text, or its image.")
                .example(r#"{"reason":"Read what you copied."}"#)
                .transfer(Transfer::Optional),
            get,
        ),
        Verb::planned(
            spec("desktop_clipboard_set", "Put text or a PNG on the clipboard.")
                .example(r#"{"text":"BQ25792","reason":"For you to paste."}"#)
                .changes(),
            plan_set,
            set,
        ),
    ]
}

#[derive(Deserialize, JsonSchema)]
struct Getting {
    /// Default: text if it has any, and otherwise an image.
    format: Option<Format>,
    /// A folder on this machine, for an image. Default: the screenshot cache.
    #[serde(rename = "saveTo")]
    _save_to: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Format {
    Text,
    Image,
}

#[derive(Default, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Content {
    /// Null when it holds nothing of the kind.
    format: Option<Format>,
    #[serde(skip_serializing_if = "Option::is_none")]
    text: Option<String>,
    /// The exact bytes, on the desktop, when `text` is cut at 64 KiB or was not UTF-8.
    #[serde(skip_serializing_if = "Option::is_none")]
    text_file: Option<PathBuf>,
    #[serde(flatten)]
    image: Paths,
}

async fn get(cx: Cx, getting: Getting) -> Result<Content> {
    cx.blocking(move |cx| {
        let read = |format, kind| {
            getting
                .format
                .is_none_or(|wanted| wanted == format)
                .then(|| cx.desktop().read_clipboard(kind).explained())
                .transpose()
        };
        if let Some(bytes) = read(Format::Text, ClipKind::Text)?.flatten() {
            let text =
                adom_protocol::text::clipped(&String::from_utf8_lossy(&bytes), MAX_TEXT_BYTES);
            let keep = || {
                cx.spool()
                    .create(".txt")
                    .and_then(|(mut file, path)| file.write_all(&bytes).map(|()| path))
            };
            let text_file = (text.as_bytes() != bytes).then(keep).transpose()?;
            return Ok(Content {
                format: Some(Format::Text),
                text: Some(text),
                text_file,
                ..Content::default()
            });
        }
        let Some(png) = read(Format::Image, ClipKind::Png)?.flatten() else {
            return Ok(Content::default());
        };
        let mut album = Album::new(cx);
        let image = album.add_files("screen/shot-clipboard", png, None)?;
        album
            .send()
            .map(|()| Content { format: Some(Format::Image), image, ..Content::default() })
    })
    .await
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Setting {
    /// Give one of these three.
    text: Option<String>,
    /// A PNG on the desktop.
    image_path: Option<String>,
    /// A PNG in base64.
    image_b64: Option<String>,
}

enum Source {
    Bytes(ClipKind, Vec<u8>),
    Image(PathBuf),
}

#[derive(Serialize, JsonSchema)]
struct Copied {
    bytes: usize,
}

fn plan_set(setting: Setting, plan: &mut Plan<'_>) -> Result<Source> {
    match (setting.text, setting.image_path, setting.image_b64) {
        (Some(text), None, None) => Ok(Source::Bytes(ClipKind::Text, text.into())),
        (None, Some(path), None) => plan.read(&files::expand(&path)?).map(Source::Image),
        (None, None, Some(encoded)) => {
            let png =
                STANDARD_PAD_INDIFFERENT.decode(encoded.split_whitespace().collect::<String>());
            let png =
                png.map_err(|cause| Error::invalid(format!("`imageB64` is not base64: {cause}")))?;
            plan.show(&format!("an image of {} bytes", png.len()));
            Ok(Source::Bytes(ClipKind::Png, png))
        }
        _ => Err(Error::invalid("Give one of `text`, `imagePath` and `imageB64`.")),
    }
}

async fn set(cx: Cx, source: Source) -> Result<Copied> {
    cx.blocking(move |cx| {
        let (kind, content) = match source {
            Source::Bytes(kind, content) => (kind, content),
            Source::Image(path) => {
                let mut png = Vec::new();
                let file = cx.files()?.open(&path).map_err(|error| files::about(&path, error))?;
                if file.take(MAX_IMAGE_BYTES + 1).read_to_end(&mut png)? as u64 > MAX_IMAGE_BYTES {
                    return Err(Error::new(
                        Code::TOO_LARGE,
                        format!("An image may have {} MiB.", MAX_IMAGE_BYTES >> 20),
                    ));
                }
                (ClipKind::Png, png)
            }
        };
        if kind == ClipKind::Png && !content.starts_with(PNG_SIGNATURE) {
            return Err(Error::invalid("The image is not a PNG."));
        }
        let bytes = content.len();
        cx.desktop()
            .write_clipboard(kind, content)
            .explained()
            .map(|()| Copied { bytes })
    })
    .await
}
