//! Distinguishing Fusion's main window from its dialogs, and clicking in them.

use std::time::Duration;

use adom_bridge_sdk::desktop::Click;
use adom_bridge_sdk::windows::{AppWindow, POLL_INTERVAL};
use adom_bridge_sdk::{Cx, Error, Result};
use adom_log::LogError;

use super::process;

const CLOSE_TIMEOUT: Duration = Duration::from_secs(10);

/// Fusion's open windows.
pub struct Windows {
    pub main: Option<AppWindow>,
    /// All the other windows, topmost first.
    pub dialogs: Vec<AppWindow>,
}

/// Lists Fusion's windows. The main one is the largest with the application's name in its title.
pub async fn list(cx: &Cx) -> Result<Windows> {
    let mut windows = cx.windows().await?;
    let main_index = windows
        .iter()
        .enumerate()
        .filter(|(_, window)| has_main_title(window))
        .max_by_key(|(_, window)| u64::from(window.rect.w) * u64::from(window.rect.h))
        .map(|(index, _)| index);
    let Some(main_index) = main_index else {
        return Ok(Windows { main: None, dialogs: windows });
    };
    let main = windows.remove(main_index);
    Ok(Windows { main: Some(main), dialogs: windows })
}

fn has_main_title(window: &AppWindow) -> bool {
    let is_sign_in = window.title.to_lowercase().starts_with("signing in");
    window.title.contains("Autodesk Fusion") && !is_sign_in
}

/// Lists Fusion's dialogs, or none if its windows cannot be listed.
pub async fn dialogs_or_none(cx: &Cx) -> Vec<AppWindow> {
    match list(cx).await.or_debug("cannot list Fusion's windows") {
        Some(windows) => windows.dialogs,
        None => Vec::new(),
    }
}

/// Says whether Fusion is known to be showing its main window.
pub async fn has_main(cx: &Cx) -> bool {
    let windows = list(cx).await.or_debug("cannot list Fusion's windows");
    windows.is_some_and(|windows| windows.main.is_some())
}

/// Returns the window with the id `hwnd`. Without an id, it returns [`main_or_topmost`].
pub async fn find(cx: &Cx, hwnd: Option<u64>) -> Result<AppWindow> {
    if let Some(hwnd) = hwnd {
        return cx.window(hwnd).await;
    }
    main_or_topmost(cx).await
}

/// Returns the main window, or the topmost dialog if there is no main window.
pub async fn main_or_topmost(cx: &Cx) -> Result<AppWindow> {
    let windows = list(cx).await?;
    let topmost_dialog = windows.dialogs.into_iter().next();
    windows.main.or(topmost_dialog).ok_or_else(process::not_running_error)
}

/// Waits for a window to close, and says whether it did so in time.
pub async fn wait_until_closed(cx: &Cx, hwnd: u64) -> bool {
    let polling = async {
        loop {
            // A listing can fail while a window is closing, so a failure does not end the wait.
            let is_open = cx.has_window(hwnd).await.or_debug("cannot list Fusion's windows");
            if is_open == Some(false) {
                return;
            }
            tokio::time::sleep(POLL_INTERVAL).await;
        }
    };
    tokio::time::timeout(CLOSE_TIMEOUT, polling).await.is_ok()
}

/// Clicks at a point that is given in pixels from the window's top left corner.
pub async fn click_at(cx: &Cx, window: &AppWindow, x: f64, y: f64) -> Result<()> {
    let width = f64::from(window.rect.w);
    let height = f64::from(window.rect.h);
    let is_inside = (0.0..=width).contains(&x) && (0.0..=height).contains(&y);
    if !is_inside {
        return Err(Error::invalid("That is outside the window.").with("rect", window.rect));
    }

    // The click is in the screen's coordinates. A point on the window's right or bottom edge moves
    // to the last pixel inside.
    let click = Click {
        hwnd: window.hwnd,
        x: f64::from(window.rect.x) + x.min(width - 1.0),
        y: f64::from(window.rect.y) + y.min(height - 1.0),
    };
    cx.send(click).await?;
    Ok(())
}

/// Clicks at a point that is given in fractions of the window's width and height.
pub async fn click_at_fraction(cx: &Cx, window: &AppWindow, x: f64, y: f64) -> Result<()> {
    click_at(cx, window, x * f64::from(window.rect.w), y * f64::from(window.rect.h)).await
}
