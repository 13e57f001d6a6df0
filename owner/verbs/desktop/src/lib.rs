//! Verbs for the screen, windows, input and other applications' controls.

mod aim;
mod clipboard;
mod geometry;
mod image;
mod keyboard;
mod observe;
mod ocr;
mod overlay;
mod pointer;
mod recording;
mod screenshot;
mod selftest;
mod shots;
mod ui;
mod windows;

use adom_daemon::Verb;
use adom_platform::ErrorKind;
use adom_protocol::{Class, Code, Drive, Error, Result, VerbSpec};
pub use ui::Filter;

pub fn verbs() -> Vec<Verb> {
    [
        windows::verbs(),
        screenshot::verbs(),
        vec![ocr::verb()],
        pointer::verbs(),
        keyboard::verbs(),
        clipboard::verbs(),
        ui::verbs(),
        overlay::verbs(),
        recording::verbs(),
        vec![selftest::verb()],
    ]
    .into_iter()
    .flatten()
    .collect()
}

const NOT_TRUSTED: Code = Code::AX_NOT_TRUSTED;
const ELEVATED: Code = Code::TARGET_ELEVATED;
const UNSUPPORTED: Code = Code::UNSUPPORTED;

/// A verb that only looks.
fn looking(topic: &str, name: &str, summary: &str) -> VerbSpec {
    VerbSpec::new(topic, name, summary).drive(Drive::Background)
}

/// A verb that takes its turn at the mouse and keyboard.
fn acting(topic: &str, name: &str, summary: &str, drive: Drive) -> VerbSpec {
    VerbSpec::new(topic, name, summary)
        .class(Class::Input)
        .changes()
        .drive(drive)
}

/// Turns the failure of a layer below into the one that an agent sees.
trait Explain<T> {
    fn explained(self) -> Result<T>;
}

impl<T> Explain<T> for adom_platform::Result<T> {
    fn explained(self) -> Result<T> {
        self.map_err(|cause| {
            let code = match cause.kind {
                ErrorKind::NoDisplay => Code::NO_DISPLAY,
                ErrorKind::Unsupported => UNSUPPORTED,
                ErrorKind::WindowGone => Code::WINDOW_NOT_FOUND,
                ErrorKind::FocusLost => Code::FOCUS_LOST,
                ErrorKind::Covered => Code::WINDOW_COVERED,
                ErrorKind::OffScreen => Code::OFF_SCREEN,
                ErrorKind::Untypeable => Code::UNTYPEABLE,
                ErrorKind::Interrupted => Code::INTERRUPTED,
                ErrorKind::NotAllowed => Code::SCREEN_NOT_ALLOWED,
                ErrorKind::NotTrusted => NOT_TRUSTED,
                ErrorKind::Locked => Code::SESSION_LOCKED,
                ErrorKind::Elevated => ELEVATED,
                ErrorKind::Protected => Code::HUMAN_ONLY,
                ErrorKind::Failed => Code::DESKTOP_ERROR,
            };
            Error { hint: cause.remedy, ..Error::new(code, cause.message) }
        })
    }
}

/// The platform knows how far input got, and the dispatcher why it was stopped.
fn stoppable(
    cx: &adom_daemon::Cx,
    input: impl FnOnce(&dyn Fn() -> bool) -> adom_platform::Result<()>,
) -> Result<()> {
    input(&|| cx.check_stopped().is_err())
        .explained()
        .map_err(|error| match cx.check_stopped() {
            Err(why) => Error { message: format!("{} {}", why.message, error.message), ..why },
            Ok(()) => error,
        })
}

fn is_false(flag: &bool) -> bool {
    !flag
}
