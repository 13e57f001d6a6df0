//! Shows each overlay in a surface of the layer shell's topmost layer.
//!
//! A [`Sprite`] is one picture with its place on a monitor, and a [`Pane`] is the surface that
//! shows it. Wayland calls a monitor an output, and places surfaces in logical units, each of which
//! may be several pixels wide. A surface's *viewport* scales its picture to a size in those units.

use std::fs::File;
use std::io::Write;
use std::os::fd::AsFd;

use adom_platform::Rect;
use anyhow::{Context, Result, ensure};
use rustix::fs::{MemfdFlags, memfd_create};
use tiny_skia::Pixmap;
use wayland_client::globals::{GlobalList, registry_queue_init};
use wayland_client::protocol::wl_buffer::WlBuffer;
use wayland_client::protocol::wl_compositor::WlCompositor;
use wayland_client::protocol::wl_output::WlOutput;
use wayland_client::protocol::wl_shm::{Format, WlShm};
use wayland_client::protocol::wl_surface::WlSurface;
use wayland_client::{Connection, EventQueue, Proxy, QueueHandle};
use wayland_protocols::wp::viewporter::client::{
    wp_viewport::WpViewport, wp_viewporter::WpViewporter,
};
use wayland_protocols::xdg::xdg_output::zv1::client::zxdg_output_manager_v1::ZxdgOutputManagerV1;
use wayland_protocols_wlr::layer_shell::v1::client::{
    zwlr_layer_shell_v1::{Layer, ZwlrLayerShellV1},
    zwlr_layer_surface_v1::{Anchor, ZwlrLayerSurfaceV1},
};

use super::events::{Outputs, SurfaceData, SurfaceState};
use crate::overlay::{Screen, Sprite};
use crate::paint::{self, BYTES_PER_PIXEL};

/// The name by which the compositor's settings can refer to the overlays.
const NAMESPACE: &str = "adom-overlay";
/// The exclusive zone that places a surface from the monitor's very edge, whatever panels it has.
const IGNORE_PANELS: i32 = -1;

/// The overlays' surfaces on a Wayland compositor.
pub struct LayerShellScreen {
    queue: EventQueue<Outputs>,
    outputs: Outputs,
    compositor: WlCompositor,
    shared_memory: WlShm,
    layer_shell: ZwlrLayerShellV1,
    viewporter: WpViewporter,
    panes: Vec<Pane>,
}

impl LayerShellScreen {
    /// Connects to the compositor. Returns `None` if it lacks the layer shell or viewports.
    pub fn open() -> Result<Option<Self>> {
        let connection = Connection::connect_to_env()?;
        let (globals, mut queue) = registry_queue_init::<Outputs>(&connection)?;
        let handle = queue.handle();
        // Each range is the versions of the protocol that this code accepts.
        let Ok(layer_shell) = globals.bind(&handle, 1..=1, ()) else { return Ok(None) };
        let Ok(viewporter) = globals.bind(&handle, 1..=1, ()) else { return Ok(None) };

        request_outputs(&globals, &handle)?;
        let compositor = globals.bind(&handle, 1..=1, ())?;
        let shared_memory = globals.bind(&handle, 1..=1, ())?;
        let mut outputs = Outputs::default();
        queue.roundtrip(&mut outputs)?;

        let panes = Vec::new();
        Ok(Some(Self {
            queue,
            outputs,
            compositor,
            shared_memory,
            layer_shell,
            viewporter,
            panes,
        }))
    }

    /// Makes sure that the pane at `index` exists, is usable and is on this monitor.
    fn prepare_pane(&mut self, index: usize, output: WlOutput) {
        let Some(pane) = self.panes.get(index) else {
            let pane = self.create_pane(output);
            self.panes.push(pane);
            return;
        };
        // A surface cannot move to another monitor.
        if pane.output != output || pane.state() == SurfaceState::Closed {
            self.panes[index] = self.create_pane(output);
        }
    }

    /// Creates an empty surface on a monitor, through which all input passes.
    fn create_pane(&self, output: WlOutput) -> Pane {
        let handle = &self.queue.handle();
        let surface = self.compositor.create_surface(handle, ());
        let empty_region = self.compositor.create_region(handle, ());
        surface.set_input_region(Some(&empty_region));
        empty_region.destroy();

        let layer = self.layer_shell.get_layer_surface(
            &surface,
            Some(&output),
            Layer::Overlay,
            NAMESPACE.into(),
            handle,
            SurfaceData::default(),
        );
        layer.set_anchor(Anchor::Top | Anchor::Left);
        layer.set_exclusive_zone(IGNORE_PANELS);

        let viewport = self.viewporter.get_viewport(&surface, handle, ());
        Pane { output, surface, layer, viewport, buffer: None }
    }

    /// Copies a picture into memory that the compositor shares.
    fn upload(&self, picture: &Pixmap) -> Result<WlBuffer> {
        let pixels = paint::premultiplied_bgra(picture);
        let mut file = File::from(memfd_create(NAMESPACE, MemfdFlags::CLOEXEC)?);
        file.write_all(&pixels)?;

        let handle = &self.queue.handle();
        let size = pixels.len().try_into()?;
        let pool = self.shared_memory.create_pool(file.as_fd(), size, handle, ());
        let width = picture.width() as i32;
        let height = picture.height() as i32;
        let stride = width * BYTES_PER_PIXEL as i32;
        let offset = 0;
        let buffer =
            pool.create_buffer(offset, width, height, stride, Format::Argb8888, handle, ());
        pool.destroy();
        Ok(buffer)
    }

    /// Asks the compositor to accept a new pane, and waits for its answer.
    fn await_acceptance(&mut self, index: usize) -> Result<()> {
        let pane = &self.panes[index];
        pane.surface.commit();
        while pane.state() == SurfaceState::Pending {
            self.queue.blocking_dispatch(&mut self.outputs)?;
        }
        ensure!(pane.state() != SurfaceState::Closed, "The compositor refused the overlay.");
        Ok(())
    }
}

impl Screen for LayerShellScreen {
    fn put(&mut self, index: usize, sprite: Sprite) -> Result<()> {
        // This brings the monitors' sizes and the panes' states up to date.
        self.queue.roundtrip(&mut self.outputs)?;
        let monitor_name = &sprite.canvas.monitor.name;
        let output = self.outputs.find(monitor_name).context("The monitor is gone.")?;
        let pixels_per_unit = f64::from(sprite.canvas.area.w) / f64::from(output.logical_width);
        let (place, picture) = sprite.in_units(pixels_per_unit)?;
        let buffer = self.upload(&picture)?;

        self.prepare_pane(index, output.proxy);
        self.panes[index].move_to(place);
        let is_new = self.panes[index].buffer.is_none();
        if is_new {
            self.await_acceptance(index)?;
        }
        self.panes[index].show(buffer, place);
        Ok(())
    }

    fn present(&mut self, panes_in_use: usize) -> Result<()> {
        self.panes.truncate(panes_in_use);
        self.queue.roundtrip(&mut self.outputs)?;
        Ok(())
    }
}

/// Asks the compositor for the name and size of each of its monitors.
fn request_outputs(globals: &GlobalList, handle: &QueueHandle<Outputs>) -> Result<()> {
    // Version 2 is the first that gives a monitor's name.
    let output_manager: ZxdgOutputManagerV1 = globals.bind(handle, 2..=2, ())?;
    for global in globals.contents().clone_list() {
        if global.interface == WlOutput::interface().name {
            let version = 1;
            let output: WlOutput = globals.registry().bind(global.name, version, handle, ());
            output_manager.get_xdg_output(&output, handle, output.clone());
        }
    }
    Ok(())
}

/// The surface of one overlay. Dropping it takes the overlay off the screen.
struct Pane {
    output: WlOutput,
    surface: WlSurface,
    layer: ZwlrLayerSurfaceV1,
    viewport: WpViewport,
    /// The picture that is shown, or `None` until the first.
    buffer: Option<WlBuffer>,
}

impl Pane {
    fn state(&self) -> SurfaceState {
        SurfaceState::of(&self.layer)
    }

    /// Sets the place that the next commit moves the pane to, in the monitor's logical units.
    fn move_to(&self, place: Rect) {
        // sway 1.7 does not always repaint the place that a surface leaves, so that place is marked
        // for repainting first.
        if let Some(buffer) = &self.buffer {
            self.commit(buffer);
        }
        self.layer.set_size(place.w, place.h);
        // The margins are top, right, bottom and left. The surface hangs from the top left corner.
        self.layer.set_margin(place.y, 0, 0, place.x);
    }

    /// Shows a picture scaled to the size of `place`, and frees the one before it.
    fn show(&mut self, buffer: WlBuffer, place: Rect) {
        self.viewport.set_destination(place.w as i32, place.h as i32);
        self.commit(&buffer);
        if let Some(previous) = self.buffer.replace(buffer) {
            previous.destroy();
        }
    }

    /// Has the compositor repaint the whole surface with this picture.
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
        if let Some(buffer) = self.buffer.take() {
            buffer.destroy();
        }
    }
}
