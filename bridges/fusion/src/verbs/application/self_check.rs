//! `fusion_self_check` tests the add-in against the installed Fusion, and changes nothing.

use adom_bridge_sdk::{Cx, Nothing, Result, Verb};
use schemars::JsonSchema;
use serde::Serialize;

use crate::addin::Fusion;
use crate::addin::operations::{FindMissingApi, ListProjects};
use crate::application::windows;
use crate::verbs::spec::spec;

/// The classes of Fusion's API that the add-in uses, each with its members that are used.
const API_IN_USE: [(&str, &str); 11] = [
    (
        "core.Application",
        "activeDocument activeViewport data documents executeTextCommand fireCustomEvent \
         importManager isOffLine isStartupComplete",
    ),
    ("core.Data", "activeHub activeProject dataProjects findFileById"),
    ("core.DataFile", "deleteMe fileExtension parentFolder parentProject versionNumber"),
    ("core.DataFiles", "asArray"),
    ("core.DataFolders", "add asArray itemByName"),
    ("core.DataProjects", "asArray"),
    ("core.Document", "activate close dataFile isActive isModified isSaved products save saveAs"),
    (
        "core.ImportManager",
        "createFusionArchiveImportOptions createIGESImportOptions createSATImportOptions \
         createSMTImportOptions createSTEPImportOptions importToNewDocument",
    ),
    ("core.Viewport", "camera fit goHome refresh saveAsImageFile"),
    (
        "fusion.ExportManager",
        "createC3MFExportOptions createFusionArchiveExportOptions createIGESExportOptions \
         createOBJExportOptions createSATExportOptions createSMTExportOptions \
         createSTEPExportOptions createSTLExportOptions createUSDExportOptions execute",
    ),
    ("fusion.MeshBodies", "add"),
];

pub fn verb() -> Verb {
    let summary = "Try the add-in against this Fusion, by reading only.";
    Verb::new(spec("fusion_self_check", summary), run)
}

#[derive(Serialize, JsonSchema)]
struct Checked {
    /// Fusion's version.
    version: String,
    /// What does not work. It is empty if all is well.
    problems: Vec<String>,
}

async fn run(cx: Cx, _: Nothing) -> Result<Checked> {
    let fusion = Fusion::acquire(&cx).await?;
    let version = fusion.state().await?.version;

    let mut problems = Vec::new();
    for name in fusion.run(FindMissingApi { names: api_names() }).await? {
        problems.push(format!("its API has no {name}"));
    }
    // This command only prints the latest entry of Fusion's log, so it is harmless to try.
    if let Err(error) = fusion.text_command("Diagnostics.RecentOperations 1").await {
        problems.push(format!("text commands fail ({})", error.message));
    }
    if let Err(error) = fusion.run(ListProjects {}).await {
        problems.push(format!("cloud projects cannot be listed ({})", error.message));
    }
    if !windows::has_main(&cx).await {
        problems.push("its main window is not found".into());
    }
    Ok(Checked { version, problems })
}

/// Returns the full name of each member in [`API_IN_USE`], such as `core.Viewport.fit`.
fn api_names() -> Vec<String> {
    let mut names = Vec::new();
    for (class, members) in API_IN_USE {
        names.extend(members.split(' ').map(|member| format!("{class}.{member}")));
    }
    names
}
