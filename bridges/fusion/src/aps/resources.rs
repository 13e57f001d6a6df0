//! The JSON:API documents that the service returns, and the description of a file made from them.
//!
//! The service is Autodesk's cloud. It calls a team's space a *hub*, a file an *item*, and an
//! item's newest version its *tip*.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::names::Named;

/// A response that holds one resource.
#[derive(Deserialize)]
pub struct Single {
    pub data: Resource,
}

/// A response that holds a list of resources, or one page of it.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Listing {
    pub data: Vec<Resource>,
    /// Resources that those in `data` refer to.
    pub included: Vec<Resource>,
    links: Option<Links>,
}

impl Listing {
    /// Returns the link to the next page, if there is one.
    pub fn next_page(&self) -> Option<&str> {
        self.links.as_ref()?.next.as_ref()?.href.as_deref()
    }
}

#[derive(Deserialize)]
struct Links {
    next: Option<Link>,
}

#[derive(Deserialize)]
struct Link {
    href: Option<String>,
}

/// A hub, project, folder, item, version or job. The service leaves fields out freely.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Resource {
    #[serde(rename = "type")]
    kind: String,
    pub id: String,
    pub attributes: Attributes,
    relationships: Relationships,
}

/// The attributes that the bridge uses, of all kinds of resource together.
#[derive(Clone, Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Attributes {
    name: Option<String>,
    display_name: Option<String>,
    pub version_number: Option<u64>,
    pub file_type: Option<String>,
    storage_size: Option<u64>,
    last_modified_time: Option<String>,
    last_modified_user_name: Option<String>,
    path_in_project: Option<String>,
    /// Whether the resource has been deleted.
    hidden: Option<bool>,
    /// The state of a job.
    pub status: Option<String>,
}

#[derive(Default, Deserialize)]
struct Relationships {
    item: Option<Relationship>,
    tip: Option<Relationship>,
    storage: Option<Relationship>,
}

#[derive(Deserialize)]
struct Relationship {
    data: Option<Identifier>,
}

#[derive(Deserialize)]
struct Identifier {
    id: Option<String>,
}

impl Resource {
    /// Returns the resource's name, which is empty if it has none.
    pub fn name(&self) -> &str {
        let name = self.attributes.name.as_deref();
        let display_name = self.attributes.display_name.as_deref();
        // A folder's displayName is not updated when the folder is renamed.
        let best = if self.is_folder() {
            name.or(display_name)
        } else {
            display_name.or(name)
        };
        best.unwrap_or_default()
    }

    /// Returns the resource's id and name.
    pub fn to_named(&self) -> Named {
        Named { id: self.id.clone(), name: self.name().into() }
    }

    /// Says whether this is a folder.
    pub fn is_folder(&self) -> bool {
        self.kind == "folders"
    }

    /// Says whether this has been deleted. The service still lists deleted resources.
    pub fn is_deleted(&self) -> bool {
        self.attributes.hidden == Some(true)
    }

    /// Returns the id of a version's item, or an empty string.
    pub fn item_id(&self) -> &str {
        related_id(self.relationships.item.as_ref()).unwrap_or_default()
    }

    /// Returns the id of an item's newest version, or an empty string.
    pub fn newest_version_id(&self) -> &str {
        related_id(self.relationships.tip.as_ref()).unwrap_or_default()
    }

    /// Returns the id of the storage object that holds the content, or an empty string.
    pub fn storage_id(&self) -> &str {
        related_id(self.relationships.storage.as_ref()).unwrap_or_default()
    }
}

fn related_id(relationship: Option<&Relationship>) -> Option<&str> {
    relationship?.data.as_ref()?.id.as_deref()
}

/// A project, with the hub that it is in.
pub struct Project {
    pub hub_id: String,
    pub id: String,
    pub name: String,
}

/// A file, as of one version.
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct FileInfo {
    /// The file's name.
    pub name: String,
    /// The file's id, which other verbs take as `itemId`.
    pub id: String,
    /// Its extension, such as f3d.
    #[serde(rename = "type")]
    pub file_type: Option<String>,
    /// The version's number.
    pub version: Option<u64>,
    /// When it last changed.
    last_modified: Option<String>,
    /// Who changed it.
    #[serde(skip_serializing_if = "Option::is_none")]
    modified_by: Option<String>,
    /// Its size in bytes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub size: Option<u64>,
    /// Its project's name.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub project: Option<String>,
    /// Its folder's path in the project.
    #[serde(skip_serializing_if = "Option::is_none")]
    folder_path: Option<String>,
}

impl FileInfo {
    /// Describes a file from one of its versions alone.
    pub fn of_version(version: &Resource) -> Self {
        let attributes = version.attributes.clone();
        Self {
            name: version.name().into(),
            id: version.item_id().into(),
            file_type: attributes.file_type,
            version: attributes.version_number,
            last_modified: attributes.last_modified_time,
            modified_by: attributes.last_modified_user_name,
            size: attributes.storage_size,
            project: None,
            folder_path: None,
        }
    }

    /// Describes a file from its item and one of its versions.
    pub fn of_item(item: &Resource, version: &Resource) -> Self {
        let mut file = Self::of_version(version);
        file.id.clone_from(&item.id);
        file.folder_path.clone_from(&item.attributes.path_in_project);
        if !item.name().is_empty() {
            file.name = item.name().into();
        }
        if file.last_modified.is_none() {
            file.last_modified.clone_from(&item.attributes.last_modified_time);
        }
        file
    }

    /// Returns when the file last changed, if the service said so.
    pub fn modified_at(&self) -> Option<jiff::Timestamp> {
        self.last_modified.as_ref()?.parse().ok()
    }
}
