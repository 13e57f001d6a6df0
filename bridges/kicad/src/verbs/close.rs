//! Saving and closing KiCad's windows, with nothing lost from the editor or from the disk.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

use adom_bridge_sdk::windows::POLL_INTERVAL;
use adom_bridge_sdk::{Code, Cx, Drive, Error, Result, Verb};
use adom_os::processes::Identity;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tempfile::{NamedTempFile, TempPath};
use tokio::time::{Instant, sleep};

use super::spec;
use super::windows::{Aim, frames};
use crate::design::Kind;
use crate::editors::{Editor, Frame};
use crate::installed;
use crate::overwriting::Held;

const UNSAVED: Code = Code::UNSAVED_CHANGES;
const CLOSING: Duration = Duration::from_secs(60);
const EXITING: Duration = Duration::from_secs(10);

pub fn verb() -> Verb {
    let spec =
        spec("close", "Close KiCad, or one of its editors. Unsaved work is never discarded.");
    Verb::new(spec.changes().drive(Drive::Foreground), close)
}

#[derive(Deserialize, JsonSchema)]
struct Closing {
    #[serde(flatten)]
    aim: Aim,
    /// Save what is unsaved first. It is refused if the files have changed on the disk.
    #[serde(default)]
    save: bool,
}

#[derive(Serialize, JsonSchema)]
struct Closed {
    closed: Vec<String>,
}

/// Waits until the window has gone or is `done`. A question that KiCad asks meanwhile is left for the agent.
async fn settle(cx: &Cx, before: &[Frame], hwnd: u64, done: fn(&Frame) -> bool) -> Result<()> {
    let until = Instant::now() + CLOSING;
    loop {
        let now = frames(cx).await?;
        let Some(frame) = now.iter().find(|frame| frame.window.hwnd == hwnd && !done(frame)) else {
            return Ok(());
        };
        let is_late = Instant::now() > until;
        let mut dialogs = Vec::new();
        for new in now
            .iter()
            .filter(|new| is_late || before.iter().all(|old| old.window.hwnd != new.window.hwnd))
        {
            if new.editor == Editor::Dialog {
                dialogs.push(cx.read_dialog(&new.window).await);
            }
        }
        if is_late
            || dialogs
                .iter()
                .any(|dialog| !dialog.working && !dialog.buttons.is_empty())
        {
            return Err(Error::new(
                Code::DIALOG_OPEN,
                format!("{} is still open.", frame.window.title),
            )
            .with("dialogs", dialogs)
            .hint("Answer with kicad_send_key. Discarding work is the owner's choice."));
        }
        sleep(POLL_INTERVAL).await;
    }
}

/// Waits until a window that was told to save has done so, and notes what it wrote.
pub async fn await_saved(
    cx: &Cx,
    before: &[Frame],
    frame: &Frame,
    held: Option<&Held>,
) -> Result<()> {
    settle(cx, before, frame.window.hwnd, |frame| !frame.unsaved).await?;
    match held {
        Some(held) => held.note_saved(cx).await,
        None => Ok(()),
    }
}

/// KiCad writes its project file as it closes, whatever has become of that on the disk. Refusing to close would leave
/// no way to load the newer one, so that is set aside here, to be put back afterwards.
async fn set_aside_changed_projects(
    cx: &Cx,
    all_held: &[Held],
) -> Result<BTreeMap<PathBuf, TempPath>> {
    let mut kept = BTreeMap::new();
    for held in all_held {
        for file in held.changed(cx).await? {
            if Kind::of(&file) != Some(Kind::Project) {
                continue;
            }
            let project = dunce::canonicalize(file)?;
            let copy = NamedTempFile::new_in(project.with_file_name(""))?.into_temp_path();
            std::fs::copy(&project, &copy)?;
            kept.insert(project, copy);
        }
    }
    Ok(kept)
}

async fn close_each(cx: &Cx, all: &[Frame], going: &[&Frame]) -> Result<()> {
    let programs =
        Vec::from_iter(going.iter().filter_map(|frame| frame.window.pid).map(Identity::of));
    for frame in going {
        if cx.has_window(frame.window.hwnd).await? {
            cx.ask_to_close(frame.window.hwnd).await?;
            settle(cx, all, frame.window.hwnd, |_| false).await?;
        }
    }
    // A program goes on writing its settings after its last window has gone.
    let left = frames(cx).await?;
    let is_ending = |program: &Identity| {
        left.iter().all(|frame| frame.window.pid != Some(program.pid)) && program.is_alive()
    };
    let until = Instant::now() + EXITING;
    while programs.iter().any(is_ending) && Instant::now() < until {
        sleep(POLL_INTERVAL).await;
    }
    Ok(())
}

async fn close(cx: Cx, Closing { aim, save }: Closing) -> Result<Closed> {
    let kicad = installed::best(&cx).await?;
    let all = frames(&cx).await?;
    // A project manager takes its editors with it.
    let managers = Vec::from_iter(
        all.iter()
            .filter(|frame| frame.editor == Editor::Project && aim.fits(frame)),
    );
    let goes = |frame: &&Frame| {
        aim.fits(frame) || managers.iter().any(|manager| manager.window.pid == frame.window.pid)
    };
    let mut going = Vec::from_iter(all.iter().filter(goes));
    let unsaved = Vec::from_iter(going.iter().copied().filter(|frame| frame.unsaved));
    if !save && !unsaved.is_empty() {
        return Err(Error::new(UNSAVED, "Nothing was closed: there are unsaved changes.")
            .with("unsaved", Vec::from_iter(unsaved.iter().map(|frame| &frame.window.title)))
            .hint(r#""save":true saves them first."#));
    }

    // Nothing is saved unless everything can be.
    let mut to_save = Vec::new();
    for frame in unsaved {
        let held = Held::in_frame(&cx, &kicad, frame).await?;
        if let Some(held) = &held {
            held.require_unchanged(&cx).await?;
        }
        to_save.push((frame, held));
    }
    for (frame, held) in to_save {
        cx.shortcut(frame.window.hwnd, "s").await?;
        await_saved(&cx, &all, frame, held.as_ref()).await?;
    }

    let mut all_held = Vec::new();
    for frame in going.iter().filter(|frame| frame.editor.holds_design()) {
        all_held.extend(Held::in_frame(&cx, &kicad, frame).await.unwrap_or_default());
    }
    let kept = set_aside_changed_projects(&cx, &all_held).await?;
    let has_changed_project = !kept.is_empty();
    going.sort_by_key(|frame| {
        (
            frame.editor != Editor::Dialog,
            frame.editor != Editor::Viewer,
            frame.editor == Editor::Project,
        )
    });
    let closed = close_each(&cx, &all, &going).await;
    for (project, copy) in kept {
        if std::fs::read(&project).ok() != std::fs::read(&copy).ok() {
            copy.persist(&project)
                .map_err(|cause| Error::io(project.display(), cause.error))?;
        }
    }
    closed?;
    if !has_changed_project {
        for held in &all_held {
            held.note_closed(&cx).await?;
        }
    }
    Ok(Closed { closed: going.iter().map(|frame| frame.window.title.clone()).collect() })
}
