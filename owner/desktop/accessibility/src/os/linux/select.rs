//! Changes a selection, which each kind of container does in its own way.

use super::act::{find_action, reaches, run_action};
use super::link::{Link, unsupported};
use super::protocol::State;
use super::protocol::interface::{SELECTION, TABLE};
use super::summary::Summary;
use crate::{Result, Role};

#[derive(Clone, Copy, PartialEq)]
pub enum Change {
    Only,
    Add,
    Remove,
}

pub async fn change(link: &Link<'_>, item: &Summary, change: Change) -> Result<()> {
    let (mut container, mut index) = item.place_in_parent(link).await?;
    // GTK nests the parts of a cell that shows several things.
    if container.role.portable() == Role::Cell {
        (container, index) = container.place_in_parent(link).await?;
    }
    if let Some(combo_box) = combo_box_around(link, &container).await {
        return choose(link, &combo_box, index, change).await;
    }
    let wanted = change != Change::Remove;
    if change != Change::Only && item.is(State::Selected) == wanted {
        return Ok(());
    }
    if matches!(item.role.portable(), Role::Tab | Role::RadioButton) {
        if !wanted {
            return Err(unsupported("it is deselected only by selecting another"));
        }
        if let Some((action, _)) =
            find_action(link, item, &["press", "click", "toggle", "select", "check"]).await
        {
            return if item.is(State::Checked) {
                Ok(())
            } else {
                run_action(link, item, action).await
            };
        }
    }
    if !item.is(State::Selectable) {
        return Err(unsupported("the control cannot be selected"));
    }
    if container.offers(TABLE) && item.role.portable() != Role::Row {
        change_row(link, &container, item, index, change).await?;
    } else if container.offers(SELECTION) {
        change_child(link, &container, index, change).await?;
    } else {
        return Err(unsupported("the control's container offers no selection"));
    }
    let changed = reaches(link, item, State::Selected, wanted).await;
    if changed {
        Ok(())
    } else {
        Err(unsupported("the application did not change the selection"))
    }
}

async fn combo_box_around(link: &Link<'_>, container: &Summary) -> Option<Summary> {
    if !matches!(container.role.portable(), Role::Menu | Role::List) {
        return None;
    }
    let parent = Summary::read(link, &link.parent(&container.object).await?)
        .await
        .ok()?;
    (parent.role.portable() == Role::ComboBox).then_some(parent)
}

async fn choose(link: &Link<'_>, combo_box: &Summary, index: i32, change: Change) -> Result<()> {
    if change == Change::Remove {
        return Err(unsupported("a choice is undone only by making another"));
    }
    if !combo_box.is_enabled() {
        return Err(unsupported("the combo box is disabled"));
    }
    // Qt would highlight the item in its list and leave the choice as it was.
    if !combo_box.offers(SELECTION) {
        return Err(unsupported("this combo box takes a choice only by mouse or keyboard"));
    }
    link.command(&combo_box.object, SELECTION, "SelectChild", &index)
        .await
}

async fn change_row(
    link: &Link<'_>,
    table: &Summary,
    cell: &Summary,
    index: i32,
    change: Change,
) -> Result<()> {
    let object = &table.object;
    let row: i32 = link.call(object, TABLE, "GetRowAtIndex", &index).await?;
    if change == Change::Only {
        let selected: Vec<i32> = link
            .call(object, TABLE, "GetSelectedRows", &())
            .await
            .unwrap_or_default();
        for other in selected.into_iter().filter(|other| *other != row) {
            // A table that insists on one selected row refuses, and then replaces it by itself.
            link.command(object, TABLE, "RemoveRowSelection", &other).await.ok();
        }
    }
    if change == Change::Only && cell.is(State::Selected) {
        return Ok(());
    }
    // Qt's cells select themselves, their row or their column, as their table prefers.
    if !table.offers(SELECTION)
        && let Some((action, _)) = find_action(link, cell, &["toggle"]).await
    {
        return run_action(link, cell, action).await;
    }
    let method = if change == Change::Remove {
        "RemoveRowSelection"
    } else {
        "AddRowSelection"
    };
    link.command(object, TABLE, method, &row).await
}

async fn change_child(
    link: &Link<'_>,
    container: &Summary,
    index: i32,
    change: Change,
) -> Result<()> {
    let object = &container.object;
    if change == Change::Only && container.is(State::Multiselectable) {
        link.command(object, SELECTION, "ClearSelection", &()).await?;
    }
    let method = if change == Change::Remove {
        "DeselectChild"
    } else {
        "SelectChild"
    };
    link.command(object, SELECTION, method, &index).await
}
