//! The Activity panel, which lists what agents have done.
//!
//! A *topic* is the group that a verb is listed under, such as `shell` or a bridge's name. Lengths
//! are in egui's points.

use std::ops::Range;

use adom_owner_api::window::{Panel, TopicFilter};
use adom_owner_api::{ActivityFilter, ActivityKind};
use eframe::egui::{self, Align, Frame, Layout, Margin, Sense, Ui, vec2};

use super::activity_cache::ActivityCache;
use super::activity_row::{self, ROW_HEIGHT};
use super::scrolling::{Content, Scrolling};
use crate::daemon::Daemon;
use crate::format;
use crate::text_view::TextView;
use crate::theme::{self, icon};
use crate::widgets::{self, Row, note};

const KINDS: [(ActivityKind, &str); 3] = [
    (ActivityKind::All, "All"),
    (ActivityKind::FileChanges, "File changes"),
    (ActivityKind::Problems, "Refused or failed"),
];

#[derive(Default)]
pub struct ActivityPanel {
    pub cache: ActivityCache,
    filter: ActivityFilter,
    /// If the list has been narrowed to some topics, this is what the owner sees them called.
    topics_label: Option<String>,
    /// The id of the row whose details are open.
    selected: Option<i64>,
    detail: TextView,
}

impl ActivityPanel {
    /// Replaces the filter, so that only calls of those topics that mention `text` are listed.
    pub fn set_filter(&mut self, topics: Option<TopicFilter>, text: String) {
        self.filter = ActivityFilter { text, ..ActivityFilter::default() };
        self.topics_label = None;
        if let Some(topics) = topics {
            self.filter.topics = Some(topics.names);
            self.topics_label = Some(topics.label);
        }
    }

    pub fn show(&mut self, ui: &mut Ui, daemon: &mut Daemon, scrolling: &mut Scrolling) {
        self.show_toolbar(ui);
        self.show_narrowing(ui);
        ui.add_space(2.0);
        self.show_details(ui);
        if self.cache.has_no_matches() {
            self.show_empty_state(ui);
        }

        // The list scrolls down by the height of the new rows, so that what is in view stays put.
        let added_above = self.cache.take_new_row_count() as f32 * ROW_HEIGHT;
        let area = scrolling.area(Panel::Activity, added_above);
        ui.spacing_mut().item_spacing.y = 0.0;
        let shown = area.show_rows(ui, ROW_HEIGHT, self.cache.ids().len(), |ui, in_view| {
            self.show_rows(ui, daemon, in_view.clone());
            in_view
        });

        let in_view = shown.inner.clone();
        self.cache
            .refresh(&self.filter, in_view, self.selected, |request| daemon.request(request));
        let content = if self.cache.is_searching() {
            Content::Loading
        } else {
            Content::Loaded
        };
        scrolling.after_drawing(&shown, content);
    }

    fn show_toolbar(&mut self, ui: &mut Ui) {
        ui.horizontal(|ui| {
            let search_width = 190.0;
            widgets::field(ui, &mut self.filter.text, "Search", search_width);
            widgets::choice(ui, &mut self.filter.kind, &KINDS);
            let total = match self.cache.ids().len() {
                0 => return,
                1 => "1 call".to_owned(),
                count => format!("{} calls", format::thousands(count)),
            };
            ui.with_layout(Layout::right_to_left(Align::Center), |ui| ui.label(note(total)));
        });
    }

    /// Warns that a topic filter is hiding calls, because an agent must not be able to hide calls
    /// without the owner noticing.
    fn show_narrowing(&mut self, ui: &mut Ui) {
        let Some(label) = &self.topics_label else { return };
        let text = format!("An agent has narrowed this list to “{label}”. All else is hidden.");
        let show_all = widgets::banner(ui, theme::of(ui).accent, icon::EYE, &text, |ui| {
            widgets::button(ui, "Show all")
        });
        if show_all.clicked() {
            let any_topic = None;
            self.set_filter(any_topic, String::new());
        }
    }

    fn show_details(&mut self, ui: &mut Ui) {
        let Some(id) = self.selected else { return };
        let Some(row) = self.cache.row(id) else { return };
        let call = &row.activity;
        let title = call.reason.as_deref().unwrap_or(&call.verb);
        let time = format::local_time(&call.at);
        let subtitle = format!("{} through {}, {time}", call.caller, call.relay);
        let text = format!("{}\n{}", call.verb, call.detail);

        let frame = Frame::new().inner_margin(Margin { top: 12, ..Margin::same(3) });
        let pane = egui::Panel::bottom("details")
            .exact_size(220.0)
            .resizable(false)
            .frame(frame);
        pane.show(ui, |ui| {
            let close = Row::new(title, &subtitle).show(ui, |ui| widgets::button(ui, "Close"));
            if close.clicked() {
                self.selected = None;
            }
            self.detail.show(ui, &call.call_id, text.trim_end());
        });
    }

    fn show_empty_state(&self, ui: &mut Ui) {
        ui.add_space(70.0);
        if self.filter == ActivityFilter::default() {
            let explanation =
                "Everything that an agent does here will be listed, with who asked and why.";
            widgets::empty_state(ui, icon::ACTIVITY, "Nothing yet", explanation);
        } else {
            let explanation = "Try other words, or show all.";
            widgets::empty_state(ui, icon::ACTIVITY, "Nothing fits", explanation);
        }
    }

    fn show_rows(&mut self, ui: &mut Ui, daemon: &mut Daemon, in_view: Range<usize>) {
        // While a text field has the focus, the keys are meant for that field.
        if !ui.ctx().text_edit_focused() {
            let page_height = ui.clip_rect().height() - ROW_HEIGHT;
            widgets::scroll_by_keys(ui, page_height);
        }
        for &id in self.cache.ids_at(in_view) {
            // A row whose content has not arrived yet still takes up its space.
            let size = vec2(ui.available_width(), ROW_HEIGHT);
            let (rect, _) = ui.allocate_exact_size(size, Sense::hover());
            let Some(row) = self.cache.row(id) else { continue };

            let is_selected = self.selected == Some(id);
            let response = activity_row::show(ui, rect, row, is_selected, daemon);
            if response.clicked() {
                self.selected = if is_selected { None } else { Some(id) };
            }
        }
    }
}
