//! Changes to another application's window. Each one waits until it can be seen to have happened.
//!
//! A window is known in two ways. Its [`Surface`] is what the window server draws, and its
//! [`Element`] is how its application lets it be operated through accessibility. A *frame* is a
//! window's place and size, in macOS's points.

use std::time::Duration;

use adom_log::LogError;
use parking_lot::Mutex;

use super::ax::Element;
use super::errors::{failed, window_gone};
use super::timing::poll_until;
use super::{descriptions, displays, session, surfaces};
use crate::os::macos_rules::placement::{SavedFrames, is_close_to};
use crate::os::macos_rules::stack::Surface;
use crate::{Consent, Error, Rect, Result, WindowChange, WindowId};

const ANIMATION_TIMEOUT: Duration = Duration::from_secs(3);
const MOVE_TIMEOUT: Duration = Duration::from_secs(1);
/// The mode that assistive tools turn on in an application.
const ENHANCED_MODE: &str = "AXEnhancedUserInterface";

pub fn apply(id: WindowId, change: &WindowChange, saved_frames: &Mutex<SavedFrames>) -> Result<()> {
    match change {
        WindowChange::Minimize | WindowChange::Hide => with_window(id, |window| window.minimize()),
        WindowChange::Show => with_window(id, |window| window.show()),
        WindowChange::Close => with_window(id, |window| window.close()),
        WindowChange::Maximize => with_window(id, |window| window.maximize(saved_frames)),
        WindowChange::Restore => with_window(id, |window| window.restore(saved_frames)),
        WindowChange::Bounds(pixels) => with_window(id, |window| window.set_bounds(*pixels)),
        WindowChange::Bottom => Err(unsupported("lower another program's window")),
        WindowChange::Attention(_) => {
            Err(unsupported("ask for attention on another program's behalf"))
        }
        WindowChange::Identity { .. } => Err(unsupported("change another program's title or icon")),
    }
}

/// Brings back a window that is minimized, or hidden with its application.
pub fn show(surface: &Surface, element: &Element) -> Result<()> {
    Target { surface, element }.show()
}

fn with_window(id: WindowId, operate: impl FnOnce(Target) -> Result<()>) -> Result<()> {
    session::require_access(Consent::Accessibility)?;
    let surface = surfaces::find(id)?;
    match descriptions::element_of(&surface)? {
        Some(element) => operate(Target { surface: &surface, element: &element }),
        None if surface.is_on_screen => {
            Err(unsupported("change a window that its application does not describe"))
        }
        // The window server may still list a closed window, off the screen.
        None => Err(window_gone(id)),
    }
}

fn unsupported(what: &str) -> Error {
    Error::unsupported(what).with_remedy("On macOS, focus or minimize the window instead.")
}

/// The window to change, as the window server and as its application know it.
struct Target<'a> {
    surface: &'a Surface,
    element: &'a Element,
}

impl Target<'_> {
    fn show(&self) -> Result<()> {
        let application = self.application();
        let was_hidden = application.flag("AXHidden")?;
        if was_hidden {
            application.turn_off("AXHidden")?;
        }
        let was_minimized = self.element.flag("AXMinimized")?;
        if was_minimized {
            self.element.turn_off("AXMinimized")?;
        }

        if was_hidden || was_minimized {
            self.wait_for_animation("come back")?;
        }
        Ok(())
    }

    fn minimize(&self) -> Result<()> {
        let is_minimized = self.element.flag("AXMinimized")?;
        if !is_minimized {
            self.leave_full_screen()?;
            self.element.turn_on("AXMinimized")?;
        }

        // macOS's Stage Manager keeps a thumbnail of a minimized window on the screen. So we go by
        // what the application says, and not by what is drawn.
        self.wait_for("minimize", || Ok(self.element.flag("AXMinimized") == Ok(true)))?;
        // The window gets a moment to leave the screen, but it is no failure if it stays.
        poll_until(MOVE_TIMEOUT, || Ok(!self.current_surface()?.is_on_screen))?;
        Ok(())
    }

    fn close(&self) -> Result<()> {
        if let Some(button) = self.element.element("AXCloseButton")? {
            let is_enabled = button.flag("AXEnabled")?;
            if is_enabled {
                return button.perform("AXPress");
            }
        }
        Err(failed("the window has no close button that works now")
            .with_remedy("Answer its dialog, or press one of its own buttons."))
    }

    fn maximize(&self, saved_frames: &Mutex<SavedFrames>) -> Result<()> {
        let frame = self.show_as_ordinary_window()?;
        let work_area = work_area_around(frame)?;
        // A window that is maximized already keeps the frame that was saved before.
        if !is_close_to(frame, work_area) {
            saved_frames.lock().save(self.surface.id, frame);
        }
        self.set_frame(work_area)
    }

    fn restore(&self, saved_frames: &Mutex<SavedFrames>) -> Result<()> {
        let frame = self.show_as_ordinary_window()?;
        let work_area = work_area_around(frame)?;
        let is_maximized = is_close_to(frame, work_area);
        if !is_maximized {
            return Ok(());
        }
        let earlier_frame = saved_frames.lock().frame_to_restore(self.surface.id, work_area);
        self.set_frame(earlier_frame)
    }

    fn set_bounds(&self, pixels: Rect) -> Result<()> {
        self.leave_full_screen()?;
        self.set_frame(displays::layout()?.to_points(pixels))
    }

    /// Puts the window on the screen and out of full screen, and returns its frame.
    fn show_as_ordinary_window(&self) -> Result<Rect> {
        self.show()?;
        self.leave_full_screen()?;
        self.element.frame()
    }

    fn leave_full_screen(&self) -> Result<()> {
        let is_full_screen = self.element.flag("AXFullScreen")?;
        if !is_full_screen {
            return Ok(());
        }
        self.element.turn_off("AXFullScreen")?;
        self.wait_for("leave full screen", || Ok(self.element.flag("AXFullScreen") == Ok(false)))?;
        self.wait_for_animation("leave full screen")
    }

    /// Moves and resizes the window to `wanted`, which is in points.
    fn set_frame(&self, wanted: Rect) -> Result<()> {
        self.without_animation(|| self.request_frame(wanted))?;

        let has_arrived =
            poll_until(MOVE_TIMEOUT, || Ok(is_close_to(self.element.frame()?, wanted)))?;
        if !has_arrived {
            let Rect { x, y, w, h } = displays::layout()?.to_pixels(self.element.frame()?);
            let id = self.surface.id;
            return Err(failed(format!("window {id} went only to ({x}, {y}), {w} by {h}"))
                .with_remedy(
                    "It may have a least or greatest size, and macOS keeps it below the menu bar.",
                ));
        }

        // A window that is out of sight is not drawn, so the wait below would never succeed.
        let is_out_of_sight =
            self.element.flag("AXMinimized")? || self.application().flag("AXHidden")?;
        if is_out_of_sight {
            return Ok(());
        }
        self.wait_for_animation("come to rest")
    }

    fn request_frame(&self, wanted: Rect) -> Result<()> {
        // macOS limits a size to the window's current monitor, and limits a move to where the
        // window fits. So the size is set both before and after the move. A window of fixed size
        // refuses the resizing, but still moves.
        self.element.resize_to(wanted).or_debug("cannot resize a window");
        self.element.move_to(wanted)?;
        self.element.resize_to(wanted).or_debug("cannot resize a window");
        Ok(())
    }

    /// Runs `change` with [`ENHANCED_MODE`] off.
    ///
    /// In that mode each change of frame is animated, and interrupts the change before it.
    fn without_animation(&self, change: impl FnOnce() -> Result<()>) -> Result<()> {
        let application = self.application();
        let is_enhanced = application.flag(ENHANCED_MODE)?;
        if !is_enhanced {
            return change();
        }

        // Applications report an error when the mode is turned off or on, but they do obey.
        application
            .turn_off(ENHANCED_MODE)
            .or_debug("cannot turn off an application's animations");
        let outcome = change();
        application
            .turn_on(ENHANCED_MODE)
            .or_debug("cannot turn on an application's animations");
        outcome
    }

    /// Waits until the window is drawn where its application has it.
    fn wait_for_animation(&self, goal: &str) -> Result<()> {
        self.wait_for(goal, || {
            let drawn = self.current_surface()?;
            if !drawn.is_on_screen {
                return Ok(false);
            }
            // An application sometimes gives no answer while it animates.
            let Ok(frame) = self.element.frame() else { return Ok(false) };
            Ok(is_close_to(drawn.points, frame))
        })
    }

    /// Waits for `condition`, and fails if that takes too long.
    ///
    /// `goal` is the last part of the error's message, as in "window 7 did not *minimize*".
    fn wait_for(&self, goal: &str, condition: impl FnMut() -> Result<bool>) -> Result<()> {
        let has_happened = poll_until(ANIMATION_TIMEOUT, condition)?;
        if !has_happened {
            return Err(failed(format!("window {} did not {goal}", self.surface.id)));
        }
        Ok(())
    }

    fn application(&self) -> Element {
        Element::application(self.surface.pid)
    }

    fn current_surface(&self) -> Result<Surface> {
        surfaces::find(self.surface.window_id())
    }
}

/// Returns the work area of the monitor that a frame is on: all but its menu bar and Dock.
fn work_area_around(frame: Rect) -> Result<Rect> {
    let layout = displays::layout()?;
    Ok(displays::work_area(layout.nearest_display(frame)))
}
