//! Design rules and Gerbers, for the board that is open.

use std::path::{Path, PathBuf};
use std::time::Duration;

use adom_bridge_sdk::{Code, Cx, Destination, Error, ReadPath, Result, Transfer, Verb, WritePath};
use adom_eagle::board::{Board, vias};
use adom_eagle::layers::Copper;
use adom_eagle::{Kind, Source};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Advice, plain_name, spec};
use crate::addin::Fusion;
use crate::design::open_in;
use crate::output::{Output, temp_folder};
use crate::rules::{self, DESCRIPTION};
use crate::stage::{Stage, once_written};

const SAVING: Duration = Duration::from_secs(15);
const PLOTTING: Duration = Duration::from_secs(120);
const AFTER_RULES: &[&str] = &[r#"fusion_electron_run {"command":"DRC"}"#, "fusion_export_gerbers"];

pub fn verbs() -> Vec<Verb> {
    let spec = |name, summary| {
        spec(name, summary)
            .changes()
            .transfer(Transfer::Optional)
            .timeout(320)
    };
    vec![
        Verb::new(
            spec(
                "set_design_rules",
                "Apply InstaPCB's limits to the open board, show them, or export the board's own rules.",
            ),
            set_rules,
        ),
        Verb::new(
            spec(
                "apply_instapcb_rules",
                "Apply InstaPCB's limits to the open board. Its stack and net classes stay.",
            ),
            |cx, Applying { layers }| apply(cx, layers),
        ),
        Verb::new(
            spec(
                "load_design_rules",
                "Load an .edru or .dru into the open board, in place of all its rules.",
            )
            .example(r#"{"filePath":"~/Downloads/fab.edru"}"#),
            load_rules,
        ),
        Verb::new(
            spec("export_gerbers", "Write the open board's Gerber and drill files as a ZIP.")
                .example(r#"{"saveTo":"fab"}"#),
            gerbers,
        ),
    ]
}

#[derive(Clone, Deserialize, JsonSchema)]
#[serde(untagged)]
enum Layers {
    Count(usize),
    Word(String),
}

/// Files or rules for another stack than the board's would be wrong.
fn require_count(given: Option<Layers>, copper: &Copper) -> Result<usize> {
    let (count, asked) = (
        copper.stack.len(),
        given.map(|given| match given {
            Layers::Count(count) => count.to_string(),
            Layers::Word(word) => word,
        }),
    );
    match asked.filter(|asked| asked != "auto" && *asked != count.to_string()) {
        Some(asked) => Err(Error::new(
            Code::LAYER_COUNT_MISMATCH,
            format!("The board has {count} copper layers, not {asked}."),
        )
        .hint("Leave `layers` out.")),
        None => Ok(count),
    }
}

#[derive(Deserialize, JsonSchema)]
struct Applying {
    /// auto, or the count that the board must have.
    layers: Option<Layers>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Action {
    #[default]
    Apply,
    Export,
    Show,
}

#[derive(Deserialize, JsonSchema)]
struct Setting {
    #[serde(default)]
    action: Action,
    #[serde(flatten)]
    applying: Applying,
    #[serde(flatten)]
    output: Output,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Rules {
    #[serde(skip_serializing_if = "Option::is_none")]
    description: Option<&'static str>,
    /// On the desktop: the board's rules as they now are.
    #[serde(skip_serializing_if = "Option::is_none")]
    edru_file: Option<PathBuf>,
    /// On the desktop: as they were, for fusion_load_design_rules.
    #[serde(skip_serializing_if = "Option::is_none")]
    previous_rules: Option<PathBuf>,
    #[serde(flatten)]
    advice: Advice,
}

async fn saved_rules(fusion: &Fusion) -> Result<String> {
    let stage = Stage::new(&fusion.cx)?;
    let path = stage.path("saved.edru");
    fusion.electron(&format!("DRC SAVE '{path}';")).await?;
    once_written(&path, SAVING, |file| Ok(adom_os::store::decode(&std::fs::read(file)?)?)).await
}

/// Fusion does not say whether they were loaded, so they are read back.
async fn replace_rules(fusion: &Fusion, old: &str, new: &str, ending: &str) -> Result<Rules> {
    let (cx, stage, stamp) =
        (&fusion.cx, Stage::new(&fusion.cx)?, jiff::Timestamp::now().as_millisecond());
    let (path, wanted) = (stage.path(&format!("new.{ending}")), rules::limits_in(new));
    if wanted.is_empty() {
        return Err(Error::new(
            Code::INVALID_FILE,
            "The rules state no clearances, so they are not an .edru or a .dru.",
        ));
    }
    let previous_rules = Output::default()
        .write(cx, &format!("adom-rules-{stamp}-before.edru"), old.as_bytes())
        .await?
        .output_path;
    std::fs::write(&path, new)?;
    fusion
        .electron_answering("NO", &format!("DRC LOAD '{path}';"))
        .await?;
    let now = saved_rules(fusion).await?;
    if wanted
        .iter()
        .any(|(name, limit)| rules::limits_in(&now).get(name) != Some(limit))
    {
        let error = Error::new(Code::RULES_NOT_LOADED, "Fusion did not take the rules.")
            .with("previousRules", previous_rules);
        return Err(error.hint("The owner can load them in the DRC dialog."));
    }
    let edru_file = Output::default()
        .write(cx, &format!("adom-rules-{stamp}.edru"), now.as_bytes())
        .await?
        .output_path;
    Ok(Rules {
        description: None,
        edru_file,
        previous_rules,
        advice: Advice::new(
            "The rules are in the open board, which is not saved.".into(),
            AFTER_RULES,
        ),
    })
}

async fn apply(cx: Cx, layers: Option<Layers>) -> Result<Rules> {
    let fusion = Fusion::take(&cx).await?;
    let count = require_count(layers, &Copper::of(&open_in(&fusion, &[Kind::Board]).await?))?;
    if ![1, 2, 4, 6].contains(&count) {
        return Err(Error::new(
            Code::UNSUPPORTED,
            format!("InstaPCB makes boards of 1, 2, 4 or 6 layers, and this has {count}."),
        ));
    }
    let old = saved_rules(&fusion).await?;
    Ok(Rules {
        description: Some(DESCRIPTION),
        ..replace_rules(&fusion, &old, &rules::with_our_limits(&old, count)?, "edru").await?
    })
}

async fn set_rules(cx: Cx, Setting { action, applying, output }: Setting) -> Result<Rules> {
    let told = |description, edru_file, message: &str| Rules {
        description,
        edru_file,
        previous_rules: None,
        advice: Advice::new(message.into(), &["fusion_apply_instapcb_rules"]),
    };
    match action {
        Action::Apply => apply(cx, applying.layers).await,
        Action::Show => Ok(told(Some(DESCRIPTION), None, "Nothing was changed.")),
        Action::Export => {
            let fusion = Fusion::take(&cx).await?;
            fusion.state().await?.require_editor(&[Kind::Board])?;
            let saved = output
                .write(&cx, "adom-rules.edru", saved_rules(&fusion).await?.as_bytes())
                .await?;
            Ok(told(None, saved.output_path, "The board's rules are exported."))
        }
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Loading {
    #[schemars(extend("aliases" = ["path"]))]
    file_path: ReadPath,
}

async fn load_rules(cx: Cx, Loading { file_path: ReadPath(file) }: Loading) -> Result<Rules> {
    if file
        .metadata()
        .is_ok_and(|found| !found.is_file() || found.len() > 16 << 20)
    {
        return Err(Error::new(Code::TOO_LARGE, "Design rules are a file of at most 16 MiB."));
    }
    let new = std::fs::read(&file)
        .and_then(|bytes| adom_os::store::decode(&bytes))
        .map_err(|cause| Error::io(file.display(), cause))?;
    let fusion = Fusion::take(&cx).await?;
    fusion.state().await?.require_editor(&[Kind::Board])?;
    replace_rules(
        &fusion,
        &saved_rules(&fusion).await?,
        &new,
        if new.trim_start().starts_with('<') {
            "edru"
        } else {
            "dru"
        },
    )
    .await
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Plotting {
    /// A folder on the desktop. With neither this nor saveTo, adom-gerbers in its temp folder.
    output_dir: Option<WritePath>,
    /// The start of the ZIP's name. Default: the document's.
    board_name: Option<String>,
    /// Go on although the board has unsaved changes, when Fusion may plot its last saved version.
    #[serde(default)]
    allow_unsaved: bool,
    #[serde(flatten)]
    applying: Applying,
    #[serde(flatten)]
    destination: Destination,
}

#[derive(Serialize, JsonSchema)]
struct Member {
    name: String,
    size: u64,
    #[serde(skip)]
    has_lines: bool,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Plotted {
    #[serde(skip_serializing_if = "Option::is_none")]
    zip_path: Option<PathBuf>,
    #[serde(rename = "zipSizeKB")]
    zip_size_kb: u64,
    /// In the ZIP. With saveTo, `files` is the ZIP itself.
    #[serde(rename = "files")]
    members: Vec<Member>,
    layer_count: usize,
    #[serde(flatten)]
    advice: Advice,
}

fn members(archive: &Path) -> Result<Vec<Member>> {
    let mut archive =
        zip::ZipArchive::new(std::fs::File::open(archive)?).map_err(Error::internal)?;
    let count = archive.len();
    let member = |index| {
        let entry = archive.by_index(index).map_err(Error::internal)?;
        let (name, size) = (entry.name().map_err(Error::internal)?.into(), entry.size());
        Ok(Member {
            name,
            size,
            has_lines: std::io::read_to_string(entry).is_ok_and(|text| text.contains("D01")),
        })
    };
    (0..count).map(member).collect()
}

/// A missing or blank layer would be found out only when the boards arrive.
fn require_whole(members: &[Member], source: &Source) -> Result<()> {
    let board = Board::of(source)?;
    let is_routed = |layer| {
        board
            .signals()
            .iter()
            .flat_map(|signal| signal.each("wire"))
            .any(|wire| board.copper.layer_of(wire) == layer)
    };
    let copper = rules::copper_endings(&board.copper)
        .into_iter()
        .zip(board.copper.numbers().into_iter().map(is_routed));
    let others = ["GKO", "GTS", "GBS", "GTP", "GBP", "GTO", "GBO", "XLN"]
        .map(|ending| (ending.to_owned(), ending == "GKO"));
    let is_there = |(ending, needs_lines): &(String, bool)| {
        members.iter().any(|file| {
            file.name.to_uppercase().ends_with(&format!(".{ending}"))
                && file.size > 0
                && (file.has_lines || !needs_lines)
        })
    };
    match &Vec::from_iter(copper.chain(others).filter(|wanted| !is_there(wanted)).map(|(ending, _)| ending))[..] {
        [] => Ok(()),
        lacking => Err(Error::new(Code::EXPORT_FAILED, format!("Fusion's ZIP lacks {}, or has them blank, so it was not kept.", lacking.join(", ")))
            .hint("A board needs an outline on layer 20. Otherwise the owner can use Manufacturing > CAM Processor.")),
    }
}

async fn gerbers(
    cx: Cx,
    Plotting { output_dir, board_name, allow_unsaved, applying, destination }: Plotting,
) -> Result<Plotted> {
    let (fusion, stage) = (Fusion::take(&cx).await?, Stage::new(&cx)?);
    let source = open_in(&fusion, &[Kind::Board]).await?;
    let copper = Copper::of(&source);
    let layer_count = require_count(applying.layers, &copper)?;
    if source
        .body()
        .list("signals")
        .iter()
        .flat_map(vias)
        .any(|(via, ..)| copper.span(via.word("extent")).len() < layer_count)
    {
        return Err(Error::new(
            Code::UNSUPPORTED,
            "The board has blind or buried vias, which need drill files of their own.",
        )
        .hint("The owner can use Manufacturing > CAM Processor."));
    }
    let document = fusion.state().await?.active()?.clone();
    if document.is_saved && document.is_modified && !allow_unsaved {
        let error = Error::new(
            Code::UNSAVED_CHANGES,
            "The board has unsaved changes, and Fusion may plot its last saved version.",
        );
        return Err(error.hint("Have it saved first."));
    }
    let [archive, job] = ["gerbers.zip", "job.cam"].map(|name| stage.path(name));
    std::fs::write(&job, format!("{:#}", rules::cam_job(&copper)))?;
    fusion
        .electron_answering("YES", &format!("MANUFACTURING EXPORT '{archive}' '{job}';"))
        .await?;
    let members = once_written(&archive, PLOTTING, members).await?;
    require_whole(&members, &source)?;

    let name = format!("{}_gerbers.zip", plain_name(&board_name.unwrap_or(document.name)));
    let size = std::fs::copy(&archive, cx.scratch().join(&name))?;
    let folder = output_dir.or(destination
        .save_to
        .is_none()
        .then(|| WritePath(temp_folder().join("adom-gerbers"))));
    Ok(Plotted {
        zip_path: destination
            .put_all(&cx, vec![name], folder.as_ref())
            .await?
            .written
            .pop(),
        zip_size_kb: size.div_ceil(1024),
        members,
        layer_count,
        advice: Advice::new(
            format!(
                "Gerber and drill files for {layer_count} layers. They were not checked against the design rules."
            ),
            &["fusion_export_bom", "fusion_export_cpl"],
        ),
    })
}
