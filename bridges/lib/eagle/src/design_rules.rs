//! Reading the parameters in a board's `designrules` element.

use crate::xml::{Element, parse_number};

/// Converts a length with a unit, such as `8mil`, to millimetres.
///
/// A number with no unit, or with an unknown one, is taken as millimetres. Other text gives 0.
pub fn length(text: &str) -> f64 {
    let text = text.trim();
    let unit_start = text.find(char::is_alphabetic).unwrap_or(text.len());
    let (number, unit) = text.split_at(unit_start);
    let millimetres_per_unit = match unit {
        "mil" => 0.0254,
        "inch" | "in" => 25.4,
        "mic" | "um" | "µm" => 0.001,
        _ => 1.0,
    };
    parse_number(number) * millimetres_per_unit
}

/// Returns the text of the parameter called `name`, which is empty if the rules lack it.
pub fn parameter<'a>(rules: &'a Element, name: &str) -> &'a str {
    match rules
        .children_named("param")
        .find(|parameter| parameter.attr("name") == name)
    {
        Some(parameter) => parameter.attr("value"),
        None => "",
    }
}

/// Returns a parameter as a number. A length is converted to millimetres, and a number with no unit
/// is returned as it is.
pub fn value(rules: &Element, name: &str) -> f64 {
    length(parameter(rules, name))
}
