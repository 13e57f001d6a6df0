//! Operates a control.
//!
//! Toolkits such as GTK and Qt often report success for a request that they have ignored. So this
//! module checks that the request had its effect.

use super::actions::{INVOKE_NAMES, NamedAction};
use super::client::Client;
use super::effect::{EFFECT_TIMEOUT, wait_for_state, wait_until};
use super::protocol::interface::{COMPONENT, EDITABLE_TEXT, VALUE};
use super::protocol::{Object, State};
use super::select::{self, SelectionChange};
use super::summary::Summary;
use super::timeout::within;
use super::{scroll, text, value};
use crate::os::failures::unsupported;
use crate::{Action, Result, Role};

/// The toolkits' names for the action that expands or collapses a control, best first.
const EXPAND_NAMES: &[&str] =
    &["expand or contract", "expand", "collapse", "activate", "showmenu", "press", "click", "open"];
/// This much of a field's text is enough to tell whether it changed.
const COMPARED_CHARACTERS: usize = 4096;

/// Carries out an action, unless the control is disabled or cannot do it.
pub async fn perform(client: &Client<'_>, object: &Object, action: &Action) -> Result<()> {
    let control = &Summary::read(client, object).await?;
    // A disabled control can still be scrolled into view, because that operates only its container.
    if !control.is_enabled() && *action != Action::ScrollIntoView {
        return Err(unsupported("the control is disabled"));
    }
    match action {
        Action::Invoke => invoke(client, control).await,
        Action::SetText(new_text) => set_text(client, control, new_text).await,
        Action::SetValue(number) => set_number(client, control, *number).await,
        Action::ToggleExpanded => toggle_expanded(client, control).await,
        Action::Select => select::apply(client, control, SelectionChange::Replace).await,
        Action::AddToSelection => select::apply(client, control, SelectionChange::Add).await,
        Action::RemoveFromSelection => {
            select::apply(client, control, SelectionChange::Remove).await
        }
        Action::ScrollIntoView => scroll::into_view(client, control).await,
        Action::Focus => focus(client, control).await,
    }
}

async fn invoke(client: &Client<'_>, control: &Summary) -> Result<()> {
    let role = control.role();
    let Some(action) = NamedAction::find(client, control, INVOKE_NAMES).await else {
        // A tab that has no action is invoked by selecting it.
        if role == Role::Tab {
            return select::apply(client, control, SelectionChange::Replace).await;
        }
        return Err(unsupported("the control has no action to invoke"));
    };

    // In Qt, an item's only action is "Toggle", which would deselect an item that is selected.
    // Invoking should act like a click, so the item is selected instead.
    let is_qt_item =
        action.name == "Toggle" && matches!(role, Role::Cell | Role::ListItem | Role::TreeItem);
    if is_qt_item {
        return select::apply(client, control, SelectionChange::Replace).await;
    }
    action.run(client, control).await?;

    // Qt holds a button down for a moment before it clicks, and would merge a second press into it.
    let is_qt_button = action.name == "Press" && role == Role::Button;
    if is_qt_button {
        let should_be_pressed = false;
        let released = wait_for_state(client, control, State::Pressed, should_be_pressed);
        within(EFFECT_TIMEOUT, released).await;
    }
    Ok(())
}

async fn set_text(client: &Client<'_>, control: &Summary, new_text: &str) -> Result<()> {
    // A spin box takes up a new text only when it loses the focus, but takes up a number at once.
    if control.offers(VALUE)
        && let Ok(number) = new_text.trim().parse()
    {
        return set_number(client, control, number).await;
    }
    if !control.is_editable() {
        return Err(unsupported("the control's text cannot be edited"));
    }
    // The bus disconnects whoever sends a NUL in a string.
    if new_text.contains('\0') {
        return Err(unsupported("a control's text cannot contain a NUL character"));
    }

    let read_current = async || text::read(client, control, COMPARED_CHARACTERS).await.ok();
    let before = read_current().await;
    client
        .command(&control.object, EDITABLE_TEXT, "SetTextContents", &new_text)
        .await?;

    // An application may reformat what it is given, so any change counts as success. Only a text
    // that stays the same counts as a refusal. That can be judged only if the whole old text was
    // read, and differs from the new one.
    let must_change = before
        .as_ref()
        .is_some_and(|before| !before.truncated && before.text != new_text);
    if !must_change {
        return Ok(());
    }
    let has_changed = wait_until(async || read_current().await != before).await;
    if !has_changed {
        return Err(unsupported("the control kept its old text"));
    }
    Ok(())
}

async fn set_number(client: &Client<'_>, control: &Summary, number: f64) -> Result<()> {
    let Some(before) = value::read_range(client, control).await else {
        return Err(unsupported("the control has no numeric value"));
    };
    if !(before.minimum..=before.maximum).contains(&number) {
        let message = format!("{number} is outside {} to {}", before.minimum, before.maximum);
        return Err(unsupported(message));
    }

    value::write(client, control, number).await?;
    if number == before.value {
        return Ok(());
    }
    let has_changed =
        wait_until(async || value::read_range(client, control).await != Some(before)).await;
    if !has_changed {
        return Err(unsupported(format!("the control kept its value of {}", before.value)));
    }
    Ok(())
}

async fn toggle_expanded(client: &Client<'_>, control: &Summary) -> Result<()> {
    if !control.is(State::Expandable) {
        return Err(unsupported("the control does not expand"));
    }
    let Some(action) = NamedAction::find(client, control, EXPAND_NAMES).await else {
        return Err(unsupported("this control expands only by mouse or keyboard"));
    };
    action.run(client, control).await?;

    let should_be_expanded = !control.is(State::Expanded);
    let has_toggled = wait_for_state(client, control, State::Expanded, should_be_expanded).await;
    if !has_toggled {
        return Err(unsupported("the control neither expanded nor collapsed"));
    }
    Ok(())
}

async fn focus(client: &Client<'_>, control: &Summary) -> Result<()> {
    if let Some(action) = NamedAction::find(client, control, &["setfocus"]).await {
        return action.run(client, control).await;
    }
    if !control.is(State::Focusable) {
        return Err(unsupported("the control cannot take the focus"));
    }
    client.command(&control.object, COMPONENT, "GrabFocus", &()).await
}
