//! Describes one control, with only the requests that suit its role and its interfaces.

use futures_util::future::join5;

use super::actions::{INVOKE_NAMES, NamedAction};
use super::client::Client;
use super::protocol::interface::{ACTION, SELECTION, TEXT};
use super::protocol::{Object, State};
use super::role::AtspiRole;
use super::summary::Summary;
use super::value::read_range;
use super::{name, text};
use crate::{Checked, Excerpt, Node, Result, Role};

/// Reads everything about a control except its children.
pub async fn read(client: &Client<'_>, control: &Summary) -> Node {
    let (placement, name, value, range, invokable) = join5(
        control.placement(client),
        name::read(client, control),
        read_value(client, control),
        read_range(client, control),
        is_invokable(client, control),
    )
    .await;

    let role = control.role();
    let mut checked = checked_state(control);
    if checked.is_none() && role == Role::Cell && name.is_empty() {
        checked = checked_state_of_empty_cell(client, control).await;
    }

    Node {
        id: client.bus.id_of(&control.object),
        role,
        name,
        value,
        rect: placement.rect,
        showing: placement.is_showing,
        enabled: control.is_enabled(),
        // On a Qt tab, `Focused` means that the tab is selected.
        focused: control.is(State::Focused) && !is_qt_tab(control),
        password: control.is_password(),
        invokable,
        settable: control.is_editable(),
        checked,
        expanded: expanded_state(control),
        selected: selected_state(control),
        range,
        children: Vec::new(),
    }
}

/// Reads a control's text. For a control with no text, it reads the value, the number or the name.
pub async fn read_text(
    client: &Client<'_>,
    object: &Object,
    max_characters: usize,
) -> Result<Excerpt> {
    let control = Summary::read(client, object).await?;
    // A password field always goes to `text::read`, which returns the error that refuses it.
    if control.offers(TEXT) || control.is_password() {
        return text::read(client, &control, max_characters).await;
    }

    let node = read(client, &control).await;
    let number = node.range.map(|range| range.value.to_string());
    let substitute = node.value.or(number).unwrap_or(node.name);
    Ok(Excerpt::new(substitute, max_characters))
}

/// Reads a combo box's choice, or the start of a field's text.
async fn read_value(client: &Client<'_>, control: &Summary) -> Option<String> {
    let is_combo_box = control.role() == Role::ComboBox;
    if is_combo_box && control.offers(SELECTION) {
        return read_choice(client, control).await;
    }
    let is_field = control.role().is_field() || control.is_editable();
    if is_field && control.offers(TEXT) {
        return text::read_preview(client, control).await;
    }
    if is_combo_box {
        // A toolkit that offers neither a selection nor a text puts the choice in the name.
        return Some(control.name.clone());
    }
    None
}

async fn read_choice(client: &Client<'_>, combo_box: &Summary) -> Option<String> {
    let first_selected = 0;
    let choice: Object = client
        .call(&combo_box.object, SELECTION, "GetSelectedChild", &first_selected)
        .await
        .ok()?;
    client.name(&choice.non_null()?).await.ok()
}

async fn is_invokable(client: &Client<'_>, control: &Summary) -> bool {
    let role = control.role();
    // A tab that has no action is invoked by selecting it.
    if role == Role::Tab {
        return true;
    }
    if !control.offers(ACTION) {
        return false;
    }
    match role {
        Role::Button
        | Role::CheckBox
        | Role::RadioButton
        | Role::Link
        | Role::ComboBox
        | Role::MenuItem
        | Role::ListItem
        | Role::TreeItem
        | Role::Cell => true,
        Role::Edit | Role::Spinner | Role::Slider | Role::ScrollBar => false,
        // Qt and Chromium offer `ACTION` on nearly everything, so the actions' names decide.
        Role::Menu | Role::Header | Role::Image => has_invoke_action(client, control).await,
        _ if control.is(State::Focusable) => has_invoke_action(client, control).await,
        _ => false,
    }
}

async fn has_invoke_action(client: &Client<'_>, control: &Summary) -> bool {
    NamedAction::find(client, control, INVOKE_NAMES).await.is_some()
}

fn checked_state(control: &Summary) -> Option<Checked> {
    let is_toggle_button = control.atspi_role == AtspiRole::TOGGLE_BUTTON;
    // GTK's expander is a toggle button that also reports being expanded as being checked.
    if is_toggle_button && control.is(State::Expandable) {
        return None;
    }
    let is_checkable_menu_item =
        matches!(control.atspi_role, AtspiRole::CHECK_MENU_ITEM | AtspiRole::RADIO_MENU_ITEM);
    let has_checkable_role =
        is_toggle_button || is_checkable_menu_item || control.role().is_checkable();
    let is_checkable =
        has_checkable_role || control.is(State::Checkable) || control.is(State::Checked);
    if !is_checkable {
        return None;
    }

    let is_pressed_in = is_toggle_button && control.is(State::Pressed);
    if control.is(State::Indeterminate) {
        Some(Checked::Mixed)
    } else if control.is(State::Checked) || is_pressed_in {
        Some(Checked::On)
    } else {
        Some(Checked::Off)
    }
}

/// Recognizes an unchecked check box in a GTK table. The only sign of it is its "toggle" action.
async fn checked_state_of_empty_cell(client: &Client<'_>, cell: &Summary) -> Option<Checked> {
    let action = NamedAction::find(client, cell, &["toggle"]).await?;
    // The letter case matters. In Qt every cell has a "Toggle" action, which flips its selection.
    let is_gtk_check_box = action.name == "toggle";
    if is_gtk_check_box { Some(Checked::Off) } else { None }
}

fn expanded_state(control: &Summary) -> Option<bool> {
    if !control.is(State::Expandable) {
        return None;
    }
    Some(control.is(State::Expanded))
}

fn selected_state(control: &Summary) -> Option<bool> {
    if is_qt_tab(control) {
        return Some(control.is(State::Focused));
    }
    if !control.is(State::Selectable) && !control.is(State::Selected) {
        return None;
    }
    Some(control.is(State::Selected))
}

/// Recognizes a tab of Qt 5, which marks the current tab as focused and no tab as selected.
fn is_qt_tab(control: &Summary) -> bool {
    control.role() == Role::Tab && !control.is(State::Selectable)
}
