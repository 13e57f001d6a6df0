//! Getting to one of KiCad's windows, by starting a program or by pressing a key in another window.
//!
//! A dialog may appear on the way. A step then gives `None` in place of the window, and the
//! dialog is reported to the caller, who can answer it and call again.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use adom_bridge_sdk::windows::{Dialog, POLL_INTERVAL, Screenshot};
use adom_bridge_sdk::{Code, Cx, Error, Result};
use adom_log::LogError;
use adom_os::processes::Identity;
use parking_lot::Mutex;
use schemars::JsonSchema;
use serde::Serialize;
use tokio::process::Child;
use tokio::time::{Instant, sleep};

use super::window::{EditorWindow, list_windows, read_dialogs};
use crate::api;
use crate::installation::{self, Kicad};

/// KiCad shows some windows only for a moment, so its windows must stay the same for this long
/// before they are judged.
const STABLE_TIME: Duration = Duration::from_millis(900);
/// A dialog whose buttons cannot be read may be one that shows progress. It counts as blocking only
/// after this long.
const UNREADABLE_DIALOG_TIME: Duration = Duration::from_secs(18);

/// This lock is held while a window is being opened, so that two agents who open one board get one
/// window.
static OPENING: tokio::sync::Mutex<()> = tokio::sync::Mutex::const_new(());

/// The result of opening a window.
#[derive(Default, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct OpenResult {
    /// Whether the window is open with no dialog in the way.
    ready: bool,
    /// The window's id.
    #[serde(skip_serializing_if = "Option::is_none")]
    hwnd: Option<u64>,
    /// The window's title.
    #[serde(skip_serializing_if = "Option::is_none")]
    title: Option<String>,
    /// Whether it was open already.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub(super) reused: bool,
    /// Whether KiCad's API, which kicad_edit_board needs, was just switched on in its settings.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    api_enabled: bool,
    /// The dialogs that are in the way.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    dialogs: Vec<Dialog>,
    /// Pictures of those dialogs.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    screenshots: Vec<Screenshot>,
    /// What to do next.
    #[serde(rename = "_hint", skip_serializing_if = "Option::is_none")]
    hint: Option<&'static str>,
}

impl OpenResult {
    fn set_window(&mut self, window: Option<&EditorWindow>) {
        self.hwnd = window.map(EditorWindow::hwnd);
        self.title = window.map(|window| window.title().to_owned());
    }
}

/// A key that makes one window open another.
#[derive(Clone, Copy)]
pub enum Hotkey {
    /// This letter together with Control, or with Command on a Mac.
    Shortcut(&'static str),
    /// Exactly this chord on every system.
    Chord(&'static str),
}

/// The process that was started for each file and has not shown it yet, because a dialog came
/// first.
#[derive(Default)]
struct PendingLaunches {
    by_file: Mutex<HashMap<PathBuf, Identity>>,
}

/// One call's steps towards a window. Only one navigator exists at a time.
pub struct Navigator {
    pub(super) cx: Cx,
    pub(super) kicad: Kicad,
    pub(super) result: OpenResult,
    _guard: tokio::sync::MutexGuard<'static, ()>,
}

impl Navigator {
    /// Finds KiCad, and waits until no other call is opening a window.
    pub async fn new(cx: &Cx) -> Result<Self> {
        let kicad = installation::preferred(cx).await?;
        let guard = OPENING.lock().await;
        Ok(Self { cx: cx.clone(), kicad, result: OpenResult::default(), _guard: guard })
    }

    /// Returns the reply for a call whose last step gave `window`.
    pub async fn finish(mut self, window: Option<EditorWindow>) -> Result<OpenResult> {
        // A window that was open already may have had a dialog over it all along.
        if let Some(window) = &window
            && self.result.reused
        {
            let mut same_process = self.windows().await?;
            same_process.retain(|other| other.shares_process_with(window));
            // Such a dialog counts as old, so it is reported even if its buttons cannot be read.
            let stable_for = Duration::MAX;
            self.report_blocking_dialogs(&same_process, stable_for).await?;
        }

        self.result.ready = window.is_some() && self.result.dialogs.is_empty();
        if !self.result.ready {
            self.result.hint =
                Some("A dialog is open. Answer it with kicad_send_key, and call again.");
        }
        Ok(self.result)
    }

    /// Returns KiCad's windows, topmost first.
    pub(super) async fn windows(&self) -> Result<Vec<EditorWindow>> {
        list_windows(&self.cx, &self.kicad).await
    }

    /// Takes a window that is open already as the outcome of a step.
    pub(super) fn reuse(&mut self, window: &EditorWindow) -> EditorWindow {
        self.result.reused = true;
        self.result.set_window(Some(window));
        window.clone()
    }

    /// Presses `hotkey` in `source`, and waits for the wanted window to appear in the same process.
    pub(super) async fn open_by_key(
        &mut self,
        source: &EditorWindow,
        hotkey: Hotkey,
        is_wanted: impl Fn(&EditorWindow) -> bool,
    ) -> Result<Option<EditorWindow>> {
        let windows = self.windows().await?;
        // The wait below reports only the dialogs that are not among `old_windows`. Those of
        // `source`'s process have to be reported even if they are open already.
        let (own_dialogs, old_windows): (Vec<_>, Vec<_>) = windows
            .into_iter()
            .partition(|window| window.is_dialog() && window.shares_process_with(source));

        let pressed = match hotkey {
            Hotkey::Shortcut(letter) => self.cx.shortcut(source.hwnd(), letter).await,
            Hotkey::Chord(chord) => self.cx.press(source.hwnd(), &[chord]).await,
        };
        if own_dialogs.is_empty() {
            pressed?;
        } else {
            // The wait below reports the dialog, which tells the caller more than this error.
            pressed.or_debug("a dialog kept a key from its window");
        }

        let is_target =
            |window: &EditorWindow| window.shares_process_with(source) && is_wanted(window);
        let no_new_process = None;
        self.wait_for_window(&old_windows, is_target, no_new_process).await
    }

    /// Starts one of KiCad's programs, and waits for the wanted window.
    ///
    /// If an earlier call started it for the same `file` and stopped at a dialog, this goes on
    /// waiting for that process.
    pub(super) async fn launch(
        &mut self,
        program: &str,
        file: Option<&Path>,
        is_wanted: impl Fn(&EditorWindow) -> bool,
    ) -> Result<Option<EditorWindow>> {
        let mut old_windows = self.windows().await?;
        let pending = self.cx.host.state::<PendingLaunches>();
        // A program that is started with no file is kept under the empty path.
        let key = file.unwrap_or(Path::new(""));

        let mut child = None;
        if let Some(pid) = self.pending_pid(key) {
            // That process's windows must count as new, since the wanted one may be among them.
            old_windows.retain(|other| other.window.pid != Some(pid));
        } else {
            // KiCad's settings can be changed only while it is not running.
            if old_windows.is_empty() {
                self.result.api_enabled = api::enable_in_settings(&self.cx, &self.kicad).await?;
            }
            let started = self.start_program(program, file)?;
            if let Some(pid) = started.id() {
                pending.by_file.lock().insert(key.to_owned(), Identity::of(pid));
            }
            child = Some(started);
        }

        let is_target = |window: &EditorWindow| !window.is_among(&old_windows) && is_wanted(window);
        let window = self.wait_for_window(&old_windows, is_target, child).await?;
        if window.is_some() {
            pending.by_file.lock().remove(key);
        }
        Ok(window)
    }

    /// Returns the process that was started for `file` and has yet to show it. It may have no
    /// window at all, between a dialog and whatever follows that.
    pub(super) fn pending_pid(&self, file: &Path) -> Option<u32> {
        let pending = self.cx.host.state::<PendingLaunches>();
        let mut processes = pending.by_file.lock();
        processes.retain(|_, process| process.is_alive());
        processes.get(file).map(|process| process.pid)
    }

    fn start_program(&self, program: &str, file: Option<&Path>) -> Result<Child> {
        let command_line = self.kicad.command_line(program);
        let mut command = Command::new(&command_line[0]);
        command.args(&command_line[1..]).args(file);
        command.current_dir(dirs::home_dir().unwrap_or_default());

        tracing::info!(program, "starting KiCad");
        adom_bridge_sdk::start_for_owner(command)
    }

    /// Waits until the wanted window is there with no new dialog, or until a new dialog blocks the
    /// way. A dialog is new if it is not among `old_windows`.
    ///
    /// Fails if `child`, the process that is to show the window, ends first.
    pub(super) async fn wait_for_window(
        &mut self,
        old_windows: &[EditorWindow],
        is_wanted: impl Fn(&EditorWindow) -> bool,
        mut child: Option<Child>,
    ) -> Result<Option<EditorWindow>> {
        let mut previous_titles = Vec::new();
        let mut changed_at = Instant::now();
        loop {
            let windows = self.windows().await?;
            let titles: Vec<_> = windows
                .iter()
                .map(|window| (window.hwnd(), window.title().to_owned()))
                .collect();
            if titles != previous_titles {
                previous_titles = titles;
                changed_at = Instant::now();
            }

            let wanted = windows.iter().find(|window| is_wanted(window)).cloned();
            self.result.set_window(wanted.as_ref());
            let mut new_dialogs = windows;
            new_dialogs.retain(|window| window.is_dialog() && !window.is_among(old_windows));

            let stable_for = changed_at.elapsed();
            if stable_for > STABLE_TIME {
                if wanted.is_some() && new_dialogs.is_empty() {
                    return Ok(wanted);
                }
                self.report_blocking_dialogs(&new_dialogs, stable_for).await?;
                if !self.result.dialogs.is_empty() {
                    return Ok(None);
                }
            }
            if let Some(child) = &mut child
                && wanted.is_none()
            {
                require_not_ended(child)?;
            }
            sleep(POLL_INTERVAL).await;
        }
    }

    /// Puts into the result those of `windows` that are dialogs waiting for an answer. The windows
    /// have been unchanged for the time `stable_for`.
    async fn report_blocking_dialogs(
        &mut self,
        windows: &[EditorWindow],
        stable_for: Duration,
    ) -> Result<()> {
        let mut dialogs = read_dialogs(&self.cx, windows).await;
        // A dialog that shows progress will close by itself.
        dialogs.retain(|dialog| !dialog.working);
        if stable_for <= UNREADABLE_DIALOG_TIME {
            dialogs.retain(|dialog| !dialog.buttons.is_empty());
        }

        let hwnds = dialogs.iter().map(|dialog| dialog.hwnd);
        self.result.screenshots = self.cx.capture_all(hwnds).await?;
        self.result.dialogs = dialogs;
        Ok(())
    }
}

/// Fails if a process that was started to show a window has ended.
fn require_not_ended(child: &mut Child) -> Result<()> {
    let exit_status = child.try_wait().or_debug("cannot check on KiCad's process");
    let Some(status) = exit_status.flatten() else { return Ok(()) };
    // On macOS the child is `open`, which ends as soon as it has started KiCad.
    if cfg!(target_os = "macos") && status.success() {
        return Ok(());
    }
    let message = format!("KiCad ended before it showed a window ({status}).");
    Err(Error::new(Code::LAUNCH_FAILED, message))
}
