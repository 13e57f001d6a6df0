//! Closing windows without letting KiCad overwrite a project file that has changed on the disk.
//!
//! KiCad writes its project file whenever it closes. Refusing to close would leave no way to load
//! the newer file, so that file is copied first and put back afterwards.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

use adom_bridge_sdk::windows::POLL_INTERVAL;
use adom_bridge_sdk::{Cx, Error, Result};
use adom_log::LogError;
use adom_os::processes::Identity;
use tempfile::{NamedTempFile, TempPath};
use tokio::time::{Instant, sleep};

use super::loaded_files::LoadedFiles;
use super::saving::{Goal, wait_for_goal};
use super::titles::Editor;
use super::window::{EditorWindow, list_windows};
use crate::formats::FileKind;
use crate::formats::files::folder_of;
use crate::installation::Kicad;

/// How long a process is given to end after its last window has closed.
const EXIT_TIMEOUT: Duration = Duration::from_secs(10);

/// A temporary copy of each project file that has to survive, by the project file's path.
type Backups = BTreeMap<PathBuf, TempPath>;

/// Closes `targets`, which have no unsaved changes, and returns their titles in the order of
/// closing.
///
/// `all_windows` are KiCad's windows as they were listed beforehand. A dialog that is not among
/// them is a question that closing raised.
pub async fn close_windows(
    cx: &Cx,
    kicad: &Kicad,
    all_windows: &[EditorWindow],
    mut targets: Vec<&EditorWindow>,
) -> Result<Vec<String>> {
    let mut all_loaded = Vec::new();
    for window in &targets {
        if !window.editor.holds_design() {
            continue;
        }
        let loaded = LoadedFiles::of_window(cx, kicad, window).await;
        let loaded = loaded.or_debug("cannot tell which file a window holds").flatten();
        if let Some(loaded) = loaded {
            all_loaded.push(loaded);
        }
    }
    let backups = back_up_changed_projects(cx, &all_loaded).await?;
    let has_changed_project = !backups.is_empty();

    // A window closes before the one that it belongs to.
    targets.sort_by_key(|window| match window.editor {
        Editor::Dialog => 0,
        Editor::Viewer => 1,
        Editor::Board | Editor::Schematic | Editor::Symbol | Editor::Footprint => 2,
        Editor::Project => 3,
    });
    let closed = close_in_order(cx, kicad, all_windows, &targets).await;
    // The project files are put back even if a window failed to close.
    restore(backups)?;
    closed?;

    // `record_closed` notes the project file as written by KiCad. That would be untrue of a file
    // that was put back from a backup.
    if !has_changed_project {
        for loaded in &all_loaded {
            loaded.record_closed(cx).await?;
        }
    }
    Ok(targets.iter().map(|window| window.title().to_owned()).collect())
}

async fn back_up_changed_projects(cx: &Cx, all_loaded: &[LoadedFiles]) -> Result<Backups> {
    let mut backups = Backups::new();
    for loaded in all_loaded {
        let changed = loaded.find_changed_and_record_rest(cx).await?;
        for file in changed.iter().filter(|file| FileKind::Project.matches(file)) {
            let project = dunce::canonicalize(file)?;
            let backup = NamedTempFile::new_in(folder_of(&project))?.into_temp_path();
            std::fs::copy(&project, &backup)?;
            backups.insert(project, backup);
        }
    }
    Ok(backups)
}

/// Puts back each project file that KiCad has overwritten.
fn restore(backups: Backups) -> Result<()> {
    for (project, backup) in backups {
        let is_intact = std::fs::read(&project).ok() == std::fs::read(&backup).ok();
        if is_intact {
            continue;
        }
        tracing::info!("putting back a project file that KiCad overwrote as it closed");
        backup
            .persist(&project)
            .map_err(|failure| Error::io(project.display(), failure.error))?;
    }
    Ok(())
}

async fn close_in_order(
    cx: &Cx,
    kicad: &Kicad,
    all_windows: &[EditorWindow],
    targets: &[&EditorWindow],
) -> Result<()> {
    let pids = targets.iter().filter_map(|target| target.window.pid);
    let mut processes: Vec<_> = pids.map(Identity::of).collect();

    for target in targets {
        // It may have closed along with an earlier one.
        let is_open = cx.has_window(target.hwnd()).await?;
        if is_open {
            cx.ask_to_close(target.hwnd()).await?;
            wait_for_goal(cx, kicad, all_windows, target.hwnd(), Goal::Closed).await?;
        }
    }

    // A process with no window left is ending, but goes on writing its settings until it has ended.
    let remaining = list_windows(cx, kicad).await?;
    let has_window = |pid| remaining.iter().any(|open| open.window.pid == Some(pid));
    processes.retain(|process| !has_window(process.pid));
    let deadline = Instant::now() + EXIT_TIMEOUT;
    while processes.iter().any(Identity::is_alive) && Instant::now() < deadline {
        sleep(POLL_INTERVAL).await;
    }
    Ok(())
}
