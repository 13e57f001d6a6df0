//! `fusion_activate_document` switches to an open document.

use adom_bridge_sdk::{Cx, Drive, Result, Verb};

use super::selector::DocumentSelector;
use crate::addin::Fusion;
use crate::addin::operations::ActivateDocument;
use crate::addin::state::ActiveView;
use crate::verbs::spec::spec;

pub fn verb() -> Verb {
    let spec = spec("fusion_activate_document", "Switch to an open document.")
        .example(r#"{"name":"amp","documentType":"PCB"}"#)
        .changes()
        .drive(Drive::Background);
    Verb::new(spec, run)
}

async fn run(cx: Cx, selector: DocumentSelector) -> Result<ActiveView> {
    let fusion = Fusion::acquire(&cx).await?;
    let state = fusion.state().await?;
    let first_match = selector.best_matches(&state)?[0];
    fusion.run(ActivateDocument(first_match.tab())).await?;
    Ok(fusion.state().await?.into())
}
