//! Applications' windows: those on this Space, and the minimized ones.

use std::time::{Duration, Instant};

use super::element::Ax;
use super::processes;
use crate::os::macos_rules::element::{Element, Value, frame};
use crate::os::macos_rules::names::Names;
use crate::{Error, ErrorKind, Result, TopLevel};

const MOST_WINDOWS: usize = 256;
const LISTING_TIME: Duration = Duration::from_secs(2);

pub fn of_one(names: &Names<Ax>, pid: i32) -> Result<Vec<TopLevel>> {
    if !processes::can_be_asked(pid) {
        return Ok(Vec::new());
    }
    match awaken(&Ax::of_process(pid)).and_then(|()| list(names, pid)) {
        Err(error) if error.kind != ErrorKind::Hung => Ok(Vec::new()),
        listed => listed,
    }
}

/// All at once, so that hung applications cost one timeout between them.
pub fn of_all(names: &Names<Ax>) -> Vec<TopLevel> {
    std::thread::scope(|scope| {
        let ask = |pid| {
            std::thread::Builder::new()
                .spawn_scoped(scope, move || list(names, pid))
                .ok()
        };
        let asked: Vec<_> = processes::with_windows().into_iter().filter_map(ask).collect();
        asked
            .into_iter()
            .filter_map(|thread| thread.join().ok()?.ok())
            .flatten()
            .collect()
    })
}

pub fn windows(application: &Ax) -> Result<Vec<Ax>> {
    application
        .list("AXWindows", 0, MOST_WINDOWS)
        .map(Option::unwrap_or_default)
}

/// Browsers describe their pages only once somebody shows an interest: Chromium and Firefox when the
/// application's role is read, Electron when this attribute is set.
fn awaken(application: &Ax) -> Result<()> {
    let [_, is_awake] = application.read(["AXRole", "AXManualAccessibility"])?;
    if is_awake.flag() != Some(true) {
        // Other applications refuse it, and some versions of Electron refuse it and obey.
        _ = application.write("AXManualAccessibility", Value::Flag(true));
    }
    Ok(())
}

fn list(names: &Names<Ax>, pid: i32) -> Result<Vec<TopLevel>> {
    let (start, application) = (Instant::now(), Ax::of_process(pid));
    let [app, is_frontmost, focused] =
        application.read(["AXTitle", "AXFrontmost", "AXFocusedWindow"])?;
    let (app, active) = (
        app.text().unwrap_or_default(),
        focused.element().filter(|_| is_frontmost.flag() == Some(true)),
    );
    let describe = |window: &Ax| {
        if start.elapsed() > LISTING_TIME {
            return Err(Error::new(
                ErrorKind::Hung,
                "the application is too slow to list its windows",
            ));
        }
        let [title, position, size] = window.read(["AXTitle", "AXPosition", "AXSize"])?;
        Ok(TopLevel {
            id: names.of_element(window),
            window: window.window_number()?.map(u64::from),
            title: title.text().unwrap_or_default(),
            app: app.clone(),
            pid: pid.try_into().ok(),
            rect: frame(&position, &size),
            active: active.as_ref() == Some(window),
        })
    };
    let is_gone = |described: &Result<TopLevel>| {
        described.as_ref().is_err_and(|error| error.kind == ErrorKind::Gone)
    };
    windows(&application)?
        .iter()
        .map(describe)
        .filter(|described| !is_gone(described))
        .collect()
}
