//! The placement list, which tells the assembler where each part goes and which way it faces.

use std::io;

use crate::csv_file::{self, Row, text_cell};
use crate::geometry::rounded;
use crate::part::{Part, Side, sorted_by_reference};

const HEADINGS: [&str; 5] = ["Designator", "Mid X", "Mid Y", "Layer", "Rotation"];

/// Returns the placement list of `parts` as CSV, in order of reference.
pub fn placements(parts: &[Part]) -> io::Result<Vec<u8>> {
    let rows = sorted_by_reference(parts).into_iter().map(placement_row);
    csv_file::encode(&HEADINGS, rows)
}

fn placement_row(part: &Part) -> Row {
    let [x, y] = part.position;
    let layer = match part.side {
        Side::Top => "Top",
        Side::Bottom => "Bottom",
    };
    // Rounding first keeps an angle that is a hair below 0 from becoming 360. It is rounded again
    // below, since adding 360 can leave stray digits.
    let rotation = rounded(part.rotation).rem_euclid(360.0);

    vec![
        text_cell(&part.reference),
        format!("{:.4}", rounded(x)),
        format!("{:.4}", rounded(y)),
        layer.to_owned(),
        rounded(rotation).to_string(),
    ]
}

#[cfg(test)]
mod tests {
    use super::*;

    fn part(reference: &str) -> Part {
        Part { reference: reference.into(), ..Part::default() }
    }

    #[test]
    fn angles_run_from_0_to_360_and_nothing_is_minus_zero() {
        let parts = [
            Part { position: [-1e-9, -2.5], rotation: -90.0, ..part("C1") },
            Part { rotation: -1e-9, ..part("C2") },
        ];

        let text = String::from_utf8(placements(&parts).unwrap()).unwrap();

        let rows: Vec<_> = text.lines().skip(1).collect();
        assert_eq!(rows, ["C1,0.0000,-2.5000,Top,270", "C2,0.0000,0.0000,Top,0"]);
    }
}
