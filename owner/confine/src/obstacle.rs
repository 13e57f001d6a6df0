//! The things that confinement stopped a command from doing, in words for the agent.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use adom_os::path_text;
use parking_lot::Mutex;
use serde_json::json;

/// A reply lists at most this many obstacles of one kind, since a loop can meet thousands.
const MAX_OF_ONE_KIND: usize = 3;
const MAX_NOTED_SETTINGS: usize = 64;
const ASK_TO_RUN_LOOSE: &str = r#"repeat with "confined":false, which asks for full control"#;

/// One thing that a confined command was kept from doing.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Obstacle {
    /// Writing at this path, which is outside the folder.
    WriteOutside(PathBuf),
    /// Reading this path, which the command cannot see.
    ReadOutside(PathBuf),
    /// Reading or writing this path, which the command may do neither to.
    Outside(PathBuf),
    /// Something that Seatbelt refused, and that the command's complaint does not name.
    RefusedByMacos,
    /// Writing a file that the owner's tools obey, which a grant of `place` would allow.
    Protected { path: PathBuf, place: PathBuf },
    /// Using this secret file or folder.
    Secret(PathBuf),
    /// Giving git a setting that is not known to be harmless.
    GitSetting { setting: String, config: PathBuf },
    /// Writing a file that has another name, which could be anywhere.
    HardLinked(PathBuf),
    /// Making a pipe, a socket or a device in the folder, or writing to one there.
    SpecialFile(PathBuf),
    /// Changing a file of which no copy could be kept.
    NotKept { path: PathBuf, cause: String },
    /// Reaching an address of this computer or its local network.
    LocalAddress(String),
    /// Reaching a public address without the proxy.
    DirectConnection(String),
    /// Reaching a socket of another program.
    Socket(PathBuf),
    /// Reaching the display, the session bus or another process.
    Desktop,
    /// Leaving a process running after the command has ended.
    Background,
}

/// An obstacle, as a reply gives it.
#[derive(Clone, Debug)]
pub struct Blocked {
    /// What was stopped.
    pub what: String,
    /// What the agent can ask for, or do, to get past it.
    pub remedy: String,
}

impl Obstacle {
    /// Makes the obstacle for a protected file that only a grant of that very file would open.
    pub(crate) fn protected(path: &Path) -> Self {
        Self::Protected { path: path.to_owned(), place: path.to_owned() }
    }

    fn describe(&self) -> Blocked {
        Blocked { what: self.what(), remedy: self.remedy() }
    }

    fn what(&self) -> String {
        let text = |path: &PathBuf| path_text::to_text(path);
        match self {
            Self::WriteOutside(path) => format!("writing {}, outside the folder", text(path)),
            Self::ReadOutside(path) => format!("reading {}, outside the folder", text(path)),
            Self::Outside(path) => format!("using {}, outside the folder", text(path)),
            Self::RefusedByMacos => {
                "something that macOS refused, such as a port, a hard link or a new repository"
                    .into()
            }
            Self::Protected { path, .. } => {
                format!("writing {}, which the owner's tools obey", text(path))
            }
            Self::Secret(path) => format!("using {}, which may hold secrets", text(path)),
            Self::GitSetting { setting, .. } => {
                format!("git's setting {setting}, which could make the owner's git run a program")
            }
            Self::HardLinked(path) => format!("writing {}, which has other names", text(path)),
            Self::SpecialFile(path) => format!("using {} as a pipe or a socket", text(path)),
            Self::NotKept { path, cause } => {
                format!("changing {}, which could not be kept for undo: {cause}", text(path))
            }
            Self::LocalAddress(address) => {
                format!("connecting to {address}, on this computer or its network")
            }
            Self::DirectConnection(address) => {
                format!("connecting to {address} without the proxy")
            }
            Self::Socket(path) => format!("connecting to the socket {}", text(path)),
            Self::Desktop => "reaching the display, the session bus or other processes".into(),
            Self::Background => "a background process, which ended with the command".into(),
        }
    }

    fn remedy(&self) -> String {
        match self {
            Self::WriteOutside(_) => {
                format!("write in the folder or in $TMPDIR, or {ASK_TO_RUN_LOOSE}")
            }
            Self::ReadOutside(_) => format!(
                "copy it into the folder with the file verbs, have the owner list it in \
                 toolchain_folders, or {ASK_TO_RUN_LOOSE}"
            ),
            Self::Outside(_) => format!("use the folder or $TMPDIR, or {ASK_TO_RUN_LOOSE}"),
            Self::Protected { place, .. }
            | Self::Secret(place)
            | Self::GitSetting { config: place, .. } => ask_for_path(place),
            // Seatbelt cannot let a file be removed without letting it be moved, and then written.
            Self::HardLinked(_) if cfg!(target_os = "macos") => ASK_TO_RUN_LOOSE.into(),
            Self::HardLinked(_) => "remove it first, and write a new file".into(),
            Self::SpecialFile(_) => "make it in $TMPDIR".into(),
            Self::NotKept { .. } => format!("list it in .gitignore, or {ASK_TO_RUN_LOOSE}"),
            Self::DirectConnection(_) => {
                format!("have the program use $HTTPS_PROXY, or {ASK_TO_RUN_LOOSE}")
            }
            Self::LocalAddress(_) | Self::Socket(_) | Self::Desktop | Self::RefusedByMacos => {
                ASK_TO_RUN_LOOSE.into()
            }
            Self::Background => "start it with launch_process".into(),
        }
    }
}

fn ask_for_path(place: &Path) -> String {
    format!("request_access {}", json!({ "paths": [path_text::to_text(place)] }))
}

/// The obstacles that one command has met so far. Clones share one list.
#[derive(Clone, Default)]
pub struct Obstacles {
    met: Arc<Mutex<Vec<Obstacle>>>,
    /// The settings, in the home folder, that the command could not write and has not complained of.
    unmissed_settings: Arc<Mutex<Vec<PathBuf>>>,
}

impl Obstacles {
    /// Describes the obstacles, in the order in which they were met.
    pub fn describe(&self) -> Vec<Blocked> {
        self.met.lock().iter().map(Obstacle::describe).collect()
    }

    pub(crate) fn add(&self, obstacle: Obstacle) {
        let mut met = self.met.lock();
        let kind = std::mem::discriminant(&obstacle);
        let of_same_kind = met.iter().filter(|other| std::mem::discriminant(*other) == kind);
        if of_same_kind.count() < MAX_OF_ONE_KIND && !met.contains(&obstacle) {
            met.push(obstacle);
        }
    }

    /// Notes a refused write to a hidden file of the home folder. Tools try to keep their history and
    /// settings there, and mostly do without. So it counts only once [`Self::confirm_mentioned`]
    /// has seen it in the command's output.
    pub(crate) fn note_setting(&self, path: PathBuf) {
        let mut settings = self.unmissed_settings.lock();
        if settings.len() < MAX_NOTED_SETTINGS && !settings.contains(&path) {
            settings.push(path);
        }
    }

    /// Turns each noted setting whose name is in `output` into an obstacle.
    pub(crate) fn confirm_mentioned(&self, output: &str) {
        let is_mentioned = |path: &mut PathBuf| {
            let name = path.file_name().unwrap_or_default();
            output.contains(&format!("/{}", name.display()))
        };
        let mentioned: Vec<_> =
            self.unmissed_settings.lock().extract_if(.., is_mentioned).collect();
        for path in mentioned {
            self.add(Obstacle::WriteOutside(path));
        }
    }

    /// Takes back an obstacle that has turned out to be none.
    pub(crate) fn remove(&self, obstacle: &Obstacle) {
        self.met.lock().retain(|other| other != obstacle);
    }
}
