//! Reading a schematic, in answers that stay small.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use adom_assembly::natural_order;
use adom_bridge_sdk::{Cx, Patterns, Result, Verb};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::rows::{Filters, Part, Pin, Rows, nets, paged};
use super::spec;
use crate::design::Kind;
use crate::schematic::{Schematic, Sheet, netlist};
use crate::{editors, installed, sexpr};

pub fn verbs() -> Vec<Verb> {
    vec![Verb::new(
        spec(
            "schematic_info",
            "Read a schematic with all its sheets: its parts, their pins, or its nets.",
        )
        .example(r#"{"path":"~/boards/amp","net":"*SDA"}"#),
        schematic_info,
    )]
}

#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum InSchematic {
    Sheets,
    Parts,
    Nets,
}

#[derive(Deserialize, JsonSchema)]
struct SchematicArgs {
    #[serde(flatten)]
    filters: Filters,
    /// Default: parts or nets if one of those is filtered, and otherwise sheets.
    show: Option<InSchematic>,
    /// Only the parts on this sheet: its name, path or page.
    sheet: Option<String>,
}

#[derive(Default, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct OfSchematic {
    path: PathBuf,
    #[serde(skip_serializing_if = "String::is_empty")]
    title: String,
    part_count: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    sheets: Option<Vec<Sheet>>,
    #[serde(flatten)]
    rows: Rows,
}

/// Which pins meet depends on wires, buses and labels across sheets, so KiCad itself is asked.
async fn pins(cx: &Cx, schematic: &Path) -> Result<Vec<Pin>> {
    let kicad = installed::best(cx).await?;
    let text = netlist(cx, &kicad, schematic).await?;
    let mut pins = Vec::new();
    for net in sexpr::parse(&text, &["export"], schematic)?.get("nets").each("net") {
        let name = net.value("name").replace("{slash}", "/");
        pins.extend(net.each("node").map(|node| Pin {
            reference: node.value("ref").into(),
            pin: node.value("pin").into(),
            name: node.value("pinfunction").into(),
            net: name.clone(),
        }));
    }
    pins.sort_by(|a, b| {
        natural_order(&a.reference, &b.reference).then_with(|| natural_order(&a.pin, &b.pin))
    });
    Ok(pins)
}

async fn schematic_info(
    cx: Cx,
    SchematicArgs { filters, show, sheet }: SchematicArgs,
) -> Result<OfSchematic> {
    let path = filters.which.file(&cx, Kind::Schematic).await?;
    let (schematic, kicad) = (Schematic::read(&cx, &path).await?, installed::best(&cx).await.ok());
    let ([parts, names, values], paging) =
        ([filters.part, filters.net, filters.value].map(Patterns::new), filters.paging);
    let sheet = sheet.map(|given| schematic.sheet(&given)).transpose()?;
    let mut answer = OfSchematic {
        path: path.clone(),
        title: schematic.title.clone(),
        part_count: schematic.parts().count(),
        ..OfSchematic::default()
    };
    if let Some(kicad) = &kicad {
        answer.rows.unsaved_changes = editors::has_unsaved(&cx, kicad, &path).await;
    }
    let implied =
        match (parts.are_given() || values.are_given() || sheet.is_some(), names.are_given()) {
            (true, _) => InSchematic::Parts,
            (_, true) => InSchematic::Nets,
            _ => InSchematic::Sheets,
        };
    match show.unwrap_or(implied) {
        InSchematic::Sheets => {
            let folder = path.with_file_name("");
            let shorter = |sheet: &Sheet| {
                let mut sheet = sheet.clone();
                sheet.file = sheet.file.strip_prefix(&folder).unwrap_or(&sheet.file).into();
                sheet
            };
            (answer.sheets, answer.rows.page) = paged(paging, schematic.sheets.iter().map(shorter));
        }
        InSchematic::Nets => {
            let pins = pins(&cx, &path).await?;
            let contacts = pins
                .iter()
                .map(|pin| [&pin.net, &pin.reference, &pin.pin].map(String::as_str));
            (answer.rows.nets, answer.rows.page) = paged(paging, nets(contacts, &names, &parts));
        }
        InSchematic::Parts => {
            let on_sheet: Vec<_> = schematic
                .symbols
                .iter()
                .filter(|unit| Some(unit.sheet) == sheet)
                .map(|unit| &unit.reference)
                .collect();
            let mut fitting: Vec<_> = schematic
                .parts()
                .filter(|part| {
                    parts.matches(&part.reference)
                        && values.matches_any([&part.value, &part.footprint])
                        && (sheet.is_none() || on_sheet.contains(&&part.reference))
                })
                .collect();
            let pins = if names.are_given() || fitting.len() == 1 && kicad.is_some() {
                pins(&cx, &path).await?
            } else {
                Vec::new()
            };
            let pins_of = |reference: &str| {
                Vec::from_iter(pins.iter().filter(|pin| pin.reference == reference))
            };
            fitting.retain(|part| {
                names.matches_any(pins_of(&part.reference).into_iter().map(|pin| &pin.net))
            });
            let is_alone = fitting.len() == 1;
            let row = |part: &crate::schematic::Symbol| Part {
                reference: part.reference.clone(),
                value: part.value.clone(),
                footprint: part.footprint.clone(),
                x: part.at[0],
                y: part.at[1],
                sheet: Some(schematic.sheets[part.sheet].sheet.clone()),
                symbol: Some(part.symbol.clone()),
                dnp: part.is_unfitted,
                fields: if is_alone { part.fields.clone() } else { BTreeMap::new() },
                pins: if is_alone {
                    pins_of(&part.reference).into_iter().cloned().collect()
                } else {
                    Vec::new()
                },
                ..Part::default()
            };
            (answer.rows.parts, answer.rows.page) = paged(paging, fitting.into_iter().map(row));
        }
    }
    Ok(answer)
}
