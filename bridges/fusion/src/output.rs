//! Where a file that a verb makes goes.

use std::path::PathBuf;

use adom_bridge_sdk::{Code, Cx, Destination, Error, Result, WritePath};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Output {
    /// A file on the desktop. With neither this nor saveTo, one in its temp folder.
    pub output_path: Option<WritePath>,
    #[serde(flatten)]
    pub destination: Destination,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Saved {
    /// On the desktop. file_undo takes it back.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub output_path: Option<PathBuf>,
    pub file_size: u64,
}

/// A Mac's own is deep in /var, where nobody would look.
pub fn temp_folder() -> PathBuf {
    if cfg!(target_os = "macos") {
        "/tmp".into()
    } else {
        std::env::temp_dir()
    }
}

impl Output {
    /// Which of these `outputPath` ends in, if it is given.
    pub fn require_ending(&self, endings: &[&str]) -> Result<Option<usize>> {
        let Some(WritePath(path)) = &self.output_path else { return Ok(None) };
        let found = endings.iter().position(|ending| {
            path.extension().is_some_and(|own| own.eq_ignore_ascii_case(ending))
        });
        found.map(Some).ok_or_else(|| {
            Error::invalid(format!("`outputPath` ends in .{}.", endings.join(" or .")))
        })
    }

    pub async fn write(&self, cx: &Cx, default_name: &str, content: &[u8]) -> Result<Saved> {
        let made = cx.scratch().join("made");
        tokio::fs::write(&made, content).await?;
        self.take(cx, default_name, &made).await
    }

    /// Moves a file that was made during this call to where it is wanted.
    pub async fn take(&self, cx: &Cx, default_name: &str, made: &std::path::Path) -> Result<Saved> {
        let (name, file_size) = (
            WritePath::name_or(self.output_path.as_ref(), default_name)?,
            made.metadata().map_or(0, |found| found.len()),
        );
        if file_size == 0 {
            return Err(Error::new(Code::EXPORT_FAILED, "Fusion made no file, or an empty one.")
                .hint("fusion_screenshot_fusion shows whether the right view is active."));
        }
        tokio::fs::copy(made, cx.scratch().join("taken")).await?;
        tokio::fs::rename(cx.scratch().join("taken"), cx.scratch().join(&name)).await?;
        let mut placed = match (&self.output_path, &self.destination.save_to) {
            (None, None) => {
                self.destination
                    .put_all(cx, vec![name], Some(&WritePath(temp_folder())))
                    .await?
            }
            (path, _) => self.destination.put(cx, &name, path.as_ref()).await?,
        };
        Ok(Saved { output_path: placed.written.pop(), file_size })
    }
}
