//! Text of any length, shown whole: every character is on some row, and only the rows in view are laid out.

use eframe::egui::{self, Frame, Margin, RichText, Role, Sense, Stroke, Ui, WidgetInfo};
use unicode_width::UnicodeWidthChar;

use crate::{theme, widgets};

const ROW_HEIGHT: f32 = 18.0;
/// Marks a row that goes on from the one above, so that wrapping cannot pass for a new line.
const CONTINUED: &str = "↪ ";

#[derive(Default)]
pub struct Script {
    text: String,
    columns: usize,
    rows: Vec<std::ops::Range<usize>>,
}

fn wrap(text: &str, columns: usize) -> Vec<std::ops::Range<usize>> {
    let (mut rows, mut start, mut width) = (Vec::new(), 0, 0);
    // Where the last word began, and the row's width up to there.
    let mut word = (0, 0);
    for (at, character) in text.char_indices() {
        // What the monospaced font lacks may be drawn as wide as two.
        let own = if character == '\t' {
            4
        } else if character < '\u{530}' {
            1
        } else {
            character.width().unwrap_or(1).max(2)
        };
        if character == '\n' {
            rows.push(std::mem::replace(&mut start, at + 1)..at);
            width = 0;
            continue;
        } else if width + own > columns && at > start {
            let (end, before) = if word.0 > start && width - word.1 + own < columns / 3 {
                word
            } else {
                (at, width)
            };
            rows.push(std::mem::replace(&mut start, end)..end);
            width = 2 + width - before;
        }
        width += own;
        if character == ' ' {
            word = (at + 1, width);
        }
    }
    rows.extend((start < text.len()).then_some(start..text.len()));
    rows
}

impl Script {
    /// Fills the space that is left, and says how many rows are still below the view.
    pub fn show(&mut self, ui: &mut Ui, id: &str, text: &str) -> usize {
        let palette = theme::of(ui);
        let frame = Frame::new()
            .fill(palette.well)
            .stroke(Stroke::new(1.0, palette.line))
            .corner_radius(8)
            .inner_margin(Margin::symmetric(12, 10));
        let area = ui.interact(
            ui.available_rect_before_wrap(),
            ui.scope_id().with("script"),
            Sense::focusable_noninteractive(),
        );
        area.widget_info(|| {
            WidgetInfo::labeled(Role::Label, true, text.chars().take(20_000).collect::<String>())
        });
        let glyph = ui
            .painter()
            .layout_no_wrap(
                "0".repeat(50),
                egui::TextStyle::Monospace.resolve(ui.style()),
                palette.text,
            )
            .size()
            .x
            / 50.0;
        let columns = ((ui.available_width() - 44.0) / glyph).max(8.0) as usize;
        if self.columns != columns || self.text != text {
            *self = Self { text: text.to_owned(), columns, rows: wrap(text, columns) };
        }
        let shown = frame.show(ui, |ui| {
            ui.spacing_mut().item_spacing.y = 0.0;
            egui::ScrollArea::vertical()
                .id_salt(id)
                .auto_shrink(false)
                .min_scrolled_height(0.0)
                .show_rows(ui, ROW_HEIGHT, self.rows.len(), |ui, range| {
                    widgets::scroll_by_keys(
                        ui,
                        area.has_focus(),
                        ui.clip_rect().height() - ROW_HEIGHT,
                    );
                    self.rows[range].iter().for_each(|row| self.row(ui, row.clone()));
                })
        });
        widgets::focusable(ui, area);
        let below = shown.inner.content_size.y
            - shown.inner.state.clamped_offset().y
            - shown.inner.inner_rect.height();
        (below / ROW_HEIGHT).round().max(0.0) as usize
    }

    fn row(&self, ui: &mut Ui, range: std::ops::Range<usize>) {
        let (rect, _) =
            ui.allocate_exact_size(egui::vec2(ui.available_width(), ROW_HEIGHT), Sense::hover());
        let is_continued = range.start > 0 && !self.text[..range.start].ends_with('\n');
        let mut job = egui::text::LayoutJob::default();
        for part in [
            RichText::new(if is_continued { CONTINUED } else { "" }).weak(),
            RichText::new(&self.text[range]),
        ] {
            part.monospace().append_to(
                &mut job,
                ui.style(),
                egui::FontSelection::Default,
                egui::Align::Center,
            );
        }
        ui.painter()
            .galley(rect.min, ui.painter().layout_job(job), theme::of(ui).text);
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(4), failure_persistence: None, ..Config::default() })]

        #[test]
        fn every_character_is_on_a_row_that_fits(text in "[a 中\t\n]{0,80}", columns in 8..30usize) {
            let rows: Vec<_> = wrap(&text, columns).into_iter().map(|row| &text[row]).collect();
            prop_assert_eq!(rows.concat(), text.replace('\n', ""));
            prop_assert!(rows.iter().all(|row| row.replace('\t', "    ").replace('中', "ww").len() <= columns));
        }
    }
}
