//! The kinds of control that every toolkit's own roles are translated into.

use std::fmt;

use serde::{Deserialize, Serialize, Serializer};

/// The kind of a control in a window or a web page.
///
/// It is printed and serialized as its [name](Self::name). An unknown name, such as one from a
/// newer daemon, is read as [`Role::Other`].
#[derive(Debug, Default, Clone, Copy, PartialEq, Eq, Hash, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    /// A top-level window.
    Window,
    /// A dialog, an alert or a sheet.
    Dialog,
    /// A container that only holds other controls.
    Group,
    /// A push button, a toggle button or a button that opens a menu.
    Button,
    /// A check box or a switch.
    CheckBox,
    /// One of several options that exclude each other.
    RadioButton,
    /// A text field, of one line or several.
    Edit,
    /// A label or other text that cannot be edited.
    Text,
    /// A hyperlink.
    Link,
    /// A field with a drop-down list of choices.
    ComboBox,
    /// A number field with step buttons.
    Spinner,
    /// A slider or a dial.
    Slider,
    /// A horizontal or vertical scroll bar.
    ScrollBar,
    /// A progress bar or a level meter.
    ProgressBar,
    /// The row of a window's menus.
    MenuBar,
    /// A menu or a submenu.
    Menu,
    /// An entry of a menu.
    MenuItem,
    /// A row of tabs.
    TabList,
    /// One tab of a tab list.
    Tab,
    /// A list of items.
    List,
    /// An entry of a list or of a combo box.
    ListItem,
    /// A list whose items can hold further items.
    Tree,
    /// An entry of a tree.
    TreeItem,
    /// A grid of rows and columns.
    Table,
    /// A row of a table.
    Row,
    /// A cell of a table.
    Cell,
    /// The title of a table's row or column.
    Header,
    /// A strip of buttons and other small controls.
    ToolBar,
    /// The strip of status messages at a window's edge.
    StatusBar,
    /// A view that shows part of something larger.
    ScrollArea,
    /// A web page or another document.
    Document,
    /// A terminal emulator's screen.
    Terminal,
    /// A picture or an icon.
    Image,
    /// A dividing line or a splitter.
    Separator,
    /// An urgent message on a web page.
    Alert,
    /// The masthead of a web page.
    Banner,
    /// A form on a web page.
    Form,
    /// The title of a section of a web page.
    Heading,
    /// The main content of a web page.
    Main,
    /// A web page's group of navigation links.
    Navigation,
    /// Anything that has no role of its own here.
    #[default]
    #[serde(other)]
    Other,
}

impl Role {
    /// Returns the lowercase word that agents read in snapshots and write in selectors.
    pub fn name(self) -> &'static str {
        match self {
            Self::Window => "window",
            Self::Dialog => "dialog",
            Self::Group => "group",
            Self::Button => "button",
            Self::CheckBox => "checkbox",
            Self::RadioButton => "radiobutton",
            Self::Edit => "edit",
            Self::Text => "text",
            Self::Link => "link",
            Self::ComboBox => "combobox",
            Self::Spinner => "spinner",
            Self::Slider => "slider",
            Self::ScrollBar => "scrollbar",
            Self::ProgressBar => "progressbar",
            Self::MenuBar => "menubar",
            Self::Menu => "menu",
            Self::MenuItem => "menuitem",
            Self::TabList => "tablist",
            Self::Tab => "tab",
            Self::List => "list",
            Self::ListItem => "listitem",
            Self::Tree => "tree",
            Self::TreeItem => "treeitem",
            Self::Table => "table",
            Self::Row => "row",
            Self::Cell => "cell",
            Self::Header => "header",
            Self::ToolBar => "toolbar",
            Self::StatusBar => "statusbar",
            Self::ScrollArea => "scrollarea",
            Self::Document => "document",
            Self::Terminal => "terminal",
            Self::Image => "image",
            Self::Separator => "separator",
            Self::Alert => "alert",
            Self::Banner => "banner",
            Self::Form => "form",
            Self::Heading => "heading",
            Self::Main => "main",
            Self::Navigation => "navigation",
            Self::Other => "other",
        }
    }

    /// Returns whether `name` is this role's name, in any letter case.
    pub fn has_name(self, name: &str) -> bool {
        name.eq_ignore_ascii_case(self.name())
    }

    /// Returns whether this is a window or a dialog.
    pub fn is_top_level(self) -> bool {
        matches!(self, Self::Window | Self::Dialog)
    }

    /// Returns whether such a control always has a checked state.
    pub fn is_checkable(self) -> bool {
        matches!(self, Self::CheckBox | Self::RadioButton)
    }

    /// Returns whether such a control is a field whose text is reported as its value.
    pub fn is_field(self) -> bool {
        matches!(self, Self::Edit | Self::Spinner | Self::ComboBox | Self::Terminal)
    }

    /// Returns whether such a control can hold text that is too long for a snapshot.
    pub fn holds_long_text(self) -> bool {
        matches!(self, Self::Edit | Self::Document | Self::Terminal)
    }

    /// Returns whether such a control is part of the layout and has no content.
    pub fn is_decoration(self) -> bool {
        matches!(self, Self::Separator | Self::ScrollBar)
    }

    /// Returns whether such a control tells a reader nothing unless it has a name or a state.
    pub fn is_wrapper(self) -> bool {
        matches!(
            self,
            Self::Group
                | Self::Other
                | Self::Image
                | Self::Text
                | Self::ScrollArea
                | Self::Cell
                | Self::Row
                | Self::Header
                | Self::ToolBar
        )
    }

    /// Returns whether such a control is often only a label, which repeats the name of a button or
    /// another control that can be operated.
    pub fn is_passive(self) -> bool {
        matches!(self, Self::Text | Self::Group | Self::Image | Self::Other | Self::TabList)
    }
}

impl fmt::Display for Role {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.name())
    }
}

impl Serialize for Role {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{from_value, json};

    use super::*;

    #[test]
    fn a_role_is_read_as_it_was_written() {
        for role in [Role::Button, Role::CheckBox, Role::RadioButton, Role::ProgressBar] {
            assert_eq!(from_value::<Role>(json!(role)).unwrap(), role);
        }
    }

    #[test]
    fn an_unknown_role_is_read_as_other() {
        assert_eq!(from_value::<Role>(json!("carousel")).unwrap(), Role::Other);
    }
}
