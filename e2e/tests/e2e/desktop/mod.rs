//! The screen, input and other applications' controls.

mod classes;
mod controls;
mod input;
mod screen;
mod sway;
mod telling;
