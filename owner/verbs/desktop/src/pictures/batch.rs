//! Delivers a call's pictures to the caller.
//!
//! They are streamed to the agent's machine. A plain HTTP caller cannot receive a stream, so its
//! pictures are saved on the desktop instead.
//!
//! A screenshot's *safe copy* is the same picture, shrunk until a model can read it as it is.

use std::io::Write;

use adom_daemon::{Cx, SpoolFile};
use adom_platform::Frame;
use adom_protocol::Result;
use adom_protocol::conversation::Purpose;
use schemars::JsonSchema;
use serde::Serialize;

use super::encoding::encode_frame;
use super::shots::{CoordMap, ShotHistory};

/// The longest side of a screenshot's safe copy, unless the call asks for another.
///
/// A model's image reader shrinks a larger picture again, which would spoil its coordinates.
pub const DEFAULT_SAFE_SIDE: u32 = 1400;

/// A screenshot as a reply describes it.
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Screenshot {
    #[serde(flatten)]
    paths: PicturePaths,
    /// The full picture's width and height.
    full_size: [u32; 2],
    /// The safe copy's width and height.
    safe_size: [u32; 2],
    /// How the safe copy's pixels map to the screen.
    coord_map: CoordMap,
}

/// Where the caller finds a picture's files.
#[derive(Default, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct PicturePaths {
    /// The safe copy, sized for reading. The same file as localFullPath when that is small.
    #[serde(skip_serializing_if = "Option::is_none")]
    local_safe_path: Option<String>,
    /// The picture at full size, on this machine.
    #[serde(skip_serializing_if = "Option::is_none")]
    local_full_path: Option<String>,
    /// The safe copy on the desktop, for a plain HTTP caller.
    #[serde(skip_serializing_if = "Option::is_none")]
    safe_path: Option<String>,
    /// The full picture on the desktop, for a plain HTTP caller.
    #[serde(skip_serializing_if = "Option::is_none")]
    full_path: Option<String>,
}

/// The pictures of one call, which are sent together once all have been made.
pub struct PictureBatch<'a> {
    cx: &'a Cx,
    unsent: Vec<UnsentPicture>,
}

struct UnsentPicture {
    /// Its name in the stream. In the reply, the CLI replaces this name with the path of the saved
    /// file.
    name: String,
    png: Vec<u8>,
}

impl<'a> PictureBatch<'a> {
    /// Starts an empty batch for the call `cx`.
    pub fn new(cx: &'a Cx) -> Self {
        Self { cx, unsent: Vec::new() }
    }

    /// Encodes and adds a frame, and remembers which part of the screen it shows.
    ///
    /// `stem` is the start of the files' names, such as `window/shot-12`.
    pub fn add_frame(
        &mut self,
        stem: &str,
        frame: Frame,
        max_safe_side: u32,
        dpi_scale: f64,
    ) -> Result<Screenshot> {
        let encoded = encode_frame(&frame, max_safe_side)?;
        let paths = self.add_pngs(stem, encoded.full, encoded.safe)?;
        let history = self.cx.shared::<ShotHistory>();
        Ok(Screenshot {
            paths,
            full_size: [encoded.full_size.w, encoded.full_size.h],
            safe_size: [encoded.safe_size.w, encoded.safe_size.h],
            coord_map: history.remember(encoded.safe_size, frame.rect.into(), dpi_scale),
        })
    }

    /// Adds an encoded picture. Without a `safe` copy, the one file serves as both.
    pub fn add_pngs(
        &mut self,
        stem: &str,
        full: Vec<u8>,
        safe: Option<Vec<u8>>,
    ) -> Result<PicturePaths> {
        let Some(safe) = safe else {
            let full_path = self.add_file(stem, ".png", full)?;
            let safe_path = full_path.clone();
            return Ok(self.paths(safe_path, full_path));
        };
        let safe_path = self.add_file(stem, ".safe.png", safe)?;
        let full_path = self.add_file(stem, ".full.png", full)?;
        Ok(self.paths(safe_path, full_path))
    }

    /// Queues or saves one file, and returns the name or path by which the reply refers to it.
    fn add_file(&mut self, stem: &str, suffix: &str, png: Vec<u8>) -> Result<String> {
        if self.cx.can_stream() {
            let name = format!("{stem}{suffix}");
            self.unsent.push(UnsentPicture { name: name.clone(), png });
            return Ok(name);
        }
        let SpoolFile { mut file, path } = self.cx.spool().create(suffix)?;
        file.write_all(&png)?;
        Ok(path.display().to_string())
    }

    /// Fills the fields that suit the caller. The `local_` ones are paths on the agent's machine.
    fn paths(&self, safe: String, full: String) -> PicturePaths {
        let mut paths = PicturePaths::default();
        if self.cx.can_stream() {
            paths.local_safe_path = Some(safe);
            paths.local_full_path = Some(full);
        } else {
            paths.safe_path = Some(safe);
            paths.full_path = Some(full);
        }
        paths
    }

    /// Streams the queued files to the caller.
    pub fn send(self) -> Result<()> {
        if self.unsent.is_empty() {
            return Ok(());
        }
        let total_bytes = self.unsent.iter().map(|picture| picture.png.len() as u64).sum();
        let mut sender = self.cx.send_files(Purpose::Screenshot, total_bytes);
        for picture in &self.unsent {
            sender.bytes(&picture.name, &picture.png)?;
        }
        sender.finish()?;
        Ok(())
    }
}
