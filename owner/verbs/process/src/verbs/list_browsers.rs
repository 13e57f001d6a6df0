//! `desktop_list_browsers` lists the owner's web browsers and their profiles.

use std::path::PathBuf;

use adom_daemon::{Cx, Verb};
use adom_protocol::args::Nothing;
use adom_protocol::{Result, VerbSpec};
use schemars::JsonSchema;
use serde::Serialize;

use crate::browsers::{self, Browser, Profile};

pub fn verb() -> Verb {
    let summary = "List the owner's browsers, with their profiles and the account of each.";
    Verb::new(VerbSpec::new("processes", "desktop_list_browsers", summary), run)
}

#[derive(Serialize, JsonSchema)]
struct BrowserList {
    /// The name of the default browser, if it is a known one.
    default: Option<&'static str>,
    /// The installed browsers.
    browsers: Vec<InstalledBrowser>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct InstalledBrowser {
    /// The name to give desktop_open_url.
    name: &'static str,
    /// The name that the owner knows.
    display_name: &'static str,
    /// The version, if it could be learned.
    #[serde(skip_serializing_if = "Option::is_none")]
    version: Option<String>,
    /// The browser's program.
    exe_path: PathBuf,
    /// The folder of its profiles. Absent if it has never been started.
    #[serde(skip_serializing_if = "Option::is_none")]
    data_dir: Option<PathBuf>,
    /// Its user profiles.
    profiles: Vec<Profile>,
}

async fn run(cx: Cx, _: Nothing) -> Result<BrowserList> {
    let mut installed = cx.blocking(|_| Ok(find_installed())).await?;
    for browser in &mut installed {
        browser.version = browsers::version_of(&browser.exe_path).await;
    }
    let default = cx.blocking(|_| Ok(Browser::system_default())).await?;
    Ok(BrowserList { default: default.map(|browser| browser.name), browsers: installed })
}

/// Lists the installed browsers, without their versions. This blocks on the disk.
fn find_installed() -> Vec<InstalledBrowser> {
    let mut installed = Vec::new();
    for browser in Browser::all() {
        let Some(exe_path) = browser.program() else { continue };
        installed.push(InstalledBrowser {
            name: browser.name,
            display_name: browser.display_name,
            version: None,
            exe_path,
            data_dir: browser.data_folder(),
            profiles: browser.profiles(),
        });
    }
    installed
}
