//! Draws the application's icon, an arch bridge.
//!
//! Coordinates are on a grid of 16 by 16 units, so that straight edges fall on whole pixels at the
//! sizes that trays use.

use adom_protocol::presence::TrayState;
use tiny_skia::{BlendMode, Paint, PathBuilder, Pixmap, Transform};

use crate::paint::{Rgba, RoundedRect, TEAL, WHITE, fill, solid, straight_rgba};

const GRID_SIDE: f32 = 16.0;
const AMBER: Rgba = [0xe8, 0x8a, 0x00, 0xff];
const GREY: Rgba = [0x80, 0x87, 0x8c, 0xff];

/// Who decides the colours of a tray icon.
#[derive(Clone, Copy)]
#[cfg_attr(target_os = "linux", allow(dead_code))]
pub enum IconStyle {
    /// The icon is shown in its own colours.
    Coloured,
    /// The system colours the icon by its alpha alone, so what would be white is cut out.
    Template,
}

/// Returns the application's icon, a white bridge on a rounded teal square.
///
/// The result has `side` rows of `side` pixels, in RGBA that is not premultiplied.
pub fn app_icon(side: u32) -> Vec<u8> {
    let Some(mut icon) = Icon::new(side) else { return Vec::new() };
    icon.draw_tile(&solid(WHITE));
    straight_rgba(&icon.picture)
}

/// Returns the tray item's icon for a state, in the same format as [`app_icon`].
pub fn tray_icon(state: TrayState, side: u32, style: IconStyle) -> Vec<u8> {
    let Some(mut icon) = Icon::new(side) else { return Vec::new() };
    let foreground = match style {
        IconStyle::Coloured => solid(WHITE),
        IconStyle::Template => eraser(),
    };
    match state {
        TrayState::Idle => icon.draw_bridge(),
        TrayState::Active => icon.draw_tile(&foreground),
        TrayState::Waiting => {
            icon.draw_bridge();
            icon.draw_alert_badge(&foreground);
        }
        TrayState::Paused => icon.draw_pause_sign(),
    }
    straight_rgba(&icon.picture)
}

/// Returns a paint that makes what it covers transparent.
fn eraser() -> Paint<'static> {
    Paint { blend_mode: BlendMode::DestinationOut, ..solid(WHITE) }
}

/// An icon that is being drawn.
struct Icon {
    picture: Pixmap,
    /// The transform from grid units to pixels.
    grid: Transform,
}

impl Icon {
    /// Returns a transparent icon, or `None` if no picture can have this size.
    fn new(side: u32) -> Option<Self> {
        let picture = Pixmap::new(side, side)?;
        let unit = side as f32 / GRID_SIDE;
        Some(Self { picture, grid: Transform::from_scale(unit, unit) })
    }

    /// Draws a teal bridge that fills the icon: an arch, a deck and two hangers.
    fn draw_bridge(&mut self) {
        let teal = solid(TEAL);
        self.draw_arch(&teal, self.grid);

        let deck = RoundedRect { left: 0.0, top: 10.0, width: GRID_SIDE, height: 2.0, radius: 0.6 };
        self.draw_rect(deck, &teal);
        for left in [6.0, 9.0] {
            let hanger = RoundedRect { left, top: 3.5, width: 1.0, height: 7.0, radius: 0.0 };
            self.draw_rect(hanger, &teal);
        }
    }

    /// Draws a teal square with a smaller bridge on it.
    fn draw_tile(&mut self, foreground: &Paint) {
        let side = GRID_SIDE;
        let square = RoundedRect { left: 0.0, top: 0.0, width: side, height: side, radius: 3.6 };
        self.draw_rect(square, &solid(TEAL));

        let shrunk = self.grid.pre_translate(2.0, 2.0).pre_scale(0.75, 0.75);
        self.draw_arch(foreground, shrunk);

        let deck = RoundedRect { left: 1.75, top: 9.0, width: 12.5, height: 1.25, radius: 0.5 };
        self.draw_rect(deck, foreground);
        for left in [6.1, 9.1] {
            let hanger = RoundedRect { left, top: 4.75, width: 0.8, height: 4.75, radius: 0.0 };
            self.draw_rect(hanger, foreground);
        }
    }

    /// Draws an exclamation mark on an amber disc in the top right corner.
    fn draw_alert_badge(&mut self, foreground: &Paint) {
        // Erasing a slightly larger circle first sets the disc apart from the bridge.
        let gap = PathBuilder::from_circle(12.0, 4.0, 4.9);
        fill(&mut self.picture, gap, &eraser(), self.grid);
        let disc = PathBuilder::from_circle(12.0, 4.0, 4.0);
        fill(&mut self.picture, disc, &solid(AMBER), self.grid);

        let stroke = RoundedRect { left: 11.1, top: 1.0, width: 1.8, height: 3.2, radius: 0.7 };
        let dot = RoundedRect { top: 5.1, height: 1.8, ..stroke };
        self.draw_rect(stroke, foreground);
        self.draw_rect(dot, foreground);
    }

    /// Draws a grey arch over the two bars of a pause sign.
    fn draw_pause_sign(&mut self) {
        let grey = solid(GREY);
        self.draw_arch(&grey, self.grid);
        for left in [5.0, 9.0] {
            let bar = RoundedRect { left, top: 8.0, width: 2.0, height: 6.0, radius: 0.5 };
            self.draw_rect(bar, &grey);
        }
    }

    /// Draws the bridge's arch. `transform` takes its grid units to pixels.
    fn draw_arch(&mut self, paint: &Paint, transform: Transform) {
        // The outer edge from left to right, and then the inner edge back.
        let mut path = PathBuilder::new();
        path.move_to(0.8, 14.0);
        path.cubic_to(1.2, 7.0, 4.0, 2.0, 8.0, 2.0);
        path.cubic_to(12.0, 2.0, 14.8, 7.0, 15.2, 14.0);
        path.line_to(13.1, 14.0);
        path.cubic_to(12.7, 8.0, 10.7, 4.0, 8.0, 4.0);
        path.cubic_to(5.3, 4.0, 3.3, 8.0, 2.9, 14.0);
        path.close();
        fill(&mut self.picture, path.finish(), paint, transform);
    }

    fn draw_rect(&mut self, rect: RoundedRect, paint: &Paint) {
        fill(&mut self.picture, rect.path(), paint, self.grid);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::paint::BYTES_PER_PIXEL;

    const ALPHA: usize = 3;
    /// The fewest pixels, of the 256 in the smallest icon, in which two states must differ.
    const MIN_DIFFERENT_PIXELS: usize = 30;

    /// Returns which pixels of a state's smallest template are more opaque than not.
    fn silhouette(state: TrayState) -> Vec<bool> {
        let pixels = tray_icon(state, 16, IconStyle::Template);
        pixels
            .chunks(BYTES_PER_PIXEL)
            .map(|pixel| pixel[ALPHA] > 127)
            .collect()
    }

    #[test]
    fn the_states_differ_in_shape_at_the_smallest_size() {
        let silhouettes =
            [TrayState::Idle, TrayState::Active, TrayState::Waiting, TrayState::Paused]
                .map(silhouette);
        for (index, one) in silhouettes.iter().enumerate() {
            for other in &silhouettes[..index] {
                let differences = (0..one.len()).filter(|&pixel| one[pixel] != other[pixel]);
                assert!(differences.count() >= MIN_DIFFERENT_PIXELS);
            }
        }
    }

    #[test]
    fn the_app_icon_is_a_rounded_teal_square() {
        let icon = app_icon(64);
        let pixel = |x: usize, y: usize| {
            let start = (y * 64 + x) * BYTES_PER_PIXEL;
            &icon[start..start + BYTES_PER_PIXEL]
        };

        assert_eq!(icon.len(), 64 * 64 * BYTES_PER_PIXEL);
        // The corner is rounded off, and the middle of the top edge lies above the arch.
        assert_eq!(pixel(0, 0)[ALPHA], 0);
        assert_eq!(pixel(32, 2), TEAL);
        assert!(app_icon(0).is_empty());
    }
}
