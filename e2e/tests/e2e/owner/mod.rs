//! The owner's prompt and main window.

mod hidden_window;
mod prompt;
mod window;
