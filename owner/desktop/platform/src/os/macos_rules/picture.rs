//! Joining the monitors' pictures into one.

use crate::geometry::BYTES_PER_PIXEL;
use crate::{Error, ErrorKind, Frame, Rect, Result};

/// Several 6K monitors, with the gaps between them.
const MOST_PIXELS: u64 = 1 << 28;

/// How many bytes a picture takes, unless it is empty or absurdly large, as an application's window may be.
pub fn byte_length(Rect { w, h, .. }: Rect) -> Result<usize> {
    match u64::from(w) * u64::from(h) {
        pixels @ 1..=MOST_PIXELS => Ok(pixels as usize * BYTES_PER_PIXEL),
        _ => Err(Error::new(
            ErrorKind::Failed,
            format!("a picture of {w} by {h} pixels cannot be taken"),
        )),
    }
}

/// Black where there is no monitor.
pub fn join(parts: Vec<Frame>) -> Result<Frame> {
    let parts = match <[Frame; 1]>::try_from(parts) {
        Ok([only]) => return Ok(only),
        Err(parts) => parts,
    };
    let (x, w) = span(parts.iter().map(|part| (part.rect.x, part.rect.w)));
    let (y, h) = span(parts.iter().map(|part| (part.rect.y, part.rect.h)));
    let rect = Rect { x, y, w, h };
    let mut pixels = vec![0; byte_length(rect)?];
    let bytes = |pixels: u32| pixels as usize * BYTES_PER_PIXEL;
    for part in parts.iter().filter(|part| part.rect.w > 0) {
        let targets = pixels
            .chunks_exact_mut(bytes(w))
            .skip(part.rect.y.abs_diff(y) as usize);
        for (target, row) in targets.zip(part.pixels.chunks_exact(bytes(part.rect.w))) {
            target[bytes(part.rect.x.abs_diff(x))..][..row.len()].copy_from_slice(row);
        }
    }
    Ok(Frame { rect, pixels })
}

fn span(spans: impl Iterator<Item = (i32, u32)> + Clone) -> (i32, u32) {
    let first = spans.clone().map(|(start, _)| start).min().unwrap_or(0);
    (
        first,
        spans
            .map(|(start, length)| start.abs_diff(first).saturating_add(length))
            .max()
            .unwrap_or(0),
    )
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn empty_and_enormous_pictures_are_refused() {
        assert!(join(Vec::new()).is_err());
        assert!(byte_length(Rect { x: 0, y: 0, w: u32::MAX, h: u32::MAX }).is_err());
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn each_part_can_be_cut_out_again(shapes in prop::collection::vec((-9..9, 1..9u32, 1..9u32), 1..4)) {
            let part = |((y, w, h), index): ((i32, u32, u32), u8)| {
                let rect = Rect { x: i32::from(index) * 10 - 25, y, w, h };
                Frame { rect, pixels: vec![index; byte_length(rect).unwrap()] }
            };
            let parts: Vec<_> = shapes.into_iter().zip(1..).map(part).collect();
            let whole = join(parts.clone()).unwrap();
            let lit = whole.pixels.iter().filter(|byte| **byte != 0).count();
            prop_assert_eq!(lit, parts.iter().map(|part| part.pixels.len()).sum::<usize>());
            for part in parts {
                prop_assert_eq!(whole.crop(part.rect), Some(part));
            }
        }
    }
}
