//! The prompt window, which shows who is asking, why, and the whole of what will be done.
//!
//! What will be done is the *detail*, such as the text of a script. A *lasting* answer also gives a
//! grant, so that calls of the same kind do not ask again for a time.
//!
//! Most prompts ask to run one call, but some ask directly for a grant. Only the latter have a
//! `grant_for`, which is how long the grant would last.
//!
//! Where a *narrow* grant will do, such as one for commands in a single folder, the prompt offers
//! that. Full control is then a second choice, which the owner has to open.

use std::time::{Duration, Instant};

use adom_owner_api::window::ToWindow;
use adom_owner_api::{GrantDuration, PromptView, RUN_PREFIX, Request, USE_PREFIX};
use adom_protocol::text::clipped;
use eframe::egui::{self, Align, Event, Frame, Key, Layout, Margin, Rect, RichText, Ui, UiBuilder};

use crate::daemon::Daemon;
use crate::input_guard::InputGuard;
use crate::text_view::TextView;
use crate::theme::{self, icon};
use crate::widgets::{self, note};
use crate::{format, window};

/// The footer is taken to be this high until it has been drawn once.
const FIRST_FOOTER_HEIGHT: f32 = 90.0;
const FULL_CONTROL_QUESTION: &str = "Give this agent full control?";
const MAX_APP_NAME_BYTES: usize = 28;
const COUNTDOWN_INTERVAL: Duration = Duration::from_secs(1);

/// The answers that last, with their buttons' labels, from right to left.
const LASTING_ANSWERS: [(GrantDuration, &str); 3] = [
    (GrantDuration::Always, "Always"),
    (GrantDuration::DAY, "24 hours"),
    (GrantDuration::HOUR, "1 hour"),
];

struct PromptWindow {
    daemon: Daemon,
    /// The id of the prompt that is on show.
    prompt_id: String,
    guard: InputGuard,
    detail: TextView,
    /// Why the daemon did not accept the owner's last answer.
    error: Option<String>,
    /// Whether the owner has asked to see the choice of full control.
    is_choosing_full_control: bool,
}

pub fn run() -> anyhow::Result<()> {
    let viewport = egui::ViewportBuilder::default()
        .with_title("Adom Bridge: an agent is asking")
        .with_always_on_top()
        .with_active(false)
        .with_inner_size([580.0, 470.0])
        .with_min_inner_size([560.0, 440.0]);
    window::show(viewport, |daemon| PromptWindow {
        daemon,
        prompt_id: String::new(),
        guard: InputGuard::new(Instant::now()),
        detail: TextView::default(),
        error: None,
        is_choosing_full_control: false,
    })
}

impl eframe::App for PromptWindow {
    fn raw_input_hook(&mut self, context: &egui::Context, input: &mut egui::RawInput) {
        for event in std::mem::take(&mut input.events) {
            let is_wanted = self.admit_event(context, &event);
            if is_wanted {
                input.events.push(event);
            }
        }
    }

    fn logic(&mut self, context: &egui::Context, _frame: &mut eframe::Frame) {
        for message in self.daemon.poll(context).messages {
            if let ToWindow::Reply { reply, .. } = message {
                self.error = reply.error;
            }
        }
    }

    fn ui(&mut self, ui: &mut Ui, _frame: &mut eframe::Frame) {
        // The prompt is taken out while it is drawn, so that the drawing may use all of `self`.
        let Some(prompt) = self.daemon.state.prompt.take() else {
            egui::CentralPanel::default().show(ui, |_ui| ());
            return;
        };
        if self.prompt_id != prompt.id {
            self.prompt_id = prompt.id.clone();
            self.guard = InputGuard::new(Instant::now());
            self.error = None;
            self.is_choosing_full_control = false;
            clear_focus(ui.ctx());
        }

        let frame = Frame::new().fill(theme::of(ui).page).inner_margin(Margin::same(22));
        egui::CentralPanel::default().frame(frame).show(ui, |ui| {
            // Each prompt has widgets of its own, so that a mouse press which began on one prompt
            // cannot click a button of the next.
            ui.push_id(&prompt.id, |ui| self.show(ui, &prompt));
        });
        self.daemon.state.prompt = Some(prompt);

        let until_enabled = self.guard.time_until_enabled(Instant::now());
        let next_change = if until_enabled.is_zero() {
            COUNTDOWN_INTERVAL
        } else {
            until_enabled
        };
        ui.ctx().request_repaint_after(next_change);
    }
}

impl PromptWindow {
    /// Tells the [`InputGuard`] of an event, and says whether the widgets should get it.
    fn admit_event(&mut self, context: &egui::Context, event: &Event) -> bool {
        let now = Instant::now();
        match event {
            Event::Key { key, pressed: true, repeat, .. } => {
                let is_deliberate = self.guard.admit_key(now, *key);
                let would_click_again = *repeat && matches!(key, Key::Enter | Key::Space);
                is_deliberate && !would_click_again
            }
            // Space arrives both as a key and as text. The key presses a button, so the text is
            // dropped rather than taken as a sign that the owner is typing.
            Event::Text(text) if text == " " => false,
            // The owner's keys may be meant for another window. So keys are ignored again, and the
            // focused button loses the focus, so that a stray key cannot press it.
            Event::Text(_) | Event::WindowFocused(_) => {
                self.guard.ignore_keys(now);
                clear_focus(context);
                true
            }
            _ => true,
        }
    }

    fn show(&mut self, ui: &mut Ui, prompt: &PromptView) {
        let question = if self.is_choosing_full_control {
            FULL_CONTROL_QUESTION.to_owned()
        } else {
            question(prompt)
        };
        show_heading(ui, prompt, &question);
        // The status line is drawn last, when it is known how much of the detail is out of view.
        let status_size = egui::vec2(ui.available_width(), 16.0);
        let (status_area, _) = ui.allocate_exact_size(status_size, egui::Sense::hover());
        let rows_below = self.show_detail_and_footer(ui, prompt);
        self.show_status(ui, status_area, prompt, rows_below);
    }

    /// Fills the rest of the window. Returns how many rows of the detail are below the view.
    ///
    /// The detail is added before the buttons, so that Tab reaches it first. The footer has not
    /// been laid out at that point, so its height is remembered from the frame before.
    fn show_detail_and_footer(&mut self, ui: &mut Ui, prompt: &PromptView) -> usize {
        let height_id = ui.scope_id().with("footer");
        let expected_height = ui.data(|data| data.get_temp(height_id));
        let expected_height = expected_height.unwrap_or(FIRST_FOOTER_HEIGHT);
        let space = ui.available_rect_before_wrap();
        let (upper, lower) = space.split_top_bottom_at_y(space.bottom() - expected_height);

        let text = if prompt.detail.is_empty() {
            &prompt.verb
        } else {
            &prompt.detail
        };
        let detail = ui.scope_builder(UiBuilder::new().max_rect(upper), |ui| {
            self.detail.show(ui, &prompt.id, text)
        });
        let footer = ui.scope_builder(UiBuilder::new().max_rect(lower), |ui| {
            self.show_footer(ui, prompt);
        });

        let height = footer.response.rect.height();
        let was_misjudged = (height - expected_height).abs() > 0.5;
        if was_misjudged {
            // The frame is thrown away, and laid out again with the true height.
            ui.data_mut(|data| data.insert_temp(height_id, height));
            ui.ctx().request_discard("the footer's height was not known");
        }
        detail.inner
    }

    fn show_status(&self, ui: &mut Ui, area: Rect, prompt: &PromptView, rows_below: usize) {
        let layout = Layout::left_to_right(Align::Center);
        let mut ui = ui.new_child(UiBuilder::new().max_rect(area).layout(layout));
        ui.label(RichText::new(&prompt.verb).monospace().size(12.0).weak());
        if rows_below > 0 {
            let warning = format!("{} more lines below", format::thousands(rows_below));
            ui.label(note(warning).color(theme::of(&ui).warn));
        }

        let time_left = format::clock(format::time_until(&prompt.expires_at));
        let status = match self.daemon.state.overview.pending {
            0 | 1 => format!("Expires in {time_left}"),
            pending => format!("{} more waiting  ·  Expires in {time_left}", pending - 1),
        };
        ui.with_layout(Layout::right_to_left(Align::Center), |ui| ui.label(note(status)));
    }

    fn show_footer(&mut self, ui: &mut Ui, prompt: &PromptView) {
        ui.add_space(12.0);
        if let Some(error) = &self.error {
            widgets::banner(ui, theme::of(ui).bad, icon::WARNING, error, |_ui| ());
        } else if self.is_choosing_full_control {
            show_warning(ui, &what_full_control_allows(prompt));
        } else if prompt.lasting_is_full_control {
            show_warning(ui, &what_a_grant_allows(prompt));
        } else if !prompt.lasting_allows.is_empty() {
            let max_height = 70.0;
            scrolling_label(ui, "lasting", max_height, note(what_a_grant_allows(prompt)));
        }
        ui.add_space(4.0);

        let is_enabled = self.guard.time_until_enabled(Instant::now()).is_zero();
        let buttons = ui.add_enabled_ui(is_enabled, |ui| self.show_buttons(ui, prompt));
        if let Some(answer) = buttons.inner {
            self.daemon.request(answer);
        }
    }

    /// Shows the answers, and the link that swaps them for those that give full control. Returns
    /// the request for the button that was clicked.
    fn show_buttons(&mut self, ui: &mut Ui, prompt: &PromptView) -> Option<Request> {
        let allow_buttons = if self.is_choosing_full_control {
            full_control_buttons
        } else {
            allow_buttons
        };
        let answer = ui.horizontal(|ui| answer_buttons(ui, prompt, allow_buttons)).inner;
        if prompt.full_control_allows.is_empty() {
            return answer;
        }

        let label = if self.is_choosing_full_control {
            "Back to the narrow choice"
        } else {
            "Give full control instead…"
        };
        ui.add_space(2.0);
        if widgets::quiet_button(ui, label).clicked() {
            self.is_choosing_full_control = !self.is_choosing_full_control;
            // A double click must not land on a button that has only just appeared.
            self.guard = InputGuard::new(Instant::now());
        }
        answer
    }
}

/// Takes the keyboard focus away from whichever widget has it.
fn clear_focus(context: &egui::Context) {
    context.memory_mut(|memory| memory.stop_text_input());
}

fn show_warning(ui: &mut Ui, text: &str) {
    // A request for many grants must not push the buttons out of the window.
    let max_height = 96.0;
    egui::ScrollArea::vertical()
        .id_salt("warning")
        .max_height(max_height)
        .min_scrolled_height(0.0)
        .show(ui, |ui| widgets::banner(ui, theme::of(ui).bad, icon::WARNING, text, |_ui| ()));
}

fn show_heading(ui: &mut Ui, prompt: &PromptView, question: &str) {
    ui.horizontal(|ui| {
        widgets::logo(ui, 44.0);
        ui.add_space(4.0);
        ui.vertical(|ui| {
            ui.spacing_mut().item_spacing.y = 3.0;
            ui.label(RichText::new(question).font(theme::strong(18.0)));
            // The relay comes first, because only its name is verified. A caller with a long name
            // must not push it out of sight.
            ui.label(note(format!("Through {}, from {}", prompt.relay, prompt.caller)));
        });
    });
    ui.add_space(6.0);
    if let Some(reason) = &prompt.reason {
        let max_height = 58.0;
        scrolling_label(ui, "reason", max_height, RichText::new(format!("“{reason}”")).size(14.5));
        ui.add_space(2.0);
    }
}

/// Words the prompt's question, which names the application if the call needs only input to one.
fn question(prompt: &PromptView) -> String {
    if let [only_need] = &prompt.needs[..]
        && let Some(app) = only_need.strip_prefix(USE_PREFIX)
    {
        return format!("Click and type in {}?", clipped(app, MAX_APP_NAME_BYTES));
    }
    general_question(prompt).to_owned()
}

/// Chooses a question according to the most serious thing that the call needs.
fn general_question(prompt: &PromptView) -> &'static str {
    let needs = |prefix: &str| prompt.needs.iter().any(|need| need.starts_with(prefix));
    if prompt.irreversible {
        "Make a change that cannot be undone?"
    } else if prompt.grant_for.is_some() && prompt.lasting_is_full_control {
        FULL_CONTROL_QUESTION
    } else if prompt.grant_for.is_some() {
        "Give this agent access?"
    } else if needs("execute") || needs("all") {
        "Run this on your computer?"
    } else if needs("input") {
        "Use your mouse and keyboard?"
    } else if needs(RUN_PREFIX) {
        "Run this inside one folder?"
    } else if needs(USE_PREFIX) {
        "Click and type in one application?"
    } else if needs("screen") {
        "See your whole screen?"
    } else if needs("credential:") {
        "Use your saved sign-in?"
    } else if needs("app:") {
        "Drive this application?"
    } else if needs("private:") {
        "Use this private file or folder?"
    } else {
        "Use something private?"
    }
}

fn what_a_grant_allows(prompt: &PromptView) -> String {
    let opening = match prompt.grant_for {
        Some(_) => "This lets",
        None => "Allowing for longer lets",
    };
    let allowed = prompt.lasting_allows.join("; and ");
    format!("{opening} every agent of {} {allowed}.", prompt.relay)
}

fn what_full_control_allows(prompt: &PromptView) -> String {
    let allowed = prompt.full_control_allows.join("; and ");
    format!(
        "This lets every agent of {} {allowed}. They could read your passwords and keys, and \
         you could not undo what they do.",
        prompt.relay
    )
}

/// Shows text that scrolls once it is higher than `max_height`.
fn scrolling_label(ui: &mut Ui, id: &str, max_height: f32, text: RichText) {
    egui::ScrollArea::vertical()
        .id_salt(id)
        .max_height(max_height)
        .min_scrolled_height(0.0)
        .show(ui, |ui| ui.label(text));
}

/// Shows Deny at the left and the ways to allow at the right. Returns the request for the button
/// that was clicked.
fn answer_buttons(
    ui: &mut Ui,
    prompt: &PromptView,
    allow_buttons: fn(&mut Ui, &PromptView) -> Option<Request>,
) -> Option<Request> {
    let deny = widgets::button(ui, "Deny");
    let allow =
        ui.with_layout(Layout::right_to_left(Align::Center), |ui| allow_buttons(ui, prompt));
    if allow.inner.is_some() {
        return allow.inner;
    }
    if deny.clicked() {
        return Some(Request::Deny { id: prompt.id.clone() });
    }
    None
}

fn allow_buttons(ui: &mut Ui, prompt: &PromptView) -> Option<Request> {
    let approve = |duration| Some(Request::Approve { id: prompt.id.clone(), duration });
    let mut answer = None;

    let main_label = match prompt.grant_for {
        Some(duration) => format!("Allow {}", format::grant_duration(duration)),
        None => "Allow once".to_owned(),
    };
    let gives_full_control = prompt.grant_for.is_some() && prompt.lasting_is_full_control;
    let main_button = if gives_full_control {
        widgets::danger
    } else {
        widgets::primary
    };
    if main_button(ui, &main_label).clicked() {
        // With no duration, the daemon allows what was asked: one call, or `grant_for`.
        answer = approve(None);
    }
    // If a grant would allow nothing, no lasting answer is offered.
    if prompt.lasting_allows.is_empty() {
        return answer;
    }
    let lasting_button = if prompt.lasting_is_full_control {
        widgets::danger
    } else {
        widgets::button
    };
    for (duration, label) in LASTING_ANSWERS {
        let is_the_main_button = prompt.grant_for == Some(duration);
        if is_the_main_button {
            continue;
        }
        let spoken_label = format!("Allow {}", format::grant_duration(duration));
        let button = lasting_button(ui, label).accessible_name(spoken_label);
        if button.clicked() && answer.is_none() {
            answer = approve(Some(duration));
        }
    }
    answer
}

fn full_control_buttons(ui: &mut Ui, prompt: &PromptView) -> Option<Request> {
    let mut answer = None;
    for (duration, label) in LASTING_ANSWERS {
        let spoken_label = format!("Give full control {}", format::grant_duration(duration));
        if widgets::danger(ui, label).accessible_name(spoken_label).clicked() {
            answer = Some(Request::GiveFullControl { id: prompt.id.clone(), duration });
        }
    }
    answer
}
