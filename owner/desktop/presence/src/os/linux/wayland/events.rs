//! Records what the compositor says about its monitors and about the overlays' surfaces.
//!
//! Wayland calls a monitor an output. A layer surface is a surface that the compositor keeps in a
//! fixed layer, here the one above all windows.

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

/// The compositor's monitors. This is also the state on which all events are dispatched.
#[derive(Default)]
pub struct Outputs(HashMap<WlOutput, Output>);

/// One monitor, as far as the compositor has described it.
#[derive(Clone)]
pub struct Output {
    pub proxy: WlOutput,
    /// The monitor's width in the compositor's logical units, or 0 until that is known.
    pub logical_width: i32,
    name: String,
}

impl Outputs {
    /// Returns the monitor with this name, provided that its width is known.
    pub fn find(&self, name: &str) -> Option<Output> {
        self.0
            .values()
            .find(|output| output.name == name && output.logical_width > 0)
            .cloned()
    }
}

/// How the compositor has answered a layer surface.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum SurfaceState {
    /// The compositor has not answered yet, so the surface may not be given a picture.
    #[default]
    Pending,
    /// The compositor has accepted the surface.
    Configured,
    /// The compositor has refused or removed the surface, which cannot be used again.
    Closed,
}

/// The user data of a layer surface, which its events update.
pub type SurfaceData = Mutex<SurfaceState>;

impl SurfaceState {
    /// Returns the state of a layer surface, going by the events dispatched so far.
    pub fn of(layer: &ZwlrLayerSurfaceV1) -> Self {
        match layer.data::<SurfaceData>() {
            Some(state) => *state.lock(),
            None => Self::Closed,
        }
    }
}

impl Dispatch<ZwlrLayerSurfaceV1, SurfaceData> for Outputs {
    fn event(
        _: &mut Self,
        layer: &ZwlrLayerSurfaceV1,
        event: zwlr_layer_surface_v1::Event,
        state: &SurfaceData,
        _: &Connection,
        _: &QueueHandle<Self>,
    ) {
        let mut state = state.lock();
        match event {
            zwlr_layer_surface_v1::Event::Configure { serial, .. } => {
                layer.ack_configure(serial);
                if *state == SurfaceState::Pending {
                    *state = SurfaceState::Configured;
                }
            }
            zwlr_layer_surface_v1::Event::Closed => *state = SurfaceState::Closed,
            _ => {}
        }
    }
}

impl Dispatch<ZxdgOutputV1, WlOutput> for Outputs {
    fn event(
        outputs: &mut Self,
        _: &ZxdgOutputV1,
        event: zxdg_output_v1::Event,
        proxy: &WlOutput,
        _: &Connection,
        _: &QueueHandle<Self>,
    ) {
        let blank = Output { proxy: proxy.clone(), logical_width: 0, name: String::new() };
        let output = outputs.0.entry(proxy.clone()).or_insert(blank);
        match event {
            zxdg_output_v1::Event::Name { name } => output.name = name,
            zxdg_output_v1::Event::LogicalSize { width, .. } => output.logical_width = width,
            _ => {}
        }
    }
}

/// The registry announces monitors that come and go. That is ignored, because a new connection is
/// opened whenever the monitors change.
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
