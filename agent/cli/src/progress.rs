//! What is said on standard error while a call goes on.

use std::io::IsTerminal;
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};

const REMIND_EVERY: Duration = Duration::from_millis(14_500);

pub fn hint(text: &str) {
    adom_os::say(&format!("HINT: {}", adom_protocol::text::visible(text)));
}

/// Says now and then that the owner has still not answered.
#[derive(Default)]
pub struct Reminder(Option<(Instant, Instant)>);

impl Reminder {
    pub fn start(&mut self, desktop: &str, prompt: &str) {
        hint(&format!("Waiting for the owner of {desktop} to approve (prompt {prompt})."));
        self.0 = Some((Instant::now(), Instant::now()));
    }

    pub fn stop(&mut self) {
        self.0 = None;
    }

    pub fn tick(&mut self) {
        if let Some((since, last)) =
            self.0.as_mut().filter(|(_, last)| last.elapsed() >= REMIND_EVERY)
        {
            hint(&format!("Still waiting for approval after {} s.", since.elapsed().as_secs()));
            *last = Instant::now();
        }
    }
}

/// A bar for `bytes`, which is 0 when not known. It is drawn only on a terminal.
pub fn bar(bytes: u64, is_wanted: bool) -> ProgressBar {
    if !is_wanted || !std::io::stderr().is_terminal() {
        return ProgressBar::hidden();
    }
    let (bar, template) = match bytes {
        0 => (ProgressBar::no_length(), "{spinner} {bytes} at {bytes_per_sec}"),
        _ => (
            ProgressBar::new(bytes),
            "{wide_bar} {bytes} of {total_bytes} at {bytes_per_sec}, {eta} left",
        ),
    };
    let style =
        ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_bar());
    bar.with_style(style).with_finish(indicatif::ProgressFinish::AndClear)
}
