//! macOS's roles in our vocabulary.

pub fn translate(role: &str, subrole: &str) -> &'static str {
    match (role, subrole) {
        _ if is_secure(role, subrole) => "edit",
        ("AXWindow", "AXDialog" | "AXSystemDialog") | ("AXSheet" | "AXPopover", _) => "dialog",
        ("AXGroup", "AXApplicationDialog" | "AXApplicationAlertDialog") => "dialog",
        ("AXWindow" | "AXDrawer", _) => "window",
        (_, "AXTabButton") => "tab",
        (_, "AXSortButton") => "header",
        (_, "AXSwitch" | "AXToggle") | ("AXCheckBox", _) => "checkbox",
        (
            "AXButton" | "AXMenuButton" | "AXDisclosureTriangle" | "AXColorWell" | "AXDockItem",
            _,
        ) => "button",
        ("AXRadioButton", _) => "radiobutton",
        ("AXTextField" | "AXTextArea" | "AXDateField" | "AXTimeField", _) => "edit",
        ("AXStaticText" | "AXHeading", _) => "text",
        ("AXLink", _) => "link",
        ("AXComboBox" | "AXPopUpButton", _) => "combobox",
        ("AXIncrementor", _) => "spinner",
        ("AXSlider", _) => "slider",
        ("AXScrollBar", _) => "scrollbar",
        (
            "AXProgressIndicator" | "AXBusyIndicator" | "AXLevelIndicator" | "AXRelevanceIndicator",
            _,
        ) => "progressbar",
        ("AXMenuBar", _) => "menubar",
        ("AXMenu", _) => "menu",
        ("AXMenuItem" | "AXMenuBarItem", _) => "menuitem",
        ("AXTabGroup", _) => "tablist",
        ("AXList" | "AXGrid", _) => "list",
        ("AXOutline" | "AXBrowser", _) => "tree",
        ("AXRow", "AXOutlineRow") => "treeitem",
        ("AXTable", _) => "table",
        ("AXRow", _) => "row",
        ("AXCell", _) => "cell",
        ("AXToolbar", _) => "toolbar",
        ("AXGroup", "AXApplicationStatus") => "statusbar",
        ("AXScrollArea", _) => "scrollarea",
        ("AXWebArea", _) | ("AXGroup", "AXDocument") => "document",
        ("AXImage", _) => "image",
        ("AXSplitter", _) => "separator",
        ("AXGroup" | "AXRadioGroup" | "AXSplitGroup" | "AXLayoutArea" | "AXLayoutItem", _) => {
            "group"
        }
        _ => "other",
    }
}

/// AppKit and the browsers make it a subrole, and a few toolkits the role.
pub fn is_secure(role: &str, subrole: &str) -> bool {
    [role, subrole].contains(&"AXSecureTextField")
}

/// Whether it is a surface of its own, which what lies around it does not cut off.
pub fn floats(role: &str) -> bool {
    matches!(role, "AXWindow" | "AXSheet" | "AXPopover" | "AXDrawer" | "AXMenu" | "AXMenuBar")
}
