//! The screen, windows, input and other applications' controls, on a real display.

mod classes;
mod clipboard;
mod controls;
mod display;
mod helpers;
mod input;
mod notifications;
mod overlays;
mod recording;
mod screenshots;
mod snapshots;
mod sway;
mod windows;
