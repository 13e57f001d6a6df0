//! Overlays as surfaces of wlr-layer-shell.

mod events;

use std::fs::File;
use std::io::Write;
use std::os::fd::AsFd;

use anyhow::{Context, Result, ensure};
use rustix::fs::{MemfdFlags, memfd_create};
use tiny_skia::Pixmap;
use wayland_client::globals::registry_queue_init;
use wayland_client::protocol::wl_buffer::WlBuffer;
use wayland_client::protocol::wl_compositor::WlCompositor;
use wayland_client::protocol::wl_output::WlOutput;
use wayland_client::protocol::wl_shm::{Format, WlShm};
use wayland_client::protocol::wl_surface::WlSurface;
use wayland_client::{Connection, EventQueue, Proxy};
use wayland_protocols::wp::viewporter::client::{
    wp_viewport::WpViewport, wp_viewporter::WpViewporter,
};
use wayland_protocols::xdg::xdg_output::zv1::client::zxdg_output_manager_v1::ZxdgOutputManagerV1;
use wayland_protocols_wlr::layer_shell::v1::client::zwlr_layer_shell_v1::{
    Layer, ZwlrLayerShellV1,
};
use wayland_protocols_wlr::layer_shell::v1::client::zwlr_layer_surface_v1::{
    Anchor, ZwlrLayerSurfaceV1,
};

use self::events::{Outputs, Status};
use crate::overlay::{Screen, Sprite};
use crate::paint;

/// Places the surface from the monitor's very edge, whatever room the panels claim.
const IGNORE_PANELS: i32 = -1;

pub struct Layers {
    queue: EventQueue<Outputs>,
    outputs: Outputs,
    compositor: WlCompositor,
    memory: WlShm,
    shell: ZwlrLayerShellV1,
    viewporter: WpViewporter,
    panes: Vec<Pane>,
}

struct Pane {
    output: WlOutput,
    surface: WlSurface,
    layer: ZwlrLayerSurfaceV1,
    viewport: WpViewport,
    buffer: Option<WlBuffer>,
}

impl Layers {
    /// `None` if the compositor lacks what it takes.
    pub fn open() -> Result<Option<Self>> {
        let (globals, mut queue) = registry_queue_init::<Outputs>(&Connection::connect_to_env()?)?;
        let handle = queue.handle();
        let (Ok(shell), Ok(viewporter)) =
            (globals.bind(&handle, 1..=1, ()), globals.bind(&handle, 1..=1, ()))
        else {
            return Ok(None);
        };
        let describer: ZxdgOutputManagerV1 = globals.bind(&handle, 2..=2, ())?;
        for global in globals.contents().clone_list() {
            if global.interface == WlOutput::interface().name {
                let output: WlOutput = globals.registry().bind(global.name, 1, &handle, ());
                describer.get_xdg_output(&output, &handle, output.clone());
            }
        }
        let (compositor, memory) =
            (globals.bind(&handle, 1..=1, ())?, globals.bind(&handle, 1..=1, ())?);
        let mut outputs = Outputs::default();
        queue.roundtrip(&mut outputs)?;
        Ok(Some(Self {
            queue,
            outputs,
            compositor,
            memory,
            shell,
            viewporter,
            panes: Vec::new(),
        }))
    }

    fn create(&self, output: WlOutput) -> Pane {
        let handle = &self.queue.handle();
        let surface = self.compositor.create_surface(handle, ());
        let nowhere = self.compositor.create_region(handle, ());
        surface.set_input_region(Some(&nowhere));
        nowhere.destroy();
        let (name, status) = ("adom-overlay".into(), Status::default());
        let layer = self.shell.get_layer_surface(
            &surface,
            Some(&output),
            Layer::Overlay,
            name,
            handle,
            status,
        );
        layer.set_anchor(Anchor::Top | Anchor::Left);
        layer.set_exclusive_zone(IGNORE_PANELS);
        let viewport = self.viewporter.get_viewport(&surface, handle, ());
        Pane { output, surface, layer, viewport, buffer: None }
    }

    fn upload(&self, picture: &Pixmap) -> Result<WlBuffer> {
        let (pixels, handle) = (paint::premultiplied_bgra(picture), &self.queue.handle());
        let mut file = File::from(memfd_create("adom-overlay", MemfdFlags::CLOEXEC)?);
        file.write_all(&pixels)?;
        let pool = self
            .memory
            .create_pool(file.as_fd(), pixels.len().try_into()?, handle, ());
        let (width, height) = (picture.width() as i32, picture.height() as i32);
        let buffer = pool.create_buffer(0, width, height, width * 4, Format::Argb8888, handle, ());
        pool.destroy();
        Ok(buffer)
    }
}

impl Screen for Layers {
    fn put(&mut self, index: usize, sprite: Sprite) -> Result<()> {
        self.queue.roundtrip(&mut self.outputs)?;
        let (output, logical_width) = self
            .outputs
            .named(&sprite.canvas.monitor.name)
            .context("The monitor is gone.")?;
        let (place, picture) =
            sprite.in_units(f64::from(sprite.canvas.area.w) / f64::from(logical_width))?;
        let buffer = self.upload(&picture)?;
        // A surface cannot move to another monitor.
        match self.panes.get(index) {
            Some(pane) if pane.output == output && !Status::of(&pane.layer).is_closed => {}
            Some(_) => self.panes[index] = self.create(output),
            None => self.panes.push(self.create(output)),
        }
        let pane = &mut self.panes[index];
        if let Some(former) = &pane.buffer {
            // sway 1.7 does not always repaint the place that a surface leaves.
            pane.commit(former);
        }
        pane.layer.set_size(place.w, place.h);
        pane.layer.set_margin(place.y, 0, 0, place.x);
        if pane.buffer.is_none() {
            pane.surface.commit();
            while !Status::of(&pane.layer).is_answered {
                self.queue.blocking_dispatch(&mut self.outputs)?;
            }
            ensure!(!Status::of(&pane.layer).is_closed, "The compositor refused the overlay.");
        }
        pane.viewport.set_destination(place.w as i32, place.h as i32);
        pane.commit(&buffer);
        pane.buffer.replace(buffer).inspect(WlBuffer::destroy);
        Ok(())
    }

    fn present(&mut self, count: usize) -> Result<()> {
        self.panes.truncate(count);
        self.queue.roundtrip(&mut self.outputs)?;
        Ok(())
    }
}

impl Pane {
    fn commit(&self, buffer: &WlBuffer) {
        self.surface.attach(Some(buffer), 0, 0);
        self.surface.damage(0, 0, i32::MAX, i32::MAX);
        self.surface.commit();
    }
}

impl Drop for Pane {
    fn drop(&mut self) {
        self.viewport.destroy();
        self.layer.destroy();
        self.surface.destroy();
        self.buffer.take().inspect(WlBuffer::destroy);
    }
}
