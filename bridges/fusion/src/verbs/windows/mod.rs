//! The verbs that look at Fusion's windows and answer its dialogs. None needs its main thread.

mod dismiss;
mod input;
mod inspect;

use adom_bridge_sdk::Verb;

pub fn verbs() -> Vec<Verb> {
    vec![
        inspect::window_info_verb(),
        inspect::screenshot_verb(),
        inspect::screenshot_all_verb(),
        input::click_verb(),
        input::send_key_verb(),
        input::close_window_verb(),
        dismiss::dismiss_dialogs_verb(),
        dismiss::dismiss_recovery_verb(),
        dismiss::relocate_recovery_verb(),
    ]
}
