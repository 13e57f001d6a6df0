//! The argument and the result that are shared by the verbs that open something.

use adom_bridge_sdk::{Code, Cx, Destination, Error, ReadPath, Result};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::addin::state::{ActiveView, State};
use crate::application::screenshots::{self, Screenshots};

/// The arguments of a verb that opens a local file.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct OpenArgs {
    /// The file to open, on the desktop.
    #[schemars(extend("aliases" = ["path"]))]
    pub file_path: ReadPath,
    #[serde(flatten)]
    _destination: Destination,
}

/// The result of a verb that opens a document or a view.
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Opened {
    #[serde(flatten)]
    view: ActiveView,
    /// Pictures of Fusion's windows afterwards.
    post_open_screenshot: Screenshots,
}

/// Adds pictures of Fusion to the outcome of opening something, whether it went well or not.
///
/// The outcome holds Fusion's new state, or `None` if the wait for that state timed out.
pub async fn with_pictures(cx: &Cx, outcome: Result<Option<State>>) -> Result<Opened> {
    let pictures = screenshots::capture_if_possible(cx).await;
    let error = match outcome {
        Ok(Some(state)) => {
            return Ok(Opened { view: state.into(), post_open_screenshot: pictures });
        }
        Ok(None) => Error::new(Code::OPEN_FAILED, "Fusion was told to, but has not got there yet.")
            .hint("The pictures may show why. Ask fusion_document_info before you repeat it."),
        Err(error) => error,
    };
    Err(error.with("postOpenScreenshot", pictures))
}
