//! The verb `kicad_schematic_info`, which reads a schematic in replies that stay small.
//!
//! A *unit* is one placed symbol of a part. A part may have several, such as the gates of a chip.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use adom_bridge_sdk::{Cx, Result, Verb};
use adom_log::LogError;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::listing::{Connection, Filter, Listing, ListingArgs, PartRow};
use super::spec::spec;
use crate::editors::has_unsaved_changes;
use crate::fabrication::{Netlist, Pin};
use crate::formats::FileKind;
use crate::formats::files::folder_of;
use crate::formats::schematic::{Schematic, Sheet, Symbol};
use crate::installation;

/// Declares the verb.
pub fn verb() -> Verb {
    let summary = "Read a schematic with all its sheets: its parts, their pins, or its nets.";
    let spec = spec("schematic_info", summary).example(r#"{"path":"~/boards/amp","net":"*SDA"}"#);
    Verb::new(spec, schematic_info)
}

#[derive(Deserialize, JsonSchema)]
struct SchematicInfoArgs {
    #[serde(flatten)]
    listing: ListingArgs,
    /// What to list. Default: parts or nets if one of those is filtered, and otherwise sheets.
    show: Option<Show>,
    /// Only the parts on this sheet: its name, path or page.
    sheet: Option<String>,
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Show {
    Sheets,
    Parts,
    Nets,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct SchematicInfoResult {
    /// The root sheet's file.
    path: PathBuf,
    /// The title in its title block.
    #[serde(skip_serializing_if = "String::is_empty")]
    title: String,
    /// How many parts all the sheets have, whatever the filters.
    part_count: usize,
    /// The sheets. One that is used twice is listed twice.
    #[serde(skip_serializing_if = "Option::is_none")]
    sheets: Option<Vec<Sheet>>,
    #[serde(flatten)]
    listing: Listing,
}

async fn schematic_info(cx: Cx, args: SchematicInfoArgs) -> Result<SchematicInfoResult> {
    let path = args.listing.design.file(&cx, FileKind::Schematic).await?;
    let schematic = Schematic::read(&cx, &path).await?;
    // Everything but pins and nets can be read without KiCad.
    let kicad = installation::preferred(&cx)
        .await
        .or_debug("reading a schematic without KiCad");
    let filter = Filter::new(args.listing);
    let sheet_index = args.sheet.map(|name| schematic.find_sheet(&name)).transpose()?;

    let mut listing = Listing::default();
    if let Some(kicad) = &kicad {
        listing.unsaved_changes = has_unsaved_changes(&cx, kicad, &path).await;
    }
    let show = match args.show {
        Some(show) => show,
        None if filter.selects_parts() || sheet_index.is_some() => Show::Parts,
        None if filter.nets.are_given() => Show::Nets,
        None => Show::Sheets,
    };

    let mut sheets = None;
    match show {
        Show::Sheets => {
            let folder = folder_of(&path);
            let rows = schematic.sheets.iter().map(|sheet| sheet_row(sheet, &folder));
            sheets = Some(filter.take_page(rows, &mut listing));
        }
        Show::Nets => {
            let pins = read_pins(&cx, &path).await?;
            let rows = filter.net_rows(pins.iter().map(connection));
            listing.nets = Some(filter.take_page(rows, &mut listing));
        }
        Show::Parts => {
            let parts = matching_parts(&schematic, &filter, sheet_index);
            // Pins come from KiCad's netlist. A filter on nets needs them, and a single part shows
            // them if KiCad is installed.
            let shows_pins = parts.len() == 1 && kicad.is_some();
            let needs_pins = filter.nets.are_given() || shows_pins;
            let pins = if needs_pins {
                read_pins(&cx, &path).await?
            } else {
                Vec::new()
            };
            let rows = part_rows(&schematic, parts, &pins, &filter);
            listing.parts = Some(filter.take_page(rows, &mut listing));
        }
    }

    let part_count = schematic.parts().count();
    Ok(SchematicInfoResult { path, title: schematic.title, part_count, sheets, listing })
}

async fn read_pins(cx: &Cx, schematic: &Path) -> Result<Vec<Pin>> {
    let kicad = installation::preferred(cx).await?;
    Netlist::export(cx, &kicad, schematic).await?.pins()
}

fn connection(pin: &Pin) -> Connection<'_> {
    Connection { net: &pin.net, reference: &pin.reference, number: &pin.number }
}

/// Returns a sheet with its file given from the project's `folder`, if it is inside that.
fn sheet_row(sheet: &Sheet, folder: &Path) -> Sheet {
    let mut row = sheet.clone();
    row.file = sheet.file.strip_prefix(folder).unwrap_or(&sheet.file).into();
    row
}

/// Returns the parts that match by reference and value, and that have a unit on the given sheet.
fn matching_parts<'a>(
    schematic: &'a Schematic,
    filter: &Filter,
    sheet_index: Option<usize>,
) -> Vec<&'a Symbol> {
    let mut parts: Vec<_> = schematic.parts().collect();
    parts.retain(|part| filter.matches_part(&part.reference, &part.value, &part.footprint));
    if let Some(index) = sheet_index {
        let units = schematic.symbols.iter().filter(|unit| unit.sheet_index == index);
        let on_sheet: HashSet<_> = units.map(|unit| &unit.reference).collect();
        parts.retain(|part| on_sheet.contains(&part.reference));
    }
    parts
}

/// Returns a row for each of `parts` that is on a matching net. A single row gets the details too.
fn part_rows(
    schematic: &Schematic,
    mut parts: Vec<&Symbol>,
    pins: &[Pin],
    filter: &Filter,
) -> Vec<PartRow> {
    parts.retain(|part| filter.nets.matches_any(pins_of(part, pins).map(|pin| &pin.net)));
    if let [part] = parts.as_slice() {
        let mut row = part_row(schematic, part);
        row.fields = part.fields.clone();
        row.pins = pins_of(part, pins).cloned().collect();
        return vec![row];
    }
    parts.into_iter().map(|part| part_row(schematic, part)).collect()
}

fn pins_of<'a>(part: &Symbol, pins: &'a [Pin]) -> impl Iterator<Item = &'a Pin> {
    pins.iter().filter(|pin| pin.reference == part.reference)
}

fn part_row(schematic: &Schematic, part: &Symbol) -> PartRow {
    PartRow {
        reference: part.reference.clone(),
        value: part.value.clone(),
        footprint: part.footprint.clone(),
        x: part.position[0],
        y: part.position[1],
        sheet: Some(schematic.sheets[part.sheet_index].path.clone()),
        symbol: Some(part.library_id.clone()),
        dnp: part.is_dnp,
        ..PartRow::default()
    }
}
