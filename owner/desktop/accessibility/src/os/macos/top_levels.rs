//! Applications' windows: those on the current Space, and the minimized ones.
//!
//! A Space is one of macOS's virtual desktops.

use std::thread::Builder;
use std::time::{Duration, Instant};

use adom_log::LogError;

use super::element::AxElement;
use super::processes;
use crate::os::macos_rules::element::{Element, Value, frame};
use crate::os::macos_rules::ids::IdTable;
use crate::{Error, ErrorKind, Result, TopLevel};

const MAX_WINDOWS: usize = 256;
/// The limit on a whole listing, for an application that answers each request but slowly.
const LISTING_TIMEOUT: Duration = Duration::from_secs(2);

/// Lists the windows of one process. Only a hang is an error; a process that refuses has none.
pub fn of_process(ids: &IdTable<AxElement>, pid: i32) -> Result<Vec<TopLevel>> {
    if !processes::can_be_asked(pid) {
        return Ok(Vec::new());
    }
    match enable_web_content_and_list(ids, pid) {
        Err(error) if error.kind == ErrorKind::Hung => Err(error),
        outcome => Ok(outcome
            .or_debug("an application did not list its windows")
            .unwrap_or_default()),
    }
}

/// Asks all the applications at once, so that several hung ones cause only one wait.
pub fn of_all_processes(ids: &IdTable<AxElement>) -> Vec<TopLevel> {
    std::thread::scope(|scope| {
        let mut threads = Vec::new();
        for pid in processes::with_windows() {
            let spawned = Builder::new().spawn_scoped(scope, move || list_if_answered(ids, pid));
            if let Some(thread) = spawned.or_warn("cannot start a thread to list windows") {
                threads.push(thread);
            }
        }

        let mut top_levels = Vec::new();
        for thread in threads {
            let listed = thread.join().or_warn("a thread that lists windows panicked");
            top_levels.extend(listed.unwrap_or_default());
        }
        top_levels
    })
}

pub fn window_elements(application: &AxElement) -> Result<Vec<AxElement>> {
    let windows = application.list("AXWindows", 0, MAX_WINDOWS)?;
    Ok(windows.unwrap_or_default())
}

fn list_if_answered(ids: &IdTable<AxElement>, pid: i32) -> Vec<TopLevel> {
    list(ids, pid)
        .or_debug("an application did not list its windows")
        .unwrap_or_default()
}

fn enable_web_content_and_list(ids: &IdTable<AxElement>, pid: i32) -> Result<Vec<TopLevel>> {
    enable_web_content(&AxElement::of_process(pid))?;
    list(ids, pid)
}

/// Makes a browser describe its pages, which it does only once a program shows an interest in them.
///
/// Chromium and Firefox start doing so when the application's role is read. Electron starts when
/// `AXManualAccessibility` is set.
fn enable_web_content(application: &AxElement) -> Result<()> {
    let [_role, is_enabled] = application.read(["AXRole", "AXManualAccessibility"])?;
    if is_enabled.flag() != Some(true) {
        // An error is ignored. Applications other than Electron refuse this attribute, and some
        // versions of Electron report an error although they obey it.
        application
            .write("AXManualAccessibility", Value::Flag(true))
            .or_debug("an application refused manual accessibility");
    }
    Ok(())
}

/// What all the windows of one application have in common.
struct OwningApplication {
    pid: i32,
    name: String,
    /// The window that has the keyboard, if this application has it at all.
    active_window: Option<AxElement>,
}

fn list(ids: &IdTable<AxElement>, pid: i32) -> Result<Vec<TopLevel>> {
    let started = Instant::now();
    let application = AxElement::of_process(pid);
    let [name, is_frontmost, focused_window] =
        application.read(["AXTitle", "AXFrontmost", "AXFocusedWindow"])?;
    let active_window = if is_frontmost.flag() == Some(true) {
        focused_window.element()
    } else {
        None
    };
    let owner = OwningApplication { pid, name: name.text().unwrap_or_default(), active_window };

    let mut top_levels = Vec::new();
    for window in window_elements(&application)? {
        if started.elapsed() > LISTING_TIMEOUT {
            let message = "the application is too slow to list its windows";
            return Err(Error::new(ErrorKind::Hung, message));
        }
        match describe(ids, &owner, &window) {
            Ok(top_level) => top_levels.push(top_level),
            // The window has closed since it was listed.
            Err(error) if error.kind == ErrorKind::Gone => {}
            Err(error) => return Err(error),
        }
    }
    Ok(top_levels)
}

fn describe(
    ids: &IdTable<AxElement>,
    owner: &OwningApplication,
    window: &AxElement,
) -> Result<TopLevel> {
    let [title, position, size] = window.read(["AXTitle", "AXPosition", "AXSize"])?;
    Ok(TopLevel {
        id: ids.id_of_element(window),
        window: window.window_number()?.map(u64::from),
        title: title.text().unwrap_or_default(),
        app: owner.name.clone(),
        pid: owner.pid.try_into().ok(),
        rect: frame(&position, &size),
        active: owner.active_window.as_ref() == Some(window),
    })
}
