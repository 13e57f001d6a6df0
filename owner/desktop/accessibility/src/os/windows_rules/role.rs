//! UI Automation's control types, as portable roles.

pub const TITLE_BAR: i32 = 50037;
const FIRST: i32 = 50000;

/// In the order of their numbers, each with its own name.
const ROLES: [(&str, &str); 41] = [
    ("Button", "button"),
    ("Calendar", "group"),
    ("CheckBox", "checkbox"),
    ("ComboBox", "combobox"),
    ("Edit", "edit"),
    ("Hyperlink", "link"),
    ("Image", "image"),
    ("ListItem", "listitem"),
    ("List", "list"),
    ("Menu", "menu"),
    ("MenuBar", "menubar"),
    ("MenuItem", "menuitem"),
    ("ProgressBar", "progressbar"),
    ("RadioButton", "radiobutton"),
    ("ScrollBar", "scrollbar"),
    ("Slider", "slider"),
    ("Spinner", "spinner"),
    ("StatusBar", "statusbar"),
    ("Tab", "tablist"),
    ("TabItem", "tab"),
    ("Text", "text"),
    ("ToolBar", "toolbar"),
    ("ToolTip", "text"),
    ("Tree", "tree"),
    ("TreeItem", "treeitem"),
    ("Custom", "other"),
    ("Group", "group"),
    ("Thumb", "other"),
    ("DataGrid", "table"),
    ("DataItem", "row"),
    ("Document", "document"),
    ("SplitButton", "button"),
    ("Window", "window"),
    ("Pane", "group"),
    ("Header", "group"),
    ("HeaderItem", "header"),
    ("Table", "table"),
    ("TitleBar", "group"),
    ("Separator", "separator"),
    ("SemanticZoom", "group"),
    ("AppBar", "toolbar"),
];

pub fn of(control_type: i32) -> &'static str {
    let index = control_type
        .checked_sub(FIRST)
        .and_then(|index| usize::try_from(index).ok());
    index
        .and_then(|index| ROLES.get(index))
        .map_or("other", |(_, role)| role)
}

#[cfg(test)]
pub fn control_type(name: &str) -> i32 {
    (FIRST..).zip(ROLES).find(|(_, (known, _))| *known == name).unwrap().0
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_table_follows_the_systems_numbers() {
        let names = ["Edit", "MenuBar", "Text", "Document", "TitleBar", "AppBar"];
        assert_eq!(names.map(control_type), [50004, 50010, 50020, 50030, TITLE_BAR, 50040]);
        assert_eq!([i32::MIN, 0, 50019, 50041].map(of), ["other", "other", "tab", "other"]);
    }
}
