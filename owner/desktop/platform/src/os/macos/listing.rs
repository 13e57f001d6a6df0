//! The list of windows: the window server's surfaces, told apart with their applications' help.
//!
//! A [`Surface`] is anything that the window server draws, which includes menus and shadows. Only
//! an application can say which of its surfaces are windows, in a [`WindowDescription`] of each.

use std::collections::BTreeSet;

use adom_macos::process;

use super::ax::Element;
use super::{consent, descriptions, displays, focus, surfaces};
use crate::os::macos_rules::coordinates::DisplayLayout;
use crate::os::macos_rules::stack::{self, Surface, WindowDescription};
use crate::{Consent, Point, Rect, Result, Window, WindowId};

/// Lists the windows on the screen, topmost first, and after them the minimized ones.
pub fn windows() -> Result<Vec<Window>> {
    let layout = displays::layout()?;
    // Either of the two permissions is enough to read the windows' titles.
    let can_read_titles =
        consent::is_given(Consent::Accessibility) || consent::is_given(Consent::ScreenRecording);
    if !can_read_titles {
        return Err(consent::refusal(Consent::Accessibility));
    }

    let on_screen = surfaces::on_screen()?;
    let mut off_screen = surfaces::off_screen()?;
    // A window that was minimized between the two readings is in both lists.
    off_screen.retain(|surface| on_screen.iter().all(|other| other.id != surface.id));

    let mut pids = pids_that_may_have_windows(&on_screen);
    for pid in pids_that_may_have_windows(&off_screen) {
        // Services keep many surfaces off the screen, and are slow to say that none is a window.
        if process::is_regular_application(pid) {
            pids.insert(pid);
        }
    }
    let descriptions_by_pid = descriptions::describe_all(pids);
    let focused = focus::focused_window()?;

    let mut windows = Vec::new();
    for surface in on_screen.iter().chain(&off_screen) {
        let descriptions = descriptions_by_pid.get(&surface.pid).map(Vec::as_slice);
        let descriptions = descriptions.unwrap_or_default();
        if surface.is_window(descriptions) {
            windows.push(to_window(surface, descriptions, &layout, focused));
        }
    }
    Ok(windows)
}

/// Lists everything that is drawn, topmost first. It asks no application, and so it is quick.
pub fn all_surfaces() -> Result<Vec<crate::Surface>> {
    let layout = displays::layout()?;
    let mut drawn = Vec::new();
    for surface in surfaces::on_screen()? {
        if surface.is_transparent {
            continue;
        }
        let no_descriptions = &[];
        let focus_unknown = None;
        let window = to_window(&surface, no_descriptions, &layout, focus_unknown);
        let frame = window.rect;
        let opaque = if surface.is_window(no_descriptions) {
            Some(frame)
        } else {
            None
        };
        drawn.push(crate::Surface { window, frame, opaque });
    }
    Ok(drawn)
}

/// Lists a window's menus, sheets and modal dialogs, bottom first.
pub fn popups(owner_id: WindowId) -> Result<Vec<Window>> {
    let layout = displays::layout()?;
    let owner = descriptions::find(owner_id)?;
    let on_screen = surfaces::on_screen()?;
    let focused = focus::focused_window()?;

    let popups = stack::popups(&on_screen, &owner.surface, &owner.descriptions);
    let bottom_first = popups.into_iter().rev();
    Ok(bottom_first
        .map(|popup| to_window(popup, &owner.descriptions, &layout, focused))
        .collect())
}

/// Finds the window or popup that a click on this pixel would reach.
pub fn window_at(pixel: Point) -> Result<Option<WindowId>> {
    let layout = displays::layout()?;
    let on_screen = surfaces::on_screen()?;
    let Ok(position) = layout.to_position(pixel) else { return Ok(None) };

    let point = position.floor();
    let spot = Rect { x: point.x, y: point.y, w: 1, h: 1 };
    let monitor = layout.nearest_display(spot).points;
    let pid_of_control_there = || Element::at(position)?.pid();
    let surface = stack::click_target(&on_screen, point, monitor, pid_of_control_there);
    Ok(surface.map(Surface::window_id))
}

fn pids_that_may_have_windows(surfaces: &[Surface]) -> BTreeSet<i32> {
    surfaces
        .iter()
        .filter(|surface| surface.may_be_window())
        .map(|surface| surface.pid)
        .collect()
}

fn to_window(
    surface: &Surface,
    descriptions: &[WindowDescription],
    layout: &DisplayLayout,
    focused: Option<WindowId>,
) -> Window {
    let description = surface.description_in(descriptions);
    let title = match description {
        Some(description) if !description.title.is_empty() => &description.title,
        _ => &surface.title,
    };
    Window {
        id: surface.window_id(),
        title: title.clone(),
        app: surface.app.clone(),
        class: None,
        pid: surface.pid.try_into().ok(),
        rect: layout.to_pixels(surface.points),
        focused: focused == Some(surface.window_id()),
        minimized: description.is_some_and(|description| description.is_minimized),
    }
}
