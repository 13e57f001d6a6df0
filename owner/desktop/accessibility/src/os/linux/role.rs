//! Translates AT-SPI's role numbers.

use serde::Deserialize;
use zbus::zvariant::Type;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, Type)]
#[zvariant(crate = "zbus::zvariant")]
pub struct Role(u32);

impl Role {
    pub const CHECK_MENU_ITEM: Self = Self(8);
    pub const PASSWORD_TEXT: Self = Self(40);
    pub const RADIO_MENU_ITEM: Self = Self(45);
    pub const TOGGLE_BUTTON: Self = Self(62);
    pub const TOOL_TIP: Self = Self(64);

    /// Its name in [`crate::Node::role`].
    pub fn name(self) -> &'static str {
        match self.0 {
            // frame, internal frame, window
            23 | 28 | 69 => "window",
            // alert, colour chooser, dialog, file chooser, font chooser
            2 | 9 | 16 | 19 | 22 => "dialog",
            // filler, glass, layered and option panes, panel, root and split panes, viewport
            20 | 24 | 30 | 36 | 39 | 46 | 53 | 68 => "group",
            // header, footer, page, section, form, grouping, info bar, title bar, article, landmark
            71 | 72 | 84 | 85 | 87 | 99 | 102 | 104 | 109 | 110 => "group",
            // push button, toggle button, menu button
            43 | 62 | 129 => "button",
            // check box, switch
            7 | 130 => "checkbox",
            44 => "radiobutton",
            // date editor, password text, text, edit bar, entry
            12 | 40 | 61 | 77 | 79 => "edit",
            // accelerator label, label, tool tip, paragraph, caption, heading, static
            1 | 29 | 64 | 73 | 81 | 83 | 116 => "text",
            88 => "link",
            11 => "combobox",
            52 => "spinner",
            // dial, slider
            15 | 51 => "slider",
            48 => "scrollbar",
            // progress bar, level bar
            42 | 103 => "progressbar",
            34 => "menubar",
            // menu, popup menu
            33 | 41 => "menu",
            // check, plain, radio and tear-off items
            8 | 35 | 45 | 59 => "menuitem",
            38 => "tablist",
            37 => "tab",
            // list, list box, description list
            31 | 98 | 121 => "list",
            32 => "listitem",
            // tree, tree table
            65 | 66 => "tree",
            91 => "treeitem",
            55 => "table",
            90 => "row",
            56 => "cell",
            // column and row headers, outside and inside tables
            10 | 47 | 57 | 58 => "header",
            63 => "toolbar",
            54 => "statusbar",
            49 => "scrollarea",
            // HTML container, document frame, and spreadsheet to e-mail documents
            25 | 82 | 92..=96 => "document",
            60 => "terminal",
            // animation, desktop icon, icon, image, image map
            3 | 13 | 26 | 27 | 100 => "image",
            50 => "separator",
            _ => "other",
        }
    }
}
