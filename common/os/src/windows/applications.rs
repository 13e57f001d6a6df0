//! What the shell knows: registered programs, Start Menu shortcuts, the default browser and Explorer.

use std::io;
use std::path::{Path, PathBuf};

use windows::Win32::System::Com::{
    CLSCTX_INPROC_SERVER, COINIT_APARTMENTTHREADED, CoCreateInstance, CoInitializeEx,
    CoUninitialize, IPersistFile, STGM_READ,
};
use windows::Win32::System::Registry::{
    HKEY, HKEY_CURRENT_USER, HKEY_LOCAL_MACHINE, RRF_RT_REG_SZ, RegGetValueW,
};
use windows::Win32::UI::Shell::{
    ILFree, IShellLinkW, SHOpenFolderAndSelectItems, SHParseDisplayName, ShellLink,
};
use windows::core::{HSTRING, Interface};

use super::text_in;
use crate::applications::{is_called, listed};

const SHELL_PATIENCE: std::time::Duration = std::time::Duration::from_secs(20);
const WINDOWS_KEY: &str = r"Software\Microsoft\Windows";

/// By the program's registered name, a shortcut's name, or the name of what a shortcut leads to.
pub(crate) fn find_application(name: &str) -> Option<PathBuf> {
    let key = format!(
        r"{WINDOWS_KEY}\CurrentVersion\App Paths\{}.exe",
        name.to_lowercase().trim_end_matches(".exe")
    );
    let registered = [HKEY_CURRENT_USER, HKEY_LOCAL_MACHINE]
        .into_iter()
        .filter_map(|root| registry_text(root, &key, ""));
    registered
        .map(|path| PathBuf::from(path.trim_matches('"')))
        .find(|path| path.is_file())
        .or_else(|| {
            let roots = ["APPDATA", "ProgramData"].into_iter().filter_map(std::env::var_os);
            let shortcuts = listed(
                roots
                    .map(|root| Path::new(&root).join(r"Microsoft\Windows\Start Menu\Programs"))
                    .collect(),
                "lnk",
            );
            let name = name.to_owned();
            let search = move || {
                let pairs = shortcuts
                    .iter()
                    .filter_map(|shortcut| Some((shortcut, target_of(shortcut).ok()?)));
                let mut named = pairs.filter(|(shortcut, target)| {
                    is_called(shortcut, &name) || is_called(target, &name)
                });
                Ok(named.find_map(|(_, target)| {
                    (target.extension()?.eq_ignore_ascii_case("exe") && target.is_file())
                        .then_some(target)
                }))
            };
            with_com(search).ok()?
        })
}

pub(crate) fn default_browser() -> Option<String> {
    registry_text(
        HKEY_CURRENT_USER,
        &format!(r"{WINDOWS_KEY}\Shell\Associations\UrlAssociations\https\UserChoice"),
        "ProgId",
    )
}

/// Shows a file or folder selected in its folder, without opening it.
pub fn reveal(path: &Path) -> io::Result<()> {
    let path = HSTRING::from(path);
    // SAFETY: the item list is the shell's, and is freed once.
    with_com(move || unsafe {
        let mut item = std::ptr::null_mut();
        SHParseDisplayName(&path, None, &mut item, 0, None)?;
        let shown = SHOpenFolderAndSelectItems(item, None, 0);
        ILFree(Some(item));
        shown
    })
}

fn target_of(shortcut: &Path) -> windows::core::Result<PathBuf> {
    let mut target = [0; 1024];
    // SAFETY: COM is running on this thread, and the buffer comes with its length.
    unsafe {
        let link: IShellLinkW = CoCreateInstance(&ShellLink, None, CLSCTX_INPROC_SERVER)?;
        link.cast::<IPersistFile>()?
            .Load(&HSTRING::from(shortcut), STGM_READ)?;
        link.GetPath(&mut target, std::ptr::null_mut(), 0)?;
    }
    Ok(text_in(&target).into())
}

/// On a thread of its own, since the shell wants a kind of apartment that the caller's may not have, and can hang.
fn with_com<T: Send + 'static>(
    work: impl FnOnce() -> windows::core::Result<T> + Send + 'static,
) -> io::Result<T> {
    // SAFETY: the two calls pair up, and `work` keeps no interface.
    let in_apartment = move || unsafe {
        CoInitializeEx(None, COINIT_APARTMENTTHREADED).ok()?;
        let outcome = work();
        CoUninitialize();
        Ok(outcome?)
    };
    let (sender, answer) = std::sync::mpsc::channel();
    std::thread::Builder::new().spawn(move || _ = sender.send(in_apartment()))?;
    answer
        .recv_timeout(SHELL_PATIENCE)
        .unwrap_or_else(|_| Err(io::Error::other("Explorer did not answer")))
}

fn registry_text(root: HKEY, key: &str, name: &str) -> Option<String> {
    let mut text = [0u16; 1024];
    let mut size = size_of_val(&text) as u32;
    // SAFETY: the buffer comes with its size. Variables in the value are expanded on the way.
    let outcome = unsafe {
        RegGetValueW(
            root,
            &HSTRING::from(key),
            &HSTRING::from(name),
            RRF_RT_REG_SZ,
            None,
            Some(text.as_mut_ptr().cast()),
            Some(&mut size),
        )
    };
    outcome.is_ok().then(|| text_in(&text))
}
