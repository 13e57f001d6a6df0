//! Changes a selection, which each kind of container does in its own way.

use adom_log::LogError;

use super::actions::NamedAction;
use super::client::Client;
use super::effect::wait_for_state;
use super::protocol::State;
use super::protocol::interface::{SELECTION, TABLE};
use super::summary::{PlaceInParent, Summary};
use crate::os::failures::unsupported;
use crate::{Result, Role};

/// The toolkits' names for the action that chooses a tab or a radio button, best first.
const CHOOSE_NAMES: &[&str] = &["press", "click", "toggle", "select", "check"];

/// What to do with an item and the selection of its container.
#[derive(Clone, Copy, PartialEq)]
pub enum SelectionChange {
    /// Selects the item, and deselects all others.
    Replace,
    /// Selects the item too.
    Add,
    /// Deselects the item.
    Remove,
}

/// Selects or deselects `item`.
pub async fn apply(client: &Client<'_>, item: &Summary, change: SelectionChange) -> Result<()> {
    let PlaceInParent { parent: container, index } = place_in_container(client, item).await?;
    if let Some(combo_box) = combo_box_around(client, &container).await {
        return choose_in_combo_box(client, &combo_box, index, change).await;
    }

    let should_be_selected = change != SelectionChange::Remove;
    let is_in_wanted_state = item.is(State::Selected) == should_be_selected;
    // `Replace` has work to do even if the item is already selected, because other items may have
    // to be deselected.
    if is_in_wanted_state && change != SelectionChange::Replace {
        return Ok(());
    }

    if matches!(item.role(), Role::Tab | Role::RadioButton) {
        if !should_be_selected {
            return Err(unsupported("it is deselected only by selecting another"));
        }
        if let Some(action) = NamedAction::find(client, item, CHOOSE_NAMES).await {
            // It is chosen already, and an action such as "toggle" could undo that.
            if item.is(State::Checked) {
                return Ok(());
            }
            return action.run(client, item).await;
        }
    }

    if !item.is(State::Selectable) {
        return Err(unsupported("the control cannot be selected"));
    }
    if container.offers(TABLE) && item.role() != Role::Row {
        change_table_row(client, &container, item, index, change).await?;
    } else if container.offers(SELECTION) {
        change_child(client, &container, index, change).await?;
    } else {
        return Err(unsupported("the control's container offers no selection"));
    }

    let has_changed = wait_for_state(client, item, State::Selected, should_be_selected).await;
    if !has_changed {
        return Err(unsupported("the application did not change the selection"));
    }
    Ok(())
}

/// Finds the control that holds the selection of `item`, and the item's index in it.
async fn place_in_container(client: &Client<'_>, item: &Summary) -> Result<PlaceInParent> {
    let place = item.place_in_parent(client).await?;
    // GTK nests the parts of a cell that shows several things.
    if place.parent.role() == Role::Cell {
        return place.parent.place_in_parent(client).await;
    }
    Ok(place)
}

/// If `container` is the drop-down list of a combo box, returns that combo box.
async fn combo_box_around(client: &Client<'_>, container: &Summary) -> Option<Summary> {
    if !matches!(container.role(), Role::Menu | Role::List) {
        return None;
    }
    let parent_object = client.parent(&container.object).await?;
    let parent = Summary::read(client, &parent_object).await.ok()?;
    if parent.role() == Role::ComboBox {
        Some(parent)
    } else {
        None
    }
}

async fn choose_in_combo_box(
    client: &Client<'_>,
    combo_box: &Summary,
    index: i32,
    change: SelectionChange,
) -> Result<()> {
    if change == SelectionChange::Remove {
        return Err(unsupported("a choice is undone only by making another"));
    }
    if !combo_box.is_enabled() {
        return Err(unsupported("the combo box is disabled"));
    }
    // Qt's combo box offers no selection. Selecting in its list would only highlight the item,
    // and leave the choice as it was.
    if !combo_box.offers(SELECTION) {
        return Err(unsupported("this combo box takes a choice only by mouse or keyboard"));
    }
    client
        .command(&combo_box.object, SELECTION, "SelectChild", &index)
        .await
}

/// Selects or deselects the row of `cell`, which is the table's child number `index`.
async fn change_table_row(
    client: &Client<'_>,
    table: &Summary,
    cell: &Summary,
    index: i32,
    change: SelectionChange,
) -> Result<()> {
    let row: i32 = client.call(&table.object, TABLE, "GetRowAtIndex", &index).await?;
    if change == SelectionChange::Replace {
        deselect_other_rows(client, table, row).await;
        if cell.is(State::Selected) {
            return Ok(());
        }
    }

    if !table.offers(SELECTION) {
        // Qt's tables lack that interface. Their cells have a toggle, which selects the cell, its
        // row or its column, as the table prefers. A cell that is already in the wanted state never
        // gets this far, so a toggle is right for every kind of change.
        if let Some(action) = NamedAction::find(client, cell, &["toggle"]).await {
            return action.run(client, cell).await;
        }
    }
    let method = match change {
        SelectionChange::Replace | SelectionChange::Add => "AddRowSelection",
        SelectionChange::Remove => "RemoveRowSelection",
    };
    client.command(&table.object, TABLE, method, &row).await
}

async fn deselect_other_rows(client: &Client<'_>, table: &Summary, kept_row: i32) {
    let reply = client.call(&table.object, TABLE, "GetSelectedRows", &()).await;
    let selected_rows: Vec<i32> = reply
        .or_debug("cannot list a table's selected rows")
        .unwrap_or_default();
    for row in selected_rows {
        if row == kept_row {
            continue;
        }
        // Some tables always keep one row selected, and refuse this. Such a table deselects the row
        // by itself when another row is selected.
        let outcome = client.command(&table.object, TABLE, "RemoveRowSelection", &row).await;
        outcome.or_debug("cannot deselect a row");
    }
}

async fn change_child(
    client: &Client<'_>,
    container: &Summary,
    index: i32,
    change: SelectionChange,
) -> Result<()> {
    if change == SelectionChange::Replace && container.is(State::Multiselectable) {
        client
            .command(&container.object, SELECTION, "ClearSelection", &())
            .await?;
    }
    let method = match change {
        SelectionChange::Replace | SelectionChange::Add => "SelectChild",
        SelectionChange::Remove => "DeselectChild",
    };
    client.command(&container.object, SELECTION, method, &index).await
}
