//! The verbs that open local files, and that switch between a board's views.

mod electronics;
mod model;
pub mod outcome;
mod views;

use adom_bridge_sdk::Verb;

pub fn verbs() -> Vec<Verb> {
    vec![
        model::verb(),
        electronics::open_board_verb(),
        electronics::open_schematic_verb(),
        electronics::open_library_verb(),
        electronics::import_verb(),
        views::show_2d_verb(),
        views::show_3d_verb(),
    ]
}
