//! Reads the monitors, which Wayland calls outputs, and converts between its coordinates and ours.
//!
//! The compositor places monitors in logical units, and has no pixel grid that spans them. Our grid
//! keeps each monitor at its own resolution, so that no picture is resampled.
//!
//! A monitor's *density* is its number of pixels per logical unit. To place a monitor on our grid,
//! we multiply the logical position of its corner by the greatest density of any monitor. That
//! way, monitors never overlap.

use std::mem;

use wayland_client::WEnum;
use wayland_client::protocol::wl_output::{self, Mode, Transform, WlOutput};
use wayland_protocols::xdg::xdg_output::zv1::client::{
    zxdg_output_manager_v1::ZxdgOutputManagerV1,
    zxdg_output_v1::{self, ZxdgOutputV1},
};

use super::client::Client;
use super::events::Event;
use super::stitch::{EMPTY_RECT, bounding_rect};
use crate::os::linux::errors::{no_display, off_screen};
use crate::{Monitor, Point, Rect, Result};

/// From this version on, `wl_output` gives a scale and `xdg_output` gives a name.
const OUTPUT_VERSION: u32 = 2;

/// One monitor.
pub struct Output {
    pub proxy: WlOutput,
    /// How the monitor is rotated or flipped.
    pub transform: Transform,
    /// The monitor's place in the compositor's logical units.
    pub logical: Rect,
    /// The monitor's place on our grid of pixels.
    pub physical: Rect,
    /// The object that reports the logical place and the name.
    logical_proxy: ZxdgOutputV1,
    name: String,
    /// The whole-number scale at which the compositor asks applications to draw.
    buffer_scale: i32,
}

/// A distance in the compositor's logical units.
#[derive(Clone, Copy)]
pub struct LogicalOffset {
    pub right: f64,
    pub down: f64,
}

impl Output {
    /// Returns the number of pixels per logical unit.
    pub fn density(&self) -> f64 {
        f64::from(self.physical.w) / f64::from(self.logical.w)
    }

    /// Returns how far the middle of a pixel lies from this monitor's top left corner.
    pub fn logical_offset(&self, pixel: Point) -> LogicalOffset {
        let right = f64::from(pixel.x) - f64::from(self.physical.x) + 0.5;
        let down = f64::from(pixel.y) - f64::from(self.physical.y) + 0.5;
        LogicalOffset { right: right / self.density(), down: down / self.density() }
    }

    /// Returns a monitor that the compositor has yet to describe.
    fn undescribed(proxy: WlOutput, logical_proxy: ZxdgOutputV1) -> Self {
        Self {
            proxy,
            transform: Transform::Normal,
            logical: EMPTY_RECT,
            physical: EMPTY_RECT,
            logical_proxy,
            name: String::new(),
            buffer_scale: 1,
        }
    }

    /// Takes in what an event says about this monitor, if it says anything.
    fn update(&mut self, event: &Event) {
        match event {
            Event::Output(sender, event) if *sender == self.proxy => self.update_physical(event),
            Event::LogicalOutput(sender, event) if *sender == self.logical_proxy => {
                self.update_logical(event);
            }
            _ => {}
        }
    }

    fn update_physical(&mut self, event: &wl_output::Event) {
        match *event {
            wl_output::Event::Geometry { transform: WEnum::Value(transform), .. } => {
                self.transform = transform;
            }
            wl_output::Event::Mode { flags: WEnum::Value(flags), width, height, .. }
                if flags.contains(Mode::Current) =>
            {
                self.physical.w = width.unsigned_abs();
                self.physical.h = height.unsigned_abs();
            }
            wl_output::Event::Scale { factor } => self.buffer_scale = factor,
            _ => {}
        }
    }

    fn update_logical(&mut self, event: &zxdg_output_v1::Event) {
        match event {
            zxdg_output_v1::Event::LogicalPosition { x, y } => {
                self.logical.x = *x;
                self.logical.y = *y;
            }
            zxdg_output_v1::Event::LogicalSize { width, height } => {
                self.logical.w = width.unsigned_abs();
                self.logical.h = height.unsigned_abs();
            }
            zxdg_output_v1::Event::Name { name } => self.name.clone_from(name),
            _ => {}
        }
    }

    fn has_size(&self) -> bool {
        self.logical.w > 0 && self.logical.h > 0 && self.physical.w > 0 && self.physical.h > 0
    }

    /// Swaps the physical width and height of a rotated monitor.
    ///
    /// The width and height come from its video mode, which ignores the rotation.
    fn apply_rotation(&mut self) {
        let is_mode_wide = self.physical.w > self.physical.h;
        let is_shown_wide = self.logical.w > self.logical.h;
        if is_mode_wide != is_shown_wide {
            mem::swap(&mut self.physical.w, &mut self.physical.h);
        }
    }

    /// Returns the factor by which the owner sees things enlarged on this monitor.
    fn scale(&self) -> f64 {
        // GNOME can lay monitors out in pixels and still scale what is on them.
        let is_laid_out_in_pixels = self.logical.w == self.physical.w;
        if is_laid_out_in_pixels {
            self.buffer_scale.into()
        } else {
            self.density()
        }
    }
}

/// All monitors, of which there is at least one.
pub struct Outputs(Vec<Output>);

impl Outputs {
    /// Asks the compositor for its monitors, on a new connection.
    pub fn current() -> Result<Self> {
        let mut client = Client::connect()?;
        Self::read(&mut client)
    }

    /// Asks the compositor for its monitors. Their proxies belong to this connection.
    pub fn read(client: &mut Client) -> Result<Self> {
        let manager: ZxdgOutputManagerV1 = client.bind(OUTPUT_VERSION)?;
        let mut outputs = Vec::new();
        for proxy in client.bind_all::<WlOutput>(OUTPUT_VERSION) {
            let logical_proxy = manager.get_xdg_output(&proxy, &client.handle(), ());
            outputs.push(Output::undescribed(proxy, logical_proxy));
        }
        for event in client.sync()? {
            for output in &mut outputs {
                output.update(&event);
            }
        }

        outputs.retain(Output::has_size);
        if outputs.is_empty() {
            return Err(no_display("the Wayland compositor has no monitor"));
        }
        let mut outputs = Self(outputs);
        outputs.place_on_pixel_grid();
        Ok(outputs)
    }

    /// Returns the monitors in the compositor's order.
    pub fn iter(&self) -> impl Iterator<Item = &Output> {
        self.0.iter()
    }

    /// Returns the smallest rectangle that holds all monitors, in logical units.
    pub fn logical_bounds(&self) -> Rect {
        bounding_rect(self.iter().map(|output| output.logical))
    }

    /// Describes the monitors. Wayland has no primary monitor, so the first one counts as primary.
    pub fn monitors(&self) -> Vec<Monitor> {
        self.iter()
            .enumerate()
            .map(|(index, output)| Monitor {
                name: output.name.clone(),
                rect: output.physical,
                scale: output.scale(),
                primary: index == 0,
            })
            .collect()
    }

    /// Returns the monitor that shows a pixel, or fails if none does.
    pub fn containing(&self, pixel: Point) -> Result<&Output> {
        self.iter()
            .find(|output| output.physical.contains(pixel))
            .ok_or_else(|| off_screen(pixel))
    }

    /// Converts a rectangle from logical units to pixels, by the monitor that holds its middle.
    pub fn to_physical(&self, rect: Rect) -> Rect {
        let output = self.find_or_first(|output| output.logical.contains(rect.center()));
        convert(rect, output.logical, output.physical)
    }

    /// Converts a rectangle from pixels to logical units, by the monitor that holds its middle.
    pub fn to_logical(&self, rect: Rect) -> Rect {
        let output = self.find_or_first(|output| output.physical.contains(rect.center()));
        convert(rect, output.physical, output.logical)
    }

    fn find_or_first(&self, is_wanted: impl Fn(&Output) -> bool) -> &Output {
        self.iter().find(|output| is_wanted(output)).unwrap_or(&self.0[0])
    }

    /// Sets each monitor's `physical` corner, by the rule at the top of this file.
    fn place_on_pixel_grid(&mut self) {
        for output in &mut self.0 {
            output.apply_rotation();
        }
        let bounds = self.logical_bounds();
        let max_density = self.iter().map(Output::density).fold(0.0, f64::max);
        for output in &mut self.0 {
            let right = f64::from(output.logical.x.abs_diff(bounds.x));
            let down = f64::from(output.logical.y.abs_diff(bounds.y));
            output.physical.x = (right * max_density).round() as i32;
            output.physical.y = (down * max_density).round() as i32;
        }
    }
}

/// Converts a rectangle between two coordinate systems, given one monitor's place in each.
fn convert(rect: Rect, from: Rect, to: Rect) -> Rect {
    let scale = |length: f64| (length * f64::from(to.w) / f64::from(from.w)).round();
    let right = scale(f64::from(rect.x) - f64::from(from.x));
    let down = scale(f64::from(rect.y) - f64::from(from.y));
    Rect {
        x: (f64::from(to.x) + right) as i32,
        y: (f64::from(to.y) + down) as i32,
        w: scale(rect.w.into()) as u32,
        h: scale(rect.h.into()) as u32,
    }
}
