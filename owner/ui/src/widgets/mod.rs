//! The few parts that every window is made of.

mod containers;
mod controls;
mod labels;

pub use containers::{Row, banner, card, empty_state, section};
pub use controls::{
    CONTROL_HEIGHT, button, choice, danger, field, focusable, is_submitted, password_field,
    primary, primary_if, quiet_button, scroll_by_keys, switch,
};
pub use labels::{dot, logo, note, one_line, strong};
