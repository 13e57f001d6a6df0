//! Giving each format the input that it needs, and running the export.
//!
//! An *unfitted* part is one that the designer has marked as not to be put on the board. KiCad's
//! flag for that is "dnp", for "do not populate".

use std::path::{Path, PathBuf};

use adom_assembly::LeftOut;
use adom_bridge_sdk::{Code, Cx, Error, Result};
use schemars::JsonSchema;
use serde::Serialize;

use super::missing_models::{FinishedExport, MissingModels};
use super::options::Options;
use super::output::{move_to_top, output_name};
use crate::design::SavedDesign;
use crate::design::scratch_copy::{copy_board, copy_schematic};
use crate::fabrication::{Order, board_text_for, unfitted_symbols};
use crate::formats::FileKind;
use crate::formats::board::Board;
use crate::formats::schematic::Schematic;
use crate::installation::{Job, Kicad};
use crate::libraries::{PathVariables, need_to_read_models};
use crate::zones::FilledBoard;

/// The formats that a board's copper is made from. They need fresh zone fills.
const COPPER_FORMATS: [&str; 4] = ["gerber", "gerbers", "ipc2581", "odb"];
/// The formats that a board's parts are bought or placed from. They need the schematic's data.
const ASSEMBLY_FORMATS: [&str; 3] = ["pos", "ipc2581", "odb"];

/// What an export wrote.
pub struct ExportedFiles {
    /// The files' paths within the scratch folder.
    pub names: Vec<String>,
    pub omissions: Omissions,
}

/// What an export leaves out.
#[derive(Default, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Omissions {
    /// The references of the parts that are not listed, by reason.
    #[serde(skip_serializing_if = "LeftOut::is_empty")]
    left_out: LeftOut,
    /// The 3D models that were not found or cannot be used, each with the parts that lack it.
    #[serde(skip_serializing_if = "MissingModels::is_empty")]
    missing_models: MissingModels,
}

/// Exports `file` into the scratch folder. `source` says whether it is a board or a schematic.
pub async fn export(
    cx: &Cx,
    kicad: &Kicad,
    file: &Path,
    source: FileKind,
    format: &str,
    options: Options,
) -> Result<ExportedFiles> {
    let command_group = if source == FileKind::Board { "pcb" } else { "sch" };
    let job = Job::new(cx, kicad, &[command_group, "export", format]).await?;
    let options = options.with_defaults(&job.usage, source, format);

    // The output gets a folder of its own, to tell it from the other files in the scratch folder.
    let folder = cx.scratch().join("made");
    std::fs::create_dir(&folder)?;
    let output = folder.join(output_name(&job.usage, &options, format, file));

    let exporter = Exporter { cx, kicad, file, format, options, output };
    let omissions = if source != FileKind::Board {
        exporter.export_schematic(job).await?
    } else if ASSEMBLY_FORMATS.contains(&format) {
        exporter.export_assembly_data(job).await?
    } else {
        exporter.export_board(job).await?
    };

    let names = move_to_top(&folder, cx.scratch())?;
    if names.is_empty() {
        let message = "kicad-cli reported success but made no file.";
        return Err(Error::new(Code::KICAD_CLI_FAILED, message));
    }
    Ok(ExportedFiles { names, omissions })
}

struct Exporter<'a> {
    cx: &'a Cx,
    kicad: &'a Kicad,
    /// The owner's board or schematic.
    file: &'a Path,
    format: &'a str,
    options: Options,
    output: PathBuf,
}

impl Exporter<'_> {
    /// Returns whether the caller chose one of KiCad 10's assembly variants. A variant has flags
    /// and values of its own, which only KiCad reads.
    fn has_variant(&self) -> bool {
        self.options.has("variant")
    }

    /// Returns whether the bridge has to see to it that unfitted parts are left out.
    fn leaves_out_unfitted(&self) -> bool {
        self.options.is_on("exclude-dnp") && !self.has_variant()
    }

    async fn export_schematic(&self, mut job: Job<'_>) -> Result<Omissions> {
        let schematic = Schematic::read(self.cx, self.file).await?;
        let no_board = None;
        self.options.apply_to(&mut job, no_board)?;

        let mut omissions = Omissions::default();
        let mut input = self.file.to_owned();
        if self.leaves_out_unfitted() {
            let unfitted = unfitted_symbols(self.cx, self.kicad, &schematic).await?;
            omissions.left_out = unfitted.left_out;
            if !unfitted.ids_to_flag.is_empty() {
                input = copy_schematic(self.cx, &schematic, &unfitted.ids_to_flag)?;
            }
        }
        job.run(&input, &self.output).await?;
        Ok(omissions)
    }

    /// Exports from a copy of the board that has the schematic's dnp flags and part numbers.
    async fn export_assembly_data(&self, mut job: Job<'_>) -> Result<Omissions> {
        let design = SavedDesign::read(self.cx, self.file).await?;
        self.options.apply_to(&mut job, Some(&design.board))?;
        let order = Order::of(self.cx, self.kicad, &design).await?;

        let mut new_text = None;
        if !self.has_variant() {
            new_text = Some(board_text_for(&order, &design)?);
        }
        let copy = copy_board(self.cx, self.file, new_text).await?;
        if COPPER_FORMATS.contains(&self.format) && design.board.has_pours {
            let filled = FilledBoard::fill_copy(self.cx, self.kicad, self.file, copy).await?;
            filled.run(job, &self.output).await?;
        } else {
            job.run(&copy, &self.output).await?;
        }
        design.stamps.require_current()?;

        let mut omissions = Omissions::default();
        if self.leaves_out_unfitted() {
            omissions.left_out = order.unfitted();
        }
        Ok(omissions)
    }

    async fn export_board(&self, mut job: Job<'_>) -> Result<Omissions> {
        let board = Board::read(self.cx, self.file).await?;
        self.options.apply_to(&mut job, Some(&board))?;

        // New versions add 3D formats, so those are recognized by flags that only 3D exports take.
        // VRML is named too, in case its export has neither flag.
        let is_3d = job.usage.has_flag("no-dnp")
            || job.usage.has_flag("subst-models")
            || self.format == "vrml";
        if is_3d {
            return self.export_3d(job, &board).await;
        }

        if COPPER_FORMATS.contains(&self.format) {
            let filled = FilledBoard::prepare(self.cx, self.kicad, self.file, &board).await?;
            filled.run(job, &self.output).await?;
        } else {
            job.run(self.file, &self.output).await?;
        }
        Ok(Omissions::default())
    }

    async fn export_3d(&self, job: Job<'_>, board: &Board) -> Result<Omissions> {
        need_to_read_models(self.cx, self.kicad, self.file, board).await?;
        let process = job.run_unchecked(self.file, &self.output).await?;

        let finished = FinishedExport {
            board_file: self.file,
            format: self.format,
            options: &self.options,
            log: &format!("{}\n{}", process.stdout, process.stderr),
        };
        let variables = PathVariables::for_models(self.kicad, self.file);
        let missing_models = finished.missing_models(board, &variables);

        // For a model that it cannot use, KiCad 10 writes the rest and then reports failure.
        let lacks_only_models = self.output.is_file() && !missing_models.is_empty();
        if !lacks_only_models {
            process.require_success()?;
        }
        Ok(Omissions { missing_models, ..Omissions::default() })
    }
}
