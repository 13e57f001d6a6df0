//! Recognizes the overlays in a screenshot by their colours.

use adom_platform::{Frame, Rect};

/// A colour as red, green and blue.
pub type Rgb = [u8; 3];

/// Returns whether this is the colour of the cursor and of the tray item.
pub fn is_teal(colour: Rgb) -> bool {
    colour == [0x0f, 0x8b, 0x84]
}

/// Returns whether this is the colour of a caption's text.
pub fn is_white(colour: Rgb) -> bool {
    colour == [0xff; 3]
}

/// Returns whether this is near the colour of a caption's background, which is translucent.
pub fn is_dark_grey(colour: Rgb) -> bool {
    let dark_levels = 0x18..0x38;
    colour.iter().all(|channel| dark_levels.contains(channel))
}

/// Returns how many pixels of an area have a colour that matches.
pub fn count_pixels(frame: &Frame, area: Rect, matches: impl Fn(Rgb) -> bool) -> usize {
    let part = frame.crop(area).unwrap();
    let (pixels, _) = part.pixels.as_chunks();
    pixels
        .iter()
        .filter(|&&[blue, green, red, _]| matches([red, green, blue]))
        .count()
}

/// Returns whether there is white text on a dark box around this point.
pub fn has_caption(frame: &Frame, x: i32, y: i32) -> bool {
    let area = Rect { x: x - 50, y: y - 20, w: 100, h: 40 };
    // Of the area's 4000 pixels, many must belong to the box, and some to the letters.
    count_pixels(frame, area, is_dark_grey) > 1500 && count_pixels(frame, area, is_white) > 100
}

/// Returns whether the cursor's tip is here, with no teal to the left of it or above it.
pub fn has_cursor(frame: &Frame, x: i32, y: i32) -> bool {
    let at_tip = Rect { x, y, w: 8, h: 8 };
    let to_the_left = Rect { x: x - 8, y: y - 8, w: 8, h: 40 };
    let above = Rect { x: x - 8, y: y - 8, w: 40, h: 8 };
    count_pixels(frame, at_tip, is_teal) > 10
        && count_pixels(frame, to_the_left, is_teal) == 0
        && count_pixels(frame, above, is_teal) == 0
}
