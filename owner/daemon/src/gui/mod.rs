//! What the owner sees of the daemon: its windows, tray item, notifications and overlays.
//!
//! The daemon loads no graphics. Each window is a process of the window program, and one more
//! process of it, the *presence*, shows the tray item, the notifications and the overlays. This
//! module starts those processes, and talks to them in lines of JSON over their pipes.
//!
//! | Module | Job |
//! |---|---|
//! | `assembly` | builds the parts below, and starts their background tasks |
//! | `controller` | what these parts need from the top of the daemon |
//! | `child` | one process of the window program, and its pipes |
//! | `window`, `windows` | one window, and the set of open ones |
//! | `presence`, `reports` | the presence process, and what the owner does in it |
//! | `notifications`, `overlays`, `tray` | what the presence process shows |
//! | `prompt_window` | keeps the prompt's window open while a prompt is pending |
//! | `pacing` | limits how often the background tasks react to changes |

mod assembly;
mod child;
mod controller;
mod notifications;
mod overlays;
mod pacing;
mod presence;
mod prompt_window;
mod reports;
mod tray;
mod window;
mod windows;

pub use adom_owner_api::window::{Recording, WindowKind};
pub(crate) use assembly::{Gui, GuiInputs};
pub(crate) use controller::Controller;
pub(crate) use notifications::Notifier;
pub use overlays::{OverlayChange, Overlays};
pub use window::{Window, WindowExit};
