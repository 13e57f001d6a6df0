//! Following a schematic from its root through all of its sheets.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use adom_assembly::natural_order;
use adom_bridge_sdk::{Code, Cx, Error, Result};
use adom_log::LogError;

use super::model::{Schematic, Sheet};
use super::parse::MAX_SHEETS;
use crate::formats::files::folder_of;
use crate::formats::project::Project;

/// Whether the caller needs permission to read each sheet's file. A sheet can name any path.
#[derive(Clone, Copy)]
enum Permission {
    Required,
    /// Nothing that is in the files will be passed on to the caller.
    NotRequired,
}

impl Schematic {
    /// Reads the schematic whose root sheet is `root`, with permission for every other sheet.
    pub async fn read(cx: &Cx, root: &Path) -> Result<Self> {
        Self::read_sheets(cx, root, Permission::Required).await
    }

    /// Returns only the files of a schematic's sheets, which are none if it cannot be read.
    pub async fn sheet_files(cx: &Cx, root: &Path) -> Vec<PathBuf> {
        let schematic = Self::read_sheets(cx, root, Permission::NotRequired).await;
        match schematic.or_debug("cannot list a schematic's sheets") {
            Some(schematic) => schematic.sheets.into_iter().map(|sheet| sheet.file).collect(),
            None => Vec::new(),
        }
    }

    /// Fails for a schematic of which `kicad-cli` would load only a part. It silently skips a sheet
    /// whose file name uses a variable.
    pub async fn require_loadable_by_cli(cx: &Cx, root: &Path) -> Result<()> {
        // A schematic that cannot be read at all is left for `kicad-cli` to report.
        let Ok(schematic) = Self::read_sheets(cx, root, Permission::NotRequired).await else {
            return Ok(());
        };
        let Some(sheet) = schematic.sheet_with_variable else { return Ok(()) };

        let message = format!(
            "kicad-cli would leave out the sheet {sheet}, whose file name uses a variable."
        );
        Err(Error::new(Code::KICAD_UNSUPPORTED, message)
            .hint("Give that sheet's Sheetfile as a relative path."))
    }

    async fn read_sheets(cx: &Cx, root: &Path, permission: Permission) -> Result<Self> {
        let mut schematic = Self { sheets: top_sheets(root), ..Self::default() };
        // Getting permission resolves a path's links. This holds the result for each path.
        let mut resolved_paths = HashMap::from([(root.to_owned(), root.to_owned())]);

        // Parsing a sheet appends its children, so the list grows during the loop.
        let mut index = 0;
        while let Some(sheet) = schematic.sheets.get_mut(index) {
            if !resolved_paths.contains_key(&sheet.file) {
                let resolved = match permission {
                    Permission::Required => cx.need_to_read(&sheet.file).await?,
                    Permission::NotRequired => sheet.file.clone(),
                };
                resolved_paths.insert(sheet.file.clone(), resolved);
            }
            sheet.file = resolved_paths[&sheet.file].clone();

            // The schematic moves to the blocking thread, which hands it back afterwards.
            let parsing = cx.blocking(move |_| {
                schematic.parse_sheet(index)?;
                Ok(schematic)
            });
            schematic = parsing.await?;
            index += 1;
        }

        schematic
            .symbols
            .sort_by(|left, right| natural_order(&left.reference, &right.reference));
        Ok(schematic)
    }
}

/// Returns the root sheet, followed by any other top sheets that the project lists.
fn top_sheets(root: &Path) -> Vec<Sheet> {
    let root_sheet = Sheet {
        path: "/".into(),
        page: "1".into(),
        file: root.into(),
        ..Sheet::default()
    };

    let mut sheets = vec![root_sheet];
    let listed_sheets = Project::beside(root).schematic.top_level_sheets;
    for listed in listed_sheets.into_iter().take(MAX_SHEETS) {
        let file = folder_of(root).join(listed.filename);
        if file != root {
            sheets.push(Sheet { path: format!("/{}/", listed.name), file, ..Sheet::default() });
        }
    }
    sheets
}
