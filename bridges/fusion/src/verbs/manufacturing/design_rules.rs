//! The verbs that replace and export the open board's design rules.
//!
//! InstaPCB is a board house. Design rules are in an `.edru` file, which is XML, or in an older
//! `.dru` file of plain text. DRC, the design rule check, is the command that saves and loads them.

use std::path::{Path, PathBuf};
use std::time::Duration;

use adom_bridge_sdk::{Code, Cx, Error, ReadPath, Result, Verb};
use adom_eagle::Kind;
use adom_eagle::layers::Copper;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::layer_count::LayersArg;
use crate::addin::Fusion;
use crate::addin::staging::{StagingFolder, read_when_written};
use crate::electronics::{design, rules};
use crate::output::OutputArgs;
use crate::verbs::advice::Advice;
use crate::verbs::spec::slow_spec;

const SAVE_TIMEOUT: Duration = Duration::from_secs(15);
const MAX_RULES_BYTES: u64 = 16 << 20;
const INSTAPCB_LAYER_COUNTS: [usize; 4] = [1, 2, 4, 6];
const STEPS_AFTER_CHANGE: &[&str] =
    &[r#"fusion_electron_run {"command":"DRC"}"#, "fusion_export_gerbers"];

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct RulesResult {
    /// InstaPCB's limits, in words.
    #[serde(skip_serializing_if = "Option::is_none")]
    description: Option<&'static str>,
    /// A file on the desktop with the board's rules as they are after the call.
    #[serde(skip_serializing_if = "Option::is_none")]
    edru_file: Option<PathBuf>,
    /// A file on the desktop with the earlier rules, which fusion_load_design_rules restores.
    #[serde(skip_serializing_if = "Option::is_none")]
    previous_rules: Option<PathBuf>,
    #[serde(flatten)]
    advice: Advice,
}

impl RulesResult {
    /// Starts the result of an action that leaves the board as it is.
    fn unchanged(message: &str) -> Self {
        let advice = Advice::new(message, &["fusion_apply_instapcb_rules"]);
        Self { description: None, edru_file: None, previous_rules: None, advice }
    }
}

pub fn set_verb() -> Verb {
    let summary =
        "Apply InstaPCB's limits to the open board, show them, or export the board's own rules.";
    Verb::new(slow_spec("fusion_set_design_rules", summary), set)
}

#[derive(Deserialize, JsonSchema)]
struct SetArgs {
    /// What to do. Default apply.
    #[serde(default)]
    action: Action,
    #[serde(flatten)]
    layers: LayersArg,
    #[serde(flatten)]
    output: OutputArgs,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Action {
    #[default]
    Apply,
    Export,
    Show,
}

async fn set(cx: Cx, args: SetArgs) -> Result<RulesResult> {
    match args.action {
        Action::Apply => apply(cx, args.layers).await,
        Action::Export => export(&cx, &args.output).await,
        Action::Show => Ok(RulesResult {
            description: Some(rules::DESCRIPTION),
            ..RulesResult::unchanged("Nothing was changed.")
        }),
    }
}

async fn export(cx: &Cx, output: &OutputArgs) -> Result<RulesResult> {
    let fusion = Fusion::acquire(cx).await?;
    fusion.state().await?.require_editor(&[Kind::Board])?;
    let current_rules = read_board_rules(&fusion).await?;
    let file = output
        .save_bytes(cx, "adom-rules.edru", current_rules.as_bytes())
        .await?;
    Ok(RulesResult {
        edru_file: file.output_path,
        ..RulesResult::unchanged("The board's rules are exported.")
    })
}

pub fn apply_verb() -> Verb {
    let summary = "Apply InstaPCB's limits to the open board. Its stack and net classes stay.";
    Verb::new(slow_spec("fusion_apply_instapcb_rules", summary), apply)
}

async fn apply(cx: Cx, layers: LayersArg) -> Result<RulesResult> {
    let fusion = Fusion::acquire(&cx).await?;
    let copper = Copper::of(&design::read_open(&fusion, &[Kind::Board]).await?);
    let layer_count = layers.check(&copper)?;
    if !INSTAPCB_LAYER_COUNTS.contains(&layer_count) {
        let message =
            format!("InstaPCB makes boards of 1, 2, 4 or 6 layers, and this has {layer_count}.");
        return Err(Error::new(Code::UNSUPPORTED, message));
    }

    let old_rules = read_board_rules(&fusion).await?;
    let new_rules = rules::with_instapcb_limits(&old_rules, layer_count)?;
    let result = replace_board_rules(&fusion, &old_rules, &new_rules).await?;
    Ok(RulesResult { description: Some(rules::DESCRIPTION), ..result })
}

pub fn load_verb() -> Verb {
    let summary = "Load an .edru or .dru into the open board, in place of all its rules.";
    let spec = slow_spec("fusion_load_design_rules", summary)
        .example(r#"{"filePath":"~/Downloads/fab.edru"}"#);
    Verb::new(spec, load)
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct LoadArgs {
    /// The .edru or .dru file, on the desktop.
    #[schemars(extend("aliases" = ["path"]))]
    file_path: ReadPath,
}

async fn load(cx: Cx, args: LoadArgs) -> Result<RulesResult> {
    let ReadPath(file) = args.file_path;
    // A file that cannot be examined is reported by `read_text` below.
    if let Ok(metadata) = file.metadata()
        && (!metadata.is_file() || metadata.len() > MAX_RULES_BYTES)
    {
        return Err(Error::new(Code::TOO_LARGE, "Design rules are a file of at most 16 MiB."));
    }
    let new_rules = read_text(&file).map_err(|cause| Error::io(file.display(), cause))?;

    let fusion = Fusion::acquire(&cx).await?;
    fusion.state().await?.require_editor(&[Kind::Board])?;
    let old_rules = read_board_rules(&fusion).await?;
    replace_board_rules(&fusion, &old_rules, &new_rules).await
}

/// Has Fusion save the open board's rules, and returns their text.
async fn read_board_rules(fusion: &Fusion) -> Result<String> {
    let staging = StagingFolder::new(&fusion.cx)?;
    let path = staging.path("saved.edru");
    fusion.eagle_command(&format!("DRC SAVE '{path}';")).await?;
    read_when_written(&path, SAVE_TIMEOUT, |file| Ok(read_text(file)?)).await
}

/// Loads `new_rules` into the open board, and keeps a copy of its rules before and after.
async fn replace_board_rules(
    fusion: &Fusion,
    old_rules: &str,
    new_rules: &str,
) -> Result<RulesResult> {
    let cx = &fusion.cx;
    let staging = StagingFolder::new(cx)?;
    let wanted_limits = rules::limits_in(new_rules);
    if wanted_limits.is_empty() {
        let message = "The rules state no clearances, so they are not an .edru or a .dru.";
        return Err(Error::new(Code::INVALID_FILE, message));
    }
    let stem = format!("adom-rules-{}", jiff::Timestamp::now().as_millisecond());
    let old_rules_file = keep_copy(cx, &format!("{stem}-before.edru"), old_rules).await?;

    let is_xml = new_rules.trim_start().starts_with('<');
    let path = staging.path(if is_xml { "new.edru" } else { "new.dru" });
    std::fs::write(&path, new_rules)?;
    // `SET CONFIRM NO` answers any question with No, so that no dialog opens. `SET CONFIRM OFF`
    // ends that.
    fusion
        .eagle_command(&format!("SET CONFIRM NO; DRC LOAD '{path}'; SET CONFIRM OFF;"))
        .await?;

    // Fusion does not say whether it loaded the rules, so they are read back.
    let loaded_rules = read_board_rules(fusion).await?;
    let loaded_limits = rules::limits_in(&loaded_rules);
    let has_every_limit = wanted_limits
        .iter()
        .all(|(name, limit)| loaded_limits.get(name) == Some(limit));
    if !has_every_limit {
        return Err(Error::new(Code::RULES_NOT_LOADED, "Fusion did not take the rules.")
            .with("previousRules", old_rules_file)
            .hint("The owner can load them in the DRC dialog."));
    }

    let edru_file = keep_copy(cx, &format!("{stem}.edru"), &loaded_rules).await?;
    let message = "The rules are in the open board, which is not saved.";
    let advice = Advice::new(message, STEPS_AFTER_CHANGE);
    Ok(RulesResult { description: None, edru_file, previous_rules: old_rules_file, advice })
}

/// Writes rules to the desktop's temp folder, and returns the file's path.
async fn keep_copy(cx: &Cx, name: &str, rules: &str) -> Result<Option<PathBuf>> {
    let file = OutputArgs::default().save_bytes(cx, name, rules.as_bytes()).await?;
    Ok(file.output_path)
}

fn read_text(file: &Path) -> std::io::Result<String> {
    adom_os::store::decode(&std::fs::read(file)?)
}
