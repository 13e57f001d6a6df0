//! Makers' and distributors' part numbers, under whichever field names a designer gave them.

use std::collections::BTreeMap;

use adom_protocol::{Error, Result};

use crate::{Fields, INVALID, bare};

pub(crate) const LCSC: &str = "LCSC Part #";
pub(crate) const MPN: &str = "MPN";
/// A number that does not say whose it is.
const UNATTRIBUTED: &str = "Part Number";
/// The number at a distributor that is not known here.
const OTHER_SUPPLIER: &str = "Supplier Part #";

/// Each column's heading, and how the names of its fields begin.
const DISTRIBUTORS: [(&str, &[&str]); 14] = [
    (LCSC, &["LCSC", "JLCPCB", "JLC"]),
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
const MAKER: &[&str] = &["MANUFACTURERS", "MANUFACTURER", "MANF", "MFGR", "MFR", "MFG"];
const SUPPLIER: &[&str] = &["SUPPLIER", "DISTRIBUTOR", "VENDOR"];
/// Words that say "part number", alone or run together. Of two that begin alike, the longer comes first.
const NUMBER_WORDS: &[&str] = &[
    "PART", "PN", "NUMBER", "NUM", "NO", "NR", "SKU", "ORDER", "CODE", "ID", "REF", "CATALOG",
    "CAT", "ITEM", "STOCK",
];
/// What libraries put in a field that nobody has filled in.
const PLACEHOLDERS: &[&str] = &["", "NA", "NONE", "TBD", "UNKNOWN"];

/// Whether the rest of a name, such as `PARTNUMBER2`, is only words for a number and perhaps an index.
fn is_number_words(rest: &str) -> bool {
    // RS numbers its parts by "stock number", but a bare "stock" is how many a distributor has.
    if rest == "STOCK" {
        return false;
    }
    let mut rest = rest.trim_matches(|c: char| c.is_ascii_digit());
    while let Some(shorter) = NUMBER_WORDS.iter().find_map(|word| rest.strip_prefix(word)) {
        rest = shorter;
    }
    rest.is_empty()
}

fn after<'a>(name: &'a str, starts: &[&str]) -> Option<&'a str> {
    starts.iter().find_map(|start| name.strip_prefix(start))
}

/// The column that a field of this name fills.
fn column(name: &str) -> Option<&'static str> {
    let is_numbered = name.contains('#');
    let name = bare(name);
    // EAGLE's own libraries write OC_FARNELL, for "order code".
    let name = name.strip_prefix("OC").unwrap_or(&name);
    // Alone, a word such as Manufacturer names a company and not a number.
    let names_number =
        |rest: &str| is_number_words(rest) && (is_numbered || rest.contains(char::is_alphabetic));

    for (heading, starts) in DISTRIBUTORS {
        let Some(rest) = after(name, starts) else { continue };
        // Alone, Rs is a series resistance and Dk a dielectric constant.
        let is_initials = ["RS", "DK"].contains(&&name[..name.len() - rest.len()]);
        if names_number(rest) || is_number_words(rest) && !is_initials {
            return Some(heading);
        }
    }
    if name == "MP" || after(name, &["MPN"]).is_some_and(is_number_words) {
        return Some(MPN);
    }
    if after(name, MAKER).is_some_and(names_number) {
        return Some(MPN);
    }
    if name == "SPN" || after(name, SUPPLIER).is_some_and(names_number) {
        return Some(OTHER_SUPPLIER);
    }
    ["PARTNUMBER", "PARTNO", "PN"].contains(&name).then_some(UNATTRIBUTED)
}

pub fn is_part_number(field_name: &str) -> bool {
    column(field_name).is_some()
}

/// The index in a name such as `Supplier 2`, or nothing.
fn index(name: &str) -> String {
    name.replace(|c: char| !c.is_ascii_digit(), "")
}

/// For a field such as `Supplier Part Number 1`, the column of the distributor that `Supplier 1` names.
fn column_of_supplier(number_field: &str, fields: &Fields) -> Option<&'static str> {
    let names_supplier = |name: &str| {
        let bare_name = bare(name);
        let rest = after(&bare_name, SUPPLIER).map(|rest| rest.replace("NAME", ""));
        name != number_field && rest == Some(index(number_field))
    };
    let (_, supplier) = fields.iter().find(|(name, _)| names_supplier(name))?;
    let supplier = bare(supplier);
    DISTRIBUTORS
        .iter()
        .find(|(_, starts)| after(&supplier, starts).is_some())
        .map(|(heading, _)| *heading)
}

/// People paste the address of a part's page, which ends in its number.
fn lcsc_number(text: &str) -> &str {
    let is_number = |word: &&str| {
        word.strip_prefix('C')
            .is_some_and(|digits| digits.parse::<u32>().is_ok())
    };
    if !text.contains("://") {
        return text;
    }
    text.rsplit(|c: char| !c.is_ascii_alphanumeric())
        .find(is_number)
        .unwrap_or(text)
}

/// A part's numbers, by the heading of their column.
pub fn part_numbers(reference: &str, fields: &Fields) -> Result<BTreeMap<&'static str, String>> {
    // Where several fields fill one column, the first wins: MPN over a library's MP, and a number over its alternatives.
    let mut ranked = Vec::from_iter(fields);
    ranked.sort_by_key(|(name, _)| (index(name), bare(name) != "MPN", bare(name) == "MP"));

    let mut numbers = BTreeMap::new();
    for (name, text) in ranked {
        let Some(mut heading) = column(name) else { continue };
        if PLACEHOLDERS.contains(&bare(text).as_str()) {
            continue;
        }
        if heading == OTHER_SUPPLIER {
            heading = column_of_supplier(name, fields).unwrap_or(heading);
        }
        let number = if heading == LCSC {
            lcsc_number(text.trim())
        } else {
            text.trim()
        };
        let chosen: &String = numbers.entry(heading).or_insert_with(|| number.to_owned());
        // The assembler buys by this column, so it is not for us to choose.
        if heading == LCSC && index(name).is_empty() && !chosen.eq_ignore_ascii_case(number) {
            let message =
                format!("{reference} has two LCSC numbers, {chosen} and {number}. Remove one.");
            return Err(Error::new(INVALID, message));
        }
    }
    Ok(numbers)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn numbers(fields: &[(&str, &str)]) -> Result<Vec<String>> {
        let fields = fields
            .iter()
            .map(|(name, text)| ((*name).into(), (*text).into()))
            .collect();
        let numbers = part_numbers("R1", &fields)?;
        Ok(numbers
            .iter()
            .map(|(heading, number)| format!("{heading}={number}"))
            .collect())
    }

    #[test]
    fn a_field_is_known_however_its_name_is_spelt() {
        for (heading, names) in [
            (LCSC, &["LCSC", "lcsc part #", "JLCPCB Part Number", "JLC_PN", "LCSC#"][..]),
            (
                MPN,
                &[
                    "MPN",
                    "MP",
                    "Manufacturer_Part_Number",
                    "Mfr. No",
                    "manf#",
                    "Mfg P/N",
                    "MFR_PART",
                ],
            ),
            (
                "DigiKey Part #",
                &["DIGIKEY", "Digi-Key_PN", "DigikeyPN", "DIGI-KEY_PART_NUMBER_1", "DK#"],
            ),
            ("Farnell Part #", &["OC_FARNELL", "Farnell order code"]),
            ("Mouser Part #", &["Mouser", "Mouser Part Number"]),
            ("RS Part #", &["RS Stock No.", "RS Components"]),
        ] {
            for name in names {
                assert_eq!(column(name), Some(heading), "{name}");
            }
        }
        for name in [
            "manf",
            "Manufacturer 1",
            "JLC_ROTATION",
            "Mouser Price/Stock",
            "LCSC Stock",
            "Rs",
            "Supplier",
        ] {
            assert_eq!(column(name), None, "{name}");
        }
    }

    #[test]
    fn each_column_gets_the_number_that_the_designer_meant() {
        let fields = [
            ("MP", "library's"),
            ("MPN", " own "),
            ("Mouser", "N/A"),
            ("JLCPCB", "https://jlcpcb.com/partdetail/6763488-FTC252012/C5832368"),
            ("Supplier 1", "Digi-Key"),
            ("Supplier Part Number 1", "311-ND"),
        ];
        assert_eq!(
            numbers(&fields).unwrap(),
            ["DigiKey Part #=311-ND", "LCSC Part #=C5832368", "MPN=own"]
        );
        assert_eq!(
            numbers(&[("LCSC", "C1"), ("LCSC 2", "C2"), ("JLC", "c1")])
                .unwrap()
                .len(),
            1
        );
        assert!(
            numbers(&[("LCSC", "C1"), ("JLC", "C2")])
                .unwrap_err()
                .message
                .contains("R1")
        );
    }
}
