//! Reads one control, asking only what its role and interfaces call for.

use std::collections::HashMap;

use futures_util::future::{join5, try_join3};

use super::act;
use super::link::Link;
use super::protocol::interface::{ACCESSIBLE, ACTION, SELECTION, TEXT, VALUE};
use super::protocol::{Object, State};
use super::role::AtspiRole;
use super::summary::Summary;
use crate::{Checked, Error, ErrorKind, Excerpt, Node, Range, Result, Role};

const VALUE_CHARACTERS: usize = 200;
const LABELLED_BY: u32 = 2;

/// The control without its children.
pub async fn read(link: &Link<'_>, control: &Summary) -> Node {
    let ((showing, rect), name, value, range, invokable) = join5(
        control.placement(link),
        name(link, control),
        value(link, control),
        range(link, control),
        is_invokable(link, control),
    )
    .await;
    let role = control.role.portable();
    // Only its action shows that an empty cell of GTK's is a check box.
    let is_box = async || {
        act::find_action(link, control, &["toggle"])
            .await
            .is_some_and(|(_, action)| action == "toggle")
    };
    let checked = match checked(control) {
        None if role == Role::Cell && name.is_empty() && is_box().await => Some(Checked::Off),
        known => known,
    };
    // Qt 5 marks the current tab as focused, and no tab as selected.
    let is_qt_tab = role == Role::Tab && !control.is(State::Selectable);
    Node {
        id: link.bus.id(&control.object),
        role,
        name,
        value,
        rect,
        showing,
        enabled: control.is_enabled(),
        focused: control.is(State::Focused) && !is_qt_tab,
        password: control.is_password(),
        invokable,
        settable: control.takes_text(),
        checked,
        expanded: control.is(State::Expandable).then(|| control.is(State::Expanded)),
        selected: if is_qt_tab {
            Some(control.is(State::Focused))
        } else {
            selected(control)
        },
        range,
        children: Vec::new(),
    }
}

pub async fn text(link: &Link<'_>, object: &Object, max_characters: usize) -> Result<Excerpt> {
    let control = Summary::read(link, object).await?;
    if control.offers(TEXT) || control.is_password() {
        return content(link, &control, max_characters).await;
    }
    let node = read(link, &control).await;
    let text = node
        .value
        .or(node.range.map(|range| range.value.to_string()))
        .unwrap_or(node.name);
    Ok(Excerpt::new(text, max_characters))
}

/// The only place that asks for text, so that one check keeps passwords unread.
pub async fn content(link: &Link<'_>, control: &Summary, max_characters: usize) -> Result<Excerpt> {
    if control.is_password() {
        return Err(Error::new(ErrorKind::Password, "a password field is never read"));
    }
    let length: i32 = link.property(&control.object, TEXT, "CharacterCount").await?;
    // Qt counts UTF-16 units, of which a character may take two.
    let enough =
        i32::try_from(max_characters.saturating_add(1).saturating_mul(2)).unwrap_or(i32::MAX);
    if length <= 0 {
        return Ok(Default::default());
    }
    let text = link
        .call(&control.object, TEXT, "GetText", &(0, length.min(enough)))
        .await?;
    Ok(Excerpt::new(text, max_characters))
}

async fn name(link: &Link<'_>, control: &Summary) -> String {
    let role = control.role.portable();
    // Toolkits put a combo box's choice in its name, so a label says more.
    if role == Role::ComboBox
        && let Some(label) = label(link, control).await
    {
        return label;
    }
    if !control.name.is_empty()
        || matches!(role, Role::Group | Role::ScrollArea | Role::ScrollBar | Role::Separator)
    {
        return control.name.clone();
    }
    let found = match role {
        Role::Text | Role::Cell | Role::ListItem | Role::Link if control.offers(TEXT) => {
            let text = content(link, control, VALUE_CHARACTERS)
                .await
                .unwrap_or_default()
                .text;
            // This character stands in for each child.
            Some(text.replace('\u{fffc}', "").trim().to_owned()).filter(|text| !text.is_empty())
        }
        Role::Edit => match label(link, control).await {
            None => placeholder(link, control).await,
            label => label,
        },
        Role::Spinner
        | Role::Slider
        | Role::ProgressBar
        | Role::Button
        | Role::CheckBox
        | Role::RadioButton
        | Role::List
        | Role::Tree
        | Role::Table => label(link, control).await,
        _ => None,
    };
    match found.or_else(|| control.description.clone()) {
        Some(name) => name,
        None => link
            .property(&control.object, ACCESSIBLE, "Description")
            .await
            .unwrap_or_default(),
    }
}

async fn label(link: &Link<'_>, control: &Summary) -> Option<String> {
    let relations: Vec<(u32, Vec<Object>)> = link
        .call(&control.object, ACCESSIBLE, "GetRelationSet", &())
        .await
        .ok()?;
    let (_, labels) = relations.iter().find(|(relation, _)| *relation == LABELLED_BY)?;
    link.name(labels.first()?).await.ok().filter(|name| !name.is_empty())
}

async fn placeholder(link: &Link<'_>, control: &Summary) -> Option<String> {
    let mut attributes: HashMap<String, String> = link
        .call(&control.object, ACCESSIBLE, "GetAttributes", &())
        .await
        .ok()?;
    attributes
        .remove("placeholder-text")
        .or_else(|| attributes.remove("placeholder"))
}

async fn value(link: &Link<'_>, control: &Summary) -> Option<String> {
    let role = control.role.portable();
    if role == Role::ComboBox && control.offers(SELECTION) {
        let choice: Object = link
            .call(&control.object, SELECTION, "GetSelectedChild", &0)
            .await
            .ok()?;
        link.name(&choice.existing()?).await.ok()
    } else if control.offers(TEXT)
        && (matches!(role, Role::Edit | Role::Spinner | Role::ComboBox | Role::Terminal)
            || control.takes_text())
    {
        content(link, control, VALUE_CHARACTERS)
            .await
            .ok()
            .map(|content| content.text)
    } else {
        (role == Role::ComboBox).then(|| control.name.clone())
    }
}

pub async fn range(link: &Link<'_>, control: &Summary) -> Option<Range> {
    if !control.offers(VALUE) || control.is_password() {
        return None;
    }
    let number = |name| link.property(&control.object, VALUE, name);
    let (value, minimum, maximum) =
        try_join3(number("CurrentValue"), number("MinimumValue"), number("MaximumValue"))
            .await
            .ok()?;
    Some(Range { value, minimum, maximum })
}

async fn is_invokable(link: &Link<'_>, control: &Summary) -> bool {
    match control.role.portable() {
        Role::Tab => true,
        _ if !control.offers(ACTION) => false,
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
        // Qt and Chromium offer the interface on nearly everything, so the actions themselves decide.
        role if matches!(role, Role::Menu | Role::Header | Role::Image)
            || control.is(State::Focusable) =>
        {
            act::find_action(link, control, act::INVOKING).await.is_some()
        }
        _ => false,
    }
}

fn checked(control: &Summary) -> Option<Checked> {
    let toggles =
        [AtspiRole::CHECK_MENU_ITEM, AtspiRole::RADIO_MENU_ITEM, AtspiRole::TOGGLE_BUTTON]
            .contains(&control.role)
            || matches!(control.role.portable(), Role::CheckBox | Role::RadioButton)
            || control.is(State::Checkable)
            || control.is(State::Checked);
    // GTK's expander is a toggle button that repeats its state as checked.
    if !toggles || control.role == AtspiRole::TOGGLE_BUTTON && control.is(State::Expandable) {
        None
    } else if control.is(State::Indeterminate) {
        Some(Checked::Mixed)
    } else if control.is(State::Checked)
        || control.role == AtspiRole::TOGGLE_BUTTON && control.is(State::Pressed)
    {
        Some(Checked::On)
    } else {
        Some(Checked::Off)
    }
}

fn selected(control: &Summary) -> Option<bool> {
    (control.is(State::Selectable) || control.is(State::Selected))
        .then(|| control.is(State::Selected))
}
