//! Puts a scene on the screen.

use std::time::Instant;

use adom_platform::{Desktop, Monitor, Point, Rect};
use adom_protocol::presence::Scene;
use anyhow::{Context, Result, anyhow, ensure};

use super::glide::Glide;
use super::lettering::Lettering;
use super::{Canvas, Screen, Sprite, art, layout};
use crate::os;

const MOST_CAPTIONS: usize = 64;

pub enum Motion {
    Gliding,
    AtRest,
}

#[derive(Default)]
pub struct Stage {
    /// Held only while something is on show, so that the window system has nobody to wake otherwise.
    venue: Option<Venue>,
    lettering: Lettering,
    scene: Scene,
    glide: Option<Glide>,
}

struct Venue {
    screen: Box<dyn Screen>,
    monitors: Vec<Monitor>,
    canvases: Vec<Canvas>,
}

impl Stage {
    pub fn destination(&self) -> Option<[i32; 2]> {
        self.scene.cursor.as_ref().map(|cursor| cursor.tip)
    }

    /// The id of the window that shows the pointer, whose pane is the first above the captions.
    pub fn cursor_window(&self) -> Option<u64> {
        self.scene.cursor.as_ref()?;
        self.venue.as_ref()?.screen.window_id(self.scene.captions.len())
    }

    /// Draws the captions. The pointer is left to [`Self::advance`].
    pub fn set(&mut self, mut scene: Scene) -> Result<()> {
        scene.captions.retain(|caption| !caption.text.trim().is_empty());
        ensure!(
            scene.captions.len() <= MOST_CAPTIONS,
            "At most {MOST_CAPTIONS} captions can be on show."
        );
        if scene.captions.is_empty() && scene.cursor.is_none() {
            self.clear();
            return Ok(());
        }
        let monitors = monitors()?;
        let venue = match self.venue.take().filter(|venue| venue.monitors == monitors) {
            Some(venue) => self.venue.insert(venue),
            None => self.venue.insert(Venue::open(monitors)?),
        };
        let canvas = layout::primary(&venue.canvases).context("There is no monitor.")?;
        for (pane, caption) in scene.captions.iter().enumerate() {
            let picture = art::caption(&mut self.lettering, caption, canvas)?;
            let corner = canvas.caption_corner(caption.middle, [picture.width(), picture.height()]);
            venue
                .screen
                .put(pane, Sprite::new(canvas, corner, &picture, &kept_clear(&scene, canvas))?)?;
        }
        self.glide = scene.cursor.as_ref().map(|cursor| match self.glide {
            Some(glide) => glide.toward(cursor.tip, Instant::now()),
            None => Glide::resting(cursor.tip),
        });
        self.scene = scene;
        Ok(())
    }

    pub fn advance(&mut self, now: Instant) -> Result<Motion> {
        let Some(Venue { screen, canvases, .. }) = &mut self.venue else {
            return Ok(Motion::AtRest);
        };
        let mut sprites = Vec::new();
        if let Some((cursor, glide)) = self.scene.cursor.as_ref().zip(self.glide) {
            let (canvas, tip) =
                layout::locate(canvases, glide.at(now)).context("There is no monitor.")?;
            let clear = kept_clear(&self.scene, canvas);
            let (pointer, inset) = art::pointer(canvas.scale)?;
            let corner = Point { x: tip.x - inset, y: tip.y - inset };
            sprites.push(Sprite::new(canvas, corner, &pointer, &clear)?);
            if !cursor.label.trim().is_empty() {
                let pill = art::label(&mut self.lettering, &cursor.label, canvas)?;
                let corner = canvas.label_corner(tip, [pill.width(), pill.height()]);
                sprites.push(Sprite::new(canvas, corner, &pill, &clear)?);
            }
        }
        let panes = self.scene.captions.len()..self.scene.captions.len() + sprites.len();
        panes
            .clone()
            .zip(sprites)
            .try_for_each(|(pane, sprite)| screen.put(pane, sprite))?;
        screen.present(panes.end)?;
        Ok(if self.glide.is_some_and(|glide| glide.is_moving(now)) {
            Motion::Gliding
        } else {
            Motion::AtRest
        })
    }

    pub fn clear(&mut self) {
        (self.venue, self.scene, self.glide) = Default::default();
    }
}

impl Venue {
    fn open(monitors: Vec<Monitor>) -> Result<Self> {
        let mut screen = os::screen(&monitors)?;
        Ok(Self { canvases: screen.canvases(&monitors)?, screen, monitors })
    }
}

impl Drop for Venue {
    fn drop(&mut self) {
        _ = self.screen.present(0);
    }
}

/// From the platform layer, whose pixel grid the orders use.
fn monitors() -> Result<Vec<Monitor>> {
    Desktop::detect().monitors().map_err(|error| {
        let remedy = error.remedy.as_deref().unwrap_or_default();
        anyhow!(
            format!("Overlays cannot be shown: {error}. {remedy}")
                .trim_end()
                .to_owned()
        )
    })
}

fn kept_clear(scene: &Scene, canvas: &Canvas) -> Vec<Rect> {
    let rect = |&[x, y, w, h]: &[i32; 4]| {
        Some(Rect { x, y, w: w.try_into().ok()?, h: h.try_into().ok()? })
    };
    scene
        .keep_clear
        .iter()
        .filter_map(rect)
        .filter_map(|area| canvas.cover(area))
        .collect()
}
