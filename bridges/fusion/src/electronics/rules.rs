//! The limits of the board house InstaPCB, and the design-rule files that hold such limits.

use std::collections::BTreeMap;

use adom_bridge_sdk::{Code, Error, Result};
use adom_eagle::Element;
use adom_eagle::layers::length;

/// What InstaPCB can make, in words for the caller.
pub const DESCRIPTION: &str = "InstaPCB: traces and gaps from 0.08 mm, drills from 0.2 mm, copper \
    0.05 mm from the edge. It is made 1.6 mm thick in 0.5 oz copper with green mask, and prints \
    silkscreen lines from 0.1 mm.";

const XML_HEADER: &str =
    "<?xml version=\"1.0\" encoding=\"utf-8\"?>\n<!DOCTYPE designrules SYSTEM \"eagle.dtd\">\n";

/// One of InstaPCB's minimums.
struct Limit {
    /// The name of the parameter that holds it.
    parameter: &'static str,
    /// The id of the built-in rule in which newer releases of Fusion keep the same value.
    rule_id: Option<&'static str>,
    value: &'static str,
}

/// The limits for every board. In EAGLE's names, `md` is a minimum distance and `ms` a minimum
/// size. `Dimension` is the board's edge.
const LIMITS: [Limit; 12] = [
    Limit { parameter: "mdWireWire", rule_id: Some("0"), value: "0.08mm" },
    Limit { parameter: "mdWirePad", rule_id: Some("1"), value: "0.08mm" },
    Limit { parameter: "mdWireVia", rule_id: Some("2"), value: "0.08mm" },
    Limit { parameter: "mdPadPad", rule_id: Some("3"), value: "0.08mm" },
    Limit { parameter: "mdPadVia", rule_id: Some("4"), value: "0.08mm" },
    Limit { parameter: "mdViaVia", rule_id: Some("5"), value: "0.08mm" },
    Limit { parameter: "mdSmdPad", rule_id: Some("6"), value: "0.08mm" },
    Limit { parameter: "mdSmdVia", rule_id: Some("7"), value: "0.08mm" },
    Limit { parameter: "mdSmdSmd", rule_id: Some("8"), value: "0.08mm" },
    Limit { parameter: "mdCopperDimension", rule_id: Some("9"), value: "0.05mm" },
    Limit { parameter: "msWidth", rule_id: Some("14"), value: "0.08mm" },
    Limit { parameter: "msDrill", rule_id: Some("15"), value: "0.2mm" },
];

/// The further limits of a board with inner layers, which can have microvias.
const INNER_LAYER_LIMITS: [Limit; 2] = [
    Limit { parameter: "msMicroVia", rule_id: None, value: "0.2mm" },
    Limit { parameter: "mdViaViaSameLayer", rule_id: None, value: "0.08mm" },
];

/// Writes InstaPCB's limits into a board's own rules. The board's layer stack, net classes and
/// custom rules stay as they are.
pub fn with_instapcb_limits(saved_rules: &str, layer_count: usize) -> Result<String> {
    let mut root = Element::parse(saved_rules).map_err(|problem| {
        Error::new(Code::INVALID_FILE, format!("What Fusion saved of its rules {problem}."))
    })?;
    let mut limits: Vec<&Limit> = LIMITS.iter().collect();
    let has_inner_layers = layer_count > 2;
    if has_inner_layers {
        limits.extend(&INNER_LAYER_LIMITS);
    }

    for rule_set in root.children.iter_mut().filter(|child| child.name == "designrules") {
        rule_set.set("name", format!("InstaPCB {layer_count} layers"));
        // An entry may be a parameter or a list of rules. Both updates skip any other element.
        for entry in &mut rule_set.children {
            update_parameter(entry, &limits);
            for rule in &mut entry.children {
                update_built_in_rule(rule, &limits);
            }
        }
    }

    let mut xml = XML_HEADER.to_owned();
    root.write(&mut xml);
    Ok(xml)
}

fn update_parameter(element: &mut Element, limits: &[&Limit]) {
    if element.name != "param" {
        return;
    }
    if let Some(limit) = limits.iter().find(|limit| limit.parameter == element.attr("name")) {
        element.set("value", limit.value);
    }
}

fn update_built_in_rule(element: &mut Element, limits: &[&Limit]) {
    if element.name != "rule" {
        return;
    }
    let Some(rule_id) = element.find_attr("builtin_ruleid") else { return };
    if let Some(limit) = limits.iter().find(|limit| limit.rule_id == Some(rule_id)) {
        element.set("value", limit.value);
    }
}

/// Returns the main limits that an `.edru` or `.dru` file states, in micrometres, by parameter.
pub fn limits_in(rules: &str) -> BTreeMap<String, i64> {
    let mut limits = BTreeMap::new();
    for (name, value) in parameters_in(rules) {
        if LIMITS.iter().any(|limit| limit.parameter == name) {
            let millimetres = length(&value);
            let micrometres = (millimetres * 1000.0).round() as i64;
            limits.insert(name, micrometres);
        }
    }
    limits
}

/// Lists each parameter's name and value. An `.edru` is XML, and a `.dru` has `name = value` lines.
fn parameters_in(rules: &str) -> Vec<(String, String)> {
    if let Ok(root) = Element::parse(rules) {
        let parameters = root.child("designrules").children_named("param");
        return parameters
            .map(|parameter| (parameter.attr("name").into(), parameter.attr("value").into()))
            .collect();
    }
    let assignments = rules.lines().filter_map(|line| line.split_once('='));
    assignments
        .map(|(name, value)| (name.trim().into(), value.into()))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rule_with_an_empty_built_in_id_keeps_its_value() {
        let saved = r#"<eagle><designrules><rules>
            <rule builtin_ruleid="15" value="0.35mm"/>
            <rule builtin_ruleid="" value="3mm"/>
        </rules></designrules></eagle>"#;

        let layer_count = 4;
        let updated = with_instapcb_limits(saved, layer_count).unwrap();

        // Rule 15 is the smallest drill.
        assert!(updated.contains(r#"builtin_ruleid="15" value="0.2mm""#), "{updated}");
        assert!(updated.contains(r#"builtin_ruleid="" value="3mm""#), "{updated}");
    }
}
