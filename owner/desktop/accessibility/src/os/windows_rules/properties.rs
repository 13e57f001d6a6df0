//! What UI Automation says of an element, and its translation into a portable node.
//!
//! A pattern is one of UI Automation's interfaces for operating a control, such as Invoke or
//! Toggle. A class is the name of a kind of window, and a classic control is one of Win32's own.

use super::address::Axis;
use super::role;
use crate::{Checked, Node, NodeId, Range, Rect, Role};

/// The class that Windows gives its standard dialogs.
const DIALOG_CLASS: &str = "#32770";
const TERMINAL_CLASSES: [&str; 2] = ["TermControl", "WPFTermControl"];
/// Windows Forms wraps a classic control in a class such as `WindowsForms10.BUTTON.app.0.1`.
const WINDOWS_FORMS_PREFIX: &str = "WindowsForms10.";
/// The thickness, in pixels, of the scroll bars that this module makes up.
const SCROLL_BAR_THICKNESS: u32 = 1;
const MAX_PERCENT: f64 = 100.0;

/// Whether a control's value, which is a text, can be changed.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ValueAccess {
    ReadOnly,
    Writable,
}

/// Whether a control shows its content. The numbers are UI Automation's.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct ExpandState(pub i32);

impl ExpandState {
    pub const COLLAPSED: Self = Self(0);
    const EXPANDED: Self = Self(1);
    const PARTLY_EXPANDED: Self = Self(2);
}

/// How far a view is scrolled, from 0 to 100. It is negative along an axis that does not scroll.
#[derive(Debug, Clone, Copy)]
pub struct ScrollPercent {
    pub horizontal: f64,
    pub vertical: f64,
}

/// Everything that is read of every element. Its text is no part of this.
#[derive(Debug, Clone, Default)]
pub struct Properties {
    pub control_type: i32,
    /// The numbers that identify the element while it exists. Some elements have none.
    pub runtime_id: Vec<i32>,
    pub name: String,
    pub help: String,
    pub class: String,
    /// The element's handle, if the system sees it as a window. Every classic control is a window.
    pub window: Option<u32>,
    pub rect: Option<Rect>,
    pub is_offscreen: bool,
    pub is_enabled: bool,
    pub is_focused: bool,
    pub is_password: bool,
    pub is_modal: bool,
    pub is_cell: bool,
    pub has_invoke: bool,
    pub has_default_action: bool,
    /// Whether it holds a document, which the text pattern reads.
    pub has_text: bool,
    // Each of the rest is `None` if the element lacks the pattern that it belongs to.
    pub value_access: Option<ValueAccess>,
    pub toggle_state: Option<Checked>,
    pub expand_state: Option<ExpandState>,
    pub is_selected: Option<bool>,
    pub range: Option<Range>,
    pub scroll_percent: Option<ScrollPercent>,
}

impl Properties {
    /// Returns the role of the control type, refined by the element's class and patterns.
    pub fn role(&self) -> Role {
        if TERMINAL_CLASSES.contains(&self.class.as_str()) {
            return Role::Terminal;
        }
        match role::of_control_type(self.control_type) {
            Role::Window if self.is_modal || self.class == DIALOG_CLASS => Role::Dialog,
            Role::Document if self.is_writable() => Role::Edit,
            Role::Row | Role::Other if self.is_cell => Role::Cell,
            Role::Group if self.scrolls() => Role::ScrollArea,
            role => role,
        }
    }

    pub fn is_writable(&self) -> bool {
        self.value_access == Some(ValueAccess::Writable)
    }

    /// Says whether it shows its content, or returns `None` if it has none to show, like a leaf.
    pub fn is_expanded(&self) -> Option<bool> {
        match self.expand_state? {
            ExpandState::COLLAPSED => Some(false),
            ExpandState::EXPANDED | ExpandState::PARTLY_EXPANDED => Some(true),
            _ => None,
        }
    }

    /// Says whether this is the system's classic control of that class, bare or in Windows Forms.
    pub fn is_classic(&self, class: &str) -> bool {
        let unwrapped = self.class.strip_prefix(WINDOWS_FORMS_PREFIX).unwrap_or(&self.class);
        let own_class = unwrapped.split('.').next().unwrap_or_default();
        own_class.eq_ignore_ascii_case(class)
    }

    /// Says whether the start of the element's text belongs in [`Node::value`].
    pub fn shows_value(&self) -> bool {
        if self.is_password {
            return false;
        }
        match self.role() {
            Role::Edit | Role::ComboBox | Role::Spinner | Role::Terminal => true,
            Role::Cell => self.value_access.is_some(),
            _ => false,
        }
    }

    /// Says whether the element's text is best read from its value.
    pub fn is_value_its_text(&self) -> bool {
        if self.value_access.is_none() {
            return false;
        }
        // A field's value is exact, whereas the text pattern may give the field's placeholder.
        if self.shows_value() {
            return true;
        }
        // The value of a page or a link is only its address.
        let is_page_or_link = self.has_text || self.role() == Role::Link;
        !is_page_or_link
    }

    /// Says whether a child of this element belongs in the tree.
    pub fn includes_child(&self, child: &Self) -> bool {
        match child.role() {
            // The menu bar inside a title bar holds only the system menu, with items such as "Move"
            // and "Size".
            Role::MenuBar => self.control_type != role::TITLE_BAR,
            // The bars that `scroll_bar_node` makes up take the place of the real ones.
            Role::ScrollBar => !self.scrolls(),
            _ => true,
        }
    }

    /// Describes the element, without its value and its children.
    pub fn to_node(&self, id: NodeId) -> Node {
        let role = self.role();
        let name = if self.name.is_empty() { &self.help } else { &self.name };
        let mut node = Node {
            rect: self.if_on_screen(self.rect),
            showing: !self.is_offscreen,
            enabled: self.is_enabled,
            focused: self.is_focused,
            password: self.is_password,
            invokable: self.click_behavior().is_some(),
            settable: self.is_writable(),
            checked: self.toggle_state,
            expanded: self.is_expanded(),
            selected: self.is_selected,
            // A password field's number could be the password itself.
            range: if self.is_password {
                None
            } else {
                self.range.filter(is_finite)
            },
            ..Node::new(id, role, name.clone())
        };

        // UI Automation calls the chosen radio button "selected", where callers expect "checked".
        if role == Role::RadioButton
            && let Some(is_chosen) = self.is_selected
        {
            let state = if is_chosen { Checked::On } else { Checked::Off };
            node.checked = self.toggle_state.or(Some(state));
            node.selected = None;
        }
        node
    }

    /// Makes up a scroll bar that counts in percent, if the element scrolls along `axis`.
    ///
    /// Browsers and modern toolkits scroll without any real bar that can be set.
    pub fn scroll_bar_node(&self, id: NodeId, axis: Axis) -> Option<Node> {
        let scrolled = self.scroll_percent?;
        let (name, percent) = match axis {
            Axis::Horizontal => ("Horizontal", scrolled.horizontal),
            Axis::Vertical => ("Vertical", scrolled.vertical),
        };
        if !can_scroll(percent) {
            return None;
        }

        let range = Range { value: percent.min(MAX_PERCENT), minimum: 0.0, maximum: MAX_PERCENT };
        Some(Node {
            rect: self.if_on_screen(Some(scroll_bar_rect(self.rect?, axis))),
            showing: !self.is_offscreen,
            range: Some(range),
            ..Node::new(id, Role::ScrollBar, name.into())
        })
    }

    /// Finds the pattern that does what a click on the element would.
    pub fn click_behavior(&self) -> Option<ClickBehavior> {
        let role = self.role();
        let is_selectable = self.is_selected.is_some();
        if role == Role::RadioButton && is_selectable {
            return Some(ClickBehavior::Select);
        }

        // If an item can be both toggled and invoked, a click invokes it.
        let is_item = matches!(
            role,
            Role::ListItem | Role::TreeItem | Role::Row | Role::Cell | Role::MenuItem
        );
        let prefers_invoke = is_item && self.has_invoke;
        // Browsers give a default action to all the text inside anything clickable.
        let is_passive = matches!(role, Role::Text | Role::Edit | Role::Document | Role::Group);

        if self.toggle_state.is_some() && !prefers_invoke {
            Some(ClickBehavior::Toggle)
        } else if self.has_invoke {
            Some(ClickBehavior::Invoke)
        } else if is_selectable && role != Role::MenuItem {
            Some(ClickBehavior::Select)
        } else if self.is_expanded().is_some() {
            Some(ClickBehavior::ToggleExpanded)
        } else if self.has_default_action && !is_passive {
            Some(ClickBehavior::DefaultAction)
        } else {
            None
        }
    }

    fn scrolls(&self) -> bool {
        let Some(percent) = self.scroll_percent else { return false };
        can_scroll(percent.horizontal) || can_scroll(percent.vertical)
    }

    /// Returns `rect` only if the element is on the screen.
    fn if_on_screen(&self, rect: Option<Rect>) -> Option<Rect> {
        if self.is_offscreen { None } else { rect }
    }
}

/// What a click on an element does.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ClickBehavior {
    Select,
    Toggle,
    Invoke,
    ToggleExpanded,
    DefaultAction,
}

fn can_scroll(percent: f64) -> bool {
    percent >= 0.0
}

/// Returns a thin strip along the bottom or the right edge of `area`.
fn scroll_bar_rect(area: Rect, axis: Axis) -> Rect {
    match axis {
        Axis::Horizontal => {
            let height_above_bar = area.h.saturating_sub(SCROLL_BAR_THICKNESS);
            let y = area.y.saturating_add_unsigned(height_above_bar);
            Rect { y, h: SCROLL_BAR_THICKNESS, ..area }
        }
        Axis::Vertical => {
            let width_beside_bar = area.w.saturating_sub(SCROLL_BAR_THICKNESS);
            let x = area.x.saturating_add_unsigned(width_beside_bar);
            Rect { x, w: SCROLL_BAR_THICKNESS, ..area }
        }
    }
}

fn is_finite(range: &Range) -> bool {
    range.value.is_finite() && range.minimum.is_finite() && range.maximum.is_finite()
}

#[cfg(test)]
impl Properties {
    /// Makes an enabled element with no patterns. `control_type` is a name such as `CheckBox`.
    pub fn example(control_type: &str) -> Self {
        Self {
            control_type: role::control_type_named(control_type),
            is_enabled: true,
            rect: Some(Rect { x: -300, y: 20, w: 200, h: 100 }),
            ..Self::default()
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const WRITABLE: Option<ValueAccess> = Some(ValueAccess::Writable);
    const READ_ONLY: Option<ValueAccess> = Some(ValueAccess::ReadOnly);

    fn element(control_type: &str) -> Properties {
        Properties::example(control_type)
    }

    fn any_id() -> NodeId {
        NodeId(String::new())
    }

    fn scrolled_down_by(percent: f64) -> Option<ScrollPercent> {
        // The negative number says that the view does not scroll sideways.
        Some(ScrollPercent { horizontal: -1.0, vertical: percent })
    }

    #[test]
    fn a_password_field_shows_nothing_and_can_be_written() {
        let range = Some(Range { value: 1234.0, minimum: 0.0, maximum: 9999.0 });
        let field =
            Properties { is_password: true, value_access: WRITABLE, range, ..element("Edit") };

        let node = field.to_node(any_id());

        assert!(!field.shows_value());
        assert_eq!(node.range, None);
        assert!(node.password);
        assert!(node.settable);
    }

    #[test]
    fn the_class_and_the_patterns_refine_the_role() {
        let editor = Properties { value_access: WRITABLE, ..element("Document") };
        let page = Properties { value_access: READ_ONLY, ..element("Document") };
        let dialog = Properties { class: DIALOG_CLASS.into(), ..element("Window") };
        let cell = Properties { is_cell: true, ..element("DataItem") };
        let view = Properties { scroll_percent: scrolled_down_by(0.0), ..element("Pane") };

        assert_eq!(editor.role(), Role::Edit);
        assert_eq!(page.role(), Role::Document);
        assert_eq!(dialog.role(), Role::Dialog);
        assert_eq!(cell.role(), Role::Cell);
        assert_eq!(view.role(), Role::ScrollArea);
    }

    #[test]
    fn a_chosen_radio_button_is_checked() {
        let button = Properties { is_selected: Some(true), ..element("RadioButton") };

        let node = button.to_node(any_id());

        assert_eq!(node.checked, Some(Checked::On));
        assert_eq!(node.selected, None);
    }

    #[test]
    fn a_view_has_one_bar_for_each_way_that_it_scrolls() {
        let view = Properties { scroll_percent: scrolled_down_by(40.0), ..element("List") };

        let bar = view.scroll_bar_node(any_id(), Axis::Vertical).unwrap();

        // The example element is 200 wide from x = -300, so this is its last column of pixels.
        assert_eq!(bar.rect, Some(Rect { x: -101, y: 20, w: 1, h: 100 }));
        assert_eq!(bar.range.unwrap().value, 40.0);
        assert_eq!(view.scroll_bar_node(any_id(), Axis::Horizontal), None);
        assert!(!view.includes_child(&element("ScrollBar")));
        assert!(element("List").includes_child(&element("ScrollBar")));
    }

    #[test]
    fn the_system_menu_is_no_menu_bar() {
        assert!(!element("TitleBar").includes_child(&element("MenuBar")));
        assert!(element("Window").includes_child(&element("MenuBar")));
    }
}
