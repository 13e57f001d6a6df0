//! Finding and starting Fusion, and telling whether it runs.

use std::path::{Path, PathBuf};
use std::process::Command;

use adom_bridge_sdk::{Code, Cx, Error, Fields, Health, Host, Result};
use parking_lot::Mutex;
use serde::Deserialize;
use serde_json::json;
use sysinfo::{ProcessRefreshKind, ProcessStatus, ProcessesToUpdate, System};

use crate::addin::{self, Link};

/// Of its process and its windows.
pub const NAMES: [&str; 4] = ["Fusion360", "Fusion", "Autodesk Fusion", "Autodesk Fusion 360"];
/// Each update leaves a folder behind, and only the launcher that has an `.ini` knows which is current.
pub const PLACES: [(&str, &[&str]); 3] = [
    ("linux", &[]),
    (
        "macos",
        &[
            "~/Applications/Autodesk Fusion*.app",
            "/Applications/Autodesk Fusion*.app",
            "~/Library/Application Support/Autodesk/webdeploy/production/*/Autodesk Fusion.app",
        ],
    ),
    (
        "windows",
        &[
            "%LOCALAPPDATA%/Autodesk/webdeploy/production/*/FusionLauncher.exe.ini",
            "C:/Program Files/Autodesk/webdeploy/production/*/FusionLauncher.exe.ini",
        ],
    ),
];

#[derive(Default)]
struct Facts(Mutex<Fields>);

/// It only reads small files, so that it answers at once.
pub fn health(host: &Host) -> Health {
    let (mut app, is_connected) =
        (host.state::<Facts>().0.lock().clone(), Link::find(host).is_some());
    let running = is_connected || app.get("running") == Some(&true.into()) && has_process();
    app.extend(
        [
            ("running", running),
            ("addinInstalled", addin::install::is_installed()),
            ("addinConnected", is_connected),
        ]
        .map(|(name, fact)| (name.to_owned(), json!(fact))),
    );
    Health {
        summary: if is_connected { "The add-in is connected" } else { "" }.into(),
        app,
        ..Health::default()
    }
}

pub async fn find(cx: &Cx) -> Result<Option<PathBuf>> {
    #[derive(Deserialize)]
    struct Settings {
        fusion_path: Option<PathBuf>,
    }
    let found = locate(cx.settings::<Settings>().await?.fusion_path);
    cx.host
        .state::<Facts>()
        .0
        .lock()
        .insert("installed".into(), found.is_some().into());
    Ok(found)
}

/// The application at the owner's chosen path, or else the newest in the usual places.
fn locate(chosen: Option<PathBuf>) -> Option<PathBuf> {
    let usual = || {
        let is_the_application = |path: &PathBuf| {
            !["Service", "Remove", "Utility"]
                .iter()
                .any(|word| path.to_string_lossy().contains(word))
        };
        let all = adom_bridge_sdk::found_at(&PLACES)
            .into_iter()
            .filter(is_the_application);
        let newest =
            all.max_by_key(|path| path.metadata().and_then(|found| found.modified()).ok())?;
        Some(if newest.is_dir() {
            newest
        } else {
            newest.with_extension("")
        })
    };
    chosen.or_else(usual).filter(|path| path.exists())
}

/// What `status` says of Fusion. The daemon asks this itself, so the bridge need not be running.
pub fn probe(settings: &Fields, data_folder: &Path) -> Fields {
    let chosen = settings.get("fusion_path").and_then(|path| path.as_str());
    let is_installed = locate(chosen.map(PathBuf::from)).is_some();
    let is_connected = Link::announced_in(data_folder).is_some();
    let facts = [
        ("installed", is_installed),
        ("running", is_connected || (is_installed && has_process())),
        ("addinInstalled", addin::install::is_installed()),
        ("addinConnected", is_connected),
    ];
    facts
        .into_iter()
        .map(|(name, fact)| (name.to_owned(), json!(fact)))
        .collect()
}

pub async fn require(cx: &Cx) -> Result<PathBuf> {
    find(cx).await?.ok_or_else(|| {
        Error::new(Code::FUSION_NOT_INSTALLED, "The desktop has no Fusion.")
            .hint("The owner gets it from autodesk.com/products/fusion-360, for macOS or Windows. Verbs that take `filePath` for a board need none.")
    })
}

/// Each one's name, and when it started in Unix seconds.
fn processes(which: ProcessesToUpdate) -> Vec<(String, u64)> {
    let Ok(mut system) = System::new() else { return Vec::new() };
    system.refresh_processes_specifics(which, true, ProcessRefreshKind::nothing().without_tasks());
    let living = system
        .processes()
        .values()
        .filter(|process| process.status() != ProcessStatus::Zombie);
    living
        .map(|process| {
            (
                process.name().to_string_lossy().trim_end_matches(".exe").to_owned(),
                process.start_time(),
            )
        })
        .collect()
}

/// One that started later has only been given the same number. Start times are rough, so it has a minute's grace.
pub fn has_run_since(pid: u32, moment: std::time::SystemTime) -> bool {
    let seconds = moment
        .duration_since(std::time::UNIX_EPOCH)
        .unwrap_or_default()
        .as_secs();
    let is_it = |(name, started): &(String, u64)| {
        *started <= seconds + 60 || NAMES.contains(&name.as_str())
    };
    processes(ProcessesToUpdate::Some(&[sysinfo::Pid::from_u32(pid)]))
        .iter()
        .any(is_it)
}

fn has_process() -> bool {
    processes(ProcessesToUpdate::All)
        .iter()
        .any(|(name, _)| NAMES.contains(&name.as_str()))
}

pub async fn is_running(cx: &Cx) -> bool {
    let running = Link::find(&cx.host).is_some()
        || cx.windows().await.is_ok_and(|windows| !windows.is_empty())
        || has_process();
    cx.host
        .state::<Facts>()
        .0
        .lock()
        .insert("running".into(), running.into());
    running
}

pub fn not_running() -> Error {
    Error::new(Code::FUSION_NOT_RUNNING, "Fusion is not running.").hint("fusion_start starts it.")
}

pub fn launch(program: &Path) -> Result<tokio::process::Child> {
    // As our child, a Mac's application would share our permissions to see and control the screen.
    let mut command = Command::new(if program.is_dir() {
        "/usr/bin/open".as_ref()
    } else {
        program
    });
    command
        .args(program.is_dir().then_some(program))
        .current_dir(dirs::home_dir().unwrap_or_default());
    adom_bridge_sdk::start_for_owner(command)
}
