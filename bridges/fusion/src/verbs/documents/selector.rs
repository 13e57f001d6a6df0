//! The arguments that choose among the open documents.

use adom_bridge_sdk::{Code, Error, Result};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::addin::state::{Document, DocumentKind, State};

/// A description of an open document. With neither field, it means the active one.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct DocumentSelector {
    /// Part of the document's name, in any letter case. A whole name wins.
    name: Option<String>,
    /// The kind of document.
    document_type: Option<DocumentKind>,
}

impl DocumentSelector {
    /// Returns the documents that match best, of which there is at least one.
    pub fn best_matches<'a>(&self, state: &'a State) -> Result<Vec<&'a Document>> {
        if self.name.is_none() && self.document_type.is_none() {
            return Ok(vec![state.require_document()?]);
        }

        let name = self.name.as_deref().unwrap_or_default().to_lowercase();
        let mut matches: Vec<&Document> = state
            .documents
            .iter()
            .filter(|document| document.name.to_lowercase().contains(&name))
            .filter(|document| self.accepts_kind(document.kind))
            .collect();
        if matches.is_empty() {
            return Err(Error::new(Code::NOT_FOUND, "No open document fits.")
                .with("openDocuments", &state.documents));
        }

        // A whole name wins over a part of one.
        prefer(&mut matches, |document| document.name.to_lowercase() == name);
        // The exact kind wins over the other kinds that the filter accepts.
        prefer(&mut matches, |document| self.document_type == Some(document.kind));
        Ok(matches)
    }

    /// Applies the `documentType` filter, in which `Electronics` also covers schematics and
    /// libraries.
    fn accepts_kind(&self, kind: DocumentKind) -> bool {
        use DocumentKind::{Electronics, Library, Schematic};
        match self.document_type {
            None => true,
            Some(Electronics) => matches!(kind, Electronics | Schematic | Library),
            Some(wanted) => kind == wanted,
        }
    }
}

/// Keeps only the preferred documents, if there are any.
fn prefer(documents: &mut Vec<&Document>, is_preferred: impl Fn(&Document) -> bool) {
    if documents.iter().any(|document| is_preferred(document)) {
        documents.retain(|document| is_preferred(document));
    }
}
