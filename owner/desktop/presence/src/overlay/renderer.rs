//! Turns a scene into sprites, and puts them on the screen.
//!
//! A [`Scene`] is all the captions and the cursor that the daemon wants on show. A [`Sprite`] is
//! one finished picture with its place. The [`Screen`] shows each sprite in a *pane*, and numbers
//! those from the lowest. The captions take the lowest panes. The cursor's arrow comes next, and
//! its label last.

use std::time::Instant;

use adom_log::LogError;
use adom_platform::{Desktop, Monitor, Point, Rect};
use adom_protocol::presence::Scene;
use anyhow::{Context, Result, anyhow, ensure};

use super::art;
use super::glide::Glide;
use super::layout::{self, Canvas};
use super::screen::{OpenScreen, Screen};
use super::sprite::Sprite;
use super::typesetter::Typesetter;

const MAX_CAPTIONS: usize = 64;

/// Whether the cursor needs more frames to reach its destination.
pub enum Motion {
    Gliding,
    AtRest,
}

/// The scene on the screen, and what it takes to draw its next frame.
pub struct Renderer {
    open_screen: OpenScreen,
    /// This is `None` while nothing is shown, so that the window system's events do not wake this
    /// process.
    connection: Option<Connection>,
    typesetter: Typesetter,
    scene: Scene,
    /// The cursor's movement, if the scene has a cursor.
    glide: Option<Glide>,
}

impl Renderer {
    /// Creates a renderer that shows nothing and is not connected to the window system.
    pub fn new(open_screen: OpenScreen) -> Self {
        Self {
            open_screen,
            connection: None,
            typesetter: Typesetter::default(),
            scene: Scene::default(),
            glide: None,
        }
    }

    /// Returns the point that the cursor is at or gliding to, if there is a cursor.
    pub fn cursor_destination(&self) -> Option<[i32; 2]> {
        self.scene.cursor.as_ref().map(|cursor| cursor.tip)
    }

    /// Returns the id of the window that shows the cursor's arrow, if there is one.
    pub fn cursor_window(&self) -> Option<u64> {
        let connection = self.connection.as_ref()?;
        // The arrow's pane is the first after those of the captions.
        let arrow_pane = self.scene.captions.len();
        match self.scene.cursor {
            Some(_) => connection.screen.window_id(arrow_pane),
            None => None,
        }
    }

    /// Replaces the scene and draws its captions. [`Self::draw_frame`] draws its cursor.
    pub fn set_scene(&mut self, mut scene: Scene) -> Result<()> {
        scene.captions.retain(|caption| !caption.text.trim().is_empty());
        ensure!(
            scene.captions.len() <= MAX_CAPTIONS,
            "At most {MAX_CAPTIONS} captions can be on show."
        );
        if scene.captions.is_empty() && scene.cursor.is_none() {
            self.clear();
            return Ok(());
        }

        let connection = self.reuse_or_open_connection(monitors()?)?;
        let connection = self.connection.insert(connection);
        let canvas = layout::primary(&connection.canvases).context("There is no monitor.")?;
        let clear_areas = areas_to_keep_clear(&scene, canvas);
        for (pane, caption) in scene.captions.iter().enumerate() {
            let picture = art::caption(&mut self.typesetter, caption, canvas)?;
            let corner = canvas.caption_corner(caption.middle, picture.width(), picture.height());
            let sprite = Sprite::new(canvas, corner, &picture, &clear_areas)?;
            connection.screen.put(pane, sprite)?;
        }

        self.glide = scene.cursor.as_ref().map(|cursor| self.glide_to(cursor.tip));
        self.scene = scene;
        Ok(())
    }

    /// Draws the cursor where it is at `now`, and presents the whole scene.
    pub fn draw_frame(&mut self, now: Instant) -> Result<Motion> {
        let cursor_sprites = self.cursor_sprites(now)?;
        let Some(connection) = &mut self.connection else {
            return Ok(Motion::AtRest);
        };

        let mut next_pane = self.scene.captions.len();
        for sprite in cursor_sprites {
            connection.screen.put(next_pane, sprite)?;
            next_pane += 1;
        }
        let panes_in_use = next_pane;
        connection.screen.present(panes_in_use)?;

        match self.glide {
            Some(glide) if glide.is_moving(now) => Ok(Motion::Gliding),
            _ => Ok(Motion::AtRest),
        }
    }

    /// Takes everything off the screen, and disconnects from the window system.
    pub fn clear(&mut self) {
        self.connection = None;
        self.scene = Scene::default();
        self.glide = None;
    }

    /// Returns the current connection, or a new one if there is none or the monitors have changed.
    fn reuse_or_open_connection(&mut self, monitors: Vec<Monitor>) -> Result<Connection> {
        let current = self.connection.take();
        let reusable = current.filter(|connection| connection.monitors == monitors);
        match reusable {
            Some(connection) => Ok(connection),
            None => Connection::open(self.open_screen, monitors),
        }
    }

    /// Returns the cursor's movement to a point. A cursor that was not shown appears there at once.
    fn glide_to(&self, [x, y]: [i32; 2]) -> Glide {
        let destination = Point { x, y };
        match self.glide {
            Some(glide) => glide.toward(destination, Instant::now()),
            None => Glide::resting_at(destination),
        }
    }

    /// Returns the sprites of the cursor's arrow and its label, as far as the scene has them.
    fn cursor_sprites(&mut self, now: Instant) -> Result<Vec<Sprite>> {
        let Some(connection) = &self.connection else { return Ok(Vec::new()) };
        let Some(cursor) = &self.scene.cursor else { return Ok(Vec::new()) };
        let Some(glide) = self.glide else { return Ok(Vec::new()) };

        let (canvas, tip) = layout::locate(&connection.canvases, glide.position(now))
            .context("There is no monitor.")?;
        let clear_areas = areas_to_keep_clear(&self.scene, canvas);

        let arrow = art::arrow(canvas.scale)?;
        let corner = Point { x: tip.x - arrow.tip_inset, y: tip.y - arrow.tip_inset };
        let mut sprites = vec![Sprite::new(canvas, corner, &arrow.picture, &clear_areas)?];

        if !cursor.label.trim().is_empty() {
            let label = art::label(&mut self.typesetter, &cursor.label, canvas)?;
            let corner = canvas.label_corner(tip, label.width(), label.height());
            sprites.push(Sprite::new(canvas, corner, &label, &clear_areas)?);
        }
        Ok(sprites)
    }
}

/// An open screen, with the monitors that it was opened for. Dropping it removes its panes.
struct Connection {
    screen: Box<dyn Screen>,
    monitors: Vec<Monitor>,
    canvases: Vec<Canvas>,
}

impl Connection {
    fn open(open_screen: OpenScreen, monitors: Vec<Monitor>) -> Result<Self> {
        let mut screen = open_screen(&monitors)?;
        let canvases = screen.canvases(&monitors)?;
        Ok(Self { screen, monitors, canvases })
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        let panes_in_use = 0;
        self.screen
            .present(panes_in_use)
            .or_debug("cannot remove the overlays");
    }
}

/// Returns the monitors as the platform layer sees them, because scenes use its pixel grid.
fn monitors() -> Result<Vec<Monitor>> {
    Desktop::detect().monitors().map_err(|error| match &error.remedy {
        Some(remedy) => anyhow!("Overlays cannot be shown: {error}. {remedy}"),
        None => anyhow!("Overlays cannot be shown: {error}."),
    })
}

/// Returns the parts of one monitor's canvas, in its pixels, that the scene wants kept clear of
/// overlays.
fn areas_to_keep_clear(scene: &Scene, canvas: &Canvas) -> Vec<Rect> {
    scene
        .keep_clear
        .iter()
        .filter_map(to_rect)
        .filter_map(|area| canvas.pixels_covering(area))
        .collect()
}

/// Converts a scene's rectangle, or returns `None` if its size is negative.
fn to_rect(&[x, y, width, height]: &[i32; 4]) -> Option<Rect> {
    Some(Rect { x, y, w: width.try_into().ok()?, h: height.try_into().ok()? })
}
