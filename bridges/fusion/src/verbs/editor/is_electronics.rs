//! `fusion_open_electronics` says whether an electronics workspace is active. It opens nothing.

use adom_bridge_sdk::{Cx, Nothing, Result, Verb};
use schemars::JsonSchema;
use serde::Serialize;

use crate::addin::Fusion;
use crate::addin::state::ActiveView;
use crate::verbs::spec::spec;

pub fn verb() -> Verb {
    let summary = "Say whether an electronics workspace is active.";
    Verb::new(spec("fusion_open_electronics", summary), run)
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct WorkspaceInfo {
    /// Whether an electronics editor or a design's overview is active.
    is_electronics: bool,
    #[serde(flatten)]
    view: ActiveView,
}

async fn run(cx: Cx, _: Nothing) -> Result<WorkspaceInfo> {
    let fusion = Fusion::acquire(&cx).await?;
    let state = fusion.state().await?;
    Ok(WorkspaceInfo { is_electronics: state.workspace.is_electronics(), view: state.into() })
}
