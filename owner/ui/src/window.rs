//! Opening a window that is connected to the daemon.

use std::sync::{Arc, OnceLock};

use eframe::egui::{self, ViewportBuilder};

use crate::daemon::Daemon;
use crate::{os, theme};

const APP_ID: &str = "adom-bridge";
const ICON_PIXELS: u32 = 128;

/// Shows the window that `make_app` makes, until it is closed or the daemon goes.
pub fn show<A: eframe::App + 'static>(
    viewport: ViewportBuilder,
    make_app: impl FnOnce(Daemon) -> A + 'static,
) -> anyhow::Result<()> {
    // Each message from the daemon repaints the window. Messages start to arrive before the window
    // exists, so this slot stays empty until it does.
    let context_slot = Arc::new(OnceLock::<egui::Context>::new());
    let slot_for_waking = context_slot.clone();
    let daemon = Daemon::connect(move || {
        if let Some(context) = slot_for_waking.get() {
            context.request_repaint();
        }
    })?;

    let icon = egui::IconData {
        rgba: adom_presence::app_icon(ICON_PIXELS),
        width: ICON_PIXELS,
        height: ICON_PIXELS,
    };
    let options = eframe::NativeOptions {
        viewport: viewport.with_app_id(APP_ID).with_icon(icon),
        centered: true,
        event_loop_builder: Some(Box::new(os::stay_out_of_the_dock)),
        ..Default::default()
    };
    let create_app: eframe::AppCreator<'_> = Box::new(move |creation| {
        let context = context_slot.get_or_init(|| creation.egui_ctx.clone());
        theme::install(context);
        Ok(Box::new(make_app(daemon)))
    });
    eframe::run_native(APP_ID, options, create_app).map_err(|cause| anyhow::anyhow!("{cause}"))
}
