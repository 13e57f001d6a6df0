//! The 3D models that an export could not hold. kicad-cli succeeds without them.

use std::collections::BTreeMap;
use std::path::Path;

use crate::board::Part;
use crate::installed::Kicad;
use crate::libraries::Variables;
use crate::libraries::contents::has_ending;

/// These hold solids, so they can take no model that is only a mesh.
const SOLID_FORMATS: [&str; 4] = ["step", "stpz", "brep", "xao"];
/// KiCad can use one of these that lies beside a mesh of the same name.
const SOLID_ENDINGS: [&str; 9] =
    ["step", "stp", "STEP", "STP", "Step", "Stp", "stpz", "igs", "iges"];

/// One 3D export that has been made.
pub struct Export<'a> {
    pub kicad: &'a Kicad,
    pub board: &'a Path,
    pub format: &'a str,
    pub substitutes_solids: bool,
    /// What kicad-cli printed.
    pub log: &'a str,
}

impl Export<'_> {
    /// The references of the parts that lack a model, by that model's name in the board.
    pub fn missing<'p>(
        &self,
        parts: impl Iterator<Item = &'p Part>,
    ) -> BTreeMap<String, Vec<String>> {
        let mut users = BTreeMap::<String, Vec<String>>::new();
        for part in parts {
            for model in &part.models {
                users.entry(model.clone()).or_default().push(part.reference.clone());
            }
        }
        let variables = Variables::for_models(self.kicad, self.board);
        users.retain(|model, _| self.lacks(model, &variables.expand(model, self.board)));
        users
    }

    fn lacks(&self, model: &str, file: &Path) -> bool {
        let is_embedded = model.starts_with("kicad-embed://");
        // That exporter alone reports nothing.
        if self.format == "vrml" {
            return !is_embedded && !file.is_file();
        }
        // The log is in the owner's language, but names a file only when it is not found or cannot be read.
        let resolved = file.to_string_lossy();
        let names_it = |line: &str| {
            line.trim_end().ends_with(&format!(" {model}")) || line.contains(&*resolved)
        };
        if self.log.lines().any(names_it) {
            return true;
        }
        let has_solid = SOLID_ENDINGS
            .iter()
            .any(|ending| file.with_extension(ending).is_file());
        let is_only_a_mesh =
            has_ending(file, &["wrl", "wrz"]) && !(self.substitutes_solids && has_solid);
        is_only_a_mesh && SOLID_FORMATS.contains(&self.format)
    }
}
