//! The windows that the daemon shows its owner: the permission prompt and the main window.

mod agent_control;
mod confinement;
mod prompt;
mod window;
