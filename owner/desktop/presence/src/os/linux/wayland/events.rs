//! What the compositor says about monitors and surfaces.

use std::collections::HashMap;

use parking_lot::Mutex;
use wayland_client::globals::GlobalListContents;
use wayland_client::protocol::{
    wl_buffer::WlBuffer, wl_compositor::WlCompositor, wl_output::WlOutput, wl_region::WlRegion,
    wl_registry::WlRegistry, wl_shm::WlShm, wl_shm_pool::WlShmPool, wl_surface::WlSurface,
};
use wayland_client::{Connection, Dispatch, Proxy, QueueHandle, delegate_noop};
use wayland_protocols::wp::viewporter::client::{
    wp_viewport::WpViewport, wp_viewporter::WpViewporter,
};
use wayland_protocols::xdg::xdg_output::zv1::client::zxdg_output_manager_v1::ZxdgOutputManagerV1;
use wayland_protocols::xdg::xdg_output::zv1::client::zxdg_output_v1::{self, ZxdgOutputV1};
use wayland_protocols_wlr::layer_shell::v1::client::zwlr_layer_shell_v1::ZwlrLayerShellV1;
use wayland_protocols_wlr::layer_shell::v1::client::zwlr_layer_surface_v1::{
    self, ZwlrLayerSurfaceV1,
};

/// Each monitor's name, and its width in the compositor's units.
#[derive(Default)]
pub struct Outputs(HashMap<WlOutput, (String, i32)>);

impl Outputs {
    pub fn named(&self, wanted: &str) -> Option<(WlOutput, i32)> {
        let (output, (_, width)) = self
            .0
            .iter()
            .find(|(_, (name, width))| name == wanted && *width > 0)?;
        Some((output.clone(), *width))
    }
}

#[derive(Default)]
pub struct Status(Mutex<Heard>);

#[derive(Clone, Copy, Default)]
pub struct Heard {
    pub is_answered: bool,
    pub is_closed: bool,
}

impl Status {
    pub fn of(layer: &ZwlrLayerSurfaceV1) -> Heard {
        layer
            .data::<Self>()
            .map_or(Heard { is_answered: true, is_closed: true }, |status| *status.0.lock())
    }
}

impl Dispatch<ZwlrLayerSurfaceV1, Status> for Outputs {
    fn event(
        _: &mut Self,
        layer: &ZwlrLayerSurfaceV1,
        event: zwlr_layer_surface_v1::Event,
        status: &Status,
        _: &Connection,
        _: &QueueHandle<Self>,
    ) {
        let mut heard = status.0.lock();
        match event {
            zwlr_layer_surface_v1::Event::Configure { serial, .. } => layer.ack_configure(serial),
            zwlr_layer_surface_v1::Event::Closed => heard.is_closed = true,
            _ => return,
        }
        heard.is_answered = true;
    }
}

impl Dispatch<ZxdgOutputV1, WlOutput> for Outputs {
    fn event(
        outputs: &mut Self,
        _: &ZxdgOutputV1,
        event: zxdg_output_v1::Event,
        output: &WlOutput,
        _: &Connection,
        _: &QueueHandle<Self>,
    ) {
        let facts = outputs.0.entry(output.clone()).or_default();
        match event {
            zxdg_output_v1::Event::Name { name } => facts.0 = name,
            zxdg_output_v1::Event::LogicalSize { width, .. } => facts.1 = width,
            _ => {}
        }
    }
}

impl Dispatch<WlRegistry, GlobalListContents> for Outputs {
    fn event(
        _: &mut Self,
        _: &WlRegistry,
        _: <WlRegistry as Proxy>::Event,
        _: &GlobalListContents,
        _: &Connection,
        _: &QueueHandle<Self>,
    ) {
    }
}

delegate_noop!(Outputs: ignore WlBuffer);
delegate_noop!(Outputs: ignore WlCompositor);
delegate_noop!(Outputs: ignore WlOutput);
delegate_noop!(Outputs: ignore WlRegion);
delegate_noop!(Outputs: ignore WlShm);
delegate_noop!(Outputs: ignore WlShmPool);
delegate_noop!(Outputs: ignore WlSurface);
delegate_noop!(Outputs: ignore WpViewport);
delegate_noop!(Outputs: ignore WpViewporter);
delegate_noop!(Outputs: ignore ZwlrLayerShellV1);
delegate_noop!(Outputs: ignore ZxdgOutputManagerV1);
