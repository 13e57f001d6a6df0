//! The bar that a person at a terminal sees during a file transfer.

use std::io::IsTerminal;

use adom_log::LogError;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use crate::request::Request;

const KNOWN_SIZE_TEMPLATE: &str =
    "{wide_bar} {bytes} of {total_bytes} at {bytes_per_sec}, {eta} left";
const UNKNOWN_SIZE_TEMPLATE: &str = "{spinner} {bytes} at {bytes_per_sec}";

/// Makes a bar on standard error. It is hidden without a terminal, and during a broadcast.
pub fn new(request: &Request, total_bytes: Option<u64>) -> ProgressBar {
    if request.is_part_of_broadcast || !std::io::stderr().is_terminal() {
        return ProgressBar::hidden();
    }
    match total_bytes {
        Some(total_bytes) => styled(ProgressBar::new(total_bytes), KNOWN_SIZE_TEMPLATE),
        None => styled(ProgressBar::no_length(), UNKNOWN_SIZE_TEMPLATE),
    }
}

fn styled(bar: ProgressBar, template: &str) -> ProgressBar {
    let parsed = ProgressStyle::with_template(template).or_warn("a bar's template is wrong");
    let style = parsed.unwrap_or_else(ProgressStyle::default_bar);
    bar.with_style(style).with_finish(ProgressFinish::AndClear)
}
