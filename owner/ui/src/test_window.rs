//! The window that the desktop's self-test drives.
//!
//! It has a few controls and a coloured pad, and prints a line for each input that reaches them.
//! It ends when its standard input does.
//!
//! The *pad* is a rectangle of one colour, which the test finds in a screenshot and aims at.

use adom_log::LogError;
use adom_os::print_line;
use eframe::egui::{self, Color32, Event, PointerButton, Sense};

#[derive(Default)]
struct TestWindow {
    /// How much green is mixed into the pad's magenta.
    shade: u8,
    text: String,
    /// The text of the password field, which the test must be unable to read.
    secret: String,
    is_checked: bool,
    level: u8,
}

pub fn run(title: &str, shade: u8) -> anyhow::Result<()> {
    std::thread::spawn(exit_when_input_ends);
    let viewport = egui::ViewportBuilder::default()
        .with_title(title)
        .with_inner_size([360.0, 300.0]);
    // Dithering would change the pad's exact colour, which the test looks for.
    let options = eframe::NativeOptions { viewport, dithering: false, ..Default::default() };
    let window = TestWindow { shade, secret: "not to be read".into(), ..TestWindow::default() };
    eframe::run_native("adom-self-test", options, Box::new(|_creation| Ok(Box::new(window))))
        .map_err(|cause| anyhow::anyhow!("{cause}"))
}

fn exit_when_input_ends() {
    std::io::copy(&mut std::io::stdin(), &mut std::io::sink()).or_debug("the input broke");
    std::process::exit(0);
}

impl eframe::App for TestWindow {
    fn ui(&mut self, ui: &mut egui::Ui, _frame: &mut eframe::Frame) {
        egui::CentralPanel::default().show(ui, |ui| {
            ui.label("Checking this desktop. Please leave the mouse and keyboard.");
            self.show_controls(ui);
            self.show_pad(ui);
        });
    }
}

impl TestWindow {
    fn show_controls(&mut self, ui: &mut egui::Ui) {
        let field_label = ui.label("Field");
        let field = ui.text_edit_singleline(&mut self.text).labelled_by(field_label.id);
        // The test types without clicking the field first, so the field takes any free focus.
        if ui.memory(|memory| memory.focused().is_none()) {
            field.request_focus();
        }
        if field.changed() {
            print_line(&format!("text {}", self.text));
        }

        let secret_label = ui.label("Secret");
        let secret = egui::TextEdit::singleline(&mut self.secret).password(true);
        ui.add(secret).labelled_by(secret_label.id);

        if ui.button("Press").clicked() {
            print_line("pressed once");
        }
        if ui.checkbox(&mut self.is_checked, "Check").changed() {
            print_line(&format!("checked {}", self.is_checked));
        }
        let slider = egui::Slider::new(&mut self.level, 0..=10)
            .show_value(false)
            .text("Level");
        if ui.add(slider).changed() {
            print_line(&format!("level {}", self.level));
        }
    }

    /// Paints the pad, and prints the pointer's presses in pixels from the pad's middle.
    fn show_pad(&self, ui: &mut egui::Ui) {
        let (pad, _) = ui.allocate_exact_size(ui.available_size(), Sense::hover());
        let magenta = Color32::from_rgb(255, self.shade, 255);
        ui.painter().rect_filled(pad, 0.0, magenta);

        for event in ui.input(|input| input.events.clone()) {
            match event {
                Event::PointerButton { pos, button, pressed, .. } => {
                    let offset = (pos - pad.center()) * ui.pixels_per_point();
                    let action = if pressed { "down" } else { "up" };
                    let name = if button == PointerButton::Primary {
                        "left"
                    } else {
                        "other"
                    };
                    print_line(&format!("{action} {name} {:.0} {:.0}", offset.x, offset.y));
                }
                Event::MouseWheel { delta, .. } if delta.y < 0.0 => print_line("wheel down"),
                Event::MouseWheel { delta, .. } if delta.y > 0.0 => print_line("wheel up"),
                _ => {}
            }
        }
    }
}
