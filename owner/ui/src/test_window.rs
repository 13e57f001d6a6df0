//! A small window that prints a line for everything that reaches it. It ends when its input does.

use adom_os::print;
use eframe::egui::{self, Color32, Event, PointerButton, Sense};

#[derive(Default)]
struct TestWindow {
    shade: u8,
    text: String,
    secret: String,
    is_checked: bool,
    level: u8,
}

/// Its pad is pure magenta, with `shade` of green.
pub fn run(title: &str, shade: u8) -> anyhow::Result<()> {
    std::thread::spawn(|| {
        let _ = std::io::copy(&mut std::io::stdin(), &mut std::io::sink());
        std::process::exit(0)
    });
    let viewport = egui::ViewportBuilder::default()
        .with_title(title)
        .with_inner_size([360.0, 300.0]);
    let options = eframe::NativeOptions { viewport, dithering: false, ..Default::default() };
    let window = TestWindow { shade, secret: "not to be read".into(), ..TestWindow::default() };
    eframe::run_native("adom-self-test", options, Box::new(|_| Ok(Box::new(window))))
        .map_err(|cause| anyhow::anyhow!("{cause}"))
}

impl eframe::App for TestWindow {
    fn ui(&mut self, ui: &mut egui::Ui, _: &mut eframe::Frame) {
        egui::CentralPanel::default().show(ui, |ui| {
            ui.label("Checking this desktop. Please leave the mouse and keyboard.");
            self.controls(ui);
            self.pad(ui);
        });
    }
}

impl TestWindow {
    fn controls(&mut self, ui: &mut egui::Ui) {
        let label = ui.label("Field");
        let field = ui.text_edit_singleline(&mut self.text).labelled_by(label.id);
        if ui.memory(|memory| memory.focused().is_none()) {
            field.request_focus();
        }
        let label = ui.label("Secret");
        ui.add(egui::TextEdit::singleline(&mut self.secret).password(true))
            .labelled_by(label.id);
        let reports = [
            (field.changed(), "text"),
            (ui.button("Press").clicked(), "pressed"),
            (ui.checkbox(&mut self.is_checked, "Check").changed(), "checked"),
            (
                ui.add(
                    egui::Slider::new(&mut self.level, 0..=10)
                        .show_value(false)
                        .text("Level"),
                )
                .changed(),
                "level",
            ),
        ];
        let values =
            [self.text.clone(), "once".into(), self.is_checked.to_string(), self.level.to_string()];
        for ((_, what), value) in reports
            .iter()
            .zip(values)
            .filter(|((has_happened, _), _)| *has_happened)
        {
            print(&format!("{what} {value}"));
        }
    }

    /// Positions are in pixels from its middle.
    fn pad(&self, ui: &mut egui::Ui) {
        let (pad, _) = ui.allocate_exact_size(ui.available_size(), Sense::hover());
        ui.painter()
            .rect_filled(pad, 0.0, Color32::from_rgb(255, self.shade, 255));
        for event in ui.input(|input| input.events.clone()) {
            match event {
                Event::PointerButton { pos, button, pressed, .. } => {
                    let at = (pos - pad.center()) * ui.pixels_per_point();
                    let name = if button == PointerButton::Primary {
                        "left"
                    } else {
                        "other"
                    };
                    print(&format!(
                        "{} {name} {:.0} {:.0}",
                        if pressed { "down" } else { "up" },
                        at.x,
                        at.y
                    ));
                }
                Event::MouseWheel { delta, .. } if delta.y != 0.0 => {
                    print(if delta.y < 0.0 { "wheel down" } else { "wheel up" })
                }
                _ => {}
            }
        }
    }
}
