//! The classic menus of other programs, which can be read and chosen from without opening them.
//!
//! A classic menu is one of Win32's own, rather than one that a toolkit draws.

use std::time::Duration;

use adom_os::win32::text_before_nul;
use windows::Win32::UI::WindowsAndMessaging::{
    GetMenu, GetMenuInfo, GetMenuItemCount, GetMenuItemInfoW, HMENU, IsMenu, MENUINFO,
    MENUITEMINFOW, MFS_CHECKED, MFS_DISABLED, MFT_SEPARATOR, MIIM_FTYPE, MIIM_ID, MIIM_STATE,
    MIIM_STRING, MIIM_SUBMENU, MIM_STYLE, MNS_NOTIFYBYPOS, WM_INITMENU, WM_INITMENUPOPUP,
    WM_MENUCOMMAND, WM_UNINITMENUPOPUP,
};
use windows::core::{PWSTR, Result};

use crate::window::Window;

const MAX_LABEL_UNITS: usize = 512;

/// The handle of a menu bar or a submenu. A stale one makes a call fail and does no harm.
#[derive(Clone, Copy)]
pub struct Menu(HMENU);

/// One line of a menu.
pub struct MenuItem {
    /// The text with its access key and shortcut, such as `Save &As...\tCtrl+Shift+S`.
    pub label: String,
    /// The number that the program gets when the item is chosen. It means nothing for a submenu.
    pub command: u32,
    /// The menu that this item opens, if it opens one.
    pub submenu: Option<Menu>,
    /// Whether this is only a dividing line.
    pub is_separator: bool,
    /// Whether the item is greyed out.
    pub is_disabled: bool,
    /// Whether the item shows a check mark.
    pub is_checked: bool,
}

/// What Windows tells a program when a person opens or closes one of its menus.
#[derive(Clone, Copy)]
pub enum MenuNotice {
    /// The menu bar is about to be used.
    BarOpening,
    /// A submenu is about to open.
    SubmenuOpening {
        /// The position of the item that opens it, in the menu above.
        position: i32,
    },
    /// A submenu has closed.
    SubmenuClosed,
}

impl Menu {
    /// Returns the window's menu bar, if it has a classic one.
    pub fn bar_of(window: Window) -> Option<Self> {
        // SAFETY: the call takes any handle.
        let handle = unsafe { GetMenu(window.raw()) };
        // SAFETY: the call takes any handle.
        let is_menu = unsafe { IsMenu(handle) }.as_bool();
        if is_menu { Some(Self(handle)) } else { None }
    }

    /// Returns the number of items, which is negative if the menu no longer exists.
    pub fn item_count(self) -> i32 {
        // SAFETY: the call takes any handle.
        unsafe { GetMenuItemCount(Some(self.0)) }
    }

    /// Reads the item at a position, counted from 0.
    pub fn item(self, position: i32) -> Option<MenuItem> {
        let mut label = [0; MAX_LABEL_UNITS];
        let mut info = MENUITEMINFOW {
            cbSize: size_of::<MENUITEMINFOW>() as u32,
            fMask: MIIM_FTYPE | MIIM_STATE | MIIM_ID | MIIM_SUBMENU | MIIM_STRING,
            dwTypeData: PWSTR(label.as_mut_ptr()),
            cch: MAX_LABEL_UNITS as u32,
            ..Default::default()
        };
        let by_position = true;
        // SAFETY: the structure is a local that states its own size and the label's.
        unsafe { GetMenuItemInfoW(self.0, position.cast_unsigned(), by_position, &raw mut info) }
            .ok()?;

        let submenu = if info.hSubMenu.is_invalid() {
            None
        } else {
            Some(Self(info.hSubMenu))
        };
        Some(MenuItem {
            label: text_before_nul(&label),
            command: info.wID,
            submenu,
            is_separator: info.fType.contains(MFT_SEPARATOR),
            // This constant has two bits, and either one disables the item.
            is_disabled: info.fState.0 & MFS_DISABLED.0 != 0,
            is_checked: info.fState.contains(MFS_CHECKED),
        })
    }

    /// Says whether this menu bar's program wants a choice by its position and not by its command.
    pub fn notifies_by_position(self) -> bool {
        let size = size_of::<MENUINFO>() as u32;
        let mut info = MENUINFO { cbSize: size, fMask: MIM_STYLE, ..Default::default() };
        // SAFETY: the call takes any handle, and the structure is a local that states its size.
        let outcome = unsafe { GetMenuInfo(self.0, &raw mut info) };
        outcome.is_ok() && info.dwStyle.contains(MNS_NOTIFYBYPOS)
    }

    /// Sends `window` a notice about this menu, and says whether it answered within `timeout`.
    pub fn send_notice(self, window: Window, notice: MenuNotice, timeout: Duration) -> bool {
        let (message, position) = match notice {
            MenuNotice::BarOpening => (WM_INITMENU, 0),
            MenuNotice::SubmenuOpening { position } => (WM_INITMENUPOPUP, position),
            MenuNotice::SubmenuClosed => (WM_UNINITMENUPOPUP, 0),
        };
        let Self(handle) = self;
        // SAFETY: the arguments are a menu handle and a number.
        unsafe { window.send(message, handle.0 as usize, position as isize, timeout) }
    }

    /// Tells `window` that the item at `position` in this menu was chosen.
    pub fn post_choice(self, window: Window, position: i32) -> Result<()> {
        let Self(handle) = self;
        // SAFETY: the arguments are a number and a menu handle.
        unsafe { window.post(WM_MENUCOMMAND, position as usize, handle.0 as isize) }
    }
}
