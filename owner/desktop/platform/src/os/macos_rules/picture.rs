//! The joining of the monitors' pictures into one.

use crate::geometry::BYTES_PER_PIXEL;
use crate::{Error, ErrorKind, Frame, Rect, Result};

/// This is enough for several 6K monitors, with the gaps between them.
const MAX_PIXELS: u64 = 1 << 28;

/// Returns how many bytes a picture of `rect` takes.
///
/// Fails if it is empty or absurdly large, as an application's window may be.
pub fn checked_byte_length(rect: Rect) -> Result<usize> {
    let pixel_count = u64::from(rect.w) * u64::from(rect.h);
    if !(1..=MAX_PIXELS).contains(&pixel_count) {
        let message = format!("a picture of {} by {} pixels cannot be taken", rect.w, rect.h);
        return Err(Error::new(ErrorKind::Failed, message));
    }
    Ok(pixel_count as usize * BYTES_PER_PIXEL)
}

/// Puts each part in its place in one picture, which is black where there is no part.
pub fn join(mut parts: Vec<Frame>) -> Result<Frame> {
    if parts.len() == 1 {
        return Ok(parts.remove(0));
    }

    let rect = bounding_rect(&parts);
    let mut whole = Frame { rect, pixels: vec![0; checked_byte_length(rect)?] };
    for part in &parts {
        // `paste` cuts a part into rows, which would panic for rows of no length.
        if part.rect.w > 0 {
            paste(part, &mut whole);
        }
    }
    Ok(whole)
}

fn bounding_rect(parts: &[Frame]) -> Rect {
    let left = parts.iter().map(|part| part.rect.x).min().unwrap_or(0);
    let top = parts.iter().map(|part| part.rect.y).min().unwrap_or(0);

    let mut bounds = Rect { x: left, y: top, w: 0, h: 0 };
    for Frame { rect, .. } in parts {
        let width_needed = rect.x.abs_diff(left).saturating_add(rect.w);
        let height_needed = rect.y.abs_diff(top).saturating_add(rect.h);
        bounds.w = bounds.w.max(width_needed);
        bounds.h = bounds.h.max(height_needed);
    }
    bounds
}

/// Copies `part` into `whole`, which must contain its rectangle.
fn paste(part: &Frame, whole: &mut Frame) {
    let first_row = part.rect.y.abs_diff(whole.rect.y) as usize;
    let left_margin = byte_count(part.rect.x.abs_diff(whole.rect.x));

    let source_rows = part.pixels.chunks_exact(byte_count(part.rect.w));
    let target_rows = whole
        .pixels
        .chunks_exact_mut(byte_count(whole.rect.w))
        .skip(first_row);
    for (source, target) in source_rows.zip(target_rows) {
        target[left_margin..left_margin + source.len()].copy_from_slice(source);
    }
}

fn byte_count(pixel_count: u32) -> usize {
    pixel_count as usize * BYTES_PER_PIXEL
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::fixed_seed::fixed_seed;

    prop_compose! {
        /// Generates a row of small pictures with gaps between them, each filled with its number.
        fn parts()(shapes in prop::collection::vec((-9..9, 1..9u32, 1..9u32), 1..4)) -> Vec<Frame> {
            let mut parts = Vec::new();
            for (number, (y, w, h)) in (1u8..).zip(shapes) {
                // The parts are 10 apart and less than 10 wide, and begin left of the origin.
                let rect = Rect { x: i32::from(number) * 10 - 25, y, w, h };
                let pixels = vec![number; checked_byte_length(rect).unwrap()];
                parts.push(Frame { rect, pixels });
            }
            parts
        }
    }

    #[test]
    fn empty_and_enormous_pictures_are_refused() {
        assert!(join(Vec::new()).is_err());
        assert!(checked_byte_length(Rect { x: 0, y: 0, w: u32::MAX, h: u32::MAX }).is_err());
    }

    proptest! {
        #![proptest_config(fixed_seed())]

        #[test]
        fn each_part_can_be_cut_out_again_and_the_rest_is_black(parts in parts()) {
            let whole = join(parts.clone()).unwrap();

            let filled_bytes = whole.pixels.iter().filter(|byte| **byte != 0).count();
            let bytes_of_parts: usize = parts.iter().map(|part| part.pixels.len()).sum();
            prop_assert_eq!(filled_bytes, bytes_of_parts);
            for part in parts {
                prop_assert_eq!(whole.crop(part.rect), Some(part));
            }
        }
    }
}
