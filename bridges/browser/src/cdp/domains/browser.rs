//! The `Browser` domain: downloads, permissions and the browser's own life.

use std::path::Path;

use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};

use crate::cdp::command::Command;

/// Asks the browser to save its profile and exit.
#[derive(Serialize)]
pub struct Close {}

impl Command for Close {
    const METHOD: &'static str = "Browser.close";
    type Reply = IgnoredAny;
}

/// Chooses where downloads go, and whether they are reported.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct SetDownloadBehavior<'a> {
    behavior: &'static str,
    download_path: &'a Path,
    events_enabled: bool,
}

impl Command for SetDownloadBehavior<'_> {
    const METHOD: &'static str = "Browser.setDownloadBehavior";
    type Reply = IgnoredAny;
}

impl<'a> SetDownloadBehavior<'a> {
    /// Saves each download in `folder` under its GUID, and reports its progress.
    pub fn by_guid_in(folder: &'a Path) -> Self {
        Self { behavior: "allowAndName", download_path: folder, events_enabled: true }
    }
}

/// Stops a download.
#[derive(Serialize)]
pub struct CancelDownload<'a> {
    pub guid: &'a str,
}

impl Command for CancelDownload<'_> {
    const METHOD: &'static str = "Browser.cancelDownload";
    type Reply = IgnoredAny;
}

/// Grants or denies a permission to every page of the browser.
#[derive(Serialize)]
pub struct SetPermission {
    permission: PermissionDescriptor,
    setting: &'static str,
}

impl Command for SetPermission {
    const METHOD: &'static str = "Browser.setPermission";
    type Reply = IgnoredAny;
}

impl SetPermission {
    /// Lets pages ask where the computer is.
    pub const GRANT_GEOLOCATION: Self = Self {
        permission: PermissionDescriptor { name: "geolocation" },
        setting: "granted",
    };
}

#[derive(Serialize)]
struct PermissionDescriptor {
    name: &'static str,
}

/// A download that is about to start.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct DownloadStart {
    /// The download's id, which is also its file's name until it is moved.
    pub guid: String,
    /// The frame that started it.
    pub frame_id: String,
    pub url: String,
    /// The name that the site proposes, which cannot be trusted.
    pub suggested_filename: String,
}

/// How far a download has come.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct DownloadProgress {
    pub guid: String,
    pub state: TransferState,
    pub received_bytes: f64,
}

/// Whether the browser is still receiving a download.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum TransferState {
    Completed,
    Canceled,
    #[serde(other)]
    InProgress,
}
