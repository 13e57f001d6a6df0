//! Classic menus, read and chosen from without opening them.

use windows::Win32::UI::WindowsAndMessaging::*;
use windows::core::PWSTR;

use super::errors::{gone, hung};
use super::tree::Parent;
use super::worker::PATIENCE;
use super::{Call, window};
use crate::os::windows_rules::address::Part;
use crate::os::windows_rules::control::unsupported;
use crate::os::windows_rules::menu::Item;
use crate::os::windows_rules::walk::Visit;
use crate::{Node, Result};

const MAX_LABEL: usize = 512;

#[derive(Clone)]
pub struct Menu {
    handle: HMENU,
    path: Vec<i32>,
    is_enabled: bool,
}

/// The bar itself, or a line of a menu.
struct Entry {
    item: Item,
    path: Vec<i32>,
    /// 0 for a submenu.
    command: i32,
    holder: HMENU,
    submenu: HMENU,
}

pub fn start(call: &Call, path: &[i32], command: i32) -> Result<(Node, Option<Parent>)> {
    Ok(find(call, path, command)?.into_node(call))
}

pub fn items(call: &Call, menu: &Menu, visit: Visit<Parent>) -> Result<()> {
    while_prepared(call, menu, || {
        // SAFETY: takes any handle.
        let count = unsafe { GetMenuItemCount(Some(menu.handle)) };
        let mut nodes = (0..count)
            .filter_map(|position| entry(menu, position))
            .map(|entry| entry.into_node(call));
        _ = nodes.try_for_each(|(node, inside)| visit(node, inside));
    })
}

pub fn choose(call: &Call, path: &[i32], command: i32) -> Result<()> {
    window::require_no_dialog(call.host)?;
    let Entry { item, holder, .. } = find(call, path, command)?;
    let (Some(&position), false) = (path.last(), item.has_submenu || item.is_separator) else {
        return Err(unsupported("that is not a command; choose one of the menu's items"));
    };
    if !item.is_enabled {
        return Err(unsupported("the menu item is disabled"));
    }
    let window = window::raw(call.host.window);
    let mut bar = MENUINFO {
        cbSize: size_of::<MENUINFO>() as u32,
        fMask: MIM_STYLE,
        ..Default::default()
    };
    // SAFETY: takes any handle, and a local that states its size.
    _ = unsafe { GetMenuInfo(GetMenu(window), &raw mut bar) };
    call.progress.begin_action(false)?;
    if bar.dwStyle.contains(MNS_NOTIFYBYPOS) {
        window::post(window, WM_MENUCOMMAND, position as usize, holder.0 as isize)
    } else {
        window::post(window, WM_COMMAND, command.cast_unsigned() as usize, 0)
    }
}

fn find(call: &Call, path: &[i32], command: i32) -> Result<Entry> {
    // SAFETY: takes any handles.
    let bar = Some(unsafe { GetMenu(window::raw(call.host.window)) })
        .filter(|&bar| unsafe { IsMenu(bar) }.as_bool());
    let item = Item { has_submenu: true, is_enabled: true, ..Item::default() };
    let mut found = Entry {
        item,
        path: Vec::new(),
        command: 0,
        holder: HMENU::default(),
        submenu: bar.ok_or_else(gone)?,
    };
    for &position in path {
        let menu = found.menu().ok_or_else(gone)?;
        found = while_prepared(call, &menu, || entry(&menu, position))?.ok_or_else(gone)?;
    }
    Some(found).filter(|found| found.command == command).ok_or_else(gone)
}

/// Applications fill in a menu, and enable its items, only when told that it is about to open.
fn while_prepared<T>(call: &Call, menu: &Menu, read: impl FnOnce() -> T) -> Result<T> {
    let tell = |message, position: i32| {
        let is_answered =
            window::send(call.host, message, menu.handle.0 as usize, position as isize, PATIENCE);
        window::require_existing(call.host)?;
        if is_answered {
            call.progress.note_answer()
        } else {
            Err(hung())
        }
    };
    let Some(&position) = menu.path.last() else { return tell(WM_INITMENU, 0).map(|()| read()) };
    tell(WM_INITMENUPOPUP, position)?;
    let content = read();
    tell(WM_UNINITMENUPOPUP, 0).map(|()| content)
}

fn entry(menu: &Menu, position: i32) -> Option<Entry> {
    let mut label = [0; MAX_LABEL];
    let mut info = MENUITEMINFOW {
        cbSize: size_of::<MENUITEMINFOW>() as u32,
        fMask: MIIM_FTYPE | MIIM_STATE | MIIM_ID | MIIM_SUBMENU | MIIM_STRING,
        dwTypeData: PWSTR(label.as_mut_ptr()),
        cch: MAX_LABEL as u32,
        ..Default::default()
    };
    // SAFETY: the structure is a local that states its own size and the label's.
    unsafe { GetMenuItemInfoW(menu.handle, position.cast_unsigned(), true, &raw mut info) }.ok()?;
    let item = Item {
        label: String::from_utf16_lossy(label.split(|&unit| unit == 0).next()?),
        has_submenu: !info.hSubMenu.is_invalid(),
        is_separator: info.fType.contains(MFT_SEPARATOR),
        is_enabled: menu.is_enabled && info.fState.0 & MFS_DISABLED.0 == 0,
        is_checked: info.fState.contains(MFS_CHECKED),
    };
    let command = if item.has_submenu { 0 } else { info.wID.cast_signed() };
    let path = [&menu.path[..], &[position]].concat();
    Some(Entry { item, path, command, holder: menu.handle, submenu: info.hSubMenu })
}

impl Entry {
    fn menu(&self) -> Option<Menu> {
        let Item { has_submenu, is_enabled, .. } = self.item;
        has_submenu.then(|| Menu { handle: self.submenu, path: self.path.clone(), is_enabled })
    }

    fn into_node(self, call: &Call) -> (Node, Option<Parent>) {
        let (inside, depth) = (self.menu().map(Parent::Menu), self.path.len());
        (
            self.item
                .node(call.host.id(Part::Menu { path: self.path, command: self.command }), depth),
            inside,
        )
    }
}
