//! The JSON:API documents that ask the service to create something.
//!
//! The service is Autodesk's cloud. It calls a file an *item*, and an item's newest version its
//! *tip*. A version's content is in a *storage object*. An *extension* is a resource's exact type,
//! and has nothing to do with a file's name.

use std::collections::BTreeMap;

use serde::Serialize;

use super::resources::Project;

/// The id by which a new item refers to the first version that is sent with it.
const FIRST_VERSION_ID: &str = "1";

/// The body of a request to create one resource.
#[derive(Serialize)]
pub struct Creation<'a> {
    /// The last segment of the address that this is posted to.
    #[serde(skip)]
    pub endpoint: &'static str,
    jsonapi: JsonApi,
    data: NewResource<'a>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    included: Vec<NewResource<'a>>,
}

#[derive(Serialize)]
struct JsonApi {
    version: &'static str,
}

#[derive(Serialize)]
struct NewResource<'a> {
    #[serde(rename = "type")]
    kind: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    id: Option<&'static str>,
    attributes: Attributes<'a>,
    relationships: BTreeMap<&'static str, Relationship<'a>>,
}

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
struct Attributes<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    name: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    display_name: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    extension: Option<Extension>,
    #[serde(skip_serializing_if = "Option::is_none")]
    format: Option<Format<'a>>,
}

/// The exact type of a resource, such as `folders:autodesk.core:Folder`.
#[derive(Serialize)]
struct Extension {
    #[serde(rename = "type")]
    kind: String,
    version: &'static str,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Format<'a> {
    file_type: &'a str,
}

#[derive(Serialize)]
struct Relationship<'a> {
    data: Identifier<'a>,
}

#[derive(Serialize)]
struct Identifier<'a> {
    #[serde(rename = "type")]
    kind: &'static str,
    id: &'a str,
}

impl<'a> Creation<'a> {
    /// Asks for a folder.
    pub fn folder(project: &Project, parent_id: &'a str, name: &'a str) -> Self {
        let extension = Extension::in_project(project, "folders", "Folder");
        let folder = NewResource::new("folders", Attributes::named(name, Some(extension)))
            .related("parent", "folders", parent_id);
        Self::new("folders", folder)
    }

    /// Asks for a storage object, which a file's content is then uploaded to.
    pub fn storage(folder_id: &'a str, name: &'a str) -> Self {
        let extension = None;
        let object = NewResource::new("objects", Attributes::named(name, extension))
            .related("target", "folders", folder_id);
        Self::new("storage", object)
    }

    /// Asks for a new file, whose content has been uploaded.
    pub fn item(project: &Project, folder_id: &'a str, name: &'a str, storage_id: &'a str) -> Self {
        let attributes = Attributes {
            display_name: Some(name),
            extension: Some(Extension::in_project(project, "items", "File")),
            ..Attributes::default()
        };
        let item = NewResource::new("items", attributes)
            .related("tip", "versions", FIRST_VERSION_ID)
            .related("parent", "folders", folder_id);

        let mut version = NewResource::version(project, name, storage_id);
        version.id = Some(FIRST_VERSION_ID);
        Self { included: vec![version], ..Self::new("items", item) }
    }

    /// Asks for a new version of a file, whose content has been uploaded.
    pub fn version(
        project: &Project,
        item_id: &'a str,
        name: &'a str,
        storage_id: &'a str,
    ) -> Self {
        let version = NewResource::version(project, name, storage_id);
        Self::new("versions", version.related("item", "items", item_id))
    }

    /// Asks for a version that marks a file as deleted. Autodesk documents no other way to delete a
    /// file.
    pub fn deletion(item_id: &'a str, name: &'a str) -> Self {
        let extension = Extension::new("versions:autodesk.core:Deleted".to_owned());
        let version = NewResource::new("versions", Attributes::named(name, Some(extension)))
            .related("item", "items", item_id);
        Self::new("versions", version)
    }

    /// Asks for a job that converts a version to another format.
    pub fn conversion(version_id: &'a str, file_type: &'a str) -> Self {
        let attributes = Attributes { format: Some(Format { file_type }), ..Attributes::default() };
        let download =
            NewResource::new("downloads", attributes).related("source", "versions", version_id);
        Self::new("downloads", download)
    }

    fn new(endpoint: &'static str, data: NewResource<'a>) -> Self {
        Self {
            endpoint,
            jsonapi: JsonApi { version: "1.0" },
            data,
            included: Vec::new(),
        }
    }
}

impl<'a> NewResource<'a> {
    fn new(kind: &'static str, attributes: Attributes<'a>) -> Self {
        Self { kind, id: None, attributes, relationships: BTreeMap::new() }
    }

    fn version(project: &Project, name: &'a str, storage_id: &'a str) -> Self {
        let extension = Extension::in_project(project, "versions", "File");
        let attributes = Attributes::named(name, Some(extension));
        Self::new("versions", attributes).related("storage", "objects", storage_id)
    }

    /// Adds a relationship called `name`, which points at another resource by its `kind` and `id`.
    fn related(mut self, name: &'static str, kind: &'static str, id: &'a str) -> Self {
        self.relationships
            .insert(name, Relationship { data: Identifier { kind, id } });
        self
    }
}

impl<'a> Attributes<'a> {
    fn named(name: &'a str, extension: Option<Extension>) -> Self {
        Self { name: Some(name), extension, ..Self::default() }
    }
}

impl Extension {
    fn new(kind: String) -> Self {
        Self { kind, version: "1.0" }
    }

    /// Builds the exact type that a resource has in `project`. Projects of Autodesk Construction
    /// Cloud (BIM 360), whose ids start with `b.`, have types of their own.
    fn in_project(project: &Project, resource_kind: &str, type_name: &str) -> Self {
        let is_construction = project.id.starts_with("b.");
        let family = if is_construction { "bim360" } else { "core" };
        Self::new(format!("{resource_kind}:autodesk.{family}:{type_name}"))
    }
}
