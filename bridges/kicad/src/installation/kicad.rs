//! One installation of KiCad: how to start its programs, and where it keeps its files.
//!
//! Most answers differ between a Flatpak, macOS and the other systems.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use adom_log::LogError;
use schemars::JsonSchema;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::version::Version;
use crate::formats::files::folder_of;

/// The settings file that all of KiCad's programs share.
pub const COMMON_SETTINGS: &str = "kicad_common.json";
const FLATPAK_ID: &str = "org.kicad.KiCad";
/// The path of KiCad's own Python on macOS, from the folder of `kicad-cli`.
const MACOS_PYTHON: &str = "../Frameworks/Python.framework/Versions/Current/bin/python3";

/// An installed KiCad.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Kicad {
    /// Its version, such as 9.0.2.
    pub version: String,
    /// Its kicad-cli, or its Flatpak's folder.
    pub path: PathBuf,
    /// Its settings folder, which exists once it has been started.
    #[serde(rename = "settings")]
    pub settings_folder: PathBuf,
}

impl Kicad {
    /// Describes the installation at `path` well enough to run it and ask for its version.
    pub fn of_unknown_version(path: PathBuf) -> Self {
        Self { version: String::new(), path, settings_folder: PathBuf::new() }
    }

    /// Completes the description with the version that `kicad-cli` gave.
    pub fn with_version(mut self, version: String) -> Self {
        self.version = version;
        self.settings_folder = self.settings_root().join(self.series());
        self
    }

    /// Returns the first number of the version.
    pub fn major(&self) -> u32 {
        Version::parse(&self.version).major
    }

    /// Returns the first two numbers of the version, such as `9.0`, by which KiCad names its
    /// folders.
    pub fn series(&self) -> String {
        let Version { major, minor, .. } = Version::parse(&self.version);
        format!("{major}.{minor}")
    }

    fn is_flatpak(&self) -> bool {
        self.path.ends_with(FLATPAK_ID)
    }

    /// Returns the command line that starts `kicad-cli`, `kicad`, `pcbnew` or `eeschema`.
    pub fn command_line(&self, program: &str) -> Vec<OsString> {
        if self.is_flatpak() {
            let command = format!("--command={program}");
            return vec!["flatpak".into(), "run".into(), command.into(), FLATPAK_ID.into()];
        }
        if cfg!(target_os = "macos")
            && program != "kicad-cli"
            && let Some(app) = self.macos_app(program)
        {
            // The program is started through `open`. As a child of the bridge, it would share the
            // bridge's permissions to see and control the screen.
            // `-n` starts a new process even if the application is running, and whatever follows
            // `--args` is passed on to it.
            let open = "/usr/bin/open";
            return vec![open.into(), "-n".into(), "-a".into(), app.into(), "--args".into()];
        }
        vec![adom_os::sibling_executable(&self.path, program).into()]
    }

    /// Returns the macOS application of a program that has windows.
    fn macos_app(&self, program: &str) -> Option<PathBuf> {
        // The path ends in `KiCad.app/Contents/MacOS/kicad-cli`, so the app is three levels up.
        let main_app = self.path.ancestors().nth(3)?;
        match program {
            "kicad" => Some(main_app.into()),
            editor => Some(main_app.join(format!("Contents/Applications/{editor}.app"))),
        }
    }

    /// Returns the command line that starts a Python in which KiCad's `pcbnew` can be imported.
    pub fn python_command_line(&self) -> Vec<OsString> {
        if self.is_flatpak() {
            return self.command_line("python3");
        }
        let bundled = [
            folder_of(&self.path).join(MACOS_PYTHON),
            adom_os::sibling_executable(&self.path, "python3"),
            adom_os::sibling_executable(&self.path, "python"),
        ];
        match bundled.into_iter().find(|path| path.is_file()) {
            Some(python) => vec![python.into()],
            None => vec!["/usr/bin/python3".into()],
        }
    }

    /// Returns the folder of what comes with KiCad: `symbols`, `footprints`, `3dmodels`,
    /// `template`.
    pub fn stock_folder(&self) -> PathBuf {
        if self.is_flatpak() {
            return self.path.join("current/active/files/share/kicad");
        }
        // The path ends like `bin/kicad-cli`, or on macOS `MacOS/kicad-cli`.
        let programs_folder = self.path.parent();
        let above_programs = programs_folder.and_then(Path::parent).unwrap_or(Path::new("/"));
        if cfg!(target_os = "macos") {
            return above_programs.join("SharedSupport");
        }
        above_programs.join("share/kicad")
    }

    /// Returns the folder in which KiCad suggests that people keep their own libraries.
    pub fn documents_folder(&self) -> PathBuf {
        let root = if self.is_flatpak() {
            Some(flatpak_home().join("data/kicad"))
        } else if cfg!(target_os = "linux") {
            dirs::data_dir().map(|data| data.join("kicad"))
        } else {
            dirs::document_dir().map(|documents| documents.join("KiCad"))
        };
        root.unwrap_or_default().join(self.series())
    }

    /// Returns the folder in which running editors make the sockets of their API.
    pub fn socket_folder(&self) -> PathBuf {
        if self.is_flatpak() {
            flatpak_home().join("cache/tmp/kicad")
        } else if cfg!(target_os = "macos") {
            "/tmp/kicad".into()
        } else {
            std::env::temp_dir().join("kicad")
        }
    }

    /// Returns the folder that holds the settings folder of each version.
    fn settings_root(&self) -> PathBuf {
        if let Some(overridden) = std::env::var_os("KICAD_CONFIG_HOME") {
            return overridden.into();
        }
        if self.is_flatpak() {
            return flatpak_home().join("config").join("kicad");
        }
        dirs::preference_dir().unwrap_or_default().join("kicad")
    }

    /// Reads one of KiCad's JSON settings files. Returns `None` if it is missing or damaged.
    pub fn read_settings(&self, file_name: &str) -> Option<Value> {
        let bytes = std::fs::read(self.settings_folder.join(file_name));
        let bytes = bytes.or_debug("cannot read a settings file of KiCad's")?;
        let text =
            adom_os::store::decode(&bytes).or_warn("a settings file of KiCad's is not text")?;
        serde_json::from_str(&text).or_warn("a settings file of KiCad's is not JSON")
    }

    /// Reads the setting at a JSON `pointer` in a settings file. Returns `T`'s default if it is not
    /// set.
    pub fn setting<T: DeserializeOwned + Default>(&self, file_name: &str, pointer: &str) -> T {
        let settings = self.read_settings(file_name).unwrap_or_default();
        let Some(value) = settings.pointer(pointer) else { return T::default() };
        // KiCad may write null in place of an empty collection.
        T::deserialize(value).unwrap_or_default()
    }
}

fn flatpak_home() -> PathBuf {
    dirs::home_dir().unwrap_or_default().join(".var/app").join(FLATPAK_ID)
}
