//! The translation of UI Automation's control types into the portable roles.

use crate::Role;

/// The control type of a window's title bar.
pub const TITLE_BAR: i32 = 50037;
const FIRST_CONTROL_TYPE: i32 = 50000;

/// Each control type's name and role, in the order of their numbers.
const CONTROL_TYPES: [(&str, Role); 41] = [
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

/// Returns the portable role of a control type, which is `Other` for an unknown one.
pub fn of_control_type(control_type: i32) -> Role {
    let offset = i64::from(control_type) - i64::from(FIRST_CONTROL_TYPE);
    let Ok(index) = usize::try_from(offset) else {
        return Role::Other;
    };
    match CONTROL_TYPES.get(index) {
        Some(&(_name, role)) => role,
        None => Role::Other,
    }
}

/// Returns the number of the control type that UI Automation calls `name`.
#[cfg(test)]
pub fn control_type_named(name: &str) -> i32 {
    let index = CONTROL_TYPES.iter().position(|(known, _)| *known == name).unwrap();
    FIRST_CONTROL_TYPE + index as i32
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_table_follows_the_systems_numbers() {
        assert_eq!(control_type_named("Edit"), 50004);
        assert_eq!(control_type_named("MenuBar"), 50010);
        assert_eq!(control_type_named("Text"), 50020);
        assert_eq!(control_type_named("Document"), 50030);
        assert_eq!(control_type_named("TitleBar"), TITLE_BAR);
        assert_eq!(control_type_named("AppBar"), 50040);
        assert_eq!(of_control_type(50019), Role::Tab);
    }

    #[test]
    fn an_unknown_control_type_has_no_particular_role() {
        let just_past_last = 50041;
        for control_type in [i32::MIN, 0, just_past_last] {
            assert_eq!(of_control_type(control_type), Role::Other);
        }
    }
}
