//! The carrying out of an action on a control.
//!
//! All of an application's windows share one menu bar. So a menu item carries its `menu_window`,
//! the window that it is meant to act on.

use std::time::{Duration, Instant};

use adom_log::LogError;

use super::control::{Control, SCROLL_BAR_MAXIMUM};
use super::effect::{require_effect, wait_for_effect, write_or_refuse};
use super::element::{Element, Value};
use super::scroll;
use super::select::{self, SelectionChange};
use crate::os::failures::unsupported;
use crate::{Action, Error, Range, Result, Role};

/// The limit on moving a stepper one step at a time.
const STEPPING_TIMEOUT: Duration = Duration::from_secs(5);
/// A stepper that is this near to the wanted value has only a rounding error left.
const STEPPING_TOLERANCE: f64 = 1e-9;

pub fn perform<E: Element>(control: &Control<E>, action: &Action) -> Result<()> {
    if let Some(window) = &control.menu_window {
        aim_menu_bar_at(window)?;
    }
    let is_enabled = is_enabled_now(control)?;
    // A disabled control can still be scrolled into view, because that operates only its container.
    if !is_enabled && *action != Action::ScrollIntoView {
        return Err(disabled(control));
    }

    let element = &control.element;
    match action {
        Action::Invoke => invoke(control),
        Action::SetText(text) => {
            let value = Value::Text(text.clone());
            write_or_refuse(element, "AXValue", value, "the control's text cannot be edited")
        }
        Action::SetValue(value) => set_value(control, *value),
        Action::ToggleExpanded => toggle_expanded(control),
        Action::Select => match control.role {
            Role::Tab | Role::RadioButton | Role::MenuItem => invoke(control),
            _ => select::change(element, SelectionChange::Replace),
        },
        Action::AddToSelection => select::change(element, SelectionChange::Add),
        Action::RemoveFromSelection => select::change(element, SelectionChange::Remove),
        Action::ScrollIntoView => scroll::into_view(control),
        Action::Focus => {
            let refusal = "the control cannot take the focus";
            write_or_refuse(element, "AXFocused", Value::Flag(true), refusal)
        }
    }
}

/// Makes `window` its application's main window, because the menu bar acts on the main window.
fn aim_menu_bar_at<E: Element>(window: &E) -> Result<()> {
    const FAILURE: &str =
        "the menu would act on another of the application's windows; focus this one first";

    let is_aimed = is_main_or_focused(window)?;
    if is_aimed {
        return Ok(());
    }
    let written = window
        .write("AXMain", Value::Flag(true))
        .or_debug("cannot make a window the main one");
    if written.is_none() {
        return Err(unsupported(FAILURE));
    }
    require_effect(FAILURE, || is_main_or_focused(window))
}

fn is_main_or_focused<E: Element>(window: &E) -> Result<bool> {
    let Some(application) = window.application() else { return Ok(false) };
    let current_windows = application.read(["AXMainWindow", "AXFocusedWindow"])?;
    Ok(current_windows.contains(&Value::Element(window.clone())))
}

fn is_enabled_now<E: Element>(control: &Control<E>) -> Result<bool> {
    if control.is_enabled || control.menu_window.is_none() {
        return Ok(control.is_enabled);
    }
    // This menu item was disabled when it was read. But `aim_menu_bar_at` may have changed the main
    // window since then, which can enable it.
    Ok(control.element.get("AXEnabled")?.flag() == Some(true))
}

fn disabled<E>(control: &Control<E>) -> Error {
    if control.menu_window.is_some() {
        unsupported("the menu item is disabled, as many are until their window has the focus")
    } else {
        unsupported("the control is disabled")
    }
}

fn invoke<E: Element>(control: &Control<E>) -> Result<()> {
    let Some(action) = control.invoking_action()? else {
        return Err(unsupported("the control has no action to invoke"));
    };
    control.element.perform(action)
}

fn set_value<E: Element>(control: &Control<E>, wanted: f64) -> Result<()> {
    let before = read_range(control)?;
    let Range { minimum, maximum, .. } = before;
    if !(minimum..=maximum).contains(&wanted) {
        return Err(unsupported(format!("{wanted} is outside {minimum} to {maximum}")));
    }

    let is_scroll_bar = control.role == Role::ScrollBar;
    let is_settable = control.element.is_settable("AXValue")?;
    if is_settable {
        let native_value = if is_scroll_bar {
            wanted / SCROLL_BAR_MAXIMUM
        } else {
            wanted
        };
        control.element.write("AXValue", Value::Number(native_value))?;
    } else {
        step_towards(control, wanted)?;
    }

    // A scroll bar's value runs from 0 to `SCROLL_BAR_MAXIMUM`. The bar stops only at whole pixels,
    // so changing its value by less than 1 may have no effect.
    let was_already_there = if is_scroll_bar {
        (wanted - before.value).abs() < 1.0
    } else {
        wanted == before.value
    };
    if was_already_there {
        return Ok(());
    }
    let failure = format!("the control kept its value of {}", before.value);
    require_effect(&failure, || Ok(read_range(control)? != before))
}

/// Moves a stepper, which takes no number, one step at a time until it reaches or passes `wanted`.
fn step_towards<E: Element>(control: &Control<E>, wanted: f64) -> Result<()> {
    let started = Instant::now();
    let mut current = read_range(control)?.value;
    let goes_up = wanted > current;
    let action = if goes_up { "AXIncrement" } else { "AXDecrement" };
    let remaining_from = |value: f64| if goes_up { wanted - value } else { value - wanted };

    while remaining_from(current) > STEPPING_TOLERANCE {
        control.element.perform(action)?;
        if started.elapsed() > STEPPING_TIMEOUT {
            return fail_to_step(control);
        }
        let has_moved = wait_for_effect(|| Ok(read_range(control)?.value != current))?;
        if !has_moved {
            return fail_to_step(control);
        }
        current = read_range(control)?.value;
    }
    Ok(())
}

fn fail_to_step<E: Element>(control: &Control<E>) -> Result<()> {
    let reached = read_range(control)?.value;
    Err(unsupported(format!("the control moves only by steps, and got to {reached}")))
}

fn read_range<E: Element>(control: &Control<E>) -> Result<Range> {
    control
        .range()?
        .ok_or_else(|| unsupported("the control has no numeric value"))
}

fn toggle_expanded<E: Element>(control: &Control<E>) -> Result<()> {
    let Some(was_expanded) = control.is_expanded()? else {
        return Err(unsupported("the control does not expand"));
    };

    let attribute = if control.role == Role::TreeItem {
        "AXDisclosing"
    } else {
        "AXExpanded"
    };
    // A button, such as a disclosure triangle, is always toggled by pressing it.
    let can_write = match control.role {
        Role::Button => false,
        _ => control.element.is_settable(attribute)?,
    };
    if can_write {
        control.element.write(attribute, Value::Flag(!was_expanded))?;
    } else {
        invoke(control)?;
    }

    require_effect("the control neither expanded nor collapsed", || {
        // This control is only read, so it needs no window for a menu to act on.
        let menu_window = None;
        let now = Control::read(control.element.clone(), menu_window)?;
        Ok(now.is_expanded()? != Some(was_expanded))
    })
}
