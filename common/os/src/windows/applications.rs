//! What Windows's shell (Explorer) knows: registered programs, Start Menu shortcuts and the default
//! browser.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::mpsc;
use std::time::Duration;

use adom_log::LogError;
use windows::Win32::System::Com::{
    CLSCTX_INPROC_SERVER, CoCreateInstance, IPersistFile, STGM_READ,
};
use windows::Win32::System::Registry::{
    HKEY, HKEY_CURRENT_USER, HKEY_LOCAL_MACHINE, RRF_RT_REG_SZ, RegGetValueW,
};
use windows::Win32::UI::Shell::{
    ILFree, IShellLinkW, SHOpenFolderAndSelectItems, SHParseDisplayName, ShellLink,
};
use windows::core::{HSTRING, Interface};

use super::win32::{Apartment, text_before_nul};
use crate::application_search::{is_called, list_with_extension};

const SHELL_TIMEOUT: Duration = Duration::from_secs(20);
const APP_PATHS_KEY: &str = r"Software\Microsoft\Windows\CurrentVersion\App Paths";
const HTTPS_CHOICE_KEY: &str =
    r"Software\Microsoft\Windows\Shell\Associations\UrlAssociations\https\UserChoice";
/// The default value of a registry key has an empty name.
const DEFAULT_VALUE_NAME: &str = "";
const NO_FLAGS: u32 = 0;
const START_MENU: &str = r"Microsoft\Windows\Start Menu\Programs";
/// The longest path or registry value that is read, in UTF-16 units.
const MAX_TEXT_UNITS: usize = 1024;

/// Finds a program by its registered name, by a shortcut's name, or by what a shortcut leads to.
pub(crate) fn find_application(name: &str) -> Option<PathBuf> {
    find_registered(name).or_else(|| find_in_start_menu(name))
}

/// Returns the programmatic id of the application that opens web addresses.
pub(crate) fn default_browser() -> Option<String> {
    read_registry_text(HKEY_CURRENT_USER, HTTPS_CHOICE_KEY, "ProgId")
}

/// Has Explorer show a file or folder selected in its folder, without opening it.
pub fn reveal(path: &Path) -> io::Result<()> {
    let path = HSTRING::from(path);
    on_shell_thread(move || select_in_explorer(&path))
}

fn select_in_explorer(path: &HSTRING) -> windows::core::Result<()> {
    let mut item = std::ptr::null_mut();
    // SAFETY: the shell allocates the item, which is used only after that succeeds and freed once.
    unsafe {
        SHParseDisplayName(path, None, &raw mut item, NO_FLAGS, None)?;
        let outcome = SHOpenFolderAndSelectItems(item, None, NO_FLAGS);
        ILFree(Some(item));
        outcome
    }
}

fn find_registered(name: &str) -> Option<PathBuf> {
    let name = name.to_lowercase();
    let key = format!(r"{APP_PATHS_KEY}\{}.exe", name.trim_end_matches(".exe"));
    for root in [HKEY_CURRENT_USER, HKEY_LOCAL_MACHINE] {
        let Some(value) = read_registry_text(root, &key, DEFAULT_VALUE_NAME) else { continue };
        let path = PathBuf::from(value.trim_matches('"'));
        if path.is_file() {
            return Some(path);
        }
    }
    None
}

fn find_in_start_menu(name: &str) -> Option<PathBuf> {
    let folders = ["APPDATA", "ProgramData"]
        .into_iter()
        .filter_map(std::env::var_os)
        .map(|root| Path::new(&root).join(START_MENU))
        .collect();
    let shortcuts = list_with_extension(folders, "lnk");

    let name = name.to_owned();
    let search = move || Ok(find_among_shortcuts(&shortcuts, &name));
    on_shell_thread(search).or_warn("cannot read the Start Menu")?
}

fn find_among_shortcuts(shortcuts: &[PathBuf], name: &str) -> Option<PathBuf> {
    for shortcut in shortcuts {
        let Some(target) = target_of(shortcut).or_debug("cannot read a shortcut") else { continue };
        let is_named = is_called(shortcut, name) || is_called(&target, name);
        if is_named && is_executable(&target) {
            return Some(target);
        }
    }
    None
}

fn is_executable(path: &Path) -> bool {
    let extension = path.extension().unwrap_or_default();
    extension.eq_ignore_ascii_case("exe") && path.is_file()
}

fn target_of(shortcut: &Path) -> windows::core::Result<PathBuf> {
    // SAFETY: the call takes constants, and fails if this thread is in no apartment.
    let link: IShellLinkW = unsafe { CoCreateInstance(&ShellLink, None, CLSCTX_INPROC_SERVER) }?;
    let file: IPersistFile = link.cast()?;

    let mut target = [0; MAX_TEXT_UNITS];
    // SAFETY: the buffer comes with its length, and a null pointer asks for no details of the file.
    unsafe {
        file.Load(&HSTRING::from(shortcut), STGM_READ)?;
        link.GetPath(&mut target, std::ptr::null_mut(), NO_FLAGS)?;
    }
    Ok(text_before_nul(&target).into())
}

/// Runs `work` on a thread of its own, because the shell can hang. The shell also needs a kind of
/// COM apartment (a threading mode) that the caller's thread may not be in.
fn on_shell_thread<T: Send + 'static>(
    work: impl FnOnce() -> windows::core::Result<T> + Send + 'static,
) -> io::Result<T> {
    let (sender, receiver) = mpsc::channel();
    std::thread::Builder::new().spawn(move || {
        let outcome = in_apartment(work);
        sender.send(outcome).or_debug("the shell answered too late");
    })?;

    match receiver.recv_timeout(SHELL_TIMEOUT) {
        Ok(outcome) => Ok(outcome?),
        Err(_) => Err(io::Error::other("Explorer did not answer")),
    }
}

fn in_apartment<T>(work: impl FnOnce() -> windows::core::Result<T>) -> windows::core::Result<T> {
    // SAFETY: the work in this module drops its COM objects before it returns.
    let _apartment = unsafe { Apartment::enter_single_threaded() }?;
    work()
}

/// Reads a text value, with the environment variables in it expanded.
fn read_registry_text(root: HKEY, key: &str, name: &str) -> Option<String> {
    let mut text = [0u16; MAX_TEXT_UNITS];
    let mut size = size_of_val(&text) as u32;
    // SAFETY: the buffer comes with its size in bytes.
    let status = unsafe {
        RegGetValueW(
            root,
            &HSTRING::from(key),
            &HSTRING::from(name),
            RRF_RT_REG_SZ,
            None,
            Some(text.as_mut_ptr().cast()),
            Some(&raw mut size),
        )
    };
    if status.is_ok() {
        Some(text_before_nul(&text))
    } else {
        None
    }
}
