//! The indicator that is on show while an agent may record. Closing it ends the recording.

use std::time::Duration;

use adom_owner_api::window::Recording;
use eframe::egui::{self, Frame, Margin, Ui, ViewportCommand};

use crate::daemon::Daemon;
use crate::{format, theme, widgets, window};

const SIZE: egui::Vec2 = egui::vec2(440.0, 84.0);
/// The window's distance from the right and top edges of the monitor.
const MARGIN: egui::Vec2 = egui::vec2(24.0, 48.0);
const CLOCK_INTERVAL: Duration = Duration::from_millis(500);

struct RecorderWindow {
    daemon: Daemon,
    is_placed: bool,
}

pub fn run() -> anyhow::Result<()> {
    let viewport = egui::ViewportBuilder::default()
        .with_title("Adom Bridge: recording")
        .with_always_on_top()
        .with_active(false)
        .with_inner_size(SIZE)
        .with_resizable(false)
        .with_decorations(false)
        .with_window_type(egui::X11WindowType::Dock);
    window::show(viewport, |daemon| RecorderWindow { daemon, is_placed: false })
}

impl eframe::App for RecorderWindow {
    fn logic(&mut self, context: &egui::Context, _frame: &mut eframe::Frame) {
        self.daemon.poll(context);
        if self.is_placed {
            return;
        }
        let Some(monitor) = context.input(|input| input.viewport().monitor_size) else { return };
        let position = egui::pos2(monitor.x - SIZE.x - MARGIN.x, MARGIN.y);
        context.send_viewport_cmd(ViewportCommand::OuterPosition(position));
        self.is_placed = true;
    }

    fn ui(&mut self, ui: &mut Ui, _frame: &mut eframe::Frame) {
        let palette = theme::of(ui);
        let frame = Frame::new()
            .fill(palette.card)
            .stroke((2.0, palette.bad))
            .inner_margin(Margin::symmetric(14, 10));
        egui::CentralPanel::default().frame(frame).show(ui, |ui| {
            if let Some(recording) = &self.daemon.state.recording {
                show_recording(ui, recording);
            }
        });
        ui.ctx().request_repaint_after(CLOCK_INTERVAL);
    }
}

fn show_recording(ui: &mut Ui, recording: &Recording) {
    let palette = theme::of(ui);
    // `since` is set only while a video is being recorded.
    let colour = if recording.since.is_some() {
        palette.bad
    } else {
        palette.warn
    };
    let title = match recording.since {
        Some(since) => {
            let elapsed = jiff::Timestamp::now().duration_since(since);
            format!("Recording  {}", format::clock(elapsed))
        }
        None => "May record your screen".to_owned(),
    };
    let subtitle = format!("{}\n{}", recording.reason, recording.caller);

    let row = widgets::Row::new(&title, &subtitle).dot(colour);
    let stop = row.show(ui, |ui| widgets::primary(ui, "Stop"));
    if stop.clicked() {
        ui.ctx().send_viewport_cmd(ViewportCommand::Close);
    }
}
