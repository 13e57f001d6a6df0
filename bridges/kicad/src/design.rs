//! From `path`, or from what is open, to a design's files.

use std::path::{Path, PathBuf};

use adom_bridge_sdk::{Code, Cx, Error, ReadPath, Result};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::editors;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    Project,
    Board,
    Schematic,
}

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
pub struct Which {
    /// A project, its folder, a board or a schematic. Default: the one that is open in KiCad.
    #[schemars(extend("aliases" = ["filePath"]))]
    pub path: Option<ReadPath>,
}

/// The file that was named. The others share its stem.
#[derive(Clone, Debug)]
pub struct Design(PathBuf);

impl Kind {
    pub fn ending(self) -> &'static str {
        match self {
            Self::Project => "kicad_pro",
            Self::Board => "kicad_pcb",
            Self::Schematic => "kicad_sch",
        }
    }

    pub fn of(path: &Path) -> Option<Self> {
        let ending = path.extension()?;
        [Self::Project, Self::Board, Self::Schematic]
            .into_iter()
            .find(|kind| ending.eq_ignore_ascii_case(kind.ending()))
    }
}

/// What is needed of a `.kicad_pro`.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Project {
    pub text_variables: std::collections::BTreeMap<String, String>,
    pub schematic: Roots,
}

/// From KiCad 10, a project may have several top sheets.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Roots {
    pub top_level_sheets: Vec<Root>,
}

#[derive(Deserialize)]
pub struct Root {
    pub name: String,
    pub filename: String,
}

/// Empty if the file has none beside it that can be read.
pub fn project_of(file: &Path) -> Project {
    let text = crate::sexpr::read(&file.with_extension(Kind::Project.ending())).unwrap_or_default();
    serde_json::from_str(text.trim_start_matches('\u{feff}')).unwrap_or_default()
}

/// The root sheet of a board's schematic. From KiCad 10 it need not have the project's name.
pub fn schematic_beside(board: &Path) -> Option<PathBuf> {
    let namesake = board.with_extension(Kind::Schematic.ending());
    let listed = project_of(board).schematic.top_level_sheets.into_iter();
    let listed = listed.map(|root| board.with_file_name("").join(root.filename));
    [namesake].into_iter().chain(listed).find(|file| file.is_file())
}

pub fn stem(path: &Path) -> String {
    path.file_stem().unwrap_or_default().to_string_lossy().into_owned()
}

/// By name. A Mac leaves `._` files on other disks, and KiCad `_autosave-` ones.
pub fn files_in(folder: &Path) -> Vec<PathBuf> {
    let entries = folder
        .read_dir()
        .into_iter()
        .flatten()
        .flatten()
        .map(|entry| entry.path());
    let mut files: Vec<_> = entries
        .filter(|path| !["._", "_autosave-"].iter().any(|start| stem(path).starts_with(start)))
        .collect();
    files.sort();
    files
}

impl Which {
    pub async fn find(&self, cx: &Cx) -> Result<Design> {
        match &self.path {
            Some(ReadPath(path)) => Design::at(path),
            None => editors::open_design(cx).await.map(Design),
        }
    }

    pub async fn file(&self, cx: &Cx, kind: Kind) -> Result<PathBuf> {
        self.find(cx).await?.file(cx, kind).await
    }
}

impl Design {
    fn at(path: &Path) -> Result<Self> {
        if !path
            .metadata()
            .map_err(|cause| Error::io(path.display(), cause))?
            .is_dir()
        {
            return Kind::of(path).map(|_| Self(path.into())).ok_or_else(|| {
                Error::invalid(format!("{} is not a .kicad_pro, .kicad_pcb or .kicad_sch.", path.display()))
                    .hint("KiCad converts an older project when the owner opens and saves it. fusion_board_info reads EAGLE files.")
            });
        }
        let files = files_in(path);
        let of = |kind| Vec::from_iter(files.iter().filter(|file| Kind::of(file) == Some(kind)));
        let found = [Kind::Project, Kind::Board, Kind::Schematic]
            .map(of)
            .into_iter()
            .find(|found| !found.is_empty());
        match &found.unwrap_or_default()[..] {
            [one] => Ok(Self((*one).clone())),
            [] => Err(Error::new(
                Code::NOT_FOUND,
                format!("{} holds no KiCad design.", path.display()),
            )),
            several => Err(Error::invalid("The folder holds several designs; name one.")
                .with("designs", &several[..several.len().min(20)])),
        }
    }

    pub fn kind(&self) -> Option<Kind> {
        Kind::of(&self.0)
    }

    /// Whether or not it is there, or may be read.
    pub fn place(&self, kind: Kind) -> PathBuf {
        if self.kind() == Some(kind) {
            self.0.clone()
        } else {
            self.0.with_extension(kind.ending())
        }
    }

    pub async fn file(&self, cx: &Cx, kind: Kind) -> Result<PathBuf> {
        let path = cx.need_to_read(&self.place(kind)).await?;
        if !path.is_file() {
            return Err(Error::new(
                Code::NOT_FOUND,
                format!("The design has no {}.", path.display()),
            ));
        }
        Ok(path)
    }
}
