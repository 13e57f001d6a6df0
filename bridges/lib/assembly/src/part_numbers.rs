//! Finding makers' and distributors' part numbers, whatever the designer has named their fields.
//!
//! Field names are compared in their normalized form: upper case, with letters and digits only.
//!
//! MPN is the manufacturer's part number. LCSC is the distributor from which the assembler JLCPCB
//! buys.

use std::collections::BTreeMap;

use adom_protocol::{Code, Error, Result};

use crate::part::Fields;
use crate::text::normalize;

/// The column by which JLCPCB buys parts.
pub(crate) const LCSC_COLUMN: &str = "LCSC Part #";
/// The column for the manufacturer's part number.
pub(crate) const MPN_COLUMN: &str = "MPN";
/// The column for a number whose field does not say whose number it is.
const UNATTRIBUTED_COLUMN: &str = "Part Number";
/// The column for a number at a distributor that is not in [`DISTRIBUTORS`].
const OTHER_SUPPLIER_COLUMN: &str = "Supplier Part #";

/// The heading of each distributor's column, and how the names of its fields begin.
const DISTRIBUTORS: [(&str, &[&str]); 14] = [
    (LCSC_COLUMN, &["LCSC", "JLCPCB", "JLC"]),
    ("Amazon Part #", &["AMAZON"]),
    ("Arrow Part #", &["ARROW"]),
    ("Avnet Part #", &["AVNET"]),
    ("Conrad Part #", &["CONRAD"]),
    ("DigiKey Part #", &["DIGIKEY", "DK"]),
    ("Distrelec Part #", &["DISTRELEC"]),
    ("Farnell Part #", &["FARNELL", "ELEMENT14"]),
    ("Mouser Part #", &["MOUSER"]),
    ("Newark Part #", &["NEWARK"]),
    ("Reichelt Part #", &["REICHELT"]),
    ("RS Part #", &["RSCOMPONENTS", "RSONLINE", "RS"]),
    ("Rutronik Part #", &["RUTRONIK"]),
    ("TME Part #", &["TME"]),
];
/// Distributors' initials that mean something else alone: Rs is a series resistance, and Dk a
/// dielectric constant.
const AMBIGUOUS_INITIALS: [&str; 2] = ["RS", "DK"];
const MAKER_PREFIXES: &[&str] = &["MANUFACTURERS", "MANUFACTURER", "MANF", "MFGR", "MFR", "MFG"];
const SUPPLIER_PREFIXES: &[&str] = &["SUPPLIER", "DISTRIBUTOR", "VENDOR"];
/// Words that say "part number", alone or run together. Of two that begin alike, the longer is
/// first.
const NUMBER_WORDS: &[&str] = &[
    "PART", "PN", "NUMBER", "NUM", "NO", "NR", "SKU", "ORDER", "CODE", "ID", "REF", "CATALOG",
    "CAT", "ITEM", "STOCK",
];
/// What libraries put in a field that nobody has filled in.
const PLACEHOLDERS: &[&str] = &["", "NA", "NONE", "TBD", "UNKNOWN"];

/// Returns whether a field of this name holds a part number.
pub fn is_part_number(field_name: &str) -> bool {
    column_of(field_name).is_some()
}

/// Returns the part numbers among `fields`, by the heading of the column that each belongs in.
///
/// Fails if the part has two different LCSC numbers. The error calls the part `reference`.
pub fn part_numbers(reference: &str, fields: &Fields) -> Result<BTreeMap<&'static str, String>> {
    let mut numbers = BTreeMap::new();
    for (name, text) in in_order_of_preference(fields) {
        let Some(mut column) = column_of(name) else { continue };
        if PLACEHOLDERS.contains(&normalize(text).as_str()) {
            continue;
        }
        if column == OTHER_SUPPLIER_COLUMN {
            column = column_of_named_supplier(name, fields).unwrap_or(column);
        }
        let mut number = text.trim();
        if column == LCSC_COLUMN {
            number = lcsc_number(number);
        }

        // Where several fields fill one column, the first wins.
        let chosen: &String = numbers.entry(column).or_insert_with(|| number.to_owned());
        // The assembler buys by the LCSC column, so two different numbers there are an error. A
        // field with an index, such as `LCSC 2`, is only an alternative.
        let is_alternative = !index_in_name(name).is_empty();
        let must_agree = column == LCSC_COLUMN && !is_alternative;
        if must_agree && !chosen.eq_ignore_ascii_case(number) {
            let message =
                format!("{reference} has two LCSC numbers, {chosen} and {number}. Remove one.");
            return Err(Error::new(Code::INVALID_FILE, message));
        }
    }
    Ok(numbers)
}

/// Sorts fields so that one such as `LCSC` goes before its alternatives, such as `LCSC 2`. The
/// designer's field `MPN` also goes before the field `MP`, which a library supplies.
fn in_order_of_preference(fields: &Fields) -> Vec<(&String, &String)> {
    let mut sorted: Vec<_> = fields.iter().collect();
    sorted.sort_by_key(|(name, _)| {
        let rank = match normalize(name).as_str() {
            "MPN" => 0,
            "MP" => 2,
            _ => 1,
        };
        (index_in_name(name), rank)
    });
    sorted
}

/// Returns the heading of the column that a field of this name fills, if it holds a part number.
fn column_of(field_name: &str) -> Option<&'static str> {
    let has_number_sign = field_name.contains('#');
    let normalized = normalize(field_name);
    // EAGLE's own libraries write OC_FARNELL, for "order code".
    let name = normalized.strip_prefix("OC").unwrap_or(&normalized);

    // A field called only `Manufacturer` holds a company's name. It holds a part number only if a
    // word such as `Number`, or a `#`, follows.
    let says_number = |rest: &str| {
        let has_word = rest.contains(char::is_alphabetic);
        has_only_number_words(rest) && (has_word || has_number_sign)
    };

    for (column, prefixes) in DISTRIBUTORS {
        let Some(rest) = strip_any_prefix(name, prefixes) else { continue };
        let prefix = &name[..name.len() - rest.len()];
        let is_number = if AMBIGUOUS_INITIALS.contains(&prefix) {
            says_number(rest)
        } else {
            has_only_number_words(rest)
        };
        if is_number {
            return Some(column);
        }
    }
    if name == "MP" || name.strip_prefix("MPN").is_some_and(has_only_number_words) {
        return Some(MPN_COLUMN);
    }
    if strip_any_prefix(name, MAKER_PREFIXES).is_some_and(says_number) {
        return Some(MPN_COLUMN);
    }
    // SPN stands for "supplier part number".
    if name == "SPN" || strip_any_prefix(name, SUPPLIER_PREFIXES).is_some_and(says_number) {
        return Some(OTHER_SUPPLIER_COLUMN);
    }
    if ["PARTNUMBER", "PARTNO", "PN"].contains(&name) {
        return Some(UNATTRIBUTED_COLUMN);
    }
    None
}

/// Returns whether the end of a field's name, such as `PARTNUMBER2`, has nothing but
/// [`NUMBER_WORDS`] and perhaps an index. That is also true if it is empty.
fn has_only_number_words(name_ending: &str) -> bool {
    // RS calls its numbers "stock numbers", but "stock" alone is how many a distributor has.
    if name_ending == "STOCK" {
        return false;
    }
    let mut rest = name_ending.trim_matches(|c: char| c.is_ascii_digit());
    while let Some(shorter) = strip_any_prefix(rest, NUMBER_WORDS) {
        rest = shorter;
    }
    rest.is_empty()
}

/// Returns what follows the first of `prefixes` that `text` starts with.
fn strip_any_prefix<'a>(text: &'a str, prefixes: &[&str]) -> Option<&'a str> {
    prefixes.iter().find_map(|prefix| text.strip_prefix(prefix))
}

/// Returns the digits in a name such as `Supplier 2`. They are empty for a name with no index.
fn index_in_name(field_name: &str) -> String {
    field_name.replace(|c: char| !c.is_ascii_digit(), "")
}

/// For a field such as `Supplier Part Number 1`, returns the column of the distributor that the
/// field `Supplier 1` names.
fn column_of_named_supplier(number_field: &str, fields: &Fields) -> Option<&'static str> {
    let index = index_in_name(number_field);
    let (_, supplier) = fields
        .iter()
        .find(|(name, _)| *name != number_field && is_supplier_name_field(name, &index))?;

    let supplier = normalize(supplier);
    let (column, _) = DISTRIBUTORS
        .iter()
        .find(|(_, prefixes)| strip_any_prefix(&supplier, prefixes).is_some())?;
    Some(column)
}

/// Returns whether a field is called like `Supplier 1` or `Vendor Name 1`, with the given index.
fn is_supplier_name_field(field_name: &str, index: &str) -> bool {
    match strip_any_prefix(&normalize(field_name), SUPPLIER_PREFIXES) {
        Some(rest) => rest.replace("NAME", "") == index,
        None => false,
    }
}

/// Returns the LCSC number in a field. People often paste the address of the part's web page,
/// which ends in the number.
fn lcsc_number(text: &str) -> &str {
    if !text.contains("://") {
        return text;
    }
    let mut words_from_end = text.rsplit(|c: char| !c.is_ascii_alphanumeric());
    words_from_end.find(|word| is_lcsc_number(word)).unwrap_or(text)
}

fn is_lcsc_number(word: &str) -> bool {
    word.strip_prefix('C')
        .is_some_and(|digits| digits.parse::<u32>().is_ok())
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Returns the part numbers among `fields`, each as `heading=number`.
    fn numbers_in(fields: &[(&str, &str)]) -> Result<Vec<String>> {
        let fields = fields
            .iter()
            .map(|&(name, text)| (name.into(), text.into()))
            .collect();
        let numbers = part_numbers("R1", &fields)?;
        Ok(numbers
            .iter()
            .map(|(heading, number)| format!("{heading}={number}"))
            .collect())
    }

    fn assert_column(expected: Option<&str>, field_names: &[&str]) {
        for name in field_names {
            assert_eq!(column_of(name), expected, "{name}");
        }
    }

    #[test]
    fn a_field_is_recognized_however_its_name_is_spelt() {
        assert_column(
            Some(LCSC_COLUMN),
            &["LCSC", "lcsc part #", "JLCPCB Part Number", "JLC_PN", "LCSC#"],
        );
        assert_column(
            Some(MPN_COLUMN),
            &["MPN", "MP", "Manufacturer_Part_Number", "Mfr. No", "manf#", "Mfg P/N", "MFR_PART"],
        );
        assert_column(
            Some("DigiKey Part #"),
            &["DIGIKEY", "Digi-Key_PN", "DigikeyPN", "DIGI-KEY_PART_NUMBER_1", "DK#"],
        );
        assert_column(Some("Farnell Part #"), &["OC_FARNELL", "Farnell order code"]);
        assert_column(Some("Mouser Part #"), &["Mouser", "Mouser Part Number"]);
        assert_column(Some("RS Part #"), &["RS Stock No.", "RS Components"]);
    }

    #[test]
    fn a_field_that_only_mentions_a_company_holds_no_number() {
        assert_column(None, &["manf", "Manufacturer 1", "Supplier", "Rs"]);
        assert_column(None, &["JLC_ROTATION", "Mouser Price/Stock", "LCSC Stock"]);
    }

    #[test]
    fn each_column_gets_the_number_that_the_designer_meant() {
        let numbers = numbers_in(&[
            ("MP", "library's"),
            ("MPN", " own "),
            ("Mouser", "N/A"),
            ("JLCPCB", "https://jlcpcb.com/partdetail/6763488-FTC252012/C5832368"),
            ("Supplier 1", "Digi-Key"),
            ("Supplier Part Number 1", "311-ND"),
        ]);

        assert_eq!(numbers.unwrap(), ["DigiKey Part #=311-ND", "LCSC Part #=C5832368", "MPN=own"]);
    }

    #[test]
    fn two_lcsc_numbers_are_refused_unless_one_is_an_alternative() {
        let with_alternative = numbers_in(&[("LCSC", "C1"), ("LCSC 2", "C2"), ("JLC", "c1")]);
        let conflicting = numbers_in(&[("LCSC", "C1"), ("JLC", "C2")]);

        assert_eq!(with_alternative.unwrap().len(), 1);
        assert!(conflicting.unwrap_err().message.contains("R1"));
    }
}
