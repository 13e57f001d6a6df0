//! UI Automation's control types, as portable roles.

use crate::Role;

pub const TITLE_BAR: i32 = 50037;
const FIRST: i32 = 50000;

/// In the order of their numbers, each with its own name.
const ROLES: [(&str, Role); 41] = [
    ("Button", Role::Button),
    ("Calendar", Role::Group),
    ("CheckBox", Role::CheckBox),
    ("ComboBox", Role::ComboBox),
    ("Edit", Role::Edit),
    ("Hyperlink", Role::Link),
    ("Image", Role::Image),
    ("ListItem", Role::ListItem),
    ("List", Role::List),
    ("Menu", Role::Menu),
    ("MenuBar", Role::MenuBar),
    ("MenuItem", Role::MenuItem),
    ("ProgressBar", Role::ProgressBar),
    ("RadioButton", Role::RadioButton),
    ("ScrollBar", Role::ScrollBar),
    ("Slider", Role::Slider),
    ("Spinner", Role::Spinner),
    ("StatusBar", Role::StatusBar),
    ("Tab", Role::TabList),
    ("TabItem", Role::Tab),
    ("Text", Role::Text),
    ("ToolBar", Role::ToolBar),
    ("ToolTip", Role::Text),
    ("Tree", Role::Tree),
    ("TreeItem", Role::TreeItem),
    ("Custom", Role::Other),
    ("Group", Role::Group),
    ("Thumb", Role::Other),
    ("DataGrid", Role::Table),
    ("DataItem", Role::Row),
    ("Document", Role::Document),
    ("SplitButton", Role::Button),
    ("Window", Role::Window),
    ("Pane", Role::Group),
    ("Header", Role::Group),
    ("HeaderItem", Role::Header),
    ("Table", Role::Table),
    ("TitleBar", Role::Group),
    ("Separator", Role::Separator),
    ("SemanticZoom", Role::Group),
    ("AppBar", Role::ToolBar),
];

pub fn of(control_type: i32) -> Role {
    let index = control_type
        .checked_sub(FIRST)
        .and_then(|index| usize::try_from(index).ok());
    index
        .and_then(|index| ROLES.get(index))
        .map_or(Role::Other, |(_, role)| *role)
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
        assert_eq!(
            [i32::MIN, 0, 50019, 50041].map(of),
            [Role::Other, Role::Other, Role::Tab, Role::Other]
        );
    }
}
