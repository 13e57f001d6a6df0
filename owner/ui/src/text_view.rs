//! A scrolling view of a script or any other text, however long.
//!
//! The owner approves what this shows, so every character is on some row and none is cut off. Only
//! the rows in view are laid out.

use std::ops::Range;

use eframe::egui::{self, Frame, Margin, RichText, Role, Sense, Stroke, Ui, WidgetInfo};
use unicode_width::UnicodeWidthChar;

use crate::{theme, widgets};

const ROW_HEIGHT: f32 = 18.0;
/// This mark starts each row that continues the row above, so that a wrapped line cannot be
/// mistaken for two lines.
const CONTINUATION_MARK: &str = "↪ ";
const CONTINUATION_COLUMNS: usize = 2;
/// The frame's margins and the scroll bar take this much of the width.
const CHROME_WIDTH: f32 = 44.0;
const MIN_COLUMNS: f32 = 8.0;
const MAX_SPOKEN_CHARACTERS: usize = 20_000;
/// The monospaced font has the Latin, Greek and Cyrillic alphabets, which end before this.
const FIRST_FALLBACK_CHARACTER: char = '\u{530}';

/// The text on show, wrapped for the width that it was last shown at.
#[derive(Default)]
pub struct TextView {
    text: String,
    columns: usize,
    /// The bytes of `text` that each row shows.
    rows: Vec<Range<usize>>,
}

impl TextView {
    /// Fills the space that is left, and returns how many rows are still below the view.
    ///
    /// Each `id` has a scroll position of its own.
    pub fn show(&mut self, ui: &mut Ui, id: &str, text: &str) -> usize {
        let area = focus_area(ui, text);
        let columns = columns_that_fit(ui);
        if self.columns != columns || self.text != text {
            *self = Self { text: text.to_owned(), columns, rows: wrap(text, columns) };
        }

        let palette = theme::of(ui);
        let frame = Frame::new()
            .fill(palette.well)
            .stroke(Stroke::new(1.0, palette.line))
            .corner_radius(8)
            .inner_margin(Margin::symmetric(12, 10));
        let hidden_height = frame.show(ui, |ui| self.show_rows(ui, id, &area)).inner;
        widgets::focusable(ui, area);
        (hidden_height / ROW_HEIGHT).round().max(0.0) as usize
    }

    /// Shows the rows in view, and returns the height of those below it.
    fn show_rows(&self, ui: &mut Ui, id: &str, area: &egui::Response) -> f32 {
        ui.spacing_mut().item_spacing.y = 0.0;
        let scroll_area = egui::ScrollArea::vertical()
            .id_salt(id)
            .auto_shrink(false)
            .min_scrolled_height(0.0);
        let shown = scroll_area.show_rows(ui, ROW_HEIGHT, self.rows.len(), |ui, in_view| {
            if area.has_focus() {
                widgets::scroll_by_keys(ui, ui.clip_rect().height() - ROW_HEIGHT);
            }
            for row in &self.rows[in_view] {
                self.show_row(ui, row.clone());
            }
        });
        shown.content_size.y - shown.state.clamped_offset().y - shown.inner_rect.height()
    }

    fn show_row(&self, ui: &mut Ui, row: Range<usize>) {
        let size = egui::vec2(ui.available_width(), ROW_HEIGHT);
        let (rect, _) = ui.allocate_exact_size(size, Sense::hover());
        let is_continuation = row.start > 0 && !self.text[..row.start].ends_with('\n');
        let mark = if is_continuation { CONTINUATION_MARK } else { "" };

        let mut job = egui::text::LayoutJob::default();
        for part in [RichText::new(mark).weak(), RichText::new(&self.text[row])] {
            let font = egui::FontSelection::Default;
            part.monospace()
                .append_to(&mut job, ui.style(), font, egui::Align::Center);
        }
        let galley = ui.painter().layout_job(job);
        ui.painter().galley(rect.min, galley, theme::of(ui).text);
    }
}

/// Makes the whole view one stop for Tab, which a screen reader reads out as `text`.
fn focus_area(ui: &Ui, text: &str) -> egui::Response {
    let id = ui.scope_id().with("script");
    let area = ui.interact(ui.available_rect_before_wrap(), id, Sense::focusable_noninteractive());
    area.widget_info(|| {
        let spoken: String = text.chars().take(MAX_SPOKEN_CHARACTERS).collect();
        let is_enabled = true;
        WidgetInfo::labeled(Role::Label, is_enabled, spoken)
    });
    area
}

fn columns_that_fit(ui: &Ui) -> usize {
    // A run of characters is measured, since the width of a single one is rounded.
    const SAMPLE_LENGTH: usize = 50;
    let font = egui::TextStyle::Monospace.resolve(ui.style());
    let sample = ui
        .painter()
        .layout_no_wrap("0".repeat(SAMPLE_LENGTH), font, theme::of(ui).text);
    let column_width = sample.size().x / SAMPLE_LENGTH as f32;
    let columns = (ui.available_width() - CHROME_WIDTH) / column_width;
    columns.max(MIN_COLUMNS) as usize
}

/// Returns how many columns a character may take up.
fn columns_of(character: char) -> usize {
    match character {
        '\t' => 4,
        ..FIRST_FALLBACK_CHARACTER => 1,
        // A fallback font draws this character, and may make it two columns wide.
        _ => character.width().unwrap_or(1).max(2),
    }
}

/// A place at which a row could end.
#[derive(Clone, Copy)]
struct Break {
    /// Its byte offset in the text.
    offset: usize,
    /// How many columns the row takes up to there.
    width: usize,
}

/// Divides `text` into rows of at most `columns`. A short word moves whole to the next row.
fn wrap(text: &str, columns: usize) -> Vec<Range<usize>> {
    let mut rows = Vec::new();
    let mut row_start = 0;
    let mut row_width = 0;
    let mut word_start = Break { offset: 0, width: 0 };

    for (offset, character) in text.char_indices() {
        if character == '\n' {
            rows.push(row_start..offset);
            row_start = offset + 1;
            row_width = 0;
            continue;
        }
        let own_width = columns_of(character);
        let overflows = row_width + own_width > columns && offset > row_start;
        if overflows {
            let here = Break { offset, width: row_width };
            let mut end = here;
            let word_starts_mid_row = word_start.offset > row_start;
            if word_starts_mid_row {
                let word_width = here.width - word_start.width + own_width;
                let is_short_word = word_width < columns / 3;
                end = if is_short_word { word_start } else { here };
            }
            rows.push(row_start..end.offset);
            row_start = end.offset;
            let width_moved_down = here.width - end.width;
            row_width = CONTINUATION_COLUMNS + width_moved_down;
        }
        row_width += own_width;
        if character == ' ' {
            word_start = Break { offset: offset + 1, width: row_width };
        }
    }
    if row_start < text.len() {
        rows.push(row_start..text.len());
    }
    rows
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    proptest! {
        #![proptest_config(Config {
            rng_seed: RngSeed::Fixed(4),
            failure_persistence: None,
            ..Config::default()
        })]

        #[test]
        fn every_character_is_on_a_row_that_fits(text in "[a 中\t\n]{0,80}", columns in 8..30usize) {
            let rows: Vec<_> = wrap(&text, columns).into_iter().map(|row| &text[row]).collect();

            prop_assert_eq!(rows.concat(), text.replace('\n', ""));
            for row in rows {
                // A tab takes up four columns, and a Chinese character two.
                let as_drawn = row.replace('\t', "    ").replace('中', "ww");
                prop_assert!(as_drawn.len() <= columns);
            }
        }
    }
}
