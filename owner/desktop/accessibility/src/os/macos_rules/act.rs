//! Operates a control. Applications report success for much that they ignore, so effects are checked.

use std::time::{Duration, Instant};

use super::control::{Control, SCROLL_STEPS};
use super::element::{Element, Value};
use super::status::unsupported;
use super::{scroll, select};
use crate::{Action, ErrorKind, Result, Role};

/// How long an effect may lag behind the reply.
const EFFECT_TIME: Duration = Duration::from_millis(600);
const EFFECT_POLL: Duration = Duration::from_millis(15);
const STEPPING_TIME: Duration = Duration::from_secs(5);

pub fn perform<E: Element>(control: &Control<E>, action: &Action) -> Result<()> {
    if let Some(window) = &control.menu_window {
        aim_menus_at(window)?;
    }
    // Another main window may have enabled it.
    let is_enabled = control.is_enabled
        || control.menu_window.is_some() && control.element.get("AXEnabled")?.flag() == Some(true);
    // Scrolling operates only what is around a control.
    if !is_enabled && *action != Action::ScrollIntoView {
        return Err(unsupported(match control.menu_window {
            Some(_) => "the menu item is disabled, as many are until their window has the focus",
            None => "the control is disabled",
        }));
    }
    match action {
        Action::Invoke => invoke(control),
        Action::SetText(text) => set(
            &control.element,
            "AXValue",
            Value::Text(text.clone()),
            "the control's text cannot be edited",
        ),
        Action::SetValue(value) => set_value(control, *value),
        Action::ToggleExpanded => toggle_expanded(control),
        Action::Select
            if matches!(control.role, Role::Tab | Role::RadioButton | Role::MenuItem) =>
        {
            invoke(control)
        }
        Action::Select => select::change(&control.element, select::Change::Only),
        Action::AddToSelection => select::change(&control.element, select::Change::Add),
        Action::RemoveFromSelection => select::change(&control.element, select::Change::Remove),
        Action::ScrollIntoView => scroll::into_view(control),
        Action::Focus => set(
            &control.element,
            "AXFocused",
            Value::Flag(true),
            "the control cannot take the focus",
        ),
    }
}

/// Whether `condition` comes true in the time that an effect may take. A control that is gone has reacted too.
pub fn soon(condition: impl Fn() -> Result<bool>) -> Result<bool> {
    let start = Instant::now();
    loop {
        match condition() {
            Ok(false) if start.elapsed() < EFFECT_TIME => std::thread::sleep(EFFECT_POLL),
            Err(error) if error.kind == ErrorKind::Gone => return Ok(true),
            outcome => return outcome,
        }
    }
}

pub fn set<E: Element>(
    element: &E,
    attribute: &'static str,
    value: Value<E>,
    refusal: &str,
) -> Result<()> {
    if element.is_settable(attribute)? {
        element.write(attribute, value)
    } else {
        Err(unsupported(refusal))
    }
}

/// An application has one menu bar, which acts on whichever window is its main one.
fn aim_menus_at<E: Element>(window: &E) -> Result<()> {
    let is_aimed = || {
        let Some(application) = window.application() else { return Ok(false) };
        let current = application.read(["AXMainWindow", "AXFocusedWindow"])?;
        Ok(current.contains(&Value::Element(window.clone())))
    };
    if is_aimed()? || window.write("AXMain", Value::Flag(true)).is_ok() && soon(is_aimed)? {
        return Ok(());
    }
    Err(unsupported(
        "the menu would act on another of the application's windows; focus this one first",
    ))
}

fn invoke<E: Element>(control: &Control<E>) -> Result<()> {
    control.element.perform(
        control
            .invoking_action()?
            .ok_or_else(|| unsupported("the control has no action to invoke"))?,
    )
}

fn set_value<E: Element>(control: &Control<E>, wanted: f64) -> Result<()> {
    let range = || {
        control
            .range()?
            .ok_or_else(|| unsupported("the control has no numeric value"))
    };
    let before = range()?;
    if !(before.minimum..=before.maximum).contains(&wanted) {
        return Err(unsupported(format!(
            "{wanted} is outside {} to {}",
            before.minimum, before.maximum
        )));
    }
    if control.element.is_settable("AXValue")? {
        let native = if control.role == Role::ScrollBar {
            wanted / SCROLL_STEPS
        } else {
            wanted
        };
        control.element.write("AXValue", Value::Number(native))?;
    } else {
        step_towards(&control.element, wanted, || Ok(range()?.value))?;
    }
    // A scroll bar stops at whole pixels, which a small step may not reach.
    let is_there = if control.role == Role::ScrollBar {
        (wanted - before.value).abs() < 1.0
    } else {
        wanted == before.value
    };
    if is_there || soon(|| Ok(range()? != before))? {
        return Ok(());
    }
    Err(unsupported(format!("the control kept its value of {}", before.value)))
}

/// A stepper takes no number, only steps.
fn step_towards<E: Element>(
    element: &E,
    wanted: f64,
    value: impl Fn() -> Result<f64>,
) -> Result<()> {
    let (start, mut now) = (Instant::now(), value()?);
    let (action, sign) = if wanted > now {
        ("AXIncrement", 1.0)
    } else {
        ("AXDecrement", -1.0)
    };
    while (wanted - now) * sign > 1e-9 {
        element.perform(action)?;
        if start.elapsed() > STEPPING_TIME || !soon(|| Ok(value()? != now))? {
            return Err(unsupported(format!(
                "the control moves only by steps, and got to {}",
                value()?
            )));
        }
        now = value()?;
    }
    Ok(())
}

fn toggle_expanded<E: Element>(control: &Control<E>) -> Result<()> {
    let was_expanded = control
        .expanded()?
        .ok_or_else(|| unsupported("the control does not expand"))?;
    let attribute = if control.role == Role::TreeItem {
        "AXDisclosing"
    } else {
        "AXExpanded"
    };
    if control.role != Role::Button && control.element.is_settable(attribute)? {
        control.element.write(attribute, Value::Flag(!was_expanded))?;
    } else {
        invoke(control)?;
    }
    let has_toggled = soon(|| {
        Ok(Control::read(control.element.clone(), None)?.expanded()? != Some(was_expanded))
    })?;
    if has_toggled {
        Ok(())
    } else {
        Err(unsupported("the control neither expanded nor collapsed"))
    }
}
