//! The tray item, as a StatusNotifierItem.

use adom_protocol::presence::{Mood, Report, Tray};
use anyhow::Result;
use ksni::blocking::{Handle, TrayMethods};
use ksni::menu::StandardItem;
use ksni::{Icon, MenuItem, OfflineReason, ToolTip};

use crate::{APP_NAME, icon, menu, reports};

const ICON_SIDES: [u32; 6] = [16, 22, 24, 32, 48, 64];

#[derive(Default)]
pub struct TrayItem(Option<Handle<Item>>);

impl TrayItem {
    pub fn hide(&mut self) -> Result<()> {
        self.0.take().inspect(|handle| handle.shutdown().wait());
        Ok(())
    }

    pub fn show(&mut self, tray: Tray) -> Result<()> {
        if self
            .0
            .as_ref()
            .and_then(|handle| handle.update(|item| *item = Item::new(&tray)))
            .is_none()
        {
            // At login the panel may start later than we do.
            self.0 = Some(Item::new(&tray).assume_sni_available(true).spawn()?);
            reports::has_tray(|known| known.unwrap_or(true));
        }
        Ok(())
    }
}

struct Item {
    mood: Mood,
    status: String,
    icons: Vec<Icon>,
}

impl Item {
    fn new(tray: &Tray) -> Self {
        let icons = ICON_SIDES.map(|side| {
            let mut data = icon::tray_icon(tray.mood, side, false);
            // Alpha comes first here.
            data.chunks_exact_mut(4).for_each(|pixel| pixel.rotate_right(1));
            Icon { width: side as i32, height: side as i32, data }
        });
        Self { mood: tray.mood, status: menu::status(tray), icons: icons.into() }
    }
}

impl ksni::Tray for Item {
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
        // The description would be read as markup.
        ToolTip { title: self.status.clone(), ..ToolTip::default() }
    }

    fn menu(&self) -> Vec<MenuItem<Self>> {
        // A single underscore marks a shortcut.
        let status = StandardItem {
            label: self.status.replace('_', "__"),
            enabled: false,
            ..Default::default()
        };
        let mut items = vec![status.into()];
        for group in menu::groups(self.mood) {
            items.push(MenuItem::Separator);
            items.extend(group.iter().map(|&choice| {
                let activate = Box::new(move |_: &mut Self| reports::send(&Report::Chose(choice)));
                StandardItem { label: menu::label(choice).into(), activate, ..Default::default() }
                    .into()
            }));
        }
        items
    }

    fn watcher_online(&self) {
        reports::has_tray(|_| true);
    }

    fn watcher_offline(&self, _: OfflineReason) -> bool {
        reports::has_tray(|_| false);
        true
    }
}
