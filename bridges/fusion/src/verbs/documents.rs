//! The documents that are open.

use adom_bridge_sdk::{Code, Cx, Drive, Error, Nothing, Result, Verb};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::spec;
use crate::addin::operations::{Document, DocumentKind};
use crate::addin::{Fusion, Operation, State};
use crate::cloud::File;

const UNSAVED: Code = Code::UNSAVED_CHANGES;

pub fn verbs() -> Vec<Verb> {
    vec![
        Verb::new(
            spec("document_info", "List the open documents, and say where the active one is in the cloud."),
            info,
        ),
        Verb::new(
            spec("activate_document", "Switch to an open document.")
                .example(r#"{"name":"amp","documentType":"PCB"}"#)
                .changes()
                .drive(Drive::Background),
            activate,
        ),
        Verb::new(
            spec(
                "close_document",
                "Close a document. One with unsaved changes needs `save` to be true or false.",
            )
            .changes(),
            close,
        ),
        Verb::new(
            spec(
                "close_all_documents",
                "Close every document. With unsaved changes it needs `saveChanges` to be true or false.",
            )
            .changes()
            .timeout(300),
            close_all,
        ),
    ]
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Info {
    open_documents: Vec<Document>,
    active_workspace: String,
    /// The active document's, once it has been saved.
    #[serde(skip_serializing_if = "Option::is_none")]
    cloud: Option<File>,
}

async fn info(cx: Cx, _: Nothing) -> Result<Info> {
    let fusion = Fusion::take(&cx).await?;
    let state = fusion.state().await?;
    let cloud = match state.active().ok().filter(|document| document.is_saved) {
        Some(Document { index, name, .. }) => fusion
            .ask(Operation::CloudFile { index: *index, name: name.clone() })
            .await
            .ok(),
        None => None,
    };
    Ok(Info {
        open_documents: state.documents,
        active_workspace: state.workspace.name,
        cloud,
    })
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Which {
    /// Part of its name, in any letter case. A whole name wins.
    name: Option<String>,
    document_type: Option<DocumentKind>,
}

impl Which {
    /// With nothing given, the active one.
    fn fitting<'a>(&self, state: &'a State) -> Result<Vec<&'a Document>> {
        if self.name.is_none() && self.document_type.is_none() {
            return state.active().map(|active| vec![active]);
        }
        let wanted = self.name.as_deref().unwrap_or_default().to_lowercase();
        let is_of_kind = |document: &Document, kind| {
            kind == document.kind
                || kind == DocumentKind::Electronics
                    && matches!(document.kind, DocumentKind::Schematic | DocumentKind::Library)
        };
        let fitting = state.documents.iter().filter(|each| {
            each.name.to_lowercase().contains(&wanted)
                && self.document_type.is_none_or(|kind| is_of_kind(each, kind))
        });
        let rank = |document: &Document| {
            (document.name.to_lowercase() != wanted, self.document_type != Some(document.kind))
        };
        let best = fitting.clone().map(rank).min().ok_or_else(|| {
            Error::new(Code::NOT_FOUND, "No open document fits.")
                .with("openDocuments", &state.documents)
        })?;
        Ok(fitting.filter(|document| rank(document) == best).collect())
    }
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Active {
    pub active_document: Option<String>,
    pub active_workspace: String,
}

impl From<State> for Active {
    fn from(state: State) -> Self {
        Self {
            active_document: state.active().ok().map(|document| document.name.clone()),
            active_workspace: state.workspace.name,
        }
    }
}

async fn activate(cx: Cx, which: Which) -> Result<Active> {
    let fusion = Fusion::take(&cx).await?;
    let state = fusion.state().await?;
    let Document { index, name, .. } = which.fitting(&state)?[0].clone();
    fusion.ask::<()>(Operation::Activate { index, name }).await?;
    fusion.state().await.map(Active::from)
}

#[derive(Deserialize, JsonSchema)]
struct Closing {
    #[serde(flatten)]
    which: Which,
    /// true saves its changes, and false discards them.
    save: Option<bool>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct CloseAll {
    /// true saves all changes, and false discards them.
    #[schemars(extend("aliases" = ["save"]))]
    pub save_changes: Option<bool>,
}

#[derive(Serialize, JsonSchema)]
struct Closed {
    closed: Vec<String>,
}

/// All are checked before any is closed.
async fn close_each(
    fusion: &Fusion,
    documents: &[&Document],
    save: Option<bool>,
) -> Result<Vec<String>> {
    let at_risk = documents.iter().filter(|document| {
        document.is_modified && (save.is_none() || save == Some(true) && !document.is_saved)
    });
    if let names @ [_, ..] = &Vec::from_iter(at_risk.map(|document| &document.name))[..] {
        let hint = if save.is_none() {
            "Say whether to save them: true, or false to discard. If they are the owner's, ask."
        } else {
            "They have never been saved. fusion_save_to_cloud gives each a name."
        };
        return Err(Error::new(UNSAVED, "Nothing was closed: there are unsaved changes.")
            .with("unsaved", names)
            .hint(hint));
    }
    for Document { index, name, .. } in documents
        .iter()
        .filter(|document| document.is_modified && save == Some(true))
    {
        fusion
            .ask::<()>(Operation::Save {
                index: *index,
                name: name.clone(),
                description: "Saved through Adom Bridge".into(),
            })
            .await?;
    }
    // Saving puts a new version in a name, and closing a design may close its board and schematic too.
    let bare = |name: &str| {
        name.trim_end_matches(|c: char| c.is_ascii_digit())
            .strip_suffix(" v")
            .unwrap_or(name)
            .to_owned()
    };
    for document in documents.iter().rev() {
        let mut open = fusion.state().await?.documents;
        open.retain(|now| {
            bare(&now.name) == bare(&document.name)
                && now.kind == document.kind
                && now.index <= document.index
        });
        if let Some(Document { index, name, .. }) = open.pop() {
            fusion
                .ask::<()>(Operation::Discard { index, name, may_be_modified: save == Some(false) })
                .await?;
        }
    }
    Ok(documents.iter().map(|document| document.name.clone()).collect())
}

async fn close(cx: Cx, Closing { which, save }: Closing) -> Result<Closed> {
    let fusion = Fusion::take(&cx).await?;
    let state = fusion.state().await?;
    match &which.fitting(&state)?[..] {
        one @ [_] => Ok(Closed { closed: close_each(&fusion, one, save).await? }),
        several => Err(Error::new(Code::AMBIGUOUS_NAME, "Several documents fit.")
            .with("openDocuments", several)
            .hint("Give the whole name, or `documentType`.")),
    }
}

pub async fn close_all_in(fusion: &Fusion, save: Option<bool>) -> Result<Vec<String>> {
    close_each(fusion, &Vec::from_iter(&fusion.state().await?.documents), save).await
}

async fn close_all(cx: Cx, CloseAll { save_changes }: CloseAll) -> Result<Closed> {
    Ok(Closed { closed: close_all_in(&Fusion::take(&cx).await?, save_changes).await? })
}
