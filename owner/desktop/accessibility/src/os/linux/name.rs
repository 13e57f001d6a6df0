//! Works out a control's name, which toolkits often leave to a label or a placeholder.

use std::collections::HashMap;

use serde::Deserialize;
use zbus::zvariant::Type;

use super::client::Client;
use super::protocol::Object;
use super::protocol::interface::{ACCESSIBLE, TEXT};
use super::summary::Summary;
use super::text;
use crate::Role;

/// The kind of relation whose targets are the labels of a control.
const LABELLED_BY: u32 = 2;
/// The character that stands in a control's text for each of its children.
const EMBEDDED_OBJECT: char = '\u{fffc}';

/// One entry of the reply to `Accessible.GetRelationSet`.
#[derive(Deserialize, Type)]
#[zvariant(crate = "zbus::zvariant")]
struct Relation {
    kind: u32,
    targets: Vec<Object>,
}

/// Returns the control's own name, or else the best substitute for one, or else an empty string.
pub async fn read(client: &Client<'_>, control: &Summary) -> String {
    let role = control.role();
    if role == Role::ComboBox {
        // Toolkits put a combo box's choice in its name, so its label says more.
        if let Some(label) = read_label(client, control).await {
            return label;
        }
    }

    let needs_no_name =
        matches!(role, Role::Group | Role::ScrollArea | Role::ScrollBar | Role::Separator);
    if !control.name.is_empty() || needs_no_name {
        return control.name.clone();
    }
    match read_substitute(client, control).await {
        Some(substitute) => substitute,
        None => read_description(client, control).await,
    }
}

/// Reads whatever usually names a control of this role.
async fn read_substitute(client: &Client<'_>, control: &Summary) -> Option<String> {
    match control.role() {
        Role::Text | Role::Cell | Role::ListItem | Role::Link => {
            read_own_text(client, control).await
        }
        Role::Edit => match read_label(client, control).await {
            Some(label) => Some(label),
            None => read_placeholder(client, control).await,
        },
        Role::Spinner
        | Role::Slider
        | Role::ProgressBar
        | Role::Button
        | Role::CheckBox
        | Role::RadioButton
        | Role::List
        | Role::Tree
        | Role::Table => read_label(client, control).await,
        _ => None,
    }
}

async fn read_own_text(client: &Client<'_>, control: &Summary) -> Option<String> {
    if !control.offers(TEXT) {
        return None;
    }
    let preview = text::read_preview(client, control).await?;
    let without_children = preview.replace(EMBEDDED_OBJECT, "");
    non_empty(without_children.trim().to_owned())
}

async fn read_label(client: &Client<'_>, control: &Summary) -> Option<String> {
    let relations: Vec<Relation> = client
        .call(&control.object, ACCESSIBLE, "GetRelationSet", &())
        .await
        .ok()?;
    let labelled_by = relations.iter().find(|relation| relation.kind == LABELLED_BY)?;
    let label = labelled_by.targets.first()?;
    let name = client.name(label).await.ok()?;
    non_empty(name)
}

async fn read_placeholder(client: &Client<'_>, control: &Summary) -> Option<String> {
    let attributes: HashMap<String, String> = client
        .call(&control.object, ACCESSIBLE, "GetAttributes", &())
        .await
        .ok()?;
    attributes
        .get("placeholder-text")
        .or(attributes.get("placeholder"))
        .cloned()
}

async fn read_description(client: &Client<'_>, control: &Summary) -> String {
    if let Some(description) = &control.description {
        return description.clone();
    }
    client
        .property(&control.object, ACCESSIBLE, "Description")
        .await
        .unwrap_or_default()
}

fn non_empty(text: String) -> Option<String> {
    if text.is_empty() { None } else { Some(text) }
}
