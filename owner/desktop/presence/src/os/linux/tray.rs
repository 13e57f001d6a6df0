//! Shows the tray item as a StatusNotifierItem, which a panel finds on the session bus.
//!
//! The *watcher* is the service on that bus through which a panel learns of items. While there is
//! none, nothing shows this item.

use adom_protocol::presence::{MenuChoice, Report, Tray, TrayState};
use anyhow::Result;
use ksni::blocking::{Handle, TrayMethods};
use ksni::menu::StandardItem;
use ksni::{Icon, MenuItem, OfflineReason, ToolTip};

use crate::app::APP_NAME;
use crate::icon::IconStyle;
use crate::paint::BYTES_PER_PIXEL;
use crate::{icon, menu, reports};

/// The sizes of icon, in pixels, from which a panel picks.
const ICON_SIDES: [u32; 6] = [16, 22, 24, 32, 48, 64];

/// The tray item, which starts out hidden.
#[derive(Default)]
pub struct TrayItem {
    /// The running D-Bus service, or `None` while the item is hidden.
    service: Option<Handle<Item>>,
}

impl TrayItem {
    /// Shows the item in this state, starting its service if that is not running.
    pub fn show(&mut self, tray: Tray) -> Result<()> {
        if let Some(service) = &self.service {
            let updated = service.update(|item| *item = Item::new(&tray));
            // An update fails only if the service has stopped, and then a new one is started.
            if updated.is_some() {
                return Ok(());
            }
        }

        // At login the panel may start later than this process does, so its absence is no error.
        let service = Item::new(&tray).assume_sni_available(true).spawn()?;
        self.service = Some(service);
        // This tells the daemon that there is a tray, unless `watcher_offline` has already told it
        // that there is none.
        reports::send_has_tray_if_unreported();
        Ok(())
    }

    /// Takes the item out of the tray, and returns once its service has stopped.
    pub fn hide(&mut self) -> Result<()> {
        if let Some(service) = self.service.take() {
            service.shutdown().wait();
        }
        Ok(())
    }
}

/// What the service tells a panel about the item.
struct Item {
    state: TrayState,
    status: String,
    icons: Vec<Icon>,
}

impl Item {
    fn new(tray: &Tray) -> Self {
        let icons = ICON_SIDES.iter().map(|&side| argb_icon(tray.state, side)).collect();
        Self { state: tray.state, status: menu::status(tray), icons }
    }
}

impl ksni::Tray for Item {
    // A left click opens the menu.
    const MENU_ON_ACTIVATE: bool = true;

    fn id(&self) -> String {
        "adom-bridge".into()
    }

    fn title(&self) -> String {
        APP_NAME.into()
    }

    fn icon_pixmap(&self) -> Vec<Icon> {
        self.icons.clone()
    }

    fn tool_tip(&self) -> ToolTip {
        // The status goes in the title, because a description would be read as markup.
        ToolTip { title: self.status.clone(), ..ToolTip::default() }
    }

    fn menu(&self) -> Vec<MenuItem<Self>> {
        let mut items = vec![status_item(&self.status)];
        for group in menu::groups(self.state) {
            items.push(MenuItem::Separator);
            items.extend(group.iter().copied().map(choice_item));
        }
        items
    }

    fn watcher_online(&self) {
        reports::send_has_tray(true);
    }

    /// Returns true, so that the service keeps running until a panel comes back.
    fn watcher_offline(&self, _: OfflineReason) -> bool {
        reports::send_has_tray(false);
        true
    }
}

/// Returns a state's icon with alpha first in each pixel, as the protocol wants it.
fn argb_icon(state: TrayState, side: u32) -> Icon {
    let mut data = icon::tray_icon(state, side, IconStyle::Coloured);
    for pixel in data.chunks_exact_mut(BYTES_PER_PIXEL) {
        pixel.rotate_right(1);
    }
    Icon { width: side as i32, height: side as i32, data }
}

fn status_item(status: &str) -> MenuItem<Item> {
    // A single underscore would mark a keyboard shortcut.
    let label = status.replace('_', "__");
    StandardItem { label, enabled: false, ..Default::default() }.into()
}

fn choice_item(choice: MenuChoice) -> MenuItem<Item> {
    let label = menu::label(choice).into();
    let activate = Box::new(move |_: &mut Item| reports::send(&Report::Chose(choice)));
    StandardItem { label, activate, ..Default::default() }.into()
}
