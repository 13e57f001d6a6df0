//! The indicator that shows for as long as an agent may record. Closing it ends the recording.

use std::time::Duration;

use eframe::egui::{self, Frame, Margin, Ui, ViewportCommand};

use crate::link::{self, Link};
use crate::{theme, widgets, words};

const SIZE: egui::Vec2 = egui::vec2(440.0, 84.0);

struct Recorder {
    link: Link,
    is_placed: bool,
}

pub fn run() -> anyhow::Result<()> {
    let viewport = egui::ViewportBuilder::default()
        .with_title("Adom Bridge: recording")
        .with_always_on_top()
        .with_active(false);
    let viewport = viewport
        .with_inner_size(SIZE)
        .with_resizable(false)
        .with_decorations(false)
        .with_window_type(egui::X11WindowType::Dock);
    link::show(viewport, |link| Recorder { link, is_placed: false })
}

impl eframe::App for Recorder {
    fn logic(&mut self, context: &egui::Context, _: &mut eframe::Frame) {
        self.link.poll(context);
        if let Some(monitor) = context
            .input(|input| input.viewport().monitor_size)
            .filter(|_| !self.is_placed)
        {
            context.send_viewport_cmd(ViewportCommand::OuterPosition(egui::pos2(
                monitor.x - SIZE.x - 24.0,
                48.0,
            )));
            self.is_placed = true;
        }
    }

    fn ui(&mut self, ui: &mut Ui, _: &mut eframe::Frame) {
        let palette = theme::of(ui);
        let frame = Frame::new()
            .fill(palette.card)
            .stroke((2.0, palette.bad))
            .inner_margin(Margin::symmetric(14, 10));
        egui::CentralPanel::default().frame(frame).show(ui, |ui| {
            let Some(recording) = &self.link.state.recording else { return };
            let title = match recording.since {
                Some(since) => {
                    format!(
                        "Recording  {}",
                        words::clock(jiff::Timestamp::now().duration_since(since))
                    )
                }
                None => "May record your screen".into(),
            };
            let colour = if recording.since.is_some() {
                palette.bad
            } else {
                palette.warn
            };
            let about = widgets::note(format!("{}\n{}", recording.reason, recording.caller));
            if widgets::row(
                ui,
                |ui| widgets::dot(ui, colour),
                &title,
                about,
                |ui| widgets::primary(ui, "Stop").clicked(),
            ) {
                ui.ctx().send_viewport_cmd(ViewportCommand::Close);
            }
        });
        ui.ctx().request_repaint_after(Duration::from_millis(500));
    }
}
