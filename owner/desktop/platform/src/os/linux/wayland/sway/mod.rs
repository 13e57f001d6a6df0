//! Windows on sway. No Wayland protocol says where a window is, so other compositors have none of this.

mod ipc;
mod tree;

use std::time::{Duration, Instant};

use self::ipc::Ipc;
use self::tree::View;
use super::Wayland;
use super::client::Client;
use super::outputs::Outputs;
use crate::{Error, ErrorKind, Point, Rect, Result, Window, WindowChange, WindowId, Windows};

const CHANGE_PATIENCE: Duration = Duration::from_secs(2);
const POLL_INTERVAL: Duration = Duration::from_millis(10);

pub fn is_running() -> bool {
    Ipc::connect().is_ok()
}

/// Where the window is, if all of it can be seen.
pub fn uncovered_area(id: WindowId) -> Result<Rect> {
    let tree = Ipc::connect()?.tree()?;
    let wanted = tree.view(id)?;
    let mut above = tree.views().into_iter().take_while(|view| view.id != id);
    if !wanted.is_visible || above.any(|view| view.frame.intersect(wanted.content).is_some()) {
        let message =
            format!("window {id} is covered or out of sight, and Wayland has no picture of it");
        return Err(Error::new(ErrorKind::Covered, message)
            .with_remedy("Bring it to the front, or read it with desktop_snapshot."));
    }
    Ok(outputs()?.to_physical(wanted.content))
}

impl Windows for Wayland {
    fn list(&self) -> Result<Vec<Window>> {
        let (views, outputs) = (Ipc::connect()?.tree()?.views(), outputs()?);
        let window = |view: View| Window {
            id: view.id,
            title: view.title,
            class: Some(view.app.clone()),
            app: view.app,
            pid: view.pid,
            rect: outputs.to_physical(view.content),
            focused: view.is_focused,
            minimized: view.is_in_scratchpad,
        };
        Ok(views.into_iter().map(window).collect())
    }

    fn focus(&self, id: WindowId) -> Result<()> {
        let mut sway = Ipc::connect()?;
        sway.tree()?.view(id)?;
        sway.command(id, "focus")?;
        if comes_true(&mut sway, id, |view| view.is_focused)? {
            return Ok(());
        }
        Err(Error::new(ErrorKind::FocusLost, format!("window {id} did not get the focus"))
            .with_remedy(
                "Take a screenshot to see whether a launcher or a screen lock has the keyboard.",
            ))
    }

    fn at(&self, point: Point) -> Result<Option<WindowId>> {
        let (views, outputs) = (Ipc::connect()?.tree()?.views(), outputs()?);
        let is_hit =
            |view: &View| view.is_visible && outputs.to_physical(view.frame).contains(point);
        Ok(views.into_iter().find(is_hit).map(|view| view.id))
    }

    fn focused(&self) -> Result<Option<WindowId>> {
        Ok(focused_view(&mut Ipc::connect()?)?.map(|view| view.id))
    }

    /// sway does not say whose dialog a window is, and a guess could send input to the wrong one.
    fn belongs_to(&self, id: Option<WindowId>, owner: WindowId) -> Result<bool> {
        Ok(id == Some(Ipc::connect()?.tree()?.view(owner)?.id))
    }

    /// sway shows no window as focused while a screen lock or a launcher has the keyboard.
    fn is_shut_out(&self, _id: WindowId) -> Result<bool> {
        Ok(self.focused()?.is_none())
    }

    fn change(&self, id: WindowId, change: &WindowChange) -> Result<()> {
        let sway = &mut Ipc::connect()?;
        let view = sway.tree()?.view(id)?;
        match change {
            WindowChange::Close => sway.command(id, "kill"),
            WindowChange::Attention(true) => sway.command(id, "urgent enable"),
            WindowChange::Attention(false) => sway.command(id, "urgent disable"),
            WindowChange::Minimize | WindowChange::Hide => sway.command(id, "move scratchpad"),
            WindowChange::Show => show(sway, &view),
            WindowChange::Restore => show(sway, &view).and_then(|()| leave_fullscreen(sway, &view)),
            // Full screen is the nearest that sway has, and it always takes the focus.
            WindowChange::Maximize if view.is_focused => sway.command(id, "fullscreen enable"),
            WindowChange::Maximize => {
                Err(Error::unsupported("maximize a window that lacks the focus"))
            }
            WindowChange::Bounds(rect) => place(sway, &view, outputs()?.to_logical(*rect)),
            WindowChange::Bottom => Err(Error::unsupported("lower a window")),
            WindowChange::Identity { .. } => {
                Err(Error::unsupported("change a window's title or icon"))
            }
        }
    }
}

fn outputs() -> Result<Outputs> {
    Outputs::read(&mut Client::connect()?)
}

fn focused_view(sway: &mut Ipc) -> Result<Option<View>> {
    Ok(sway.tree()?.views().into_iter().find(|view| view.is_focused))
}

fn show(sway: &mut Ipc, view: &View) -> Result<()> {
    if !view.is_in_scratchpad {
        return Ok(());
    }
    let in_use = focused_view(sway)?;
    sway.command(view.id, "scratchpad show")?;
    in_use.map_or(Ok(()), |in_use| sway.command(in_use.id, "focus"))
}

fn leave_fullscreen(sway: &mut Ipc, view: &View) -> Result<()> {
    if view.is_fullscreen {
        sway.command(view.id, "fullscreen disable")
    } else {
        Ok(())
    }
}

fn place(sway: &mut Ipc, view: &View, wanted: Rect) -> Result<()> {
    show(sway, view)?;
    leave_fullscreen(sway, view)?;
    sway.command(view.id, "floating enable")?;
    // sway's commands measure the frame, whose size is only known once the window floats.
    let View { id, frame, content, .. } = sway.tree()?.view(view.id)?;
    let x = wanted.x.saturating_sub_unsigned(content.x.abs_diff(frame.x));
    let y = wanted.y.saturating_sub_unsigned(content.y.abs_diff(frame.y));
    let w = wanted.w.saturating_add(frame.w.saturating_sub(content.w));
    let h = wanted.h.saturating_add(frame.h.saturating_sub(content.h));
    sway.command(id, &format!("resize set {w} px {h} px, move absolute position {x} {y}"))?;
    if comes_true(sway, id, |view| view.content == wanted)? {
        return Ok(());
    }
    Err(Error::new(ErrorKind::Failed, format!("window {id} did not take that place and size"))
        .with_remedy("List the windows to see what it took instead."))
}

fn comes_true(sway: &mut Ipc, id: WindowId, condition: impl Fn(&View) -> bool) -> Result<bool> {
    let deadline = Instant::now() + CHANGE_PATIENCE;
    while !condition(&sway.tree()?.view(id)?) {
        if Instant::now() > deadline {
            return Ok(false);
        }
        std::thread::sleep(POLL_INTERVAL);
    }
    Ok(true)
}
