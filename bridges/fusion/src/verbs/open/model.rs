//! `fusion_import_step` imports a 3D model, in STEP or another format.

use std::path::Path;

use adom_bridge_sdk::{Cx, Error, ReadPath, Result, Verb};

use super::outcome::{OpenArgs, Opened, with_pictures};
use crate::addin::Fusion;
use crate::addin::operations::{ImportMesh, ImportSolid};
use crate::addin::state::State;
use crate::verbs::spec::opening_spec;

pub fn verb() -> Verb {
    let summary = "Import a STEP, IGES, SAT, SMT, F3D, STL, OBJ or 3MF file as a new document.";
    let spec = opening_spec("fusion_import_step", summary)
        .example(r#"{"filePath":"~/Downloads/case.step"}"#);
    Verb::new(spec, run)
}

enum ModelFormat {
    /// A solid format, with its name in Fusion's API.
    Solid(&'static str),
    Mesh,
}

impl ModelFormat {
    fn of(file: &Path) -> Result<Self> {
        let extension = file.extension().unwrap_or_default().to_string_lossy().to_lowercase();
        match extension.as_str() {
            "step" | "stp" => Ok(Self::Solid("STEP")),
            "iges" | "igs" => Ok(Self::Solid("IGES")),
            "sat" => Ok(Self::Solid("SAT")),
            "smt" => Ok(Self::Solid("SMT")),
            "f3d" => Ok(Self::Solid("FusionArchive")),
            "stl" | "obj" | "3mf" => Ok(Self::Mesh),
            _ => Err(Error::invalid("Fusion imports STEP, IGES, SAT, SMT, F3D, STL, OBJ and 3MF.")
                .hint("For an .f3z, use fusion_aps_upload.")),
        }
    }
}

async fn run(cx: Cx, args: OpenArgs) -> Result<Opened> {
    let ReadPath(file) = args.file_path;
    // This only checks that the file is there, before Fusion is asked.
    file.metadata().map_err(|cause| Error::io(file.display(), cause))?;
    let format = ModelFormat::of(&file)?;

    let fusion = Fusion::acquire(&cx).await?;
    let outcome = import(&fusion, &file, format).await;
    with_pictures(&cx, outcome).await
}

async fn import(fusion: &Fusion, file: &Path, format: ModelFormat) -> Result<Option<State>> {
    let path = file.to_string_lossy().into_owned();
    match format {
        ModelFormat::Solid(format) => fusion.run(ImportSolid { format, path }).await?,
        ModelFormat::Mesh => fusion.run(ImportMesh { path }).await?,
    }
    fusion.wait_until_idle().await
}
