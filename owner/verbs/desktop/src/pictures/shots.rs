//! Maps a pixel of an earlier screenshot back to the screen.
//!
//! A screenshot's *safe copy* is the same picture, shrunk until a model can read it as it is.
//! Agents measure on that copy, which is the `image` here.

use std::collections::VecDeque;

use adom_platform::Point;
use adom_protocol::{Code, Error, Result, secret};
use parking_lot::Mutex;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::geometry::{Rect, Size, scaled};

/// Enough for twenty agents to take a dozen screenshots each before they click on one.
const MAX_REMEMBERED_SHOTS: usize = 256;

/// The arguments that say whether coordinates are on the screen or in a screenshot.
#[derive(Clone, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct CoordinateSpace {
    /// What coordinates are measured in. Default: image with a shotId, otherwise screen.
    space: Option<SpaceName>,
    /// From a screenshot's coordMap. Coordinates are then pixels of its safe copy.
    shot_id: Option<String>,
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum SpaceName {
    Screen,
    Image,
}

impl CoordinateSpace {
    /// Returns the screenshot that coordinates are measured in, or `None` for the screen.
    pub fn shot_id(&self) -> Result<Option<&str>> {
        let is_consistent = match self.space {
            None => true,
            Some(SpaceName::Screen) => self.shot_id.is_none(),
            Some(SpaceName::Image) => self.shot_id.is_some(),
        };
        if !is_consistent {
            return Err(Error::invalid(r#"`shotId` and "space":"image" go together."#));
        }
        Ok(self.shot_id.as_deref())
    }
}

/// The relation between a screenshot's pixels and the screen's.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct CoordMap {
    /// Give it to a mouse verb, with pixels of the safe copy.
    shot_id: String,
    /// The size of the safe copy.
    image: Size,
    /// The part of the screen that it shows.
    screen_rect: Rect,
    /// The monitor's physical pixels per logical pixel.
    dpi_scale: f64,
    /// On the screen, a pixel is at ox + x * sx, oy + y * sy.
    image_to_screen: Transform,
}

#[derive(Clone, Copy, Debug, Serialize, JsonSchema)]
struct Transform {
    /// The horizontal scale.
    sx: f64,
    /// The vertical scale.
    sy: f64,
    /// The horizontal offset.
    ox: i32,
    /// The vertical offset.
    oy: i32,
}

impl CoordMap {
    fn point_on_screen(&self, x: f64, y: f64) -> Result<Point> {
        let Size { w, h } = self.image;
        let is_inside = (0.0..f64::from(w)).contains(&x) && (0.0..f64::from(h)).contains(&y);
        if !is_inside {
            return Err(Error::invalid(format!("({x}, {y}) is outside that {w}x{h} image."))
                .hint("Measure on the safe copy, not the full one."));
        }
        let transform = self.image_to_screen;
        let across = (x * transform.sx).round() as i32;
        let down = (y * transform.sy).round() as i32;
        Ok(Point { x: transform.ox + across, y: transform.oy + down })
    }
}

/// The coordinate maps of the latest screenshots, newest first. The daemon has one for all calls.
#[derive(Default)]
pub struct ShotHistory {
    maps: Mutex<VecDeque<CoordMap>>,
}

impl ShotHistory {
    /// Records that an image of the size `image` shows `screen_rect`, and gives it an id.
    pub fn remember(&self, image: Size, screen_rect: Rect, dpi_scale: f64) -> CoordMap {
        let image_to_screen = Transform {
            sx: rounded_ratio(screen_rect.w, image.w),
            sy: rounded_ratio(screen_rect.h, image.h),
            ox: screen_rect.x,
            oy: screen_rect.y,
        };
        let shot_id = format!("shot-{}", secret::random_hex::<4>());
        let map = CoordMap { shot_id, image, screen_rect, dpi_scale, image_to_screen };

        let mut maps = self.maps.lock();
        maps.truncate(MAX_REMEMBERED_SHOTS - 1);
        maps.push_front(map.clone());
        map
    }

    /// Returns the point on the screen that a pixel of a screenshot shows.
    pub fn point_on_screen(&self, shot_id: &str, x: f64, y: f64) -> Result<Point> {
        let maps = self.maps.lock();
        find(&maps, shot_id)?.point_on_screen(x, y)
    }

    /// Returns the part of the screen that a part of a screenshot shows.
    pub fn area_on_screen(&self, shot_id: &str, area: Rect) -> Result<Rect> {
        let maps = self.maps.lock();
        let map = find(&maps, shot_id)?;
        let corner = map.point_on_screen(area.x.into(), area.y.into())?;
        // The copy keeps its proportions, so one scale serves for the width and the height.
        let scale = map.image_to_screen.sx;
        Ok(Rect {
            x: corner.x,
            y: corner.y,
            w: scaled(area.w, scale),
            h: scaled(area.h, scale),
        })
    }
}

fn find<'a>(maps: &'a VecDeque<CoordMap>, shot_id: &str) -> Result<&'a CoordMap> {
    maps.iter().find(|map| map.shot_id == shot_id).ok_or_else(|| {
        Error::new(Code::SHOT_NOT_FOUND, "That shotId is unknown or has expired.")
            .hint("Take a new screenshot.")
    })
}

/// Divides, and rounds to five decimal places. That is short to read, and still exact to a tenth of
/// a pixel on any screen.
fn rounded_ratio(screen_length: u32, image_length: u32) -> f64 {
    let ratio = f64::from(screen_length) / f64::from(image_length);
    (ratio * 1e5).round() / 1e5
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn image_pixels_map_to_a_scaled_and_offset_screen_until_the_shot_expires() {
        let history = ShotHistory::default();
        let screen = Rect { x: -3840, y: 10, w: 3840, h: 2160 };
        let id = history.remember(Size { w: 1400, h: 788 }, screen, 2.0).shot_id;

        // The middle of the image shows the middle of the screen.
        let middle = history.point_on_screen(&id, 700.0, 394.0).unwrap();
        assert_eq!(middle, Point { x: -1920, y: 1090 });
        let outside = history.point_on_screen(&id, 1400.0, 0.0).unwrap_err();
        assert_eq!(outside.code, Code::INVALID_ARGS);

        for _ in 0..MAX_REMEMBERED_SHOTS {
            history.remember(Size { w: 1, h: 1 }, screen, 1.0);
        }
        let expired = history.point_on_screen(&id, 0.0, 0.0).unwrap_err();
        assert_eq!(expired.code.as_str(), "shot_not_found");
    }
}
