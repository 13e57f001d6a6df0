//! The translation of macOS's roles into the portable ones.

use crate::Role;

/// Returns the portable role for a role and a subrole. The first arm that matches wins.
pub fn translate(role: &str, subrole: &str) -> Role {
    match (role, subrole) {
        _ if is_password(role, subrole) => Role::Edit,
        ("AXWindow", "AXDialog" | "AXSystemDialog") | ("AXSheet" | "AXPopover", _) => Role::Dialog,
        ("AXGroup", "AXApplicationDialog" | "AXApplicationAlertDialog") => Role::Dialog,
        ("AXWindow" | "AXDrawer", _) => Role::Window,
        (_, "AXTabButton") => Role::Tab,
        (_, "AXSortButton") => Role::Header,
        (_, "AXSwitch" | "AXToggle") | ("AXCheckBox", _) => Role::CheckBox,
        (
            "AXButton" | "AXMenuButton" | "AXDisclosureTriangle" | "AXColorWell" | "AXDockItem",
            _,
        ) => Role::Button,
        ("AXRadioButton", _) => Role::RadioButton,
        ("AXTextField" | "AXTextArea" | "AXDateField" | "AXTimeField", _) => Role::Edit,
        ("AXStaticText" | "AXHeading", _) => Role::Text,
        ("AXLink", _) => Role::Link,
        ("AXComboBox" | "AXPopUpButton", _) => Role::ComboBox,
        ("AXIncrementor", _) => Role::Spinner,
        ("AXSlider", _) => Role::Slider,
        ("AXScrollBar", _) => Role::ScrollBar,
        (
            "AXProgressIndicator" | "AXBusyIndicator" | "AXLevelIndicator" | "AXRelevanceIndicator",
            _,
        ) => Role::ProgressBar,
        ("AXMenuBar", _) => Role::MenuBar,
        ("AXMenu", _) => Role::Menu,
        ("AXMenuItem" | "AXMenuBarItem", _) => Role::MenuItem,
        ("AXTabGroup", _) => Role::TabList,
        ("AXList" | "AXGrid", _) => Role::List,
        ("AXOutline" | "AXBrowser", _) => Role::Tree,
        ("AXRow", "AXOutlineRow") => Role::TreeItem,
        ("AXTable", _) => Role::Table,
        ("AXRow", _) => Role::Row,
        ("AXCell", _) => Role::Cell,
        ("AXToolbar", _) => Role::ToolBar,
        ("AXGroup", "AXApplicationStatus") => Role::StatusBar,
        ("AXScrollArea", _) => Role::ScrollArea,
        ("AXWebArea", _) | ("AXGroup", "AXDocument") => Role::Document,
        ("AXImage", _) => Role::Image,
        ("AXSplitter", _) => Role::Separator,
        ("AXGroup" | "AXRadioGroup" | "AXSplitGroup" | "AXLayoutArea" | "AXLayoutItem", _) => {
            Role::Group
        }
        _ => Role::Other,
    }
}

/// Says whether this is a password field. Most toolkits say so in the subrole, a few in the role.
pub fn is_password(role: &str, subrole: &str) -> bool {
    [role, subrole].contains(&"AXSecureTextField")
}

/// Says whether a control is drawn apart, so that the containers around it do not clip it.
pub fn is_floating(role: &str) -> bool {
    matches!(role, "AXWindow" | "AXSheet" | "AXPopover" | "AXDrawer" | "AXMenu" | "AXMenuBar")
}
