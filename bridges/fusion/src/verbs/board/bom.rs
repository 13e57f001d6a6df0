//! `fusion_export_bom` writes a design's bill of materials.

use std::collections::{BTreeMap, BTreeSet};

use adom_assembly::{Anchor, Grouping, LIBRARY_COLUMN, LeftOut, Part};
use adom_bridge_sdk::{Cx, Result, Verb};
use adom_eagle::Kind;
use adom_eagle::parts::PartList;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::assembly::AssemblyArgs;
use super::spec::export_spec;
use crate::output::SavedFile;
use crate::verbs::advice::Advice;

pub fn verb() -> Verb {
    let summary = "Write a board's or schematic's bill of materials as CSV, with Fusion closed.";
    Verb::new(export_spec("fusion_export_bom", summary), run)
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Args {
    #[serde(flatten)]
    assembly: AssemblyArgs,
    /// Put parts of one value and package on one line. Default true.
    grouped: Option<bool>,
    /// Add columns of makers' and distributors' part numbers, which also split lines. Default true.
    part_numbers: Option<bool>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Exported {
    /// How many parts are listed.
    component_count: usize,
    /// How many different parts they are.
    unique_part_count: usize,
    /// The parts that are not listed, by reason.
    left_out: LeftOut,
    #[serde(flatten)]
    file: SavedFile,
    #[serde(flatten)]
    advice: Advice,
}

async fn run(cx: Cx, args: Args) -> Result<Exported> {
    let allowed = [Kind::Board, Kind::Schematic];
    let PartList { mut parts, left_out } =
        args.assembly.parts(&cx, &allowed, Anchor::Origin).await?;
    let wants_part_numbers = args.part_numbers.unwrap_or(true);
    if !wants_part_numbers {
        // Every column but the library's holds a part number.
        for part in &mut parts {
            part.columns.retain(|heading, _| *heading == LIBRARY_COLUMN);
        }
    }
    let grouping = match args.grouped {
        None | Some(true) => Grouping::ByKind,
        Some(false) => Grouping::Ungrouped,
    };
    if grouping == Grouping::ByKind {
        merge_library_names(&mut parts);
    }

    let bom = adom_assembly::bom(&parts, grouping)?;
    let file = args
        .assembly
        .output
        .save_bytes(&cx, "adom-bom.csv", &bom.text)
        .await?;
    let message = format!("{} parts of {} kinds are to be fitted.", parts.len(), bom.kinds);
    Ok(Exported {
        component_count: parts.len(),
        unique_part_count: bom.kinds,
        left_out,
        file,
        advice: Advice::new(message, &["fusion_export_cpl"]),
    })
}

/// Finds the parts that differ only in their library, and gives each of them the names of all those
/// libraries. Such parts then share one line of the bill of materials.
fn merge_library_names(parts: &mut [Part]) {
    let identity = |part: &Part| (part.value.clone(), part.footprint.clone(), part.columns.clone());

    let mut libraries_by_identity = BTreeMap::<_, BTreeSet<String>>::new();
    for part in parts.iter_mut() {
        // The column is taken out first, so that it is no part of the identity.
        let library = part.columns.remove(LIBRARY_COLUMN);
        libraries_by_identity
            .entry(identity(part))
            .or_default()
            .extend(library);
    }
    for part in parts {
        let libraries = &libraries_by_identity[&identity(part)];
        let names: Vec<&str> = libraries.iter().map(String::as_str).collect();
        part.columns.insert(LIBRARY_COLUMN, names.join(","));
    }
}
