//! The prompt: who asks, why, and the whole of what will be done.

use std::time::{Duration, Instant};

use adom_owner_api::window::ToWindow;
use adom_owner_api::{GrantDuration, PromptView, Request};
use eframe::egui::{self, Align, Event, Frame, Key, Layout, Margin, RichText, Ui};

use crate::arming::Arming;
use crate::link::{self, Link};
use crate::script::Script;
use crate::theme::{self, icon};
use crate::widgets::{self, note};
use crate::words;

struct Prompt {
    link: Link,
    /// The id of the prompt on show.
    showing: String,
    arming: Arming,
    script: Script,
    refusal: Option<String>,
}

pub fn run() -> anyhow::Result<()> {
    let viewport = egui::ViewportBuilder::default()
        .with_title("Adom Bridge: an agent is asking")
        .with_always_on_top()
        .with_active(false);
    let make = |link| Prompt {
        link,
        showing: String::new(),
        arming: Arming::new(Instant::now()),
        script: Script::default(),
        refusal: None,
    };
    link::show(
        viewport
            .with_inner_size([580.0, 470.0])
            .with_min_inner_size([560.0, 440.0]),
        make,
    )
}

impl eframe::App for Prompt {
    fn raw_input_hook(&mut self, context: &egui::Context, input: &mut egui::RawInput) {
        let now = Instant::now();
        input.events.retain(|event| match event {
            Event::Key { key, pressed: true, repeat, .. } => {
                self.arming.admits(now, *key == Key::Tab)
                    && !(*repeat && [Key::Enter, Key::Space].contains(key))
            }
            Event::Text(text) if text == " " => false,
            Event::Text(_) | Event::WindowFocused(_) => {
                self.arming.disturb(now);
                context.memory_mut(|memory| memory.stop_text_input());
                true
            }
            _ => true,
        });
    }

    fn logic(&mut self, context: &egui::Context, _: &mut eframe::Frame) {
        for message in self.link.poll(context).0 {
            if let ToWindow::Reply { reply, .. } = message {
                self.refusal = reply.error;
            }
        }
    }

    fn ui(&mut self, ui: &mut Ui, _: &mut eframe::Frame) {
        let Some(prompt) = self.link.state.prompt.take() else {
            return drop(egui::CentralPanel::default().show(ui, |_| ()));
        };
        if self.showing != prompt.id {
            (self.showing, self.arming, self.refusal) =
                (prompt.id.clone(), Arming::new(Instant::now()), None);
            ui.memory_mut(|memory| memory.stop_text_input());
        }
        let frame = Frame::new().fill(theme::of(ui).page).inner_margin(Margin::same(22));
        // Each prompt has widgets of its own, so a press on one cannot end as a click on the next.
        egui::CentralPanel::default()
            .frame(frame)
            .show(ui, |ui| ui.push_id(&prompt.id, |ui| self.show(ui, &prompt)));
        let wait = self.arming.wait(Instant::now());
        ui.ctx()
            .request_repaint_after(if wait.is_zero() { Duration::from_secs(1) } else { wait });
        self.link.state.prompt = Some(prompt);
    }
}

/// What it would do, going by the gravest thing that it needs.
fn wish(prompt: &PromptView) -> &'static str {
    let needs = |start: &str| prompt.needs.iter().any(|need| need.starts_with(start));
    match () {
        () if prompt.irreversible => "Make a change that cannot be undone?",
        () if prompt.grant_for.is_some() => "Give this agent access?",
        () if needs("execute") || needs("all") => "Run this on your computer?",
        () if needs("input") => "Use your mouse and keyboard?",
        () if needs("app:") => "Drive this application?",
        () if needs("private:") => "Use this private file or folder?",
        () => "Use something private?",
    }
}

impl Prompt {
    fn show(&mut self, ui: &mut Ui, prompt: &PromptView) {
        let palette = theme::of(ui);
        ui.horizontal(|ui| {
            widgets::logo(ui, 44.0);
            ui.add_space(4.0);
            ui.vertical(|ui| {
                ui.spacing_mut().item_spacing.y = 3.0;
                ui.label(RichText::new(wish(prompt)).font(theme::strong(18.0)));
                // The relay comes first, since it alone is proved, and a long name must not push it out of sight.
                ui.label(note(format!("Through {}, from {}", prompt.relay, prompt.caller)));
            });
        });
        ui.add_space(6.0);
        if let Some(reason) = &prompt.reason {
            egui::ScrollArea::vertical()
                .id_salt("reason")
                .max_height(58.0)
                .min_scrolled_height(0.0)
                .show(ui, |ui| ui.label(RichText::new(format!("“{reason}”")).size(14.5)));
            ui.add_space(2.0);
        }
        let facts = ui
            .allocate_exact_size(egui::vec2(ui.available_width(), 16.0), egui::Sense::hover())
            .0;

        // The script is added before the buttons, so that Tab reaches it first.
        let footer_id = ui.scope_id().with("footer");
        let (space, footer) = (
            ui.available_rect_before_wrap(),
            ui.data(|data| data.get_temp(footer_id)).unwrap_or(90.0),
        );
        let (upper, lower) = space.split_top_bottom_at_y(space.bottom() - footer);
        let detail = if prompt.detail.is_empty() {
            &prompt.verb
        } else {
            &prompt.detail
        };
        let below = ui
            .scope_builder(egui::UiBuilder::new().max_rect(upper), |ui| {
                self.script.show(ui, &prompt.id, detail)
            })
            .inner;
        let used = ui
            .scope_builder(egui::UiBuilder::new().max_rect(lower), |ui| self.footer(ui, prompt))
            .response
            .rect
            .height();
        if (used - footer).abs() > 0.5 {
            ui.data_mut(|data| data.insert_temp(footer_id, used));
            ui.ctx().request_discard("the footer's height was not known");
        }

        let mut ui = ui.new_child(
            egui::UiBuilder::new()
                .max_rect(facts)
                .layout(Layout::left_to_right(Align::Center)),
        );
        ui.label(RichText::new(&prompt.verb).monospace().size(12.0).weak());
        if below > 0 {
            ui.label(
                note(format!("{} more lines below", words::thousands(below))).color(palette.warn),
            );
        }
        let others = self
            .link
            .state
            .overview
            .pending
            .checked_sub(1)
            .filter(|others| *others > 0)
            .map(|others| format!("{others} more waiting  ·  "));
        ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
            ui.label(note(format!(
                "{}Expires in {}",
                others.unwrap_or_default(),
                words::clock(words::until(&prompt.expires_at))
            )))
        });
    }

    fn footer(&mut self, ui: &mut Ui, prompt: &PromptView) {
        let palette = theme::of(ui);
        ui.add_space(12.0);
        if let Some(refusal) = &self.refusal {
            widgets::banner(ui, palette.bad, icon::WARNING, refusal, |_| ());
        } else if !prompt.lasting_allows.is_empty() {
            let start = if prompt.grant_for.is_some() {
                "This lets"
            } else {
                "Allowing for longer lets"
            };
            let words = format!(
                "{start} every agent of {} {}.",
                prompt.relay,
                prompt.lasting_allows.join("; and ")
            );
            egui::ScrollArea::vertical()
                .id_salt("lasting")
                .max_height(70.0)
                .min_scrolled_height(0.0)
                .show(ui, |ui| ui.label(note(words)));
        }
        ui.add_space(4.0);
        let is_armed = self.arming.wait(Instant::now()).is_zero();
        if let Some(request) = ui
            .add_enabled_ui(is_armed, |ui| ui.horizontal(|ui| answers(ui, prompt)).inner)
            .inner
        {
            self.link.ask(request);
        }
    }
}

fn answers(ui: &mut Ui, prompt: &PromptView) -> Option<Request> {
    let id = || prompt.id.clone();
    let mut answer = widgets::button(ui, "Deny")
        .clicked()
        .then(|| Request::Deny { id: id() });
    ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
        let plain = prompt.grant_for.map_or("once".into(), words::lasting);
        let mut offers = vec![(widgets::primary(ui, &format!("Allow {plain}")), None)];
        for (lasting, name) in [
            (GrantDuration::Always, "Always"),
            (GrantDuration::DAY, "24 hours"),
            (GrantDuration::HOUR, "1 hour"),
        ] {
            if !prompt.lasting_allows.is_empty() && prompt.grant_for != Some(lasting) {
                offers.push((
                    widgets::button(ui, name)
                        .accessible_name(format!("Allow {}", words::lasting(lasting))),
                    Some(lasting),
                ));
            }
        }
        if let Some((_, lasting)) = offers.into_iter().find(|(response, _)| response.clicked()) {
            answer = Some(Request::Approve { id: id(), duration: lasting });
        }
    });
    answer
}
