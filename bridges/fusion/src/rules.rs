//! What a board house can make, as design rules, and the CAM job that writes its files.

use std::collections::BTreeMap;

use adom_bridge_sdk::{Code, Error, Result};
use adom_eagle::Element;
use adom_eagle::layers::{BOTTOM, Copper, TOP, length};
use serde_json::{Value, json};

pub const DESCRIPTION: &str = "InstaPCB: traces and gaps from 0.08 mm, drills from 0.2 mm, copper 0.05 mm from the edge. \
    It is made 1.6 mm thick in 0.5 oz copper with green mask, and prints silkscreen lines from 0.1 mm.";

/// Each parameter, the built-in rule that newer releases keep it in as well, and its limit.
const LIMITS: [(&str, &str, &str); 12] = [
    ("mdWireWire", "0", "0.08mm"),
    ("mdWirePad", "1", "0.08mm"),
    ("mdWireVia", "2", "0.08mm"),
    ("mdPadPad", "3", "0.08mm"),
    ("mdPadVia", "4", "0.08mm"),
    ("mdViaVia", "5", "0.08mm"),
    ("mdSmdPad", "6", "0.08mm"),
    ("mdSmdVia", "7", "0.08mm"),
    ("mdSmdSmd", "8", "0.08mm"),
    ("mdCopperDimension", "9", "0.05mm"),
    ("msWidth", "14", "0.08mm"),
    ("msDrill", "15", "0.2mm"),
];
/// A board with inner layers can have microvias, whose drill has a limit of its own.
const INNER_LIMITS: [(&str, &str, &str); 2] =
    [("msMicroVia", "", "0.2mm"), ("mdViaViaSameLayer", "", "0.08mm")];

/// The board's own rules with our limits, so that its stack, net classes and custom rules stay.
pub fn with_our_limits(saved: &str, layers: usize) -> Result<String> {
    let mut root = Element::parse(saved).map_err(|why| {
        Error::new(Code::INVALID_FILE, format!("What Fusion saved of its rules {why}."))
    })?;
    let limits = || LIMITS.iter().chain(INNER_LIMITS.iter().filter(|_| layers > 2));
    for rules in root.children.iter_mut().filter(|child| child.name == "designrules") {
        rules.set("name", format!("InstaPCB {layers} layers"));
        for child in &mut rules.children {
            limits()
                .filter(|(name, ..)| child.name == "param" && child.word("name") == *name)
                .collect::<Vec<_>>()
                .into_iter()
                .for_each(|(.., limit)| child.set("value", *limit));
            for rule in child.children.iter_mut().filter(|rule| rule.name == "rule") {
                if let Some((.., limit)) =
                    limits().find(|(_, id, _)| rule.given("builtin_ruleid") == Some(id))
                {
                    rule.set("value", *limit);
                }
            }
        }
    }
    let mut text =
        "<?xml version=\"1.0\" encoding=\"utf-8\"?>\n<!DOCTYPE designrules SYSTEM \"eagle.dtd\">\n"
            .to_owned();
    root.write(&mut text);
    Ok(text)
}

/// The main limits that an `.edru` or a `.dru` states, in micrometres.
pub fn limits_in(text: &str) -> BTreeMap<String, i64> {
    let stated: Vec<(String, String)> = match Element::parse(text) {
        Ok(root) => root
            .get("designrules")
            .each("param")
            .map(|each| (each.word("name").into(), each.word("value").into()))
            .collect(),
        Err(_) => text
            .lines()
            .filter_map(|line| line.split_once('='))
            .map(|(name, value)| (name.trim().into(), value.into()))
            .collect(),
    };
    let main = stated
        .into_iter()
        .filter(|(name, _)| LIMITS.iter().any(|(known, ..)| known == name));
    main.map(|(name, value)| (name, (length(&value) * 1000.0).round() as i64))
        .collect()
}

/// The ending of each copper layer's file, from top to bottom.
pub fn copper_endings(copper: &Copper) -> Vec<String> {
    let ending = |(layer, place): (u16, usize)| match layer {
        TOP => "GTL".into(),
        BOTTOM => "GBL".into(),
        _ => format!("G{place}"),
    };
    copper.numbers().into_iter().zip(0..).map(ending).collect()
}

pub fn cam_job(copper: &Copper) -> Value {
    let gerber = |ending: &str, layers: &[u16], config: Value| {
        let is_outline = ending == "GKO";
        json!({ "type": "gerber_layer", "name": ending, "filename_format": format!("%N.{ending}"), "layers": layers, "polarity": "positive",
            "board_outline": is_outline, "milling": is_outline, "config": config })
    };
    let mut gerbers =
        vec![gerber("GKO", &[20], json!({ "file_function": "Profile", "plating": "non-plated" }))];
    for (((stored, classic), ending), place) in
        copper.stack.iter().zip(copper_endings(copper)).zip(1..)
    {
        let side = [(TOP, "top"), (BOTTOM, "bottom")]
            .into_iter()
            .find(|(layer, _)| layer == classic)
            .map_or("inner", |(_, side)| side);
        gerbers.push(gerber(&ending, &[*stored, 17, 18], json!({ "file_function": "Copper", "layer": place, "layer_details": "mixed", "layer_type": side })));
    }
    for (letter, side, shift) in [('T', "top", 0), ('B', "bottom", 1)] {
        gerbers.push(gerber(
            &format!("G{letter}S"),
            &[29 + shift],
            json!({ "file_function": "Soldermask", "index": 1, "layer_type": side }),
        ));
        gerbers.push(gerber(
            &format!("G{letter}P"),
            &[31 + shift],
            json!({ "file_function": "Paste", "layer_type": side }),
        ));
        gerbers.push(gerber(
            &format!("G{letter}O"),
            &[21 + shift, 25 + shift],
            json!({ "file_function": "Legend", "index": 1, "layer_type": side }),
        ));
    }
    let through = json!({ "from": TOP, "to": copper.stack.last().map(|(stored, _)| stored) });
    let drills = json!({ "type": "excellon", "name": "XLN", "filename_format": "%N.XLN", "layers": through, "drills": { "PTH": true, "NPTH": true, "VIA": true } });
    json!({
        "type": "EAGLE CAM job", "version": "9.2.0", "units": "metric", "output_type": "zip",
        "timestamp": jiff::Timestamp::now().strftime("%FT%TZ").to_string(),
        "author": { "name": "Adom Bridge", "email": "" }, "description": { "EN": "Gerber and Excellon files for a board house." },
        "outputs": [
            { "output_type": "gerber", "filename_prefix": "", "format_specifier": { "integer": 3, "decimal": 4 }, "version": "RS274X", "generate_job_file": false, "outputs": gerbers },
            { "output_type": "drill", "filename_prefix": "", "format_specifier": { "integer": 3, "decimal": 3 }, "outputs": [drills] },
        ],
    })
}
