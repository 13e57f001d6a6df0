//! Operates controls. Where an effect can be read back, success means that it has been seen.
//!
//! The functions that return a [`Node`] return the control as the action has left it.

use std::time::{Duration, Instant};

use adom_accessibility::{Action, Node};
use adom_daemon::Cx;
use adom_log::LogError;
use adom_protocol::{Code, Error, Result};

use super::app_window::{AppWindow, Control};
use super::refs;
use super::service::{accessibility, read_node};
use super::signal::ChangeSignal;
use crate::errors::Explain;

/// How long an effect may take. Toolkits accept an action at once and carry it out a moment later.
const EFFECT_TIMEOUT: Duration = Duration::from_secs(2);
/// How often a control is read again if its application announces nothing.
const POLL_INTERVAL: Duration = Duration::from_millis(100);
/// The relative error that a toolkit may introduce in storing a number.
const NUMBER_TOLERANCE: f64 = 1e-6;

/// Sends an action to a control.
///
/// This fails if the control is disabled, or is in a window that the call may not use.
pub fn perform(cx: &Cx, window: &AppWindow, node: &Node, action: &Action) -> Result<()> {
    cx.desktop().check_not_protected(window.pid()).explained()?;
    if cx.desktop().is_confined() {
        let ownership = window.ownership(cx)?;
        cx.desktop().check_confinement(&ownership).explained()?;
    }
    require_enabled(node)?;
    accessibility(cx).act(&node.id, action).explained()
}

/// Fails if a control accepts no input.
pub fn require_enabled(node: &Node) -> Result<()> {
    if !node.enabled {
        let message = format!("The {} {:?} is disabled.", node.role, node.name);
        return Err(Error::new(Code::CONTROL_DISABLED, message));
    }
    Ok(())
}

/// Sends an action once, and waits until `is_done` holds for the control.
///
/// If `is_done` holds from the start, nothing is sent.
pub fn perform_and_confirm(
    cx: &Cx,
    control: &Control,
    action: &Action,
    is_done: impl Fn(&Node) -> bool,
) -> Result<Node> {
    let Control { window, node } = control;
    if is_done(node) {
        return Ok(node.clone());
    }
    let signal = ChangeSignal::subscribe(cx, window.pid());
    let started = Instant::now();
    perform(cx, window, node, action)?;

    loop {
        let current = match read_node(cx, &node.id) {
            Ok(current) => current,
            // Choosing something may well close the menu or dialog that it was in.
            Err(error) if error.code == Code::STALE_REF => return Ok(node.clone()),
            Err(error) => return Err(error),
        };
        if is_done(&current) {
            return Ok(current);
        }
        if started.elapsed() > EFFECT_TIMEOUT {
            let message = "The application accepted that, but the control is not as asked.";
            let line = refs::snapshot_line(cx, window, &current);
            return Err(Error::new(Code::NO_EFFECT, message).with("control", line));
        }
        signal.wait(POLL_INTERVAL);
    }
}

/// Sends an action that changes a selection.
///
/// The effect is not confirmed, because toolkits differ too much in how they report a selection.
pub fn change_selection(cx: &Cx, control: &Control, action: &Action) -> Result<Node> {
    perform(cx, &control.window, &control.node, action)?;
    let current =
        read_node(cx, &control.node.id).or_debug("cannot read a control after selecting it");
    Ok(current.unwrap_or_else(|| control.node.clone()))
}

/// Fails unless a control can hold this number.
pub fn require_in_range(node: &Node, number: f64) -> Result<()> {
    let Some(range) = node.range else {
        return Err(cannot_be(node, "given a number"));
    };
    let allowed = range.minimum..=range.maximum;
    if !allowed.contains(&number) {
        return Err(Error::invalid(format!(
            "It goes from {} to {}.",
            range.minimum, range.maximum
        )));
    }
    Ok(())
}

/// Sets the number of a slider or a spin box.
pub fn set_number(cx: &Cx, control: &Control, number: f64) -> Result<Node> {
    require_in_range(&control.node, number)?;
    let tolerance = NUMBER_TOLERANCE * number.abs().max(1.0);
    perform_and_confirm(cx, control, &Action::SetValue(number), |current| {
        let Some(current_range) = current.range else { return false };
        (current_range.value - number).abs() <= tolerance
    })
}

/// Raises a control's window if need be, and gives the control the keyboard focus.
pub fn focus(cx: &Cx, control: &Control) -> Result<Node> {
    if let Some(id) = control.window.id() {
        // Typing an empty text has the effect of raising the window. On Wayland it also makes sure
        // that there is a keyboard device, without which no control can have the focus.
        let never_stop = || false;
        cx.desktop().type_text("", Some(id), &never_stop).explained()?;
    }
    // Raising the window may have focused the control already.
    let raised = Control { window: control.window.clone(), node: read_node(cx, &control.node.id)? };
    perform_and_confirm(cx, &raised, &Action::Focus, |current| current.focused)
}

/// Creates the error for a control that lacks an ability. `ability` completes "cannot be …".
pub fn cannot_be(node: &Node, ability: &str) -> Error {
    Error::new(Code::UNSUPPORTED, format!("The {} {:?} cannot be {ability}.", node.role, node.name))
}
