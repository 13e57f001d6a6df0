//! Screenshots of the application's windows, put where a verb's result can carry them.

use std::path::{Path, PathBuf};

use adom_protocol::{Code, Result};

use crate::Cx;
use crate::desktop::{Screenshot, ScreenshotWindow};

/// The most windows that [`Cx::capture_all`] captures.
const MAX_SCREENSHOTS: usize = 12;

impl Cx {
    /// Takes a screenshot of a whole window, into the scratch folder.
    ///
    /// The caller receives it if it is flattened into the result, or listed in `screenshots`.
    pub async fn capture(&self, hwnd: u64) -> Result<Screenshot> {
        self.capture_with(ScreenshotWindow { hwnd, ..ScreenshotWindow::default() })
            .await
    }

    /// Takes a screenshot as [`Self::capture`] does, with a choice of region and size.
    pub async fn capture_with(&self, request: ScreenshotWindow) -> Result<Screenshot> {
        let screenshot = self.send(request).await?;
        let hwnd = screenshot.hwnd;

        let full_name = PathBuf::from(format!("{hwnd}.full.png"));
        self.copy_to_scratch(&screenshot.local_full_path, &full_name).await?;

        // The "safe" picture is the one reduced to a size that a model can read. No such copy is
        // made of a picture that is small enough as it is.
        let mut safe_name = full_name.clone();
        if screenshot.local_safe_path != screenshot.local_full_path {
            safe_name = PathBuf::from(format!("{hwnd}.safe.png"));
            self.copy_to_scratch(&screenshot.local_safe_path, &safe_name).await?;
        }
        Ok(Screenshot { local_full_path: full_name, local_safe_path: safe_name, ..screenshot })
    }

    /// Takes a screenshot of each window, and skips any that has closed.
    ///
    /// It stops after twelve windows, and lists the rest in the reply's `windowsLeftOut`.
    pub async fn capture_all(
        &self,
        hwnds: impl IntoIterator<Item = u64>,
    ) -> Result<Vec<Screenshot>> {
        let mut hwnds: Vec<u64> = hwnds.into_iter().collect();
        if hwnds.len() > MAX_SCREENSHOTS {
            let left_out = hwnds.split_off(MAX_SCREENSHOTS);
            self.add_reply_field("windowsLeftOut", left_out);
        }

        let mut screenshots = Vec::new();
        for hwnd in hwnds {
            match self.capture(hwnd).await {
                Ok(screenshot) => screenshots.push(screenshot),
                Err(error) if error.code == Code::WINDOW_NOT_FOUND => {}
                Err(error) => return Err(error),
            }
        }
        Ok(screenshots)
    }

    async fn copy_to_scratch(&self, file: &Path, name: &Path) -> Result<()> {
        tokio::fs::copy(file, self.scratch().join(name)).await?;
        Ok(())
    }
}
