//! The way back from a pixel in a screenshot to the screen.

use std::collections::VecDeque;

use adom_platform::Point;
use adom_protocol::{Code, Error, Result, secret};
use parking_lot::Mutex;
use schemars::JsonSchema;
use serde::Serialize;

use crate::geometry::Rect;

/// Enough for twenty agents to take a dozen each between a look and a click.
const REMEMBERED: usize = 256;

#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct CoordMap {
    shot_id: String,
    image: Size,
    screen_rect: Rect,
    dpi_scale: f64,
    image_to_screen: Transform,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Size {
    pub w: u32,
    pub h: u32,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
struct Transform {
    sx: f64,
    sy: f64,
    ox: i32,
    oy: i32,
}

#[derive(Default)]
pub struct Shots(Mutex<VecDeque<CoordMap>>);

impl Shots {
    /// Remembers that an image of this size shows this part of the screen.
    pub fn remember(&self, image: Size, screen_rect: Rect, dpi_scale: f64) -> CoordMap {
        // Five decimals are exact to a tenth of a pixel on any screen, and short to read.
        let ratio =
            |screen: u32, image: u32| (f64::from(screen) / f64::from(image) * 1e5).round() / 1e5;
        let image_to_screen = Transform {
            sx: ratio(screen_rect.w, image.w),
            sy: ratio(screen_rect.h, image.h),
            ox: screen_rect.x,
            oy: screen_rect.y,
        };
        let map = CoordMap {
            shot_id: format!("shot-{}", secret::random_hex::<4>()),
            image,
            screen_rect,
            dpi_scale,
            image_to_screen,
        };
        let mut shots = self.0.lock();
        shots.truncate(REMEMBERED - 1);
        shots.push_front(map.clone());
        map
    }

    /// The part of the screen that a part of a screenshot shows.
    pub fn area_on_screen(&self, shot_id: &str, area: Rect) -> Result<Rect> {
        let corner = self.to_screen(shot_id, area.x.into(), area.y.into())?;
        let scale = self
            .0
            .lock()
            .iter()
            .find(|map| map.shot_id == shot_id)
            .map_or(1.0, |map| map.image_to_screen.sx);
        let [w, h] = [area.w, area.h].map(|side| (f64::from(side) * scale).round() as u32);
        Ok(Rect { x: corner.x, y: corner.y, w, h })
    }

    pub fn to_screen(&self, shot_id: &str, x: f64, y: f64) -> Result<Point> {
        let shots = self.0.lock();
        let map = shots.iter().find(|map| map.shot_id == shot_id).ok_or_else(|| {
            Error::new(Code::SHOT_NOT_FOUND, "That shotId is unknown or has expired.")
                .hint("Take a new screenshot.")
        })?;
        let (Size { w, h }, Transform { sx, sy, ox, oy }) = (map.image, &map.image_to_screen);
        if !(0.0..f64::from(w)).contains(&x) || !(0.0..f64::from(h)).contains(&y) {
            return Err(Error::invalid(format!("({x}, {y}) is outside that {w}x{h} image."))
                .hint("Measure on the safe copy, not the full one."));
        }
        Ok(Point { x: ox + (x * sx).round() as i32, y: oy + (y * sy).round() as i32 })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn image_pixels_map_to_a_scaled_and_offset_screen_until_the_shot_expires() {
        let (shots, screen) = (Shots::default(), Rect { x: -3840, y: 10, w: 3840, h: 2160 });
        let id = shots.remember(Size { w: 1400, h: 788 }, screen, 2.0).shot_id;
        assert_eq!(shots.to_screen(&id, 700.0, 394.0).unwrap(), Point { x: -1920, y: 1090 });
        assert_eq!(shots.to_screen(&id, 1400.0, 0.0).unwrap_err().code, Code::INVALID_ARGS);

        (0..REMEMBERED).for_each(|_| drop(shots.remember(Size { w: 1, h: 1 }, screen, 1.0)));
        assert_eq!(shots.to_screen(&id, 0.0, 0.0).unwrap_err().code.as_str(), "shot_not_found");
    }
}
