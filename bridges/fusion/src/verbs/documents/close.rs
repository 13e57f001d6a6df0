//! `fusion_close_document` and `fusion_close_all_documents`, which lose no work unless told to.

use adom_bridge_sdk::{Code, Cx, Error, Result, Verb};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::selector::DocumentSelector;
use crate::addin::Fusion;
use crate::addin::operations::{CloseDocument, SaveDocument};
use crate::addin::state::Document;
use crate::verbs::spec::spec;

pub fn close_one_verb() -> Verb {
    let summary = "Close a document. One with unsaved changes needs `save` to be true or false.";
    Verb::new(spec("fusion_close_document", summary).changes(), close_one)
}

pub fn close_all_verb() -> Verb {
    let summary =
        "Close every document. With unsaved changes it needs `saveChanges` to be true or false.";
    Verb::new(spec("fusion_close_all_documents", summary).changes().timeout(300), close_all)
}

#[derive(Deserialize, JsonSchema)]
struct CloseOneArgs {
    #[serde(flatten)]
    document: DocumentSelector,
    /// true saves its changes, and false discards them.
    save: Option<bool>,
}

/// The argument of the verbs that close every document.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct CloseAllArgs {
    /// true saves all changes, and false discards them.
    #[schemars(extend("aliases" = ["save"]))]
    save_changes: Option<bool>,
}

/// The result of closing documents.
#[derive(Serialize, JsonSchema)]
pub struct Closed {
    /// The names of the documents that were closed.
    closed: Vec<String>,
}

/// What to do with unsaved changes.
#[derive(Clone, Copy, PartialEq)]
enum Changes {
    Save,
    Discard,
    /// The caller has not said, so nothing is closed if there are any.
    Refuse,
}

impl Changes {
    fn from_argument(save: Option<bool>) -> Self {
        match save {
            Some(true) => Self::Save,
            Some(false) => Self::Discard,
            None => Self::Refuse,
        }
    }
}

async fn close_one(cx: Cx, args: CloseOneArgs) -> Result<Closed> {
    let fusion = Fusion::acquire(&cx).await?;
    let state = fusion.state().await?;
    let matches = args.document.best_matches(&state)?;
    if matches.len() > 1 {
        return Err(Error::new(Code::AMBIGUOUS_NAME, "Several documents fit.")
            .with("openDocuments", matches)
            .hint("Give the whole name, or `documentType`."));
    }
    close_documents(&fusion, &matches, Changes::from_argument(args.save)).await
}

/// Closes every open document.
pub async fn close_all(cx: Cx, args: CloseAllArgs) -> Result<Closed> {
    let fusion = Fusion::acquire(&cx).await?;
    let state = fusion.state().await?;
    let documents: Vec<_> = state.documents.iter().collect();
    close_documents(&fusion, &documents, Changes::from_argument(args.save_changes)).await
}

/// Closes documents. All are checked, and then all are saved, before any is closed.
async fn close_documents(
    fusion: &Fusion,
    documents: &[&Document],
    changes: Changes,
) -> Result<Closed> {
    require_no_lost_work(documents, changes)?;
    if changes == Changes::Save {
        for document in documents.iter().filter(|document| document.is_modified) {
            let description = "Saved through Adom Bridge".into();
            fusion
                .run(SaveDocument { document: document.tab(), description })
                .await?;
        }
    }

    // Going from the last tab to the first means that closing a tab does not move the tabs that
    // remain to be closed.
    for document in documents.iter().rev() {
        // Closing a design may close its board and schematic too, so each is looked up again.
        let open_documents = fusion.state().await?.documents;
        let still_open = open_documents.iter().rfind(|open| is_same_document(open, document));
        let Some(open) = still_open else { continue };
        // If this is false, the add-in refuses to close a document that has just been changed.
        let may_be_modified = changes == Changes::Discard;
        fusion
            .run(CloseDocument { document: open.tab(), may_be_modified })
            .await?;
    }
    Ok(Closed {
        closed: documents.iter().map(|document| document.name.clone()).collect(),
    })
}

fn require_no_lost_work(documents: &[&Document], changes: Changes) -> Result<()> {
    let mut at_risk: Vec<_> = documents.iter().filter(|document| document.is_modified).collect();
    let hint = match changes {
        Changes::Discard => return Ok(()),
        Changes::Refuse => {
            "Say whether to save them: true, or false to discard. If they are the owner's, ask."
        }
        Changes::Save => {
            // Only a document that already has a cloud file (`is_saved`) can be saved here. The
            // others remain at risk.
            at_risk.retain(|document| !document.is_saved);
            "They have never been saved. fusion_save_to_cloud gives each a name."
        }
    };
    if at_risk.is_empty() {
        return Ok(());
    }
    let names: Vec<_> = at_risk.iter().map(|document| &document.name).collect();
    Err(Error::new(Code::UNSAVED_CHANGES, "Nothing was closed: there are unsaved changes.")
        .with("unsaved", names)
        .hint(hint))
}

/// Says whether `current` is the document that was seen as `earlier`. Saving it may have changed
/// the version in its name, and closing other documents may have moved its tab to the left.
fn is_same_document(current: &Document, earlier: &Document) -> bool {
    without_version(&current.name) == without_version(&earlier.name)
        && current.kind == earlier.kind
        && current.index <= earlier.index
}

/// Turns a name such as `amp v12` into `amp`.
fn without_version(name: &str) -> &str {
    let without_number = name.trim_end_matches(|character: char| character.is_ascii_digit());
    without_number.strip_suffix(" v").unwrap_or(name)
}
