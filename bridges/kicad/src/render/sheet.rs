//! Plotting one sheet of a schematic.
//!
//! A *unit* is one placed symbol of a part. A part may have several, such as the gates of a chip.

use std::path::{Path, PathBuf};

use adom_assembly::Bounds;
use adom_bridge_sdk::{Code, Cx, Error, Result};

use super::plot::{Background, Plot};
use super::zoom::Zoom;
use crate::formats::board::no_such_part;
use crate::formats::files::{files_in, read_text, stem};
use crate::formats::schematic::{Schematic, Sheet, Symbol};
use crate::installation::{Job, Kicad};

const DEFAULT_MARGIN_MM: f64 = 35.0;

/// Plots a sheet of the schematic whose root is `file`.
///
/// With no `sheet_name`, it is the sheet that the zoomed part is on, or else the root.
pub async fn plot_sheet(
    cx: &Cx,
    kicad: &Kicad,
    file: &Path,
    sheet_name: Option<&str>,
    zoom: &Zoom,
) -> Result<Plot> {
    let schematic = Schematic::read(cx, file).await?;
    let mut sheet_index = sheet_name.map(|name| schematic.find_sheet(name)).transpose()?;
    let mut subject: Bounds = zoom.rings().into_iter().collect();
    if let Some(reference) = &zoom.part {
        let unit = find_unit(&schematic, reference, sheet_index)?;
        sheet_index = Some(unit.sheet_index);
        subject.add(unit.position);
    }
    let root_index = 0;
    let sheet = &schematic.sheets[sheet_index.unwrap_or(root_index)];

    // Every sheet is plotted, because `--pages` gives the first page no matter which page is asked
    // for.
    let folder = cx.scratch().join("sheets");
    let job = Job::new(cx, kicad, &["sch", "export", "svg"]).await?;
    job.run(file, &folder).await?;
    let Some(page) = find_page(&folder, file, sheet) else {
        return Err(Error::new(Code::KICAD_CLI_FAILED, "KiCad drew no such page."));
    };

    Ok(Plot {
        svg: read_text(&page)?,
        area: zoom.area_around(subject, DEFAULT_MARGIN_MM),
        rings: zoom.rings(),
        background: Background::White,
        is_mirrored: false,
    })
}

/// Returns a part's first unit, or its first on the sheet at `sheet_index` if that is given.
fn find_unit<'a>(
    schematic: &'a Schematic,
    reference: &str,
    sheet_index: Option<usize>,
) -> Result<&'a Symbol> {
    for unit in &schematic.symbols {
        let is_on_wanted_sheet = sheet_index.is_none_or(|index| index == unit.sheet_index);
        if unit.reference.eq_ignore_ascii_case(reference) && is_on_wanted_sheet {
            return Ok(unit);
        }
    }
    Err(no_such_part(reference, schematic.parts().map(|part| part.reference.as_str())))
}

/// Finds a sheet's plot in `folder`. KiCad names it after the root's file and the sheets that lead
/// to it, as in `amp-power.svg`.
fn find_page(folder: &Path, root_file: &Path, sheet: &Sheet) -> Option<PathBuf> {
    let full_path = stem(root_file) + &sheet.path;
    let expected = full_path.trim_end_matches('/').replace('/', "-");

    let pages = files_in(folder);
    if let Some(page) = pages.iter().find(|page| stem(page) == expected) {
        return Some(page.clone());
    }
    // KiCad replaces the characters that a file's name cannot have.
    let expected = letters_and_digits(&expected);
    pages
        .into_iter()
        .find(|page| letters_and_digits(&stem(page)) == expected)
}

fn letters_and_digits(name: &str) -> String {
    name.replace(|c: char| !c.is_alphanumeric(), "")
}
