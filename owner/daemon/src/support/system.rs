//! Facts about the computer that the daemon runs on.

use std::fs::DirEntry;
use std::io;
use std::path::{Path, PathBuf};

use adom_log::LogError;

/// Returns the computer's host name.
pub fn hostname() -> String {
    gethostname::gethostname().to_string_lossy().into_owned()
}

/// Returns the operating system's name as people write it, such as `macOS`.
pub fn os_name() -> &'static str {
    match std::env::consts::OS {
        "linux" => "Linux",
        "macos" => "macOS",
        "windows" => "Windows",
        other => other,
    }
}

/// Returns the owner's Downloads folder, whose recent arrivals agents may use without a grant.
pub fn downloads() -> PathBuf {
    let home = adom_os::user_home_dir().unwrap_or_default();
    match dirs::download_dir() {
        // A desktop with no Downloads folder reports the home folder in its place. That answer is
        // ignored, because it would open the whole home folder to agents.
        Some(folder) if folder != home => folder,
        _ => home.join("Downloads"),
    }
}

/// Lists the readable entries of a folder. One that is missing or unreadable has none.
pub fn entries_of(folder: &Path) -> Vec<DirEntry> {
    let listing = match folder.read_dir() {
        Err(error) if error.kind() == io::ErrorKind::NotFound => None,
        other => other.or_debug("cannot list a folder"),
    };
    match listing {
        Some(entries) => entries.filter_map(Result::ok).collect(),
        None => Vec::new(),
    }
}

/// The changes to a program's environment that make its windows open on the daemon's desktop.
#[derive(Default)]
pub struct DesktopEnv {
    /// Each variable with its new value, or with `None` if it is to be removed.
    variables: Vec<(String, Option<String>)>,
}

impl DesktopEnv {
    /// Works out the changes, given the variables that lead to a virtual display if there is one.
    pub fn new(virtual_display: &[(String, String)]) -> Self {
        let mut env = Self::default();
        for (name, value) in virtual_display {
            env.set(name, value);
        }
        if !virtual_display.is_empty() {
            // The virtual display is X11, and toolkits prefer Wayland where they find it.
            env.remove("WAYLAND_DISPLAY");
            env.set("XDG_SESSION_TYPE", "x11");
            env.set("GDK_BACKEND", "x11");
        }
        if cfg!(target_os = "linux") {
            // Qt and Chromium describe their controls only if they are asked to as they start.
            env.set("QT_LINUX_ACCESSIBILITY_ALWAYS_ON", "1");
            env.set("ACCESSIBILITY_ENABLED", "1");
        }
        env
    }

    /// Lists each variable with its value, or with `None` if it is to be removed.
    pub fn iter(&self) -> impl Iterator<Item = (&str, Option<&str>)> {
        self.variables
            .iter()
            .map(|(name, value)| (name.as_str(), value.as_deref()))
    }

    fn set(&mut self, name: &str, value: &str) {
        self.variables.push((name.to_owned(), Some(value.to_owned())));
    }

    fn remove(&mut self, name: &str) {
        self.variables.push((name.to_owned(), None));
    }
}
