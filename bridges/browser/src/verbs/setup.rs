//! The verbs that say which browser there is to drive, and that provide one.

use std::path::PathBuf;

use adom_bridge_sdk::{Class, Cx, Nothing, Result, Verb, VerbSpec};
use schemars::JsonSchema;
use serde::Serialize;

use super::declare::spec;
use crate::install::{best_browser, chrome_for_testing};
use crate::launch::{extension, list_profiles};

const PAIRING_STEPS: [&str; 3] = [
    "Open chrome://extensions, and turn on Developer mode.",
    "Choose Load unpacked, and give it that folder. This pairs it, once.",
    "In a tab that agents may drive, click the Adom Bridge button or press Ctrl+Shift+Y. The same \
     again stops them.",
];

/// Returns the verbs of this module.
pub fn verbs() -> Vec<Verb> {
    vec![
        Verb::new(readiness_spec(), readiness),
        Verb::new(install_spec(), install),
        Verb::new(pair_spec(), pair),
    ]
}

fn readiness_spec() -> VerbSpec {
    spec(
        "browser_readiness",
        "Say which browser would be used, and list your profiles. Nothing is opened or fetched.",
    )
}

#[derive(Default, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Readiness {
    /// Whether there is a browser to launch.
    ready: bool,
    /// That browser's name.
    browser: Option<String>,
    /// That browser's version.
    version: Option<String>,
    /// That browser's program, on the desktop.
    exe_path: Option<PathBuf>,
    /// The names of your profiles.
    profiles: Vec<String>,
    /// Why there is no browser, and how to get one.
    #[serde(rename = "_hint", skip_serializing_if = "Option::is_none")]
    hint: Option<String>,
}

async fn readiness(cx: Cx, _: Nothing) -> Result<Readiness> {
    let profiles = list_profiles(&cx);
    match best_browser(&cx.host).await {
        Ok(browser) => Ok(Readiness {
            ready: true,
            browser: Some(browser.name),
            version: browser.version,
            exe_path: Some(browser.exe_path),
            profiles,
            hint: None,
        }),
        Err(error) => {
            Ok(Readiness { profiles, hint: Some(error.to_string()), ..Readiness::default() })
        }
    }
}

fn install_spec() -> VerbSpec {
    let summary = "Fetch the latest Chrome for Testing from Google, and use it from now on.";
    spec("browser_install", summary)
        .changes()
        .class(Class::Execute)
        .timeout(900)
}

async fn install(cx: Cx, _: Nothing) -> Result<Readiness> {
    cx.blocking(|cx| chrome_for_testing::install(cx.host.data_folder()))
        .await?;
    readiness(cx, Nothing {}).await
}

fn pair_spec() -> VerbSpec {
    let summary = "Set out the extension through which the owner can allow tabs of their own \
                   browser.";
    let notes = "Tell the owner its `steps`. The nbrowser_* verbs then work in the tabs that they \
                 allow, with their sign-ins.";
    spec("nbrowser_pair", summary).notes(notes).changes()
}

#[derive(Serialize, JsonSchema)]
struct PairResult {
    /// The extension's folder, on the desktop.
    folder: PathBuf,
    /// What the owner must do, in order.
    steps: [&'static str; 3],
}

async fn pair(cx: Cx, _: Nothing) -> Result<PairResult> {
    let folder = extension::listen(&cx.host).await?;
    Ok(PairResult { folder, steps: PAIRING_STEPS })
}
