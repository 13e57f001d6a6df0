//! macOS.

mod centre;
mod main_thread;
mod overlay;
mod script;

use anyhow::Result;
use objc2_foundation::NSBundle;

pub use self::main_thread::{beside_event_loop, on_main_thread};
pub use self::overlay::screen;
use crate::notifications::{Answers, Notifier};

pub fn notifier(answers: Answers) -> Result<Box<dyn Notifier>> {
    let bundle = NSBundle::mainBundle();
    // The notification centre aborts a process that is not part of an application.
    if bundle.bundleIdentifier().is_some() && bundle.bundlePath().to_string().ends_with(".app") {
        Ok(Box::new(centre::Centre::new(answers)))
    } else {
        Ok(Box::new(script::Scripts::new(answers)))
    }
}
