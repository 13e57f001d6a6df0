//! A folder for files on their way into or out of Fusion. Its text commands have no sure way to quote a path, so
//! they are only ever given plain ones of our own making.

use std::path::{Path, PathBuf};
use std::time::Duration;

use adom_bridge_sdk::windows::POLL_INTERVAL;
use adom_bridge_sdk::{Code, Cx, Error, Result};

pub struct Stage(tempfile::TempDir);

fn is_plain(c: char) -> bool {
    c.is_ascii_alphanumeric() || "._-".contains(c)
}

impl Stage {
    pub fn new(cx: &Cx) -> Result<Self> {
        let folders = [cx.scratch().to_owned(), std::env::temp_dir()]
            .into_iter()
            .chain(std::env::var_os("ProgramData").map(PathBuf::from));
        let mut plain = folders.filter(|folder| {
            folder
                .to_str()
                .is_some_and(|path| path.chars().all(|c| is_plain(c) || "/\\:~".contains(c)))
        });
        let made = plain
            .find_map(|folder| tempfile::Builder::new().prefix("adom-").tempdir_in(folder).ok());
        made.map(Self).ok_or_else(|| Error::new(Code::IO, "Fusion needs a folder with no spaces or accents in its path, and neither the state folder nor the temp folder is one."))
    }

    /// With forward slashes, and with `name` made plain.
    pub fn path(&self, name: &str) -> String {
        self.0
            .path()
            .join(name.replace(|c| !is_plain(c), "_"))
            .to_string_lossy()
            .replace('\\', "/")
    }

    pub fn copy_in(&self, file: &Path) -> Result<String> {
        let ending = file.extension().unwrap_or_default().to_string_lossy().to_lowercase();
        let copy = self
            .path(&format!("{}.{ending}", file.file_stem().unwrap_or_default().to_string_lossy()));
        std::fs::copy(file, &copy)
            .map(|_| copy)
            .map_err(|cause| Error::io(file.display(), cause))
    }
}

/// Some commands return before their file is whole. Waits until `read` takes it.
pub async fn once_written<T>(
    path: &str,
    patience: Duration,
    read: impl Fn(&Path) -> Result<T>,
) -> Result<T> {
    let (until, mut size) = (tokio::time::Instant::now() + patience, 0);
    loop {
        let now = std::fs::metadata(path).map_or(0, |found| found.len());
        let outcome =
            (now > 0 && std::mem::replace(&mut size, now) == now).then(|| read(path.as_ref()));
        match outcome {
            Some(Ok(made)) => return Ok(made),
            outcome if tokio::time::Instant::now() > until => {
                let error =
                    Error::new(Code::EXPORT_FAILED, "Fusion made no file, or an empty one.");
                return outcome.unwrap_or(Err(
                    error.hint("fusion_screenshot_fusion shows whether the right view is active.")
                ));
            }
            _ => tokio::time::sleep(POLL_INTERVAL).await,
        }
    }
}
