//! Where screenshots are kept on this machine, and how their files are named.
//!
//! One capture is a few images, `<cache>/<kind>/<time>[.full|.safe].png`, and a `<time>.json`
//! sidecar that describes them.
//!
//! The `.full` image is at full size, and the `.safe` image is small enough to show to a model.

use std::path::PathBuf;

use adom_log::LogError;
use adom_os::Home;

use super::paths::local_path;
use crate::env;

/// The kinds of capture. Each has a folder of that name in the cache.
pub const KINDS: [&str; 2] = ["screen", "window"];
/// The format of the time that starts each file's name.
pub const TIME_FORMAT: &str = "%Y-%m-%dT%H-%M-%S%.3f";
pub const TIME_LENGTH: usize = "2026-07-15T01-14-16.937".len();

/// Returns `ADOM_SHOTS_DIR`, or else a folder in `~/project`, or else one in the state folder.
pub fn cache_folder(home: &Home) -> PathBuf {
    chosen_folder()
        .or_else(folder_in_project)
        .unwrap_or_else(|| home.join("screenshots"))
}

fn chosen_folder() -> Option<PathBuf> {
    let text = env::text("ADOM_SHOTS_DIR")?;
    local_path(&text).or_warn("ADOM_SHOTS_DIR cannot be used")
}

fn folder_in_project() -> Option<PathBuf> {
    let project = adom_os::user_home_dir().ok()?.join("project");
    if !project.is_dir() {
        return None;
    }
    Some(project.join("screenshots/adom-desktop"))
}
