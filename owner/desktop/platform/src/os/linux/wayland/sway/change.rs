//! Focuses and changes windows by sway's commands.
//!
//! sway calls a window a [`View`]. It cannot minimize one, but has a hidden workspace called the
//! scratchpad, which stands in for that.

use std::thread::sleep;
use std::time::{Duration, Instant};

use super::ipc::Ipc;
use super::tree::View;
use crate::os::linux::wayland::outputs::Outputs;
use crate::{Error, ErrorKind, Rect, Result, WindowChange, WindowId};

const CHANGE_TIMEOUT: Duration = Duration::from_secs(2);
const POLL_INTERVAL: Duration = Duration::from_millis(10);
/// The time that an application is given to take a new size. sway itself waits up to 200 ms.
const RESIZE_DELAY: Duration = Duration::from_millis(250);

/// Gives a window the focus, and returns once it has the focus.
pub fn focus(id: WindowId) -> Result<()> {
    let mut sway = Ipc::connect()?;
    // If the window has closed, this lookup says so. The command would only say that it failed.
    sway.view(id)?;
    sway.command(id, "focus")?;

    let got_focus = await_view(&mut sway, id, |view| view.is_focused)?;
    if got_focus {
        return Ok(());
    }
    let message = format!("window {id} did not get the focus");
    Err(Error::new(ErrorKind::FocusLost, message).with_remedy(
        "Take a screenshot to see whether a launcher or a screen lock has the keyboard.",
    ))
}

/// Changes a window, or makes the closest change that sway offers.
pub fn apply_change(id: WindowId, change: &WindowChange) -> Result<()> {
    let sway = &mut Ipc::connect()?;
    let view = sway.view(id)?;
    match change {
        // Despite its name, sway's `kill` only asks the window to close.
        WindowChange::Close => sway.command(id, "kill"),
        WindowChange::Attention(true) => sway.command(id, "urgent enable"),
        WindowChange::Attention(false) => sway.command(id, "urgent disable"),
        WindowChange::Minimize | WindowChange::Hide => sway.command(id, "move scratchpad"),
        WindowChange::Show => show(sway, &view),
        WindowChange::Restore => restore(sway, &view),
        WindowChange::Maximize => maximize(sway, &view),
        WindowChange::Bounds(bounds) => {
            let logical = Outputs::current()?.to_logical(*bounds);
            set_bounds(sway, &view, logical)
        }
        WindowChange::Bottom => Err(Error::unsupported("lower a window")),
        WindowChange::Identity { .. } => Err(Error::unsupported("change a window's title or icon")),
    }
}

/// Brings a window back from the scratchpad, and leaves the focus where it was.
fn show(sway: &mut Ipc, view: &View) -> Result<()> {
    if !view.is_in_scratchpad {
        return Ok(());
    }
    let previously_focused = sway.focused()?;
    sway.command(view.id, "scratchpad show")?;
    if let Some(previous) = previously_focused {
        sway.command(previous, "focus")?;
    }
    Ok(())
}

fn restore(sway: &mut Ipc, view: &View) -> Result<()> {
    show(sway, view)?;
    if view.is_fullscreen {
        sway.command(view.id, "fullscreen disable")?;
    }
    Ok(())
}

fn maximize(sway: &mut Ipc, view: &View) -> Result<()> {
    // sway's closest match for maximizing is full screen. That would take the focus from another
    // window, so only the focused window can be maximized.
    if !view.is_focused {
        return Err(Error::unsupported("maximize a window that lacks the focus"));
    }
    sway.command(view.id, "fullscreen enable")
}

/// Makes a window float with its content at `wanted`, which is in logical units.
fn set_bounds(sway: &mut Ipc, view: &View, wanted: Rect) -> Result<()> {
    let id = view.id;
    let will_resize_itself = !view.is_floating || view.is_fullscreen;
    restore(sway, view)?;
    sway.command(id, "floating enable")?;
    // An application that starts to float, or leaves full screen, takes a size of its own, and no
    // event says when. If that came after the resize below, the resize would be undone.
    if will_resize_itself {
        sleep(RESIZE_DELAY);
    }

    // sway's commands measure the frame, whose size is only known once the window floats.
    let View { frame, content, .. } = sway.view(id)?;
    let left_margin = content.x.abs_diff(frame.x);
    let top_margin = content.y.abs_diff(frame.y);
    let extra_width = frame.w.saturating_sub(content.w);
    let extra_height = frame.h.saturating_sub(content.h);

    let x = wanted.x.saturating_sub_unsigned(left_margin);
    let y = wanted.y.saturating_sub_unsigned(top_margin);
    let width = wanted.w.saturating_add(extra_width);
    let height = wanted.h.saturating_add(extra_height);
    let command = format!("resize set {width} px {height} px, move absolute position {x} {y}");
    sway.command(id, &command)?;

    let is_placed = await_view(sway, id, |view| view.content == wanted)?;
    if is_placed {
        return Ok(());
    }
    Err(Error::new(ErrorKind::Failed, format!("window {id} did not take that place and size"))
        .with_remedy("List the windows to see what it took instead."))
}

/// Returns whether a condition comes true for a window in time.
fn await_view(sway: &mut Ipc, id: WindowId, condition: impl Fn(&View) -> bool) -> Result<bool> {
    let deadline = Instant::now() + CHANGE_TIMEOUT;
    loop {
        let view = sway.view(id)?;
        if condition(&view) {
            return Ok(true);
        }
        if Instant::now() > deadline {
            return Ok(false);
        }
        sleep(POLL_INTERVAL);
    }
}
