//! `fusion_open_cloud_file` opens a cloud file, and `fusion_check_recovery` says whether a crash
//! has left unsaved work of that file.

use adom_bridge_sdk::{Code, Cx, Destination, Error, Result, Verb};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::addin::cloud::FileArgs;
use crate::addin::operations::{CloudFile, OpenCloudFile};
use crate::addin::state::State;
use crate::addin::{DialogAnswer, Fusion};
use crate::application::recovery::{self, RECOVERY_QUESTION};
use crate::verbs::open::outcome::{Opened, with_pictures};
use crate::verbs::spec::{CLOUD_FILE_EXAMPLE, opening_spec, spec};

pub fn open_verb() -> Verb {
    let summary = "Open a cloud file. An electronics design is opened by its project.";
    Verb::new(opening_spec("fusion_open_cloud_file", summary).example(CLOUD_FILE_EXAMPLE), open)
}

#[derive(Deserialize, JsonSchema)]
struct OpenArgs {
    #[serde(flatten)]
    file: FileArgs,
    /// What to do with unsaved work from a crash: open it, or move it to ~/.adom/recovery.
    recovery: Option<RecoveryChoice>,
    #[serde(flatten)]
    _destination: Destination,
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum RecoveryChoice {
    Open,
    Discard,
}

async fn open(cx: Cx, args: OpenArgs) -> Result<Opened> {
    let mut fusion = Fusion::acquire(&cx).await?;
    let file = args.file.find_to_open(&fusion).await?;
    fusion.dialog_answer = prepare_recovery(&cx, &file, args.recovery)?;

    let outcome = open_and_wait(&fusion, file).await;
    with_pictures(&cx, outcome).await
}

/// Acts on the caller's choice, and returns the answer for Fusion's offer to open a recovery file.
fn prepare_recovery(
    cx: &Cx,
    file: &CloudFile,
    choice: Option<RecoveryChoice>,
) -> Result<Option<DialogAnswer>> {
    let mut recovery_files = recovery::list_for_document(&file.name, &file.id);
    let button = match choice {
        None if recovery_files.is_empty() => return Ok(None),
        None => {
            let message = "It was not opened: a crash has left unsaved work of it.";
            return Err(Error::new(Code::RECOVERY_EXISTS, message)
                .with("hasRecovery", true)
                .hint(r#"Ask the owner, and give "recovery":"open" or "discard"."#));
        }
        Some(RecoveryChoice::Open) => "Yes",
        Some(RecoveryChoice::Discard) => {
            // If no recovery file is known to be this document's, any of them might be.
            if recovery_files.is_empty() {
                recovery_files = recovery::list_all();
            }
            // Answering No makes Fusion delete the recovery file, so the files are moved first.
            cx.add_reply_field("recovery", recovery::relocate(&recovery_files)?);
            "No"
        }
    };
    Ok(Some(DialogAnswer { phrase: RECOVERY_QUESTION, button }))
}

async fn open_and_wait(fusion: &Fusion, file: CloudFile) -> Result<Option<State>> {
    fusion.run(OpenCloudFile { file_id: file.id }).await?;
    fusion.wait_until_idle().await
}

pub fn check_recovery_verb() -> Verb {
    let summary = "Say whether a crash has left unsaved work of a cloud file.";
    Verb::new(spec("fusion_check_recovery", summary).example(CLOUD_FILE_EXAMPLE), check_recovery)
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct RecoveryStatus {
    /// Whether a recovery file mentions this file's name or id.
    has_recovery: bool,
    /// How many other recovery files there are. One may still belong to this file.
    other_recoveries: usize,
}

async fn check_recovery(cx: Cx, args: FileArgs) -> Result<RecoveryStatus> {
    let fusion = Fusion::acquire(&cx).await?;
    let file = args.find_to_open(&fusion).await?;
    // The rest only reads the disk, so other calls may use Fusion meanwhile.
    drop(fusion);

    let own_count = recovery::list_for_document(&file.name, &file.id).len();
    let total_count = recovery::list_all().len();
    Ok(RecoveryStatus {
        has_recovery: own_count > 0,
        other_recoveries: total_count.saturating_sub(own_count),
    })
}
