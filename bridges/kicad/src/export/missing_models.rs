//! Finding the 3D models that an export could not include. `kicad-cli` succeeds without them.

use std::collections::BTreeMap;
use std::path::Path;

use adom_os::wildcard::Wildcard;

use super::options::Options;
use crate::formats::board::{Board, Part};
use crate::formats::files::has_extension;
use crate::libraries::PathVariables;

/// The formats that hold solids, and so cannot include a model that is only a mesh.
const SOLID_FORMATS: [&str; 4] = ["step", "stpz", "brep", "xao"];
const MESH_EXTENSIONS: [&str; 2] = ["wrl", "wrz"];
/// In place of a mesh, KiCad can use a solid beside it that has one of these extensions.
const SOLID_EXTENSIONS: [&str; 9] =
    ["step", "stp", "STEP", "STP", "Step", "Stp", "stpz", "igs", "iges"];

/// The references of the parts that lack a model, by the model's path as the board writes it.
pub type MissingModels = BTreeMap<String, Vec<String>>;

/// A 3D export that has been run.
pub struct FinishedExport<'a> {
    pub board_file: &'a Path,
    pub format: &'a str,
    pub options: &'a Options,
    /// Everything that `kicad-cli` printed.
    pub log: &'a str,
}

impl FinishedExport<'_> {
    /// Returns the models that the options asked for and the export lacks.
    pub fn missing_models(&self, board: &Board, variables: &PathVariables) -> MissingModels {
        let filter = self.options.text("component-filter").unwrap_or_else(|| "*".into());
        let patterns: Vec<_> = filter
            .split(',')
            .map(|pattern| Wildcard::new(pattern.trim()))
            .collect();

        let mut parts_by_model = MissingModels::new();
        for part in &board.parts {
            let passes_filter = patterns.iter().any(|pattern| pattern.matches(&part.reference));
            if !passes_filter || self.excludes(part) {
                continue;
            }
            for model in &part.visible_models {
                parts_by_model
                    .entry(model.clone())
                    .or_default()
                    .push(part.reference.clone());
            }
        }
        parts_by_model.retain(|model, _| {
            let file = variables.expand(model, self.board_file);
            self.lacks(model, &file)
        });
        parts_by_model
    }

    /// Returns whether one of the switches leaves this part out.
    fn excludes(&self, part: &Part) -> bool {
        let has_mounting_type = part.has_attribute("smd") || part.has_attribute("through_hole");

        let excludes_all = self.options.is_on("board-only") || self.options.is_on("no-components");
        let excludes_as_dnp = self.options.is_on("no-dnp") && part.is_dnp();
        let excludes_as_unspecified = self.options.is_on("no-unspecified") && !has_mounting_type;
        excludes_all || excludes_as_dnp || excludes_as_unspecified
    }

    /// Returns whether the export lacks a model. `model` is its path as written, and `file` is that
    /// path with its variables expanded.
    fn lacks(&self, model: &str, file: &Path) -> bool {
        // The VRML export alone prints nothing about missing models, so the disk is checked.
        if self.format == "vrml" {
            let is_embedded = model.starts_with("kicad-embed://");
            return !is_embedded && !file.is_file();
        }
        if self.log_mentions(model, file) {
            return true;
        }

        let is_unusable_mesh =
            SOLID_FORMATS.contains(&self.format) && has_extension(file, &MESH_EXTENSIONS);
        let has_substitute = self.options.is_on("subst-models")
            && SOLID_EXTENSIONS
                .iter()
                .any(|extension| file.with_extension(extension).is_file());
        is_unusable_mesh && !has_substitute
    }

    /// Returns whether the log names a model, which it does only if the model could not be used.
    /// The words around the name are in the owner's language.
    fn log_mentions(&self, model: &str, file: &Path) -> bool {
        let as_written = format!(" {model}");
        let expanded = file.to_string_lossy();
        self.log
            .lines()
            .any(|line| line.trim_end().ends_with(&as_written) || line.contains(expanded.as_ref()))
    }
}
