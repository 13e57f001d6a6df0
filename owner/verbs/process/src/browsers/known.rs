//! The browsers that the verbs know, and where each keeps its program and profiles.

use std::path::PathBuf;

use adom_log::LogError;
use adom_os::applications;

use super::profiles::{self, Profile};
use DataFolder::{InAppData, InHome};

/// A web browser that may be installed.
pub struct Browser {
    /// The name by which callers choose it.
    pub name: &'static str,
    /// The name that people know, which is also its bundle's name on macOS.
    pub display_name: &'static str,
    /// The names of its program on the PATH. The last is the one registered with Windows.
    programs: &'static [&'static str],
    /// Text, in lower case, to look for in the name that the system gives its default browser.
    handlers: &'static [&'static str],
    /// The folders that may hold its profiles, for all systems together.
    data_folders: &'static [DataFolder],
}

/// A relative path, and the folder that it starts from.
enum DataFolder {
    InHome(&'static str),
    InAppData(&'static str),
}

const FIREFOX: &str = "firefox";

static BROWSERS: [Browser; 6] = [
    Browser {
        name: "chrome",
        display_name: "Google Chrome",
        programs: &["google-chrome", "google-chrome-stable", "chrome.exe"],
        handlers: &["google-chrome", "com.google.chrome", "chromehtml"],
        data_folders: &[
            InAppData("google-chrome"),
            InAppData("Google/Chrome"),
            InAppData("Google/Chrome/User Data"),
        ],
    },
    Browser {
        name: "edge",
        display_name: "Microsoft Edge",
        programs: &["microsoft-edge", "microsoft-edge-stable", "msedge.exe"],
        handlers: &["edge"],
        data_folders: &[
            InAppData("microsoft-edge"),
            InAppData("Microsoft Edge"),
            InAppData("Microsoft/Edge/User Data"),
        ],
    },
    Browser {
        name: "brave",
        display_name: "Brave Browser",
        programs: &["brave-browser", "brave"],
        handlers: &["brave"],
        data_folders: &[
            InAppData("BraveSoftware/Brave-Browser"),
            InAppData("BraveSoftware/Brave-Browser/User Data"),
        ],
    },
    Browser {
        name: "chromium",
        display_name: "Chromium",
        programs: &["chromium", "chromium-browser"],
        handlers: &["chromium"],
        data_folders: &[
            InAppData("chromium"),
            InAppData("Chromium"),
            InAppData("Chromium/User Data"),
            InHome("snap/chromium/common/chromium"),
        ],
    },
    Browser {
        name: FIREFOX,
        display_name: "Firefox",
        programs: &["firefox", "firefox-esr"],
        handlers: &["firefox"],
        data_folders: &[
            InHome(".mozilla/firefox"),
            InAppData("mozilla/firefox"),
            InAppData("Firefox"),
            InHome("snap/firefox/common/.mozilla/firefox"),
        ],
    },
    Browser {
        name: "safari",
        display_name: "Safari",
        programs: &[],
        handlers: &["safari"],
        data_folders: &[],
    },
];

impl Browser {
    /// Returns every known browser, whether or not it is installed.
    pub fn all() -> &'static [Self] {
        &BROWSERS
    }

    /// Returns the known browser that callers choose by `name`.
    pub fn named(name: &str) -> Option<&'static Self> {
        BROWSERS.iter().find(|browser| browser.name == name)
    }

    /// Asks the system which browser opens web addresses. This blocks.
    pub fn system_default() -> Option<&'static Self> {
        let handler = applications::default_browser()?.to_lowercase();
        BROWSERS
            .iter()
            .find(|browser| browser.handlers.iter().any(|name| handler.contains(name)))
    }

    /// Finds the browser's program, if it is installed.
    pub fn program(&self) -> Option<PathBuf> {
        for name in self.programs {
            if let Ok(path) = which::which(name) {
                return Some(path);
            }
        }
        // The program is not on the PATH, so the system's list of applications is asked.
        match self.programs.last() {
            Some(registered_name) if cfg!(windows) => applications::find(registered_name),
            _ => applications::find(self.display_name),
        }
    }

    /// Finds the folder of the browser's profiles, which exists once it has been started.
    pub fn data_folder(&self) -> Option<PathBuf> {
        let list = self.profile_list()?;
        Some(list.parent()?.to_owned())
    }

    /// Reads the browser's profiles. This blocks on the disk.
    pub fn profiles(&self) -> Vec<Profile> {
        let Some(text) = self.read_profile_list() else {
            return Vec::new();
        };
        let parsed = if self.is_firefox() {
            profiles::parse_firefox(&text)
        } else {
            profiles::parse_chromium(&text)
        };
        parsed.unwrap_or_default()
    }

    /// Returns the command-line arguments that make the browser use `profile`.
    pub fn profile_args(&self, profile: &Profile) -> Vec<String> {
        if self.is_firefox() {
            vec!["-P".into(), profile.name.clone()]
        } else {
            vec![format!("--profile-directory={}", profile.id)]
        }
    }

    fn is_firefox(&self) -> bool {
        self.name == FIREFOX
    }

    fn read_profile_list(&self) -> Option<String> {
        let path = self.profile_list()?;
        let bytes = std::fs::read(path).or_warn("cannot read a browser's profile list")?;
        adom_os::store::decode(&bytes).or_warn("a browser's profile list is not text")
    }

    /// Finds the file in which the browser lists its profiles.
    fn profile_list(&self) -> Option<PathBuf> {
        let file_name = if self.is_firefox() {
            "profiles.ini"
        } else {
            "Local State"
        };
        self.data_folders
            .iter()
            .filter_map(|folder| self.locate(folder))
            .map(|folder| folder.join(file_name))
            .find(|path| path.is_file())
    }

    fn locate(&self, folder: &DataFolder) -> Option<PathBuf> {
        match folder {
            InHome(path) => Some(dirs::home_dir()?.join(path)),
            // On Windows, only Firefox keeps its profiles in the roaming folder.
            InAppData(path) if self.is_firefox() => Some(dirs::config_dir()?.join(path)),
            InAppData(path) => Some(dirs::config_local_dir()?.join(path)),
        }
    }
}
