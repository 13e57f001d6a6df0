//! The two CSV files.

use std::collections::{BTreeMap, BTreeSet};
use std::io;

use adom_protocol::{Code, Error, Result};

use crate::numbers::{LCSC, MPN};
use crate::{Point, Side, by_name, rounded};

/// JLCPCB's uploader fails on a longer line, and on one with a few hundred designators.
const MAX_LINE_BYTES: usize = 2048;
const MAX_PARTS_IN_LINE: usize = 200;

/// A part that is fitted.
#[derive(Clone, Debug, Default)]
pub struct Part {
    pub reference: String,
    pub value: String,
    pub footprint: String,
    /// More columns of the bill, by heading. Parts that differ in one are never on one line.
    pub columns: BTreeMap<&'static str, String>,
    /// With y upwards.
    pub at: Point,
    pub rotation: f64,
    pub side: Side,
}

/// A spreadsheet would run a cell that starts like a formula.
fn as_text(text: &str) -> String {
    let is_formula = text.trim_start().starts_with(['=', '+', '-', '@']);
    format!("{}{text}", if is_formula { "'" } else { "" })
}

fn csv(rows: impl Iterator<Item = Vec<String>>) -> io::Result<Vec<u8>> {
    let mut writer = csv::WriterBuilder::new()
        .terminator(csv::Terminator::CRLF)
        .from_writer(Vec::new());
    rows.into_iter().try_for_each(|row| writer.write_record(row))?;
    let text = writer.into_inner().map_err(|cause| cause.into_error())?;
    // Without the mark Excel misreads µ and Ω. Plain ASCII goes without, for readers that trip on one.
    Ok(if text.is_ascii() {
        text
    } else {
        ["\u{feff}".as_bytes(), &text].concat()
    })
}

fn in_order(parts: &[Part]) -> Vec<&Part> {
    let mut parts = Vec::from_iter(parts);
    parts.sort_by(|a, b| by_name(&a.reference, &b.reference));
    parts
}

/// A bill of materials, as CSV.
pub struct Bom {
    pub text: Vec<u8>,
    pub lines: usize,
    /// The number of different parts. A kind with very many parts takes several lines.
    pub kinds: usize,
}

/// Parts that are ordered as one item, in order of their first reference.
fn kinds(parts: &[Part]) -> Vec<Vec<&Part>> {
    let mut kinds = Vec::<Vec<&Part>>::new();
    let mut index_of = BTreeMap::new();
    for part in in_order(parts) {
        let index = *index_of
            .entry((&part.value, &part.footprint, &part.columns))
            .or_insert(kinds.len());
        match kinds.get_mut(index) {
            Some(kind) => kind.push(part),
            None => kinds.push(vec![part]),
        }
    }
    kinds
}

/// The line for some parts of one kind, of which `first` is any.
fn line(first: &Part, parts: &[&Part], more_headings: &[&str]) -> Vec<String> {
    let references = Vec::from_iter(parts.iter().map(|part| part.reference.as_str())).join(",");
    let quantity = parts.len().to_string();
    let mut cells = vec![first.value.as_str(), &references, &first.footprint, &quantity];
    for heading in more_headings {
        cells.push(first.columns.get(heading).map_or("", String::as_str));
    }
    cells.into_iter().map(as_text).collect()
}

/// The most bytes that a line can take in the file: each cell quoted, and followed by a comma or the line's end.
fn length(line: &[String]) -> usize {
    line.iter()
        .map(|cell| cell.len() + cell.matches('"').count() + 3)
        .sum::<usize>()
        + 1
}

/// The lines for one kind of part: as few as keep within the assembler's limits.
fn lines_of(kind: &[&Part], most_parts: usize, more_headings: &[&str]) -> Result<Vec<Vec<String>>> {
    let mut lines = Vec::new();
    let mut rest = kind;
    while let Some(first) = rest.first() {
        let counts = Vec::from_iter(1..=rest.len().min(most_parts));
        let fits =
            |count: &usize| length(&line(first, &rest[..*count], more_headings)) <= MAX_LINE_BYTES;
        let count = counts.partition_point(fits);
        if count == 0 {
            let message = format!(
                "The value and part numbers of {} are too long for a line of {MAX_LINE_BYTES} characters.",
                first.reference
            );
            return Err(Error::new(Code::TOO_LARGE, message));
        }
        lines.push(line(first, &rest[..count], more_headings));
        rest = &rest[count..];
    }
    Ok(lines)
}

pub fn bom(parts: &[Part], is_grouped: bool) -> Result<Bom> {
    let used_headings =
        BTreeSet::from_iter(parts.iter().flat_map(|part| part.columns.keys().copied()));
    let mut more_headings = Vec::from_iter(used_headings);
    // An uploader that guesses at the columns takes the first that looks like a part number.
    more_headings.sort_by_key(|heading| (*heading != "Library", *heading != LCSC, *heading != MPN));

    let kinds = kinds(parts);
    let mut lines = Vec::new();
    if is_grouped {
        for kind in &kinds {
            lines.extend(lines_of(kind, MAX_PARTS_IN_LINE, &more_headings)?);
        }
    } else {
        for part in in_order(parts) {
            lines.extend(lines_of(&[part], 1, &more_headings)?);
        }
    }
    let headings = ["Comment", "Designator", "Footprint", "Quantity"]
        .iter()
        .chain(&more_headings);
    let headings = headings.map(|heading| (*heading).to_owned()).collect();
    let count = lines.len();
    Ok(Bom {
        text: csv([headings].into_iter().chain(lines))?,
        lines: count,
        kinds: kinds.len(),
    })
}

pub fn placements(parts: &[Part]) -> io::Result<Vec<u8>> {
    let row = |part: &Part| {
        let [x, y] = part.at.map(|mm| format!("{:.4}", rounded(mm)));
        let side = if part.side == Side::Top { "Top" } else { "Bottom" };
        let rotation = rounded(rounded(part.rotation).rem_euclid(360.0));
        vec![as_text(&part.reference), x, y, side.into(), rotation.to_string()]
    };
    let headings = ["Designator", "Mid X", "Mid Y", "Layer", "Rotation"]
        .map(str::to_owned)
        .into();
    csv([headings].into_iter().chain(in_order(parts).into_iter().map(row)))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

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
    fn like_parts_share_a_line_and_every_cell_stays_text() {
        let other_maker = Part { columns: [("MPN", "X".into())].into(), ..part("R3", "10kΩ") };
        let parts =
            [part("R10", "10kΩ"), part("R2", "10kΩ"), other_maker, part("U1", "=1+\"2\",3")];
        let Bom { text, lines, .. } = bom(&parts, true).unwrap();
        assert_eq!(
            String::from_utf8(text).unwrap(),
            "\u{feff}Comment,Designator,Footprint,Quantity,MPN\r\n10kΩ,\"R2,R10\",0402,2,\r\n10kΩ,R3,0402,1,X\r\n\"'=1+\"\"2\"\",3\",U1,0402,1,\r\n"
        );
        assert_eq!((lines, bom(&parts, false).unwrap().lines), (3, 4));
    }

    #[test]
    fn angles_run_from_0_to_360_and_nothing_is_minus_zero() {
        let parts = [
            Part { at: [-1e-9, -2.5], rotation: -90.0, ..part("C1", "") },
            Part { rotation: -1e-9, ..part("C2", "") },
        ];
        let text = String::from_utf8(placements(&parts).unwrap()).unwrap();
        assert_eq!(
            text.lines().skip(1).collect::<Vec<_>>(),
            ["C1,0.0000,-2.5000,Top,270", "C2,0.0000,0.0000,Top,0"]
        );
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(7), cases: 40, ..ProptestConfig::default() })]

        #[test]
        fn every_part_is_on_one_line_that_the_assembler_takes(count in 1..900_usize, prefix in "[A-ZÉ]{1,12}", value in "[a-zµ\",]{0,300}") {
            let references = Vec::from_iter((1..=count).map(|number| format!("{prefix}{number}")));
            let parts = Vec::from_iter(references.iter().map(|reference| part(reference, &value)));
            let made = bom(&parts, true).unwrap();
            prop_assert!(made.text.split(|byte| *byte == b'\n').all(|line| line.len() < 2048));
            let mut listed = Vec::new();
            for line in csv::Reader::from_reader(&made.text[..]).records() {
                let line = line.unwrap();
                let on_line = Vec::from_iter(line[1].split(',').map(str::to_owned));
                prop_assert!(on_line.len() <= 200 && line[3] == on_line.len().to_string() && line[0] == value);
                listed.extend(on_line);
            }
            prop_assert_eq!((listed, made.kinds), (references, 1));
        }
    }
}
