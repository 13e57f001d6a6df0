//! What `fusion_board_info` says of a schematic.

use adom_bridge_sdk::Result;
use adom_eagle::schematic::Schematic;

use super::query::{Query, Show};
use super::reply::{Counts, Info};
use super::tables;

pub fn describe(schematic: &Schematic<'_>, query: &Query) -> Result<Info> {
    // With no assembly variant named, the one that is chosen in the file applies.
    let assembly_variant = None;
    let mut components = schematic.components(assembly_variant)?;
    let part_count = components.len();
    // A part with no package, such as a supply symbol or a frame, never reaches the board.
    components.retain(|component| !component.package.is_empty());
    let nets = schematic.nets();

    let mut info = Info::default();
    if query.with_summary {
        info.counts = Counts::from([
            ("parts", part_count),
            ("components", components.len()),
            ("sheets", schematic.body.list("sheets").len()),
            ("nets", nets.len()),
        ]);
    }
    info.table = match query.show.unwrap_or(Show::Components) {
        // A schematic's components have no pads by which a net could select them.
        Show::Components if query.nets.are_given() => None,
        Show::Components => {
            let no_pads = |_index| Vec::new();
            Some(tables::components(query, &components, no_pads))
        }
        Show::Nets => Some(tables::nets(query, nets)),
        Show::Errors => Some(tables::errors(query, schematic.body)),
        _ => None,
    };
    Ok(info)
}
