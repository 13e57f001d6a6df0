//! Overlays: the captions and the agent's cursor, which are drawn above all windows.
//!
//! Everything is laid out and drawn here. An operating system's [`Screen`] only shows the pictures.
//! A *scene* is everything that the daemon wants on show, and a *sprite* is one finished picture
//! with its place on a monitor.
//!
//! - `service` takes the daemon's scenes, and reports when each is on the screen.
//! - `renderer` turns a scene into sprites, and `glide` moves the cursor between scenes.
//! - `layout` decides where things go, `art` how they look, and `typesetter` draws their text.
//! - `sprite` and `screen` are the interface to the operating systems.

mod art;
mod glide;
mod layout;
mod renderer;
mod screen;
mod service;
mod sprite;
mod typesetter;

#[cfg(target_os = "linux")]
pub use self::layout::Canvas;
pub use self::screen::Screen;
pub use self::service::{SceneOrder, serve};
pub use self::sprite::Sprite;
