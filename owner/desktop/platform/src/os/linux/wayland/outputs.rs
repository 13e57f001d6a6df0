//! The monitors, and the way between the compositor's logical coordinates and physical pixels.
//!
//! Wayland has no pixel grid that spans monitors. Ours keeps each at its own resolution and spreads their
//! corners by the greatest scale, so that they never overlap and no picture is resampled.

use wayland_client::WEnum;
use wayland_client::protocol::wl_output::{self, Mode, Transform, WlOutput};
use wayland_protocols::xdg::xdg_output::zv1::client::{
    zxdg_output_manager_v1::ZxdgOutputManagerV1, zxdg_output_v1,
};

use super::client::Client;
use super::events::Event;
use crate::os::linux::no_display;
use crate::{Error, ErrorKind, Frame, Monitor, Point, Rect, Result};

const NOWHERE: Rect = Rect { x: 0, y: 0, w: 0, h: 0 };

pub struct Output {
    pub proxy: WlOutput,
    pub transform: Transform,
    pub logical: Rect,
    pub physical: Rect,
    name: String,
    announced_scale: i32,
}

impl Output {
    /// Pixels per unit of the compositor's coordinates.
    pub fn density(&self) -> f64 {
        f64::from(self.physical.w) / f64::from(self.logical.w)
    }

    /// The middle of a pixel, in logical units from this monitor's corner.
    pub fn logical_offset(&self, pixel: Point) -> (f64, f64) {
        let offset =
            |at: i32, start: i32| (f64::from(at) - f64::from(start) + 0.5) / self.density();
        (offset(pixel.x, self.physical.x), offset(pixel.y, self.physical.y))
    }

    fn describe(&mut self, event: wl_output::Event) {
        match event {
            wl_output::Event::Geometry { transform: WEnum::Value(transform), .. } => {
                self.transform = transform
            }
            wl_output::Event::Mode { flags: WEnum::Value(flags), width, height, .. }
                if flags.contains(Mode::Current) =>
            {
                (self.physical.w, self.physical.h) = (width.unsigned_abs(), height.unsigned_abs());
            }
            wl_output::Event::Scale { factor } => self.announced_scale = factor,
            _ => {}
        }
    }

    fn place(&mut self, event: zxdg_output_v1::Event) {
        match event {
            zxdg_output_v1::Event::LogicalPosition { x, y } => {
                (self.logical.x, self.logical.y) = (x, y)
            }
            zxdg_output_v1::Event::LogicalSize { width, height } => {
                (self.logical.w, self.logical.h) = (width.unsigned_abs(), height.unsigned_abs());
            }
            zxdg_output_v1::Event::Name { name } => self.name = name,
            _ => {}
        }
    }
}

/// At least one monitor.
pub struct Outputs(Vec<Output>);

impl Outputs {
    pub fn read(client: &mut Client) -> Result<Self> {
        let manager: ZxdgOutputManagerV1 = client.bind(2)?;
        let blank = |proxy| Output {
            proxy,
            transform: Transform::Normal,
            logical: NOWHERE,
            physical: NOWHERE,
            name: String::new(),
            announced_scale: 1,
        };
        let mut outputs: Vec<_> = client.bind_each(2).map(blank).collect();
        let twins: Vec<_> = outputs
            .iter()
            .map(|output| manager.get_xdg_output(&output.proxy, &client.handle(), ()))
            .collect();
        for event in client.sync()? {
            match event {
                Event::Output(sender, event) => {
                    if let Some(output) = outputs.iter_mut().find(|output| output.proxy == sender) {
                        output.describe(event);
                    }
                }
                Event::LogicalOutput(sender, event) => {
                    if let Some((output, _)) =
                        outputs.iter_mut().zip(&twins).find(|(_, twin)| **twin == sender)
                    {
                        output.place(event);
                    }
                }
                _ => {}
            }
        }
        Self::arrange(outputs)
    }

    fn arrange(mut outputs: Vec<Output>) -> Result<Self> {
        outputs.retain(|output| {
            [output.logical, output.physical]
                .iter()
                .all(|rect| rect.w > 0 && rect.h > 0)
        });
        if outputs.is_empty() {
            return Err(no_display("the Wayland compositor has no monitor"));
        }
        for Output { logical, physical, .. } in &mut outputs {
            // A mode is given as the panel has it, however the monitor is turned.
            if (physical.w > physical.h) != (logical.w > logical.h) {
                (physical.w, physical.h) = (physical.h, physical.w);
            }
        }
        let whole = bounds(outputs.iter().map(|output| output.logical));
        let spread = outputs.iter().map(Output::density).fold(0.0, f64::max);
        for Output { logical, physical, .. } in &mut outputs {
            physical.x = (f64::from(logical.x.abs_diff(whole.x)) * spread).round() as i32;
            physical.y = (f64::from(logical.y.abs_diff(whole.y)) * spread).round() as i32;
        }
        Ok(Self(outputs))
    }

    pub fn iter(&self) -> impl Iterator<Item = &Output> {
        self.0.iter()
    }

    /// Wayland has no primary monitor, so the first stands in.
    pub fn monitors(&self) -> Vec<Monitor> {
        let monitor = |(index, output): (usize, &Output)| Monitor {
            name: output.name.clone(),
            rect: output.physical,
            // GNOME can lay monitors out in pixels and still scale what is on them.
            scale: if output.logical.w == output.physical.w {
                output.announced_scale.into()
            } else {
                output.density()
            },
            primary: index == 0,
        };
        self.iter().enumerate().map(monitor).collect()
    }

    pub fn under(&self, pixel: Point) -> Result<&Output> {
        self.iter()
            .find(|output| output.physical.contains(pixel))
            .ok_or_else(|| Error::new(ErrorKind::OffScreen, format!("{pixel} is on no monitor")))
    }

    pub fn to_physical(&self, rect: Rect) -> Rect {
        self.convert(rect, |output| (output.logical, output.physical))
    }

    pub fn to_logical(&self, rect: Rect) -> Rect {
        self.convert(rect, |output| (output.physical, output.logical))
    }

    /// By the monitor that holds the rectangle's middle.
    fn convert(&self, rect: Rect, spaces: impl Fn(&Output) -> (Rect, Rect)) -> Rect {
        let holder = self
            .iter()
            .map(&spaces)
            .find(|(from, _)| from.contains(rect.center()));
        let Some((from, to)) = holder.or_else(|| self.0.first().map(&spaces)) else { return rect };
        let scaled = |length: f64| (length * f64::from(to.w) / f64::from(from.w)).round();
        Rect {
            x: (f64::from(to.x) + scaled(f64::from(rect.x) - f64::from(from.x))) as i32,
            y: (f64::from(to.y) + scaled(f64::from(rect.y) - f64::from(from.y))) as i32,
            w: scaled(rect.w.into()) as u32,
            h: scaled(rect.h.into()) as u32,
        }
    }
}

pub fn bounds(rects: impl Iterator<Item = Rect>) -> Rect {
    let union = |a: Rect, b: Rect| {
        let (x, y) = (a.x.min(b.x), a.y.min(b.y));
        let reach = |rect: Rect| {
            (rect.x.abs_diff(x).saturating_add(rect.w), rect.y.abs_diff(y).saturating_add(rect.h))
        };
        Rect { x, y, w: reach(a).0.max(reach(b).0), h: reach(a).1.max(reach(b).1) }
    };
    rects.reduce(union).unwrap_or(NOWHERE)
}

/// One picture of all the parts, black between them.
pub fn stitch(parts: Vec<Frame>) -> Frame {
    let parts = match <[Frame; 1]>::try_from(parts) {
        Ok([only]) => return only,
        Err(parts) => parts,
    };
    let rect = bounds(parts.iter().map(|part| part.rect));
    let mut pixels = vec![0; rect.w as usize * rect.h as usize * 4];
    for part in parts {
        let (left, top) =
            (part.rect.x.abs_diff(rect.x) as usize * 4, part.rect.y.abs_diff(rect.y) as usize);
        let rows = pixels.chunks_exact_mut(rect.w as usize * 4).skip(top);
        for (row, source) in rows.zip(part.pixels.chunks_exact(part.rect.w as usize * 4)) {
            row[left..left + source.len()].copy_from_slice(source);
        }
    }
    Frame { rect, pixels }
}
