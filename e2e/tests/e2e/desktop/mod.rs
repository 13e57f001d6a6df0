//! The screen, windows, input and other applications' controls, on a real display.

mod classes;
mod clipboard;
mod controls;
mod display;
mod helpers;
mod hidden_applications;
mod input;
mod notifications;
mod one_application;
mod overlays;
mod recording;
mod screenshots;
mod snapshots;
mod sway;
mod windows;
