//! Getting to one of KiCad's windows, past whatever comes first.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use adom_bridge_sdk::windows::{Dialog, POLL_INTERVAL, Screenshot};
use adom_bridge_sdk::{Code, Cx, Error, Result};
use adom_os::processes::Identity;
use schemars::JsonSchema;
use serde::Serialize;
use tokio::time::{Instant, sleep};

use crate::api::enable_api;
use crate::design::{Design, Kind};
use crate::editors::{self, Editor, Frame};
use crate::installed::{self, Kicad};
use crate::overwriting::Held;

/// A window that has lasted this long is not one that KiCad shows in passing.
const STEADY: Duration = Duration::from_millis(900);
const MAX_REMEMBERED: usize = 100;

#[derive(Default, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Opened {
    pub ready: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub hwnd: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub title: Option<String>,
    /// It was open already.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub reused: bool,
    /// KiCad's API, which kicad_edit_board needs, was switched on in its settings.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub api_enabled: bool,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub dialogs: Vec<Dialog>,
    /// Of the dialogs.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub screenshots: Vec<Screenshot>,
    #[serde(rename = "_hint", skip_serializing_if = "Option::is_none")]
    pub hint: Option<&'static str>,
}

/// What was started for a file and has yet to show it, because a dialog came first.
#[derive(Default)]
struct Starting(parking_lot::Mutex<HashMap<PathBuf, Identity>>);

/// Getting to one window, perhaps by way of others.
pub struct Way {
    pub cx: Cx,
    pub kicad: Kicad,
    pub outcome: Opened,
}

impl Way {
    pub async fn new(cx: Cx) -> Result<Self> {
        Ok(Self { kicad: installed::best(&cx).await?, cx, outcome: Opened::default() })
    }

    pub async fn frames(&self) -> Result<Vec<Frame>> {
        editors::frames(&self.cx, &self.kicad).await
    }

    /// Waits for a window that fits, with no new dialog about. `None` if a dialog stays.
    pub async fn arrive(
        &mut self,
        before: &[Frame],
        fits: impl Fn(&Frame) -> bool,
        mut child: Option<tokio::process::Child>,
    ) -> Result<Option<Frame>> {
        let (mut seen, mut since) = (Vec::new(), Instant::now());
        loop {
            let frames = self.frames().await?;
            let now: Vec<_> = frames
                .iter()
                .map(|frame| (frame.window.hwnd, frame.window.title.clone()))
                .collect();
            if std::mem::replace(&mut seen, now) != seen {
                since = Instant::now();
            }
            let is_new =
                |frame: &&Frame| before.iter().all(|old| old.window.hwnd != frame.window.hwnd);
            let dialogs: Vec<_> = frames
                .iter()
                .filter(is_new)
                .filter(|frame| frame.editor == Editor::Dialog)
                .collect();
            let wanted = frames.iter().find(|frame| fits(frame));
            (self.outcome.hwnd, self.outcome.title) = wanted
                .map(|frame| (frame.window.hwnd, frame.window.title.clone()))
                .unzip();
            if since.elapsed() > STEADY {
                if dialogs.is_empty() && wanted.is_some() {
                    return Ok(wanted.cloned());
                } else if self.note_blocking(&dialogs, since.elapsed()).await? {
                    return Ok(None);
                }
            }
            if let Some(Ok(Some(status))) = child.as_mut().map(|child| child.try_wait())
                && (!status.success() || !cfg!(target_os = "macos"))
                && wanted.is_none()
            {
                return Err(Error::new(
                    Code::LAUNCH_FAILED,
                    format!("KiCad ended before it showed a window ({status})."),
                ));
            }
            sleep(POLL_INTERVAL).await;
        }
    }

    /// One that shows progress will go. One that cannot be read is given longer to.
    pub async fn note_blocking(
        &mut self,
        dialogs: &[&Frame],
        steady_for: Duration,
    ) -> Result<bool> {
        let mut read = Vec::new();
        for dialog in dialogs {
            read.push(self.cx.read_dialog(&dialog.window).await);
        }
        read.retain(|dialog| {
            !dialog.working && (!dialog.buttons.is_empty() || steady_for > 20 * STEADY)
        });
        self.outcome.screenshots =
            self.cx.capture_all(read.iter().map(|dialog| dialog.hwnd)).await?;
        self.outcome.dialogs = read;
        Ok(!self.outcome.dialogs.is_empty())
    }

    /// Presses a shortcut in one window to get another.
    pub async fn by_key(
        &mut self,
        from: &Frame,
        key: &str,
        fits: impl Fn(&Frame) -> bool,
    ) -> Result<Option<Frame>> {
        let mut before = self.frames().await?;
        let pressed = match key.contains('+') {
            true => self.cx.press(from.window.hwnd, &[key]).await,
            false => self.cx.shortcut(from.window.hwnd, key).await,
        };
        // A dialog of its own may have kept the key from it.
        let is_its_dialog =
            |frame: &Frame| frame.editor == Editor::Dialog && frame.window.pid == from.window.pid;
        if !before.iter().any(is_its_dialog) {
            pressed?;
        }
        before.retain(|frame| !is_its_dialog(frame));
        self.arrive(&before, |frame| frame.window.pid == from.window.pid && fits(frame), None)
            .await
    }

    pub async fn launch(
        &mut self,
        program: &str,
        file: Option<&Path>,
        fits: impl Fn(&Frame) -> bool,
    ) -> Result<Option<Frame>> {
        let (before, starting, key) = (
            self.frames().await?,
            self.cx.host.state::<Starting>(),
            file.unwrap_or(Path::new("")).to_owned(),
        );
        starting.0.lock().retain(|_, process| process.is_alive());
        // Between a dialog and what follows it, it has no window.
        let earlier = starting.0.lock().get(&key).map(|process| process.pid);
        let others: Vec<_> = before
            .into_iter()
            .filter(|frame| earlier.is_none() || frame.window.pid != earlier)
            .collect();
        let mut child = None;
        if earlier.is_none() {
            if others.is_empty() {
                self.outcome.api_enabled = enable_api(&self.cx, &self.kicad).await?;
            }
            let line = self.kicad.command_line(program);
            let mut command = Command::new(&line[0]);
            command
                .args(&line[1..])
                .args(file)
                .current_dir(dirs::home_dir().unwrap_or_default());
            let started = adom_bridge_sdk::start_for_owner(command)?;
            starting
                .0
                .lock()
                .extend(started.id().map(|pid| (key.clone(), Identity::of(pid))));
            child = Some(started);
        }
        let is_new = |frame: &Frame| others.iter().all(|old| old.window.hwnd != frame.window.hwnd);
        let arrived = self
            .arrive(&others, |frame| is_new(frame) && fits(frame), child)
            .await?;
        if arrived.is_some() {
            starting.0.lock().remove(&key);
        }
        Ok(arrived)
    }

    pub async fn open_file(&mut self, design: &Design, kind: Kind) -> Result<Option<Frame>> {
        let (file, frames) = (design.file(&self.cx, kind).await?, self.frames().await?);
        {
            let opened = self.cx.host.state::<editors::Opened>();
            let mut opened = opened.0.lock();
            opened.retain(|known| *known != file);
            opened.push(file.clone());
            let excess = opened.len().saturating_sub(MAX_REMEMBERED);
            opened.drain(..excess);
        }
        let is_starting = self
            .cx
            .host
            .state::<Starting>()
            .0
            .lock()
            .get(&file)
            .is_some_and(Identity::is_alive);
        let holding = |file: &Path| frames.iter().find(|frame| frame.holds(&self.kicad, file));
        let manager = holding(&design.place(Kind::Project)).filter(|manager| {
            !frames
                .iter()
                .any(|frame| frame.editor == kind.into() && frame.window.pid == manager.window.pid)
        });
        let fits = |frame: &Frame| frame.is_titled_for(&file);
        let open_editor = if is_starting { None } else { holding(&file) };
        let frame = match (open_editor, manager, kind) {
            (Some(frame), ..) => Ok(Some(self.reuse(frame))),
            (_, Some(manager), Kind::Board) => self.by_key(manager, "p", fits).await,
            (_, Some(manager), Kind::Schematic) => self.by_key(manager, "e", fits).await,
            (.., Kind::Board) => self.launch("pcbnew", Some(&file), fits).await,
            (.., Kind::Schematic) => self.launch("eeschema", Some(&file), fits).await,
            (.., Kind::Project) => self.launch("kicad", Some(&file), fits).await,
        }?;
        if let Some(frame) = &frame {
            let mut opener = None;
            if let Some(manager) = manager.filter(|manager| manager.window.pid == frame.window.pid)
            {
                opener =
                    Some(Held::of_design_in(&self.cx, &design.place(Kind::Project), manager).await);
            }
            Held::of_design_in(&self.cx, &file, frame)
                .await
                .note_opened(&self.cx, opener)
                .await?;
        }
        Ok(frame)
    }

    pub fn reuse(&mut self, frame: &Frame) -> Frame {
        (self.outcome.reused, self.outcome.hwnd, self.outcome.title) =
            (true, Some(frame.window.hwnd), Some(frame.window.title.clone()));
        frame.clone()
    }

    /// A window that belongs with `parent`, and that a key opens from it.
    pub async fn open_beside(
        &mut self,
        parent: Option<Frame>,
        key: &str,
        editor: Editor,
    ) -> Result<Option<Frame>> {
        let Some(parent) = parent else { return Ok(None) };
        self.outcome.reused = false;
        match self
            .frames()
            .await?
            .iter()
            .find(|frame| frame.editor == editor && frame.window.pid == parent.window.pid)
        {
            Some(frame) => Ok(Some(self.reuse(frame))),
            None => self.by_key(&parent, key, |frame| frame.editor == editor).await,
        }
    }

    pub async fn end_at(mut self, frame: Option<Frame>) -> Result<Opened> {
        if let Some(frame) = frame.as_ref().filter(|_| self.outcome.reused) {
            let frames = self.frames().await?;
            let dialogs: Vec<_> = frames
                .iter()
                .filter(|other| {
                    other.editor == Editor::Dialog && other.window.pid == frame.window.pid
                })
                .collect();
            self.note_blocking(&dialogs, Duration::MAX).await?;
        }
        let ready = frame.is_some() && self.outcome.dialogs.is_empty();
        let hint =
            (!ready).then_some("A dialog is open. Answer it with kicad_send_key, and call again.");
        Ok(Opened { ready, hint: hint.or(self.outcome.hint), ..self.outcome })
    }
}
