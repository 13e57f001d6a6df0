//! The verbs, with a folder for each subject and a file for each verb or small family.

mod clipboard;
mod keyboard;
mod mouse;
mod overlays;
mod recording;
mod screen;
mod selftest;
mod ui;
mod windows;

use adom_daemon::Verb;

/// Returns the verbs of this folder, in the order in which `help` lists them.
pub fn verbs() -> Vec<Verb> {
    let families = [
        windows::verbs(),
        screen::verbs(),
        mouse::verbs(),
        keyboard::verbs(),
        clipboard::verbs(),
        ui::verbs(),
        overlays::verbs(),
        recording::verbs(),
        selftest::verbs(),
    ];
    families.into_iter().flatten().collect()
}
