//! The window list: the server's surfaces, told apart with their applications' help.

use std::collections::{BTreeSet, HashMap};
use std::time::Instant;

use super::ax::{self, Element};
use super::session::Session;
use super::{MacOs, change, consent, displays, focus, process, surfaces};
use crate::os::macos_rules::grid::{Grid, Spot};
use crate::os::macos_rules::stack::{self, Described, Surface};
use crate::{Consent, Point, Rect, Result, Window, WindowChange, WindowId, Windows};

const MOST_APPLICATIONS: usize = 128;

impl Windows for MacOs {
    fn list(&self) -> Result<Vec<Window>> {
        let grid = displays::grid()?;
        // Either permission gives the titles.
        consent::require(Consent::Accessibility)
            .or_else(|error| consent::require(Consent::ScreenRecording).or(Err(error)))?;
        let (shown, mut away) = (surfaces::on_screen()?, surfaces::off_screen()?);
        // A window may be minimized between the two readings.
        away.retain(|surface| shown.iter().all(|other| other.id != surface.id));
        let owners = |surfaces: &[Surface]| -> BTreeSet<i32> {
            surfaces
                .iter()
                .filter(|surface| surface.may_be_window())
                .map(|surface| surface.pid)
                .collect()
        };
        // Services keep many surfaces off the screen, and are slow to say that none is a window.
        let mut pids = owners(&shown);
        pids.extend(
            owners(&away)
                .into_iter()
                .filter(|&pid| process::is_regular_application(pid)),
        );
        let (by_pid, focused) = (describe_each(pids), focus::focused()?);
        let listed = |surface: &Surface| {
            let described = by_pid.get(&surface.pid).map_or(&[][..], Vec::as_slice);
            surface
                .is_window(described)
                .then(|| window(surface, described, &grid, focused))
        };
        Ok(shown.iter().chain(&away).filter_map(listed).collect())
    }

    fn focus(&self, id: WindowId) -> Result<()> {
        focus::activate(id)
    }

    fn at(&self, point: Point) -> Result<Option<WindowId>> {
        let (grid, stack) = (displays::grid()?, surfaces::on_screen()?);
        let Ok(spot) = grid.spot(point) else { return Ok(None) };
        let at = spot.whole();
        let monitor = grid.home_of(Rect { x: at.x, y: at.y, w: 1, h: 1 }).points;
        Ok(stack::hit(&stack, at, monitor, || Element::at(spot)?.pid()).map(id_of))
    }

    fn focused(&self) -> Result<Option<WindowId>> {
        Session::current()?;
        focus::focused()
    }

    fn belongs_to(&self, id: Option<WindowId>, owner: WindowId) -> Result<bool> {
        belongs_to(id, owner)
    }

    fn is_shut_out(&self, id: WindowId) -> Result<bool> {
        Session::open_to(Consent::Accessibility)?;
        let stack = surfaces::on_screen()?;
        let owner = stack
            .iter()
            .find(|surface| id_of(surface) == id)
            .map(|surface| surface.pid);
        // Utilities keep panels at the height of menus, which take no input from anyone.
        let is_menu = |surface: &Surface| {
            let middle = surface.points.center();
            let control = Element::at(Spot { x: middle.x.into(), y: middle.y.into() });
            let control = control.filter(|control| control.pid() == Some(surface.pid));
            control.is_some_and(|control| {
                matches!(control.text("AXRole").as_deref(), Ok("AXMenu" | "AXMenuItem"))
            })
        };
        Ok(stack
            .iter()
            .any(|surface| surface.may_be_menu() && Some(surface.pid) != owner && is_menu(surface)))
    }

    fn popups(&self, owner: WindowId) -> Result<Vec<Window>> {
        let (grid, (owner, described)) = (displays::grid()?, with_description(owner)?);
        let (stack, focused) = (surfaces::on_screen()?, focus::focused()?);
        let popups = stack::popups(&stack, &owner, &described);
        Ok(popups
            .into_iter()
            .rev()
            .map(|popup| window(popup, &described, &grid, focused))
            .collect())
    }

    fn change(&self, id: WindowId, change: &WindowChange) -> Result<()> {
        change::apply(id, change, &self.former_frames)
    }
}

pub fn id_of(surface: &Surface) -> WindowId {
    WindowId(surface.id.into())
}

pub fn belongs_to(id: Option<WindowId>, owner: WindowId) -> Result<bool> {
    if id == Some(owner) {
        return Ok(true);
    }
    let (owner, described) = with_description(owner)?;
    Ok(stack::popups(&surfaces::on_screen()?, &owner, &described)
        .into_iter()
        .any(|popup| Some(id_of(popup)) == id))
}

/// A surface, and what its application says of its windows.
fn with_description(id: WindowId) -> Result<(Surface, Vec<Described>)> {
    let surface = surfaces::find(id)?;
    match describe(surface.pid) {
        // The server keeps a closed window for as long as its application does.
        Ok(described) if !surface.is_on_screen && surface.description(&described).is_none() => {
            Err(surfaces::gone(id))
        }
        described => Ok((surface, described.unwrap_or_default())),
    }
}

fn window(
    surface: &Surface,
    described: &[Described],
    grid: &Grid,
    focused: Option<WindowId>,
) -> Window {
    let description = surface.description(described);
    let title = description
        .map(|window| &window.title)
        .filter(|title| !title.is_empty());
    Window {
        id: id_of(surface),
        title: title.unwrap_or(&surface.title).clone(),
        app: surface.app.clone(),
        class: None,
        pid: surface.pid.try_into().ok(),
        rect: grid.to_pixels(surface.points),
        focused: focused == Some(id_of(surface)),
        minimized: description.is_some_and(|window| window.is_put_away),
    }
}

fn describe(pid: i32) -> Result<Vec<Described>> {
    let (start, application) = (Instant::now(), Element::application(pid));
    let is_hidden = application.is("AXHidden")?;
    let describe = |(id, window): (u32, Element)| {
        ax::require_in_time(start)?;
        let is_put_away = is_hidden || window.is("AXMinimized")?;
        Ok(Described {
            id,
            title: window.text("AXTitle")?,
            is_put_away,
            is_modal: window.is("AXModal")?,
        })
    };
    application.windows()?.into_iter().map(describe).collect()
}

/// All at once, so that hung applications cost one timeout between them.
fn describe_each(pids: BTreeSet<i32>) -> HashMap<i32, Vec<Described>> {
    std::thread::scope(|scope| {
        let ask = |pid| {
            std::thread::Builder::new()
                .spawn_scoped(scope, move || Some((pid, describe(pid).ok()?)))
                .ok()
        };
        let asked: Vec<_> = pids.into_iter().take(MOST_APPLICATIONS).filter_map(ask).collect();
        asked.into_iter().filter_map(|thread| thread.join().ok()?).collect()
    })
}
