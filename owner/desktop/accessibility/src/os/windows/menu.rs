//! Classic menus, which are read and chosen from without opening them.
//!
//! A classic menu is one of Win32's own, rather than one that a toolkit draws. Each item that can
//! be chosen has a command, which is the number that its application gets for it. The call's host
//! is the window that has the menu bar.

use adom_windows::menu::{Menu, MenuNotice};

use super::call::Call;
use super::errors::not_posted;
use super::window;
use super::worker::RESPONSE_TIMEOUT;
use crate::Result;
use crate::os::failures::{gone, hung, unsupported};
use crate::os::windows_rules::address::{MenuPath, Part};
use crate::os::windows_rules::menu::MenuItem;
use crate::os::windows_rules::walk::{Found, Visit};

/// The menu bar or a submenu, with the way to it.
pub struct OpenableMenu {
    menu: Menu,
    /// The position of the item that leads to it, at each level below the bar.
    positions: Vec<i32>,
    /// Whether the item that leads to it is enabled, and each item above that one.
    is_enabled: bool,
}

/// The bar itself, or an item of a menu.
struct Entry {
    item: MenuItem,
    path: MenuPath,
    /// The menu that holds the item. The bar is in none.
    parent: Option<Menu>,
    submenu: Option<Menu>,
}

/// Reads the bar or the item at `path`.
pub fn read(call: &Call, path: &MenuPath) -> Result<Found<OpenableMenu>> {
    Ok(find(call, path)?.into_found(call))
}

/// Passes each item of a menu to `visit`, until that says to stop.
pub fn list_items(call: &Call, menu: &OpenableMenu, visit: Visit<OpenableMenu>) -> Result<()> {
    while_prepared(call, menu, || {
        for position in 0..menu.menu.item_count() {
            let Some(entry) = menu.entry_at(position) else { continue };
            let flow = visit(entry.into_found(call));
            if flow.is_break() {
                break;
            }
        }
    })
}

/// Tells the application that the item at `path` was chosen.
pub fn choose(call: &Call, path: &MenuPath) -> Result<()> {
    window::require_no_dialog(call.host)?;
    let Entry { item, parent, .. } = find(call, path)?;
    let is_command = !item.has_submenu && !item.is_separator;
    // The bar itself has neither a parent nor a position.
    let (parent, position) = match parent.zip(path.positions.last()) {
        Some((parent, &position)) if is_command => (parent, position),
        _ => return Err(unsupported("that is not a command; choose one of the menu's items")),
    };
    if !item.is_enabled {
        return Err(unsupported("the menu item is disabled"));
    }

    let window = window::of_host(call.host);
    // An application can ask to be told the chosen item's position instead of its command.
    let wants_position = Menu::bar_of(window).is_some_and(Menu::notifies_by_position);
    call.progress.begin_action()?;
    let posted = if wants_position {
        parent.post_choice(window, position)
    } else {
        window.post_command(path.command.cast_unsigned())
    };
    posted.map_err(not_posted)
}

fn find(call: &Call, path: &MenuPath) -> Result<Entry> {
    let bar = Menu::bar_of(window::of_host(call.host)).ok_or_else(gone)?;
    let mut entry = Entry {
        item: MenuItem { has_submenu: true, is_enabled: true, ..MenuItem::default() },
        path: MenuPath::default(),
        parent: None,
        submenu: Some(bar),
    };

    for &position in &path.positions {
        let menu = entry.openable_menu().ok_or_else(gone)?;
        let item = while_prepared(call, &menu, || menu.entry_at(position))?;
        entry = item.ok_or_else(gone)?;
    }
    // Another item may have taken the place of the one that was meant.
    if entry.path.command != path.command {
        return Err(gone());
    }
    Ok(entry)
}

/// Runs `read` while the application believes that the menu is opening.
///
/// An application fills in a menu, and enables its items, only when it is told of the opening.
fn while_prepared<T>(call: &Call, menu: &OpenableMenu, read: impl FnOnce() -> T) -> Result<T> {
    let Some(&position) = menu.positions.last() else {
        // No item leads to this menu, so it is the bar.
        notify(call, menu.menu, MenuNotice::BarOpening)?;
        return Ok(read());
    };
    notify(call, menu.menu, MenuNotice::SubmenuOpening { position })?;
    let content = read();
    notify(call, menu.menu, MenuNotice::SubmenuClosed)?;
    Ok(content)
}

fn notify(call: &Call, menu: Menu, notice: MenuNotice) -> Result<()> {
    let has_answered = menu.send_notice(window::of_host(call.host), notice, RESPONSE_TIMEOUT);
    window::require_open(call.host)?;
    if !has_answered {
        return Err(hung());
    }
    call.progress.note_answer()
}

impl OpenableMenu {
    fn entry_at(&self, position: i32) -> Option<Entry> {
        let native = self.menu.item(position)?;
        let item = MenuItem {
            label: native.label,
            has_submenu: native.submenu.is_some(),
            is_separator: native.is_separator,
            is_enabled: self.is_enabled && !native.is_disabled,
            is_checked: native.is_checked,
        };

        let mut positions = self.positions.clone();
        positions.push(position);
        // An item that opens a submenu has no command, which a path writes as 0.
        let command = if item.has_submenu {
            0
        } else {
            native.command.cast_signed()
        };
        let path = MenuPath { positions, command };
        Some(Entry { item, path, parent: Some(self.menu), submenu: native.submenu })
    }
}

impl Entry {
    fn openable_menu(&self) -> Option<OpenableMenu> {
        Some(OpenableMenu {
            menu: self.submenu?,
            positions: self.path.positions.clone(),
            is_enabled: self.item.is_enabled,
        })
    }

    fn into_found(self, call: &Call) -> Found<OpenableMenu> {
        let container = self.openable_menu();
        let depth = self.path.positions.len();
        let id = call.host.id(Part::Menu(self.path));
        Found { node: self.item.to_node(id, depth), container }
    }
}
