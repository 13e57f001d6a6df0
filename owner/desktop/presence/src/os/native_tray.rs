//! The item in macOS's menu bar and in Windows's notification area.

use std::cell::RefCell;
use std::sync::Arc;

use adom_log::LogError;
use adom_protocol::presence::{Report, Tray, TrayState};
use anyhow::Result;
use tray_icon::menu::{Menu, MenuEvent, MenuItem, PredefinedMenuItem};
use tray_icon::{Icon, TrayIcon, TrayIconBuilder, TrayIconEvent};

use super::on_main_thread;
use crate::icon::IconStyle;
use crate::{icon, menu, reports};

/// The icon's side in pixels, which is twice what each system shows on a plain monitor.
const ICON_SIDE: u32 = if cfg!(target_os = "macos") { 36 } else { 32 };
/// The menu's first line is the status, and the choices start after it.
const FIRST_CHOICE_POSITION: usize = 1;

thread_local! {
    /// The item while it is shown. Only the main thread may use it.
    static SHOWN_ITEM: RefCell<Option<ShownItem>> = const { RefCell::new(None) };
}

/// A handle through which another thread controls the tray item.
#[derive(Default)]
pub struct TrayItem {}

impl TrayItem {
    /// Shows the item, or updates it if it is already shown.
    pub fn show(&mut self, tray: Tray) -> Result<()> {
        on_main_thread(move || {
            SHOWN_ITEM.with_borrow_mut(|shown| {
                let item = match shown {
                    Some(item) => item,
                    None => shown.insert(ShownItem::new()?),
                };
                item.update(&tray)
            })
        })?;
        reports::send_has_tray(true);
        Ok(())
    }

    /// Removes the item, if it is shown.
    pub fn hide(&mut self) -> Result<()> {
        on_main_thread(|| {
            remove();
            Ok(())
        })
    }
}

/// Removes the item, if it is shown. Call it on the main thread.
pub fn remove() {
    SHOWN_ITEM.set(None);
}

struct ShownItem {
    icon: TrayIcon,
    /// The menu is changed in place, since it may be open.
    menu: Menu,
    status_line: MenuItem,
    /// The state that the icon and the menu show, which is `None` before the first update.
    state: Option<TrayState>,
}

impl ShownItem {
    fn new() -> Result<Self> {
        MenuEvent::set_event_handler(Some(Arc::new(report_choice)));
        // Without a handler, clicks on the icon would pile up in a queue for ever.
        TrayIconEvent::set_event_handler(Some(drop));

        let is_enabled = false;
        let shortcut = None;
        let status_line = MenuItem::new("", is_enabled, shortcut);
        let menu = Menu::with_items(&[&status_line])?;
        let icon = TrayIconBuilder::new().with_menu(Box::new(menu.clone())).build()?;
        Ok(Self { icon, menu, status_line, state: None })
    }

    fn update(&mut self, tray: &Tray) -> Result<()> {
        let status = menu::status(tray);
        // In a menu, a single ampersand marks a shortcut.
        self.status_line.set_text(status.replace('&', "&&"));

        let shown_choices = self.state.map(menu::groups);
        if shown_choices != Some(menu::groups(tray.state)) {
            self.replace_choices(tray.state)?;
        }
        if self.state != Some(tray.state) {
            self.replace_icon(tray.state)?;
        }
        self.state = Some(tray.state);

        // Windows's tooltips swallow ampersands, so a full-width one stands in.
        let tooltip = if cfg!(windows) {
            status.replace('&', "＆")
        } else {
            status
        };
        self.icon.set_tooltip(Some(tooltip))?;
        Ok(())
    }

    fn replace_choices(&self, state: TrayState) -> Result<()> {
        // Each removal moves the next item up into the same position.
        for _ in FIRST_CHOICE_POSITION..self.menu.items().len() {
            self.menu.remove_at(FIRST_CHOICE_POSITION);
        }

        let is_enabled = true;
        for group in menu::groups(state) {
            self.menu.append(&PredefinedMenuItem::separator())?;
            for choice in group {
                // `report_choice` reads the choice back from this id.
                let id = serde_json::to_string(choice)?;
                let shortcut = None;
                self.menu.append(&MenuItem::with_id(
                    id,
                    menu::label(*choice),
                    is_enabled,
                    shortcut,
                ))?;
            }
        }
        Ok(())
    }

    fn replace_icon(&self, state: TrayState) -> Result<()> {
        // macOS colours a template icon itself, to suit the menu bar.
        let style = if cfg!(target_os = "macos") {
            IconStyle::Template
        } else {
            IconStyle::Coloured
        };
        let pixels = icon::tray_icon(state, ICON_SIDE, style);
        let picture = Icon::from_rgba(pixels, ICON_SIDE, ICON_SIDE)?;

        #[cfg(target_os = "macos")]
        self.icon.set_icon_templated(Some(picture))?;
        #[cfg(windows)]
        self.icon.set_icon(Some(picture))?;
        Ok(())
    }
}

/// Tells the daemon what the owner chose. A menu item's id is its choice, written as JSON.
fn report_choice(event: MenuEvent) {
    let choice = serde_json::from_str(event.id.as_ref()).or_debug("a menu item is not a choice");
    if let Some(choice) = choice {
        reports::send(&Report::Chose(choice));
    }
}
