//! What agents have done.

use adom_owner_api::window::{Panel, TopicFilter};
use adom_owner_api::{ActivityFilter, ActivityKind, ActivityRow, Request};
use eframe::egui::{
    self, Align, Color32, Frame, Layout, Margin, Rect, RichText, Role, Sense, Ui, UiBuilder,
    WidgetInfo, vec2,
};

use super::feed::Feed;
use super::scrolling::Scrolling;
use crate::link::Link;
use crate::script::Script;
use crate::theme::{self, Palette, icon};
use crate::widgets::{self, note, one_line, strong};
use crate::words;

const ROW_HEIGHT: f32 = 56.0;
const KINDS: [(ActivityKind, &str); 3] = [
    (ActivityKind::All, "All"),
    (ActivityKind::FileChanges, "File changes"),
    (ActivityKind::Problems, "Refused or failed"),
];

#[derive(Default)]
pub struct Activity {
    pub feed: Feed,
    filter: ActivityFilter,
    /// What an agent has narrowed it to.
    topics: Option<String>,
    selected: Option<i64>,
    script: Script,
}

impl Activity {
    pub fn narrow(&mut self, topics: Option<TopicFilter>, text: String) {
        let (label, topics) = topics.map(|topics| (topics.label, topics.names)).unzip();
        (self.filter, self.topics) =
            (ActivityFilter { text, topics, ..ActivityFilter::default() }, label);
    }

    pub fn show(&mut self, ui: &mut Ui, link: &mut Link, scrolling: &mut Scrolling) {
        self.toolbar(ui);
        self.details(ui);
        let count = self.feed.rows.as_ref().map(Vec::len);
        let area = scrolling
            .area(Panel::Activity, std::mem::take(&mut self.feed.arrivals) as f32 * ROW_HEIGHT);
        if count == Some(0) {
            ui.add_space(70.0);
            let is_all = self.filter == ActivityFilter::default();
            let (title, about) = if is_all {
                (
                    "Nothing yet",
                    "Everything that an agent does here will be listed, with who asked and why.",
                )
            } else {
                ("Nothing fits", "Try other words, or show all.")
            };
            widgets::empty(ui, icon::ACTIVITY, title, about);
        }
        ui.spacing_mut().item_spacing.y = 0.0;
        let shown = area.show_rows(ui, ROW_HEIGHT, count.unwrap_or(0), |ui, view| {
            widgets::scroll_by_keys(
                ui,
                !ui.ctx().text_edit_focused(),
                ui.clip_rect().height() - ROW_HEIGHT,
            );
            for row in self.feed.rows.iter().flatten().take(view.end).skip(view.start) {
                let (rect, _) =
                    ui.allocate_exact_size(vec2(ui.available_width(), ROW_HEIGHT), Sense::hover());
                if let Some(Some(logged)) = self.feed.contents.get(row)
                    && entry(ui, rect, logged, self.selected == Some(*row), link)
                {
                    self.selected = Some(*row).filter(|row| self.selected != Some(*row));
                }
            }
            view
        });
        self.feed
            .refresh(&self.filter, shown.inner.clone(), self.selected, |request| link.ask(request));
        scrolling.note(&shown, !self.feed.is_searching());
    }

    fn toolbar(&mut self, ui: &mut Ui) {
        ui.horizontal(|ui| {
            widgets::field(ui, &mut self.filter.text, "Search", 190.0);
            self.filter.kind =
                widgets::choice(ui, self.filter.kind, &KINDS).unwrap_or(self.filter.kind);
            if let Some(count) = self.feed.rows.as_ref().map(Vec::len).filter(|count| *count > 0) {
                ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
                    ui.label(note(format!(
                        "{} call{}",
                        words::thousands(count),
                        if count == 1 { "" } else { "s" }
                    )))
                });
            }
        });
        let words = self.topics.as_ref().map(|label| {
            format!("An agent has narrowed this list to “{label}”. All else is hidden.")
        });
        if words.is_some_and(|words| {
            widgets::banner(ui, theme::of(ui).accent, icon::EYE, &words, |ui| {
                widgets::button(ui, "Show all").clicked()
            })
        }) {
            self.narrow(None, String::new());
        }
        ui.add_space(2.0);
    }

    fn details(&mut self, ui: &mut Ui) {
        let Some(ActivityRow { activity, .. }) =
            self.selected.and_then(|row| self.feed.contents.get(&row)?.as_ref())
        else {
            return;
        };
        let frame = Frame::new().inner_margin(Margin { top: 12, ..Margin::same(3) });
        egui::Panel::bottom("details")
            .exact_size(220.0)
            .resizable(false)
            .frame(frame)
            .show(ui, |ui| {
                let about = format!(
                    "{} through {}, {}",
                    activity.caller,
                    activity.relay,
                    words::moment(&activity.at)
                );
                let title = activity.reason.as_deref().unwrap_or(&activity.verb);
                if widgets::row(
                    ui,
                    |_| (),
                    title,
                    note(about),
                    |ui| widgets::button(ui, "Close").clicked(),
                ) {
                    self.selected = None;
                }
                self.script.show(
                    ui,
                    &activity.call_id,
                    format!("{}\n{}", activity.verb, activity.detail).trim_end(),
                );
            });
    }
}

fn verdict(outcome: &str, palette: &Palette) -> (String, &'static str, Color32) {
    match outcome {
        "ok" => ("Done".into(), icon::CHECK, palette.good),
        "running" => ("Running".into(), icon::PLAY, palette.accent),
        "waiting" => ("Waiting for you".into(), icon::HAND, palette.warn),
        "denied" | "paused" | "human_only" | "reason_required" | "input_not_approved"
        | "approval_expired" | "cancelled" => (words::sentence(outcome), icon::CLOSE, palette.weak),
        _ => (words::sentence(outcome), icon::WARNING, palette.bad),
    }
}

/// Says whether it was clicked.
fn entry(
    ui: &mut Ui,
    rect: Rect,
    ActivityRow { row, activity, is_undone }: &ActivityRow,
    is_selected: bool,
    link: &mut Link,
) -> bool {
    let (palette, response) = (
        theme::of(ui),
        ui.interact(rect.shrink(3.0), egui::Id::unique(("call", row)), Sense::click()),
    );
    let (outcome, symbol, colour) = verdict(&activity.outcome, palette);
    response.widget_info(|| {
        WidgetInfo::selected(
            Role::Button,
            true,
            is_selected,
            format!("{} by {}: {outcome}", activity.verb, activity.caller),
        )
    });
    if is_selected || response.hovered() {
        ui.painter().rect_filled(
            rect.shrink2(vec2(0.0, 2.0)),
            8.0,
            palette.hover.gamma_multiply(if is_selected { 1.0 } else { 0.5 }),
        );
    }
    ui.painter().hline(
        rect.x_range().shrink(8.0),
        rect.bottom(),
        (1.0, palette.line.gamma_multiply(0.6)),
    );
    ui.painter().text(
        rect.left_center() + vec2(18.0, 0.0),
        egui::Align2::CENTER_CENTER,
        symbol,
        theme::icons(16.0),
        colour,
    );

    let mut part = |name: &str, left: f32, right: f32, top: f32, height: f32, layout| {
        let area =
            Rect::from_x_y_ranges(left..=right, rect.top() + top..=rect.top() + top + height);
        ui.new_child(UiBuilder::new().id_salt((row, name)).max_rect(area).layout(layout))
    };
    let (forwards, backwards) =
        (Layout::left_to_right(Align::Center), Layout::right_to_left(Align::Center));
    let (left, facts) = (rect.left() + 38.0, rect.right() - 150.0);
    let right = if is_undone.is_some() { facts - 84.0 } else { facts };
    let ui = &mut part("title", left, right, 9.0, 18.0, forwards);
    one_line(ui, strong(&activity.verb));
    one_line(ui, RichText::new(activity.reason.as_deref().unwrap_or_default()));
    let ui = &mut part("about", left, right, 29.0, 18.0, forwards);
    one_line(ui, note(&activity.caller));
    let gist = activity
        .detail
        .lines()
        .find(|line| !line.starts_with("# "))
        .unwrap_or_default();
    one_line(
        ui,
        RichText::new(words::from_home(&gist.chars().take(300).collect::<String>()))
            .monospace()
            .size(11.5)
            .weak(),
    );
    one_line(
        &mut part("outcome", facts, rect.right() - 14.0, 9.0, 18.0, backwards),
        note(if outcome.len() > 20 { "Failed" } else { &outcome }).color(colour),
    );
    let took = activity
        .duration_ms
        .map(|milliseconds| format!("{}  ·  ", words::took(milliseconds)))
        .unwrap_or_default();
    one_line(
        &mut part("time", facts - 14.0, rect.right() - 14.0, 29.0, 18.0, backwards),
        note(format!("{took}{}", words::moment(&activity.at))).size(12.0),
    );
    let ui = &mut part("undo", right, facts - 12.0, 13.0, 30.0, backwards);
    match is_undone {
        Some(true) => _ = ui.label(note("Undone")),
        Some(false) if widgets::button(ui, "Undo").clicked() => {
            _ = link.ask(Request::Undo { row: *row })
        }
        _ => {}
    }
    widgets::focusable(ui, response).clicked()
}
