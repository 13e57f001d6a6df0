//! The window list.

use windows::Win32::Foundation::{HWND, LPARAM};
use windows::Win32::System::Threading::{
    OpenProcess, PROCESS_NAME_WIN32, PROCESS_QUERY_LIMITED_INFORMATION, QueryFullProcessImageNameW,
};
use windows::Win32::UI::WindowsAndMessaging::{EnumWindows, WS_VISIBLE};
use windows::core::{BOOL, Owned, PWSTR};

use super::failed;
use super::handle::Handle;
use crate::os::windows_rules::windows::{Facts, app_name};
use crate::{Result, Window};

/// Topmost first.
pub fn visible() -> Result<Vec<(Handle, Facts)>> {
    unsafe extern "system" fn collect(window: HWND, all: LPARAM) -> BOOL {
        // SAFETY: `all` is the vector below, which nothing else touches meanwhile.
        unsafe { &mut *(all.0 as *mut Vec<Handle>) }.extend(Handle::new(window));
        true.into()
    }
    let mut all = Vec::<Handle>::new();
    // SAFETY: the callback runs only during this call.
    unsafe { EnumWindows(Some(collect), LPARAM(&raw mut all as isize)) }
        .map_err(|cause| failed("list the windows", cause))?;
    Ok(all
        .into_iter()
        .filter(|window| window.has_style(WS_VISIBLE))
        .map(|window| (window, window.facts()))
        .collect())
}

pub fn list() -> Result<Vec<Window>> {
    let mut listed = visible()?;
    listed.retain(|(_, facts)| facts.is_listed());
    // A palette with the keyboard is not listed, so its owner stands for it.
    let is_listed = |window: &Handle| listed.iter().any(|(other, _)| other == window);
    let focused = Handle::foreground().and_then(|window| window.lineage().find(is_listed));
    Ok(listed
        .into_iter()
        .map(|(window, facts)| describe(window, facts, focused))
        .collect())
}

/// Bottom first.
pub fn popups(owner: Handle) -> Result<Vec<Window>> {
    let is_popup = |(window, facts): &(Handle, Facts)| {
        *window != owner
            && facts.can_be_popup()
            && !window.is_minimized()
            && window.belongs_to(owner)
    };
    let popups = visible()?.into_iter().rev().filter(is_popup);
    Ok(popups
        .map(|(window, facts)| describe(window, facts, Handle::foreground()))
        .collect())
}

fn describe(window: Handle, facts: Facts, focused: Option<Handle>) -> Window {
    let pid = Some(window.thread_and_process().1).filter(|&pid| pid != 0);
    Window {
        id: window.id(),
        title: facts.title,
        class: Some(facts.class.clone()),
        app: pid
            .and_then(executable)
            .map_or(facts.class, |path| app_name(&path).to_owned()),
        pid,
        rect: facts.rect,
        focused: focused == Some(window),
        minimized: window.is_minimized(),
    }
}

fn executable(pid: u32) -> Option<String> {
    let mut path = [0; 1024];
    let mut length = path.len() as u32;
    // SAFETY: the process handle is ours to close, and `length` is the buffer's.
    unsafe {
        let process = Owned::new(OpenProcess(PROCESS_QUERY_LIMITED_INFORMATION, false, pid).ok()?);
        QueryFullProcessImageNameW(
            *process,
            PROCESS_NAME_WIN32,
            PWSTR(path.as_mut_ptr()),
            &raw mut length,
        )
        .ok()?;
    }
    path.get(..length as usize).map(String::from_utf16_lossy)
}
