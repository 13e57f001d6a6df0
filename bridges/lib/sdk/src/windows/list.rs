//! Listing the application's windows, and waiting for them to change.

use std::time::Duration;

use adom_protocol::bridge::{AppWindow, ListAppWindows};
use adom_protocol::{Code, Error, Result};

use crate::Cx;

/// The pause between two checks of an application that offers no event to wait for.
pub const POLL_INTERVAL: Duration = Duration::from_millis(150);

impl Cx {
    /// Returns the windows of the application that the bridge's `detect.windows` names, topmost
    /// first.
    pub async fn windows(&self) -> Result<Vec<AppWindow>> {
        let list = self.send(ListAppWindows {}).await?;
        Ok(list.windows)
    }

    /// Returns the application's window with this id. Another application's window is not found.
    pub async fn window(&self, hwnd: u64) -> Result<AppWindow> {
        let windows = self.windows().await?;
        let found = windows.into_iter().find(|window| window.hwnd == hwnd);
        found.ok_or_else(|| {
            Error::new(Code::WINDOW_NOT_FOUND, format!("The application has no window {hwnd}."))
        })
    }

    /// Says whether the application has a window with this id.
    pub async fn has_window(&self, hwnd: u64) -> Result<bool> {
        let windows = self.windows().await?;
        Ok(windows.iter().any(|window| window.hwnd == hwnd))
    }

    /// Lists the application's windows again and again, until `check` finds what it waits for.
    ///
    /// Returns what `check` found, or `None` after `timeout`. It fails as soon as a listing does.
    ///
    /// ```
    /// use std::time::Duration;
    ///
    /// use adom_bridge_sdk::windows::AppWindow;
    /// use adom_bridge_sdk::{Cx, Result};
    ///
    /// async fn wait_for_preferences(cx: &Cx) -> Result<Option<AppWindow>> {
    ///     cx.wait_for_windows(Duration::from_secs(5), |windows| {
    ///         windows.into_iter().find(|window| window.title == "Preferences")
    ///     })
    ///     .await
    /// }
    /// ```
    pub async fn wait_for_windows<T>(
        &self,
        timeout: Duration,
        mut check: impl FnMut(Vec<AppWindow>) -> Option<T>,
    ) -> Result<Option<T>> {
        let polling = async {
            loop {
                let windows = self.windows().await?;
                if let Some(found) = check(windows) {
                    return Ok(Some(found));
                }
                tokio::time::sleep(POLL_INTERVAL).await;
            }
        };
        let outcome = tokio::time::timeout(timeout, polling).await;
        outcome.unwrap_or(Ok(None))
    }
}
