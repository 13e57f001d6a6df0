//! Putting a file that a verb has made where the caller wants it.

use std::path::{Path, PathBuf};

use adom_bridge_sdk::{Code, Cx, Destination, Error, Result, WritePath};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The arguments that say where a verb's one output file goes.
#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct OutputArgs {
    /// The file to write on the desktop. With neither this nor saveTo, one in its temp folder.
    output_path: Option<WritePath>,
    #[serde(flatten)]
    destination: Destination,
}

/// The result fields that say where the file went.
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct SavedFile {
    /// The file written on the desktop. file_undo takes it back.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub output_path: Option<PathBuf>,
    /// The file's size in bytes.
    file_size: u64,
}

impl OutputArgs {
    /// Returns the extension of `outputPath`, if the caller gave a path that has one.
    pub fn extension(&self) -> Option<&str> {
        let WritePath(path) = self.output_path.as_ref()?;
        path.extension()?.to_str()
    }

    /// Fails if `outputPath` has none of the `allowed` extensions.
    ///
    /// Returns the index of its extension in `allowed`, or `None` if the caller gave no path.
    pub fn require_extension(&self, allowed: &[impl AsRef<str>]) -> Result<Option<usize>> {
        if self.output_path.is_none() {
            return Ok(None);
        }
        let allowed: Vec<&str> = allowed.iter().map(AsRef::as_ref).collect();
        let given = self.extension().unwrap_or_default();
        let index = allowed
            .iter()
            .position(|extension| extension.eq_ignore_ascii_case(given));
        if index.is_none() {
            let message = format!("`outputPath` ends in .{}.", allowed.join(" or ."));
            return Err(Error::invalid(message));
        }
        Ok(index)
    }

    /// Saves `content`, under `default_name` unless the caller named the file.
    pub async fn save_bytes(
        &self,
        cx: &Cx,
        default_name: &str,
        content: &[u8],
    ) -> Result<SavedFile> {
        // Any name will do here, because `save_file` gives the file its real one.
        let file = cx.scratch().join("made");
        tokio::fs::write(&file, content).await?;
        self.save_file(cx, default_name, &file).await
    }

    /// Saves a copy of `file`, under `default_name` unless the caller named the file.
    pub async fn save_file(&self, cx: &Cx, default_name: &str, file: &Path) -> Result<SavedFile> {
        let name = WritePath::name_or(self.output_path.as_ref(), default_name)?;
        let file_size = size_or_zero(file);
        if file_size == 0 {
            return Err(no_file_error());
        }

        // To be handed over, the file must be called `name` and be in this call's scratch folder.
        // `file` may have that path already, and copying a file onto itself empties it. So the copy
        // is made under another name, and then renamed.
        let copy = cx.scratch().join("taken");
        tokio::fs::copy(file, &copy).await?;
        tokio::fs::rename(copy, cx.scratch().join(&name)).await?;

        let has_destination = self.output_path.is_some() || self.destination.save_to.is_some();
        let mut saved = if has_destination {
            self.destination.put(cx, &name, self.output_path.as_ref()).await?
        } else {
            let folder = WritePath(temp_folder());
            self.destination.put_all(cx, vec![name], Some(&folder)).await?
        };
        Ok(SavedFile { output_path: saved.written.pop(), file_size })
    }
}

/// Returns the folder for files that the caller gave no place for.
pub fn temp_folder() -> PathBuf {
    if cfg!(target_os = "macos") {
        // The system's own temp folder is deep in `/var`, where nobody would look.
        return "/tmp".into();
    }
    std::env::temp_dir()
}

/// Returns a file's size, or 0 if there is no such file.
pub fn size_or_zero(file: &Path) -> u64 {
    file.metadata().map(|metadata| metadata.len()).unwrap_or(0)
}

/// Builds the error for an export that Fusion accepted and then did not write.
pub fn no_file_error() -> Error {
    Error::new(Code::EXPORT_FAILED, "Fusion made no file, or an empty one.")
        .hint("fusion_screenshot_fusion shows whether the right view is active.")
}
