//! The bill of materials, which tells the assembler what to buy.
//!
//! A *kind* is a set of identical parts, which are bought as one item. JLCPCB is the assembler
//! whose limits are kept to.

use std::collections::{BTreeMap, BTreeSet};

use adom_protocol::{Code, Error, Result};

use crate::csv_file::{self, Row, text_cell};
use crate::part::{LIBRARY_COLUMN, Part, sorted_by_reference};
use crate::part_numbers::{LCSC_COLUMN, MPN_COLUMN};

const STANDARD_HEADINGS: [&str; 4] = ["Comment", "Designator", "Footprint", "Quantity"];
/// JLCPCB's upload form fails on a longer line.
const MAX_LINE_BYTES: usize = 2048;
/// JLCPCB's upload form fails on a line with a few hundred references.
const MAX_PARTS_PER_LINE: usize = 200;

/// A bill of materials.
pub struct Bom {
    /// The content of the CSV file.
    pub text: Vec<u8>,
    /// The number of lines below the headings.
    pub lines: usize,
    /// The number of different parts. A kind with very many parts takes several lines.
    pub kinds: usize,
}

/// How a bill of materials divides the parts into lines.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Grouping {
    /// Identical parts share a line.
    ByKind,
    /// Each part has a line of its own.
    Ungrouped,
}

/// Returns the bill of materials of `parts`.
pub fn bom(parts: &[Part], grouping: Grouping) -> Result<Bom> {
    let extra_headings = extra_headings(parts);
    let kinds = group_by_kind(parts);

    let mut rows = Vec::new();
    if grouping == Grouping::ByKind {
        for kind in &kinds {
            rows.extend(rows_within_limits(kind, &extra_headings)?);
        }
    } else {
        for part in sorted_by_reference(parts) {
            rows.extend(rows_within_limits(&[part], &extra_headings)?);
        }
    }

    let headings = [STANDARD_HEADINGS.as_slice(), &extra_headings].concat();
    let lines = rows.len();
    let text = csv_file::encode(&headings, rows)?;
    Ok(Bom { text, lines, kinds: kinds.len() })
}

/// Returns the headings of the columns that some part has besides the standard ones.
fn extra_headings(parts: &[Part]) -> Vec<&'static str> {
    let used: BTreeSet<_> = parts.iter().flat_map(|part| part.columns.keys().copied()).collect();

    // An upload form that guesses at the columns takes the first that looks like a part number.
    let mut headings: Vec<_> = used.into_iter().collect();
    headings.sort_by_key(|heading| match *heading {
        LIBRARY_COLUMN => 0,
        LCSC_COLUMN => 1,
        MPN_COLUMN => 2,
        _ => 3,
    });
    headings
}

/// Groups the parts that are bought as one item. The groups are in order of their first reference.
fn group_by_kind(parts: &[Part]) -> Vec<Vec<&Part>> {
    let mut kinds: Vec<Vec<&Part>> = Vec::new();
    let mut index_of_kind: BTreeMap<_, usize> = BTreeMap::new();
    for part in sorted_by_reference(parts) {
        let key = (&part.value, &part.footprint, &part.columns);
        if let Some(&index) = index_of_kind.get(&key) {
            kinds[index].push(part);
        } else {
            index_of_kind.insert(key, kinds.len());
            kinds.push(vec![part]);
        }
    }
    kinds
}

/// Lists identical parts in as few rows as the assembler's limits on a line allow.
fn rows_within_limits(parts: &[&Part], extra_headings: &[&str]) -> Result<Vec<Row>> {
    let mut rows = Vec::new();
    let mut remaining = parts;
    while let Some(first) = remaining.first() {
        let count = how_many_fit_in_row(first, remaining, extra_headings);
        if count == 0 {
            let message = format!(
                "The value and part numbers of {} are too long for a line of {MAX_LINE_BYTES} \
                 characters.",
                first.reference
            );
            return Err(Error::new(Code::TOO_LARGE, message));
        }

        rows.push(bom_row(first, &remaining[..count], extra_headings));
        remaining = &remaining[count..];
    }
    Ok(rows)
}

/// Returns how many of `parts`, taken from the start, fit in one row. All are like `sample`.
fn how_many_fit_in_row(sample: &Part, parts: &[&Part], extra_headings: &[&str]) -> usize {
    let max_count = parts.len().min(MAX_PARTS_PER_LINE);
    let counts: Vec<usize> = (1..=max_count).collect();
    // A row only grows with each part, so a binary search finds the most that fit.
    counts.partition_point(|&count| {
        let row = bom_row(sample, &parts[..count], extra_headings);
        csv_file::max_encoded_len(&row) <= MAX_LINE_BYTES
    })
}

/// Returns the row that lists `parts`, all of which are identical to `sample`.
fn bom_row(sample: &Part, parts: &[&Part], extra_headings: &[&str]) -> Row {
    let references: Vec<_> = parts.iter().map(|part| part.reference.as_str()).collect();
    let mut row = vec![
        text_cell(&sample.value),
        text_cell(&references.join(",")),
        text_cell(&sample.footprint),
        parts.len().to_string(),
    ];
    for heading in extra_headings {
        match sample.columns.get(heading) {
            Some(text) => row.push(text_cell(text)),
            None => row.push(String::new()),
        }
    }
    row
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn part(reference: &str, value: &str) -> Part {
        Part {
            reference: reference.into(),
            value: value.into(),
            footprint: "0402".into(),
            ..Part::default()
        }
    }

    #[test]
    fn identical_parts_share_a_line_and_every_cell_stays_text() {
        let other_maker = Part { columns: [("MPN", "X".into())].into(), ..part("R3", "10kΩ") };
        let formula = part("U1", "=1+\"2\",3");
        let parts = [part("R10", "10kΩ"), part("R2", "10kΩ"), other_maker, formula];

        let grouped = bom(&parts, Grouping::ByKind).unwrap();
        let ungrouped = bom(&parts, Grouping::Ungrouped).unwrap();

        // The Ω makes the file start with a byte-order mark. The apostrophe before U1's value keeps
        // a spreadsheet from running it as a formula.
        let expected = concat!(
            "\u{feff}Comment,Designator,Footprint,Quantity,MPN\r\n",
            "10kΩ,\"R2,R10\",0402,2,\r\n",
            "10kΩ,R3,0402,1,X\r\n",
            "\"'=1+\"\"2\"\",3\",U1,0402,1,\r\n",
        );
        assert_eq!(String::from_utf8(grouped.text).unwrap(), expected);
        assert_eq!(grouped.lines, 3);
        assert_eq!(ungrouped.lines, 4);
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: RngSeed::Fixed(7),
            cases: 40,
            ..ProptestConfig::default()
        })]

        #[test]
        fn every_part_is_on_one_line_that_the_assembler_accepts(
            count in 1..900_usize,
            prefix in "[A-ZÉ]{1,12}",
            value in "[a-zµ\",]{0,300}",
        ) {
            let references: Vec<_> =
                (1..=count).map(|number| format!("{prefix}{number}")).collect();
            let parts: Vec<_> = references.iter().map(|name| part(name, &value)).collect();

            let bill = bom(&parts, Grouping::ByKind).unwrap();

            prop_assert_eq!(bill.kinds, 1);
            // JLCPCB takes at most 2048 bytes and 200 references on a line.
            for line in bill.text.split(|byte| *byte == b'\n') {
                prop_assert!(line.len() < 2048);
            }
            let mut listed = Vec::new();
            for row in csv::Reader::from_reader(bill.text.as_slice()).records() {
                let row = row.unwrap();
                // The columns are Comment (the value), Designator, Footprint and Quantity.
                let designators: Vec<_> = row[1].split(',').map(str::to_owned).collect();
                prop_assert_eq!(&row[0], &value);
                prop_assert_eq!(&row[3], designators.len().to_string());
                prop_assert!(designators.len() <= 200);
                listed.extend(designators);
            }
            prop_assert_eq!(listed, references);
        }
    }
}
