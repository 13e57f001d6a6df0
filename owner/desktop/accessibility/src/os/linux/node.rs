//! Reads one control, asking only what its role and interfaces call for.

use std::collections::HashMap;

use futures_util::future::{join5, try_join3};

use super::act;
use super::link::Link;
use super::protocol::interface::{ACCESSIBLE, ACTION, SELECTION, TEXT, VALUE};
use super::protocol::{Object, State};
use super::role::Role;
use super::summary::Summary;
use crate::{Checked, Error, ErrorKind, Node, Range, Result};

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
    let role = control.role.name();
    // Only its action shows that an empty cell of GTK's is a check box.
    let is_box = async || {
        act::find_action(link, control, &["toggle"])
            .await
            .is_some_and(|(_, action)| action == "toggle")
    };
    let checked = match checked(control) {
        None if role == "cell" && name.is_empty() && is_box().await => Some(Checked::Off),
        known => known,
    };
    // Qt 5 marks the current tab as focused, and no tab as selected.
    let is_qt_tab = role == "tab" && !control.is(State::Selectable);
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

pub async fn text(
    link: &Link<'_>,
    object: &Object,
    max_characters: usize,
) -> Result<(String, bool)> {
    let control = Summary::read(link, object).await?;
    if control.offers(TEXT) || control.is_password() {
        return content(link, &control, max_characters).await;
    }
    let node = read(link, &control).await;
    let text = node
        .value
        .or(node.range.map(|range| range.value.to_string()))
        .unwrap_or(node.name);
    Ok(shorten(text, max_characters))
}

/// The only place that asks for text, so that one check keeps passwords unread.
pub async fn content(
    link: &Link<'_>,
    control: &Summary,
    max_characters: usize,
) -> Result<(String, bool)> {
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
    Ok(shorten(text, max_characters))
}

fn shorten(mut text: String, max_characters: usize) -> (String, bool) {
    let excess = text.char_indices().nth(max_characters).map(|(offset, _)| offset);
    text.truncate(excess.unwrap_or(text.len()));
    (text, excess.is_some())
}

async fn name(link: &Link<'_>, control: &Summary) -> String {
    let role = control.role.name();
    // Toolkits put a combo box's choice in its name, so a label says more.
    if role == "combobox"
        && let Some(label) = label(link, control).await
    {
        return label;
    }
    if !control.name.is_empty()
        || matches!(role, "group" | "scrollarea" | "scrollbar" | "separator")
    {
        return control.name.clone();
    }
    let found = match role {
        "text" | "cell" | "listitem" | "link" if control.offers(TEXT) => {
            let text = content(link, control, VALUE_CHARACTERS).await.unwrap_or_default().0;
            // This character stands in for each child.
            Some(text.replace('\u{fffc}', "").trim().to_owned()).filter(|text| !text.is_empty())
        }
        "edit" => match label(link, control).await {
            None => placeholder(link, control).await,
            label => label,
        },
        "spinner" | "slider" | "progressbar" | "button" | "checkbox" | "radiobutton" | "list"
        | "tree" | "table" => label(link, control).await,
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
    let role = control.role.name();
    if role == "combobox" && control.offers(SELECTION) {
        let choice: Object = link
            .call(&control.object, SELECTION, "GetSelectedChild", &0)
            .await
            .ok()?;
        link.name(&choice.existing()?).await.ok()
    } else if control.offers(TEXT)
        && (matches!(role, "edit" | "spinner" | "combobox" | "terminal") || control.takes_text())
    {
        content(link, control, VALUE_CHARACTERS)
            .await
            .ok()
            .map(|(text, _)| text)
    } else {
        (role == "combobox").then(|| control.name.clone())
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
    match control.role.name() {
        "tab" => true,
        _ if !control.offers(ACTION) => false,
        "button" | "checkbox" | "radiobutton" | "link" | "combobox" | "menuitem" | "listitem"
        | "treeitem" | "cell" => true,
        "edit" | "spinner" | "slider" | "scrollbar" => false,
        // Qt and Chromium offer the interface on nearly everything, so the actions themselves decide.
        role if matches!(role, "menu" | "header" | "image") || control.is(State::Focusable) => {
            act::find_action(link, control, act::INVOKING).await.is_some()
        }
        _ => false,
    }
}

fn checked(control: &Summary) -> Option<Checked> {
    let toggles = [Role::CHECK_MENU_ITEM, Role::RADIO_MENU_ITEM, Role::TOGGLE_BUTTON]
        .contains(&control.role)
        || matches!(control.role.name(), "checkbox" | "radiobutton")
        || control.is(State::Checkable)
        || control.is(State::Checked);
    // GTK's expander is a toggle button that repeats its state as checked.
    if !toggles || control.role == Role::TOGGLE_BUTTON && control.is(State::Expandable) {
        None
    } else if control.is(State::Indeterminate) {
        Some(Checked::Mixed)
    } else if control.is(State::Checked)
        || control.role == Role::TOGGLE_BUTTON && control.is(State::Pressed)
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
