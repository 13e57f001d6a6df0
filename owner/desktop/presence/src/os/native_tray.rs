//! The item in macOS's menu bar and in Windows's notification area.

use std::cell::RefCell;
use std::sync::Arc;

use adom_protocol::presence::{Mood, Report, Tray};
use anyhow::Result;
use tray_icon::menu::{Menu, MenuEvent, MenuItem, PredefinedMenuItem};
use tray_icon::{Icon, TrayIcon, TrayIconBuilder};

use super::on_main_thread;
use crate::{icon, menu, reports};

/// Twice the size at which each system shows it on a plain monitor.
const ICON_SIDE: u32 = if cfg!(target_os = "macos") { 36 } else { 32 };

thread_local! {
    static ITEM: RefCell<Option<Item>> = const { RefCell::new(None) };
}

#[derive(Default)]
pub struct TrayItem {}

impl TrayItem {
    pub fn hide(&mut self) -> Result<()> {
        on_main_thread(|| {
            remove();
            Ok(())
        })
    }

    pub fn show(&mut self, tray: Tray) -> Result<()> {
        on_main_thread(move || {
            ITEM.with_borrow_mut(|item| match item {
                Some(item) => item.change(&tray),
                None => item.insert(Item::new()?).change(&tray),
            })
        })?;
        reports::has_tray(|_| true);
        Ok(())
    }
}

/// Call it on the main thread.
pub fn remove() {
    ITEM.take();
}

struct Item {
    icon: TrayIcon,
    /// Changed in place, since it may be open.
    menu: Menu,
    status: MenuItem,
    mood: Option<Mood>,
}

impl Item {
    fn new() -> Result<Self> {
        MenuEvent::set_event_handler(Some(Arc::new(|event: MenuEvent| {
            if let Ok(choice) = serde_json::from_str(event.id.as_ref()) {
                reports::send(&Report::Chose(choice));
            }
        })));
        // Without a handler these would queue for ever.
        tray_icon::TrayIconEvent::set_event_handler(Some(drop));
        let status = MenuItem::new("", false, None);
        let menu = Menu::with_items(&[&status])?;
        let icon = TrayIconBuilder::new().with_menu(Box::new(menu.clone())).build()?;
        Ok(Self { icon, menu, status, mood: None })
    }

    fn change(&mut self, tray: &Tray) -> Result<()> {
        let status = menu::status(tray);
        // A single ampersand marks a shortcut.
        self.status.set_text(status.replace('&', "&&"));
        if self.mood.map(menu::groups) != Some(menu::groups(tray.mood)) {
            while self.menu.remove_at(1).is_some() {}
            for group in menu::groups(tray.mood) {
                self.menu.append(&PredefinedMenuItem::separator())?;
                for choice in group {
                    let id = serde_json::to_string(choice)?;
                    self.menu
                        .append(&MenuItem::with_id(id, menu::label(*choice), true, None))?;
                }
            }
        }
        if self.mood != Some(tray.mood) {
            let pixels = icon::tray_icon(tray.mood, ICON_SIDE, cfg!(target_os = "macos"));
            let picture = Some(Icon::from_rgba(pixels, ICON_SIDE, ICON_SIDE)?);
            #[cfg(target_os = "macos")]
            self.icon.set_icon_templated(picture)?;
            #[cfg(windows)]
            self.icon.set_icon(picture)?;
        }
        self.mood = Some(tray.mood);
        // Windows's tooltips swallow ampersands.
        let tooltip = if cfg!(windows) {
            status.replace('&', "＆")
        } else {
            status
        };
        Ok(self.icon.set_tooltip(Some(tooltip))?)
    }
}
