//! Changing another application's window, and seeing that it happened.

use std::time::Duration;

use parking_lot::Mutex;

use super::ax::Element;
use super::session::Session;
use super::windows::id_of;
use super::{comes_true, displays, failed, surfaces};
use crate::os::macos_rules::placement::{FormerFrames, fits};
use crate::os::macos_rules::stack::Surface;
use crate::{Consent, Error, Rect, Result, WindowChange, WindowId};

const ANIMATION_TIMEOUT: Duration = Duration::from_secs(3);
const MOVE_TIMEOUT: Duration = Duration::from_secs(1);

pub fn apply(
    id: WindowId,
    change: &WindowChange,
    former_frames: &Mutex<FormerFrames>,
) -> Result<()> {
    let with_window = |act: &dyn Fn(&Surface, &Element) -> Result<()>| {
        Session::open_to(Consent::Accessibility)?;
        let surface = surfaces::find(id)?;
        match element_of(&surface)? {
            Some(window) => act(&surface, &window),
            None if surface.is_on_screen => {
                Err(unsupported("change a window that its application does not describe"))
            }
            None => Err(surfaces::gone(id)),
        }
    };
    match change {
        WindowChange::Minimize | WindowChange::Hide => with_window(&minimize),
        WindowChange::Show => with_window(&show),
        WindowChange::Close => with_window(&|_, window| close(window)),
        WindowChange::Maximize => with_window(&|surface, window| {
            let (frame, area) = frame_and_work_area(surface, window)?;
            if !fits(frame, area) {
                former_frames.lock().note(surface.id, frame);
            }
            place(surface, window, area)
        }),
        WindowChange::Restore => with_window(&|surface, window| {
            let (frame, area) = frame_and_work_area(surface, window)?;
            let former = former_frames.lock().restored(surface.id, area);
            if fits(frame, area) {
                place(surface, window, former)
            } else {
                Ok(())
            }
        }),
        WindowChange::Bounds(pixels) => with_window(&|surface, window| {
            leave_full_screen(surface, window)?;
            place(surface, window, displays::grid()?.to_points(*pixels))
        }),
        WindowChange::Bottom => Err(unsupported("lower another program's window")),
        WindowChange::Attention(_) => {
            Err(unsupported("ask for attention on another program's behalf"))
        }
        WindowChange::Identity { .. } => Err(unsupported("change another program's title or icon")),
    }
}

fn unsupported(what: &str) -> Error {
    Error::unsupported(what).with_remedy("On macOS, focus or minimize the window instead.")
}

pub fn element_of(surface: &Surface) -> Result<Option<Element>> {
    let windows = Element::application(surface.pid).windows()?;
    Ok(windows
        .into_iter()
        .find(|(number, _)| *number == surface.id)
        .map(|(_, window)| window))
}

pub fn show(surface: &Surface, window: &Element) -> Result<()> {
    let application = Element::application(surface.pid);
    let mut was_away = false;
    for (element, state) in [(&application, "AXHidden"), (window, "AXMinimized")] {
        if element.is(state)? {
            element.set(state, false)?;
            was_away = true;
        }
    }
    if was_away {
        await_rest(surface, window, "come back")
    } else {
        Ok(())
    }
}

fn minimize(surface: &Surface, window: &Element) -> Result<()> {
    if !window.is("AXMinimized")? {
        leave_full_screen(surface, window)?;
        window.set("AXMinimized", true)?;
    }
    // Stage Manager keeps a thumbnail on the screen, so the application's word is what counts.
    await_that(surface, "minimize", || Ok(window.is("AXMinimized") == Ok(true)))?;
    comes_true(MOVE_TIMEOUT, || Ok(!surfaces::find(id_of(surface))?.is_on_screen)).map(drop)
}

fn close(window: &Element) -> Result<()> {
    match window.element("AXCloseButton")? {
        Some(button) if button.is("AXEnabled")? => button.perform("AXPress"),
        _ => Err(failed("the window has no close button that works now")
            .with_remedy("Answer its dialog, or press one of its own buttons.")),
    }
}

/// Makes it an ordinary window on the screen first.
fn frame_and_work_area(surface: &Surface, window: &Element) -> Result<(Rect, Rect)> {
    show(surface, window)?;
    leave_full_screen(surface, window)?;
    let frame = window.frame()?;
    Ok((frame, displays::work_area(displays::grid()?.home_of(frame))))
}

fn leave_full_screen(surface: &Surface, window: &Element) -> Result<()> {
    if !window.is("AXFullScreen")? {
        return Ok(());
    }
    window.set("AXFullScreen", false)?;
    await_that(surface, "leave full screen", || Ok(window.is("AXFullScreen") == Ok(false)))?;
    await_rest(surface, window, "leave full screen")
}

fn place(surface: &Surface, window: &Element, wanted: Rect) -> Result<()> {
    without_animation(&Element::application(surface.pid), || {
        // A size is cut to the monitor that the window is on, and a move to what fits, so the size is set twice.
        // A window of fixed size refuses that and still moves.
        _ = window.resize_to(wanted);
        window.move_to(wanted)?;
        _ = window.resize_to(wanted);
        Ok(())
    })?;
    if !comes_true(MOVE_TIMEOUT, || Ok(fits(window.frame()?, wanted)))? {
        let Rect { x, y, w, h } = displays::grid()?.to_pixels(window.frame()?);
        return Err(failed(format!("window {} went only to ({x}, {y}), {w} by {h}", surface.id))
            .with_remedy(
                "It may have a least or greatest size, and macOS keeps it below the menu bar.",
            ));
    }
    if window.is("AXMinimized")? || Element::application(surface.pid).is("AXHidden")? {
        return Ok(());
    }
    await_rest(surface, window, "come to rest")
}

/// In the mode that assistive tools turn on, each change of frame is animated and cuts the one before it short.
fn without_animation(application: &Element, act: impl FnOnce() -> Result<()>) -> Result<()> {
    const MODE: &str = "AXEnhancedUserInterface";
    if !application.is(MODE)? {
        return act();
    }
    // Applications report an error for this and obey.
    _ = application.set(MODE, false);
    let outcome = act();
    _ = application.set(MODE, true);
    outcome
}

/// Waits until the window is drawn where its application has it, which ends an animation.
fn await_rest(surface: &Surface, window: &Element, what: &str) -> Result<()> {
    await_that(surface, what, || {
        let drawn = surfaces::find(id_of(surface))?;
        // An application may not answer while it animates.
        Ok(drawn.is_on_screen && window.frame().is_ok_and(|frame| fits(drawn.points, frame)))
    })
}

fn await_that(
    surface: &Surface,
    what: &str,
    condition: impl FnMut() -> Result<bool>,
) -> Result<()> {
    let has_happened = comes_true(ANIMATION_TIMEOUT, condition)?;
    if has_happened {
        Ok(())
    } else {
        Err(failed(format!("window {} did not {what}", surface.id)))
    }
}
