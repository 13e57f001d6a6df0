//! Operates a control. Toolkits report success for much that they ignore, so effects are checked.

use std::time::{Duration, Instant};

use async_io::Timer;
use futures_util::future::join_all;
use zbus::zvariant::Value;

use super::link::{Link, unsupported, within};
use super::protocol::interface::{ACTION, COMPONENT, EDITABLE_TEXT, VALUE};
use super::protocol::{Object, PROPERTIES, State};
use super::select::{self, Change};
use super::summary::{self, Summary};
use super::{node, scroll};
use crate::{Action, Result, Role};

/// The toolkits' names for actions, in lower case, best first.
pub const INVOKING: &[&str] = &[
    "click",
    "press",
    "toggle",
    "activate",
    "jump",
    "open",
    "check",
    "uncheck",
    "select",
    "showmenu",
    "dodefault",
];
const EXPANDING: &[&str] =
    &["expand or contract", "expand", "collapse", "activate", "showmenu", "press", "click", "open"];
const MOST_ACTIONS: i32 = 16;
/// How long an effect may lag behind the reply.
const EFFECT_TIME: Duration = Duration::from_millis(600);
const EFFECT_POLL: Duration = Duration::from_millis(15);
/// Enough of a field's text to tell whether it changed.
const COMPARED_CHARACTERS: usize = 4096;

pub async fn perform(link: &Link<'_>, object: &Object, action: &Action) -> Result<()> {
    let control = &Summary::read(link, object).await?;
    // Scrolling operates only what is around a control.
    if !control.is_enabled() && *action != Action::ScrollIntoView {
        return Err(unsupported("the control is disabled"));
    }
    match action {
        Action::Invoke => invoke(link, control).await,
        Action::SetText(text) => set_text(link, control, text).await,
        Action::SetValue(value) => set_value(link, control, *value).await,
        Action::ToggleExpanded => toggle_expanded(link, control).await,
        Action::Select => select::change(link, control, Change::Only).await,
        Action::AddToSelection => select::change(link, control, Change::Add).await,
        Action::RemoveFromSelection => select::change(link, control, Change::Remove).await,
        Action::ScrollIntoView => scroll::into_view(link, control).await,
        Action::Focus => focus(link, control).await,
    }
}

/// The index and the toolkit's own name of the first of `wanted` that the control has.
pub async fn find_action(
    link: &Link<'_>,
    control: &Summary,
    wanted: &[&str],
) -> Option<(i32, String)> {
    if !control.offers(ACTION) {
        return None;
    }
    let count: i32 = link.property(&control.object, ACTION, "NActions").await.ok()?;
    // `GetActions` would be one request, but its names are translated.
    let name = async |index: i32| {
        Some((
            index,
            link.call::<String>(&control.object, ACTION, "GetName", &index)
                .await
                .ok()?,
        ))
    };
    let actions = join_all((0..count.min(MOST_ACTIONS)).map(name)).await;
    let named = |wanted: &&str| {
        actions
            .iter()
            .flatten()
            .find(|(_, name)| name.eq_ignore_ascii_case(wanted))
    };
    wanted.iter().find_map(named).cloned()
}

pub async fn run_action(link: &Link<'_>, control: &Summary, index: i32) -> Result<()> {
    link.command(&control.object, ACTION, "DoAction", &index).await
}

/// Whether `condition` comes true in the time that an effect may take.
pub async fn soon(condition: impl AsyncFn() -> bool) -> bool {
    let deadline = Instant::now() + EFFECT_TIME;
    while !condition().await {
        if Instant::now() >= deadline {
            return false;
        }
        Timer::after(EFFECT_POLL).await;
    }
    true
}

/// A control that is gone counts too, since its application evidently reacted.
pub async fn reaches(link: &Link<'_>, control: &Summary, state: State, wanted: bool) -> bool {
    soon(async || {
        summary::states(link, &control.object)
            .await
            .ok()
            .is_none_or(|now| now.has(state) == wanted)
    })
    .await
}

async fn invoke(link: &Link<'_>, control: &Summary) -> Result<()> {
    let role = control.role.portable();
    match find_action(link, control, INVOKING).await {
        // All that Qt's items offer is to flip their selection.
        Some((_, name))
            if name == "Toggle" && matches!(role, Role::Cell | Role::ListItem | Role::TreeItem) =>
        {
            select::change(link, control, Change::Only).await
        }
        Some((index, name)) => {
            run_action(link, control, index).await?;
            // Qt holds a button down for a moment before it clicks, and would merge a second press into it.
            if name == "Press" && role == Role::Button {
                within(EFFECT_TIME, reaches(link, control, State::Pressed, false)).await;
            }
            Ok(())
        }
        None if role == Role::Tab => select::change(link, control, Change::Only).await,
        None => Err(unsupported("the control has no action to invoke")),
    }
}

async fn set_text(link: &Link<'_>, control: &Summary, text: &str) -> Result<()> {
    // A spin box takes up typed text only when it loses the focus.
    if control.offers(VALUE)
        && let Ok(number) = text.trim().parse()
    {
        return set_value(link, control, number).await;
    }
    if !control.takes_text() {
        return Err(unsupported("the control's text cannot be edited"));
    }
    // The bus disconnects whoever sends one.
    if text.contains('\0') {
        return Err(unsupported("a control's text cannot contain a NUL character"));
    }
    let current = async || node::content(link, control, COMPARED_CHARACTERS).await.ok();
    let before = current().await;
    link.command(&control.object, EDITABLE_TEXT, "SetTextContents", &text)
        .await?;
    // An application may reformat what it takes, so only no change at all is a refusal.
    let must_change = before
        .as_ref()
        .is_some_and(|before| !before.truncated && before.text != text);
    if must_change && !soon(async || current().await != before).await {
        return Err(unsupported("the control kept its old text"));
    }
    Ok(())
}

async fn set_value(link: &Link<'_>, control: &Summary, value: f64) -> Result<()> {
    let before = node::range(link, control)
        .await
        .ok_or_else(|| unsupported("the control has no numeric value"))?;
    if !(before.minimum..=before.maximum).contains(&value) {
        return Err(unsupported(format!(
            "{value} is outside {} to {}",
            before.minimum, before.maximum
        )));
    }
    write_value(link, &control.object, value).await?;
    if value != before.value
        && !soon(async || node::range(link, control).await != Some(before)).await
    {
        return Err(unsupported(format!("the control kept its value of {}", before.value)));
    }
    Ok(())
}

pub async fn write_value(link: &Link<'_>, object: &Object, value: f64) -> Result<()> {
    link.command(object, PROPERTIES, "Set", &(VALUE, "CurrentValue", Value::from(value)))
        .await
}

async fn toggle_expanded(link: &Link<'_>, control: &Summary) -> Result<()> {
    if !control.is(State::Expandable) {
        return Err(unsupported("the control does not expand"));
    }
    let action = find_action(link, control, EXPANDING).await;
    let (index, _) =
        action.ok_or_else(|| unsupported("this control expands only by mouse or keyboard"))?;
    run_action(link, control, index).await?;
    let toggled = reaches(link, control, State::Expanded, !control.is(State::Expanded)).await;
    if toggled {
        Ok(())
    } else {
        Err(unsupported("the control neither expanded nor collapsed"))
    }
}

async fn focus(link: &Link<'_>, control: &Summary) -> Result<()> {
    match find_action(link, control, &["setfocus"]).await {
        Some((index, _)) => run_action(link, control, index).await,
        None if control.is(State::Focusable) => {
            link.command(&control.object, COMPONENT, "GrabFocus", &()).await
        }
        None => Err(unsupported("the control cannot take the focus")),
    }
}
