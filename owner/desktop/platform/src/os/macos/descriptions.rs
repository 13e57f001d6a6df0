//! What applications say about their own windows. This is how a real window is told apart from
//! other surfaces.
//!
//! A [`Surface`] is anything that the window server draws, which includes menus and shadows. An
//! [`Element`] is a window as its application offers it through accessibility.

use std::collections::{BTreeSet, HashMap};
use std::thread::Builder;
use std::time::Instant;

use adom_log::LogError;

use super::ax::{self, Element, NumberedWindow};
use super::errors::window_gone;
use super::surfaces;
use crate::os::macos_rules::stack::{self, Surface, WindowDescription};
use crate::{Result, WindowId};

/// Each application is asked on a thread of its own, so this limits the threads.
const MAX_APPLICATIONS: usize = 128;

/// A surface, with what its application says of all its windows.
pub struct DescribedSurface {
    pub surface: Surface,
    /// This is empty if the application does not answer.
    pub descriptions: Vec<WindowDescription>,
}

/// Finds a surface and asks its application about it. Fails if the window has closed.
pub fn find(id: WindowId) -> Result<DescribedSurface> {
    let surface = surfaces::find(id)?;
    let Some(descriptions) = try_describe(surface.pid) else {
        return Ok(DescribedSurface { surface, descriptions: Vec::new() });
    };

    // The window server may still list a window that has closed. Such a window is off the screen,
    // and its application no longer describes it.
    let is_described = surface.description_in(&descriptions).is_some();
    let is_open = surface.is_on_screen || is_described;
    if !is_open {
        return Err(window_gone(id));
    }
    Ok(DescribedSurface { surface, descriptions })
}

/// Says whether `id` is the window `owner` itself, or one of that window's popups.
pub fn belongs_to(id: Option<WindowId>, owner: WindowId) -> Result<bool> {
    if id == Some(owner) {
        return Ok(true);
    }
    let owner = find(owner)?;
    let on_screen = surfaces::on_screen()?;
    let popups = stack::popups(&on_screen, &owner.surface, &owner.descriptions);
    Ok(popups.iter().any(|popup| Some(popup.window_id()) == id))
}

/// Finds the element through which a surface can be operated, if its application lists one.
pub fn element_of(surface: &Surface) -> Result<Option<Element>> {
    let windows = Element::application(surface.pid).windows()?;
    let window = windows.into_iter().find(|window| window.number == surface.id);
    Ok(window.map(|window| window.element))
}

/// Asks all the applications at once, so that all the hung ones together cost only one timeout.
///
/// An application that does not answer is left out.
pub fn describe_all(pids: BTreeSet<i32>) -> HashMap<i32, Vec<WindowDescription>> {
    std::thread::scope(|scope| {
        let mut threads = Vec::new();
        for pid in pids.into_iter().take(MAX_APPLICATIONS) {
            let spawned = Builder::new().spawn_scoped(scope, move || try_describe(pid));
            if let Some(thread) = spawned.or_warn("cannot start a thread to list windows") {
                threads.push((pid, thread));
            }
        }

        let mut by_pid = HashMap::new();
        for (pid, thread) in threads {
            let answer = thread.join().or_warn("a thread that lists windows panicked");
            if let Some(descriptions) = answer.flatten() {
                by_pid.insert(pid, descriptions);
            }
        }
        by_pid
    })
}

fn try_describe(pid: i32) -> Option<Vec<WindowDescription>> {
    describe(pid).or_debug("an application did not describe its windows")
}

fn describe(pid: i32) -> Result<Vec<WindowDescription>> {
    let started = Instant::now();
    let application = Element::application(pid);
    let is_hidden = application.flag("AXHidden")?;

    let mut descriptions = Vec::new();
    for NumberedWindow { number, element } in application.windows()? {
        ax::require_series_in_time(started)?;
        // The windows of a hidden application count as minimized.
        let is_minimized = if is_hidden { true } else { element.flag("AXMinimized")? };
        descriptions.push(WindowDescription {
            id: number,
            title: element.text("AXTitle")?,
            is_minimized,
            is_modal: element.flag("AXModal")?,
        });
    }
    Ok(descriptions)
}
