//! Finding the installed browsers that speak the DevTools protocol, and picking the best of them.

use std::path::PathBuf;

use adom_bridge_sdk::desktop::{InstalledBrowser, ListBrowsers};
use adom_bridge_sdk::{Code, Error, Host, Result};
use parking_lot::Mutex;

use super::chrome_for_testing;

/// The browsers that speak the protocol, the most preferred first.
const CDP_BROWSERS: [&str; 4] = ["chrome", "chromium", "edge", "brave"];

/// The last choice of [`best_browser`]. It is cached, because making the list of browsers means
/// running each of them.
#[derive(Default)]
struct CachedChoice(Mutex<Option<InstalledBrowser>>);

/// Lists the owner's browsers that speak the protocol.
pub async fn list_cdp_browsers(host: &Host) -> Result<Vec<InstalledBrowser>> {
    let mut browsers = host.send(ListBrowsers {}).await?.browsers;
    browsers.retain(|browser| CDP_BROWSERS.contains(&browser.name.as_str()));
    Ok(browsers)
}

/// Picks the browser that the bridge launches. A downloaded Chrome for Testing comes first.
pub async fn best_browser(host: &Host) -> Result<InstalledBrowser> {
    if let Some(downloaded) = chrome_for_testing::installed(host.data_folder()) {
        return Ok(downloaded);
    }
    let cache = host.state::<CachedChoice>();
    let cached = cache.0.lock().clone();
    if let Some(browser) = cached
        && browser.exe_path.exists()
    {
        return Ok(browser);
    }

    let browsers = list_cdp_browsers(host).await?;
    let best = browsers.into_iter().min_by_key(preference_rank);
    cache.0.lock().clone_from(&best);
    best.ok_or_else(|| {
        let message = "The desktop has no Chrome, Chromium, Edge or Brave.";
        Error::new(Code::BROWSER_NOT_INSTALLED, message)
            .hint("browser_install fetches Chrome for Testing, once the owner agrees.")
    })
}

fn preference_rank(browser: &InstalledBrowser) -> Option<usize> {
    CDP_BROWSERS.iter().position(|name| *name == browser.name)
}

/// Returns the file to run. On macOS a browser's path is a bundle, with the executable inside.
pub fn executable_of(browser: &InstalledBrowser) -> PathBuf {
    let path = &browser.exe_path;
    match path.file_stem() {
        Some(name) if path.is_dir() => path.join("Contents/MacOS").join(name),
        _ => path.clone(),
    }
}
