//! Expanding variables such as `${KICAD9_SYMBOL_DIR}` in the paths of libraries and 3D models.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use crate::formats::files::folder_of;
use crate::formats::project::Project;
use crate::installation::{COMMON_SETTINGS, Kicad};

/// The variable that stands for the project's folder.
const PROJECT_FOLDER: &str = "KIPRJMOD";
/// What KiCad 5 called the folder of the stock 3D models.
const LEGACY_MODEL_FOLDER: &str = "KISYS3DMOD";

/// The variables that KiCad knows in a path.
pub struct PathVariables<'a> {
    kicad: &'a Kicad,
    /// The variables that the owner has defined.
    defined: HashMap<String, String>,
    project_folder: Option<PathBuf>,
}

impl<'a> PathVariables<'a> {
    /// Returns the variables that apply in a library table.
    pub fn new(kicad: &'a Kicad, project_folder: Option<&Path>) -> Self {
        Self {
            kicad,
            defined: kicad.setting(COMMON_SETTINGS, "/environment/vars"),
            project_folder: project_folder.map(Path::to_owned),
        }
    }

    /// Returns the variables that apply to a board's 3D models. They include the project's text
    /// variables.
    pub fn for_models(kicad: &'a Kicad, board: &Path) -> Self {
        let mut variables = Self::new(kicad, board.parent());
        variables.defined.extend(Project::beside(board).text_variables);
        variables
    }

    /// Returns the folders that the owner's variables stand for.
    pub(super) fn defined_folders(&self) -> impl Iterator<Item = PathBuf> {
        self.defined.values().map(PathBuf::from)
    }

    /// Expands the variables in `path`, which was read from the file `source`. A relative path is
    /// taken from that file's folder. An unknown variable stays as it is written.
    pub fn expand(&self, path: &str, source: &Path) -> PathBuf {
        let mut pieces = path.split('$');
        let mut expanded = pieces.next().unwrap_or_default().to_owned();
        for after_dollar in pieces {
            match self.expand_leading_variable(after_dollar) {
                Some(text) => expanded.push_str(&text),
                None => expanded.extend(["$", after_dollar]),
            }
        }

        let absolute = folder_of(source).join(expanded.replace('\\', "/"));
        // This removes doubled separators, and gives each the system's own form.
        absolute.components().collect()
    }

    /// Replaces the `{NAME}` or `(NAME)` that `text` starts with, if it is a known variable.
    fn expand_leading_variable(&self, text: &str) -> Option<String> {
        let after_bracket = text.strip_prefix(['{', '('])?;
        let (name, rest) = after_bracket.split_once(['}', ')'])?;
        let value = self.value_of(name)?;
        Some(format!("{}{rest}", value.to_string_lossy()))
    }

    fn value_of(&self, mut name: &str) -> Option<PathBuf> {
        if name == PROJECT_FOLDER && self.project_folder.is_some() {
            return self.project_folder.clone();
        }
        if name == LEGACY_MODEL_FOLDER && !self.defined.contains_key(name) {
            // Unless the owner has defined the old name, it means the same as the present one.
            name = "KICAD_3DMODEL_DIR";
        }
        if let Some(folder) = folder_from_environment(name) {
            return Some(folder);
        }
        match self.defined.get(name) {
            Some(value) => Some(value.into()),
            None => self.built_in(name),
        }
    }

    /// Returns the value of a variable that KiCad defines itself. KiCad treats an older version's
    /// name, such as `KICAD7_SYMBOL_DIR`, as its own.
    fn built_in(&self, name: &str) -> Option<PathBuf> {
        let suffix = name
            .strip_prefix("KICAD")?
            .trim_start_matches(|c: char| c.is_ascii_digit());
        match suffix {
            "_SYMBOL_DIR" => Some(self.kicad.stock_folder().join("symbols")),
            "_FOOTPRINT_DIR" => Some(self.kicad.stock_folder().join("footprints")),
            "_3DMODEL_DIR" => Some(self.kicad.stock_folder().join("3dmodels")),
            "_TEMPLATE_DIR" => Some(self.kicad.stock_folder().join("template")),
            "_3RD_PARTY" => Some(self.kicad.documents_folder().join("3rdparty")),
            _ => None,
        }
    }
}

/// Returns an environment variable only if it names a folder. Any other variable could hold a
/// secret, and a project's library table could reveal that secret by using the variable in a path.
fn folder_from_environment(name: &str) -> Option<PathBuf> {
    let value = PathBuf::from(std::env::var_os(name)?);
    let is_folder = value.is_absolute() && value.is_dir();
    if is_folder { Some(value) } else { None }
}
