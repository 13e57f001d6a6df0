//! Translates AT-SPI's role numbers.

use serde::Deserialize;
use zbus::zvariant::Type;

use crate::Role;

/// A value of AT-SPI's `AtspiRole` enumeration.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, Type)]
#[zvariant(crate = "zbus::zvariant")]
pub struct AtspiRole(u32);

impl AtspiRole {
    /// A menu item with a check mark.
    pub const CHECK_MENU_ITEM: Self = Self(8);
    /// A field that hides what is typed into it.
    pub const PASSWORD_TEXT: Self = Self(40);
    /// One of several menu items that exclude each other.
    pub const RADIO_MENU_ITEM: Self = Self(45);
    /// A button that stays pressed.
    pub const TOGGLE_BUTTON: Self = Self(62);
    /// A tooltip, which some toolkits list among their windows.
    pub const TOOL_TIP: Self = Self(64);

    /// Returns the nearest portable role.
    ///
    /// Where several numbers share a role, the comment gives AT-SPI's names for them.
    pub fn portable(self) -> Role {
        match self.0 {
            // frame, internal frame, window
            23 | 28 | 69 => Role::Window,
            // alert, colour chooser, dialog, file chooser, font chooser
            2 | 9 | 16 | 19 | 22 => Role::Dialog,
            // filler, glass, layered and option panes, panel, root and split panes, viewport
            20 | 24 | 30 | 36 | 39 | 46 | 53 | 68 => Role::Group,
            // header, footer, page, section, form, grouping, info bar, title bar, article, landmark
            71 | 72 | 84 | 85 | 87 | 99 | 102 | 104 | 109 | 110 => Role::Group,
            // push button, toggle button, menu button
            43 | 62 | 129 => Role::Button,
            // check box, switch
            7 | 130 => Role::CheckBox,
            44 => Role::RadioButton,
            // date editor, password text, text, edit bar, entry
            12 | 40 | 61 | 77 | 79 => Role::Edit,
            // accelerator label, label, tool tip, paragraph, caption, heading, static
            1 | 29 | 64 | 73 | 81 | 83 | 116 => Role::Text,
            88 => Role::Link,
            11 => Role::ComboBox,
            52 => Role::Spinner,
            // dial, slider
            15 | 51 => Role::Slider,
            48 => Role::ScrollBar,
            // progress bar, level bar
            42 | 103 => Role::ProgressBar,
            34 => Role::MenuBar,
            // menu, popup menu
            33 | 41 => Role::Menu,
            // check, plain, radio and tear-off items
            8 | 35 | 45 | 59 => Role::MenuItem,
            38 => Role::TabList,
            37 => Role::Tab,
            // list, list box, description list
            31 | 98 | 121 => Role::List,
            32 => Role::ListItem,
            // tree, tree table
            65 | 66 => Role::Tree,
            91 => Role::TreeItem,
            55 => Role::Table,
            90 => Role::Row,
            56 => Role::Cell,
            // column and row headers, outside and inside tables
            10 | 47 | 57 | 58 => Role::Header,
            63 => Role::ToolBar,
            54 => Role::StatusBar,
            49 => Role::ScrollArea,
            // HTML container, document frame, and spreadsheet to e-mail documents
            25 | 82 | 92..=96 => Role::Document,
            60 => Role::Terminal,
            // animation, desktop icon, icon, image, image map
            3 | 13 | 26 | 27 | 100 => Role::Image,
            50 => Role::Separator,
            _ => Role::Other,
        }
    }
}
