//! `fusion_addin_status` and `fusion_get_app_state` report on Fusion, even while it is busy.

use adom_bridge_sdk::{Class, Cx, Nothing, Result, Verb};
use schemars::JsonSchema;
use serde::Serialize;

use crate::addin::connection::is_fusion_running;
use crate::addin::heartbeat::{self, Availability};
use crate::addin::state::State;
use crate::application::installation;
use crate::verbs::spec::spec;

pub fn addin_status_verb() -> Verb {
    let summary =
        "Say whether the add-in is idle, busy or held up. It answers while Fusion cannot.";
    Verb::new(spec("fusion_addin_status", summary).class(Class::Observe), addin_status)
}

async fn addin_status(cx: Cx, _: Nothing) -> Result<Availability> {
    Ok(heartbeat::check(&cx).await?.availability)
}

pub fn app_state_verb() -> Verb {
    let summary =
        "Give Fusion's version, active workspace and document, or say that it is busy or closed.";
    Verb::new(spec("fusion_get_app_state", summary), app_state)
}

#[derive(Serialize, JsonSchema)]
struct AppState {
    /// Whether Fusion is running.
    running: bool,
    #[serde(flatten)]
    availability: Option<Availability>,
    #[serde(flatten)]
    details: Option<Details>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Details {
    /// Fusion's version.
    version: String,
    /// Whether Fusion is working offline.
    offline: bool,
    /// The active workspace's name.
    active_workspace: String,
    /// The active document's name.
    active_document: Option<String>,
    /// How many documents are open.
    open_documents: usize,
}

impl From<State> for Details {
    fn from(state: State) -> Self {
        Self {
            active_document: state.active_document().map(|document| document.name.clone()),
            open_documents: state.documents.len(),
            version: state.version,
            offline: state.offline,
            active_workspace: state.workspace.name,
        }
    }
}

async fn app_state(cx: Cx, _: Nothing) -> Result<AppState> {
    installation::require(&cx).await?;
    if !is_fusion_running(&cx).await {
        return Ok(AppState { running: false, availability: None, details: None });
    }
    let heartbeat = heartbeat::check(&cx).await?;
    Ok(AppState {
        running: true,
        availability: Some(heartbeat.availability),
        details: heartbeat.state.map(Details::from),
    })
}
