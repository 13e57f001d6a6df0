//! The reading of one control: first a batch of attributes, and then only what its role calls for.

use adom_log::LogError;

use super::element::{Element, Value, frame};
use super::role;
use crate::os::failures::{gone, password_field};
use crate::os::native_rules::limits::{MAX_VALUE_CHARACTERS, enough_units_for};
use crate::{Checked, ErrorKind, Excerpt, Node, NodeId, Range, Rect, Result, Role};

const MAX_NAME_CHARACTERS: usize = 1000;
/// The top of a scroll bar's range as callers see it. macOS's own range is 0 to 1, which is too
/// coarse for callers that round.
pub const SCROLL_BAR_MAXIMUM: f64 = 1000.0;
/// The actions that do what a click would, best first.
const INVOKING_ACTIONS: [&str; 4] = ["AXPress", "AXOpen", "AXPick", "AXConfirm"];

/// Whether any of a control can be seen on the screen.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Visibility {
    Showing,
    Hidden,
}

/// An element, with the attributes that are read of every control.
pub struct Control<E> {
    pub element: E,
    /// For a part of the application's menu bar, the window through which it was reached.
    pub menu_window: Option<E>,
    /// macOS's own name for the role, such as `AXButton`.
    pub native_role: String,
    pub role: Role,
    /// Its place on the screen, in points, even if it is scrolled out of sight.
    pub frame: Option<Rect>,
    pub is_enabled: bool,
    is_password: bool,
    is_focused: bool,
    title: Option<String>,
    /// The separate element that holds this control's label.
    label: Option<E>,
    /// The description, the placeholder or the help text, whichever it has first.
    description: Option<String>,
    selected: Option<bool>,
    expanded: Option<bool>,
    /// Whether this is a row of an outline that shows its children.
    is_disclosing: bool,
    /// The check mark or dash beside a menu item.
    menu_mark: Option<String>,
    minimum: Option<f64>,
    maximum: Option<f64>,
}

impl<E: Element> Control<E> {
    /// Reads a control's common attributes with one message.
    pub fn read(element: E, menu_window: Option<E>) -> Result<Self> {
        // `AXValue` is left out, and is read only once the control is known to be no password
        // field.
        #[rustfmt::skip]
        let [
            native_role, subrole, position, size,
            enabled, focused, title, label,
            description, placeholder, help,
            selected, expanded, disclosing,
            menu_mark, minimum, maximum,
        ] = element.read([
            "AXRole", "AXSubrole", "AXPosition", "AXSize",
            "AXEnabled", "AXFocused", "AXTitle", "AXTitleUIElement",
            "AXDescription", "AXPlaceholderValue", "AXHelp",
            "AXSelected", "AXExpanded", "AXDisclosing",
            "AXMenuItemMarkChar", "AXMinValue", "AXMaxValue",
        ])?;
        let native_role = native_role.text().ok_or_else(gone)?;
        let subrole = subrole.text().unwrap_or_default();

        Ok(Self {
            role: role::translate(&native_role, &subrole),
            is_password: role::is_password(&native_role, &subrole),
            frame: frame(&position, &size),
            is_enabled: enabled.flag().unwrap_or(true),
            is_focused: focused.flag().unwrap_or(false),
            title: title.non_blank_text(),
            label: label.element(),
            description: [description, placeholder, help]
                .into_iter()
                .find_map(Value::non_blank_text),
            selected: selected.flag(),
            expanded: expanded.flag(),
            is_disclosing: disclosing.flag().unwrap_or(false),
            menu_mark: menu_mark.non_blank_text(),
            minimum: minimum.number(),
            maximum: maximum.number(),
            element,
            menu_window,
            native_role,
        })
    }

    /// Reads the rest of the control, and describes it as a node without children.
    pub fn to_node(&self, id: NodeId, visibility: Visibility) -> Result<Node> {
        let state = self.toggle_state()?;
        let name = Excerpt::new(self.name()?, MAX_NAME_CHARACTERS).text;
        // macOS describes a dividing line in a menu as a disabled item with no name.
        let is_separator = self.native_role == "AXMenuItem" && name.is_empty() && !self.is_enabled;
        let role = if is_separator { Role::Separator } else { self.role };

        let mut node = Node::new(id, role, name);
        node.showing = visibility == Visibility::Showing;
        node.rect = if node.showing { self.frame } else { None };
        node.enabled = self.is_enabled;
        node.focused = self.is_focused;
        node.password = self.is_password;
        node.checked = self.checked(state);
        node.selected = self.is_selected(state);

        node.value = self.short_value()?;
        if !is_separator {
            node.invokable = self.is_invokable()?;
        }
        if matches!(self.role, Role::Edit | Role::ComboBox) {
            node.settable = self.element.is_settable("AXValue")?;
        }
        node.expanded = self.is_expanded()?;
        node.range = self.range()?;
        Ok(node)
    }

    /// Reads the control's text, or its name if it has none. An empty field is just empty.
    pub fn text(&self, max_characters: usize) -> Result<Excerpt> {
        match self.content(max_characters)? {
            Some(content) if !content.text.is_empty() || self.role == Role::Edit => Ok(content),
            _ => Ok(Excerpt::new(self.name()?, max_characters)),
        }
    }

    /// Reads the value and the limits of a control that holds a number.
    pub fn range(&self) -> Result<Option<Range>> {
        let Some((minimum, maximum)) = self.minimum_and_maximum() else { return Ok(None) };
        let Some(mut value) = self.value()?.number() else { return Ok(None) };
        if self.role == Role::ScrollBar {
            value *= SCROLL_BAR_MAXIMUM;
        }
        Ok(Some(Range { value, minimum, maximum }))
    }

    fn minimum_and_maximum(&self) -> Option<(f64, f64)> {
        let reported = self.minimum.zip(self.maximum);
        match self.role {
            Role::ScrollBar => Some((0.0, SCROLL_BAR_MAXIMUM)),
            Role::Slider | Role::Spinner => reported,
            Role::ProgressBar => Some(reported.unwrap_or((0.0, 1.0))),
            _ => None,
        }
    }

    /// Reads whether the control is expanded, or returns `None` if it does not expand.
    pub fn is_expanded(&self) -> Result<Option<bool>> {
        if self.native_role == "AXDisclosureTriangle" {
            return Ok(self.value()?.flag());
        }
        // macOS calls an expanded row "disclosing". A collapsed row can expand if that attribute
        // can be set.
        if self.role == Role::TreeItem {
            if self.is_disclosing {
                return Ok(Some(true));
            }
            let can_disclose = self.element.is_settable("AXDisclosing")?;
            if can_disclose {
                return Ok(Some(false));
            }
        }

        let may_expand = matches!(self.role, Role::Button | Role::ComboBox | Role::TreeItem);
        match self.expanded {
            Some(true) => Ok(Some(true)),
            Some(false) if may_expand => {
                // Browsers answer "collapsed" for everything, but list the attribute only if it
                // applies.
                let names = self.element.attribute_names()?;
                let applies = names.iter().any(|name| name == "AXExpanded");
                Ok(if applies { Some(false) } else { None })
            }
            _ => Ok(None),
        }
    }

    /// Finds the action that does what a click on the control would.
    pub fn invoking_action(&self) -> Result<Option<&'static str>> {
        let offered = self.element.action_names()?;
        let is_offered = |action: &str| offered.iter().any(|name| name == action);
        if let Some(action) = INVOKING_ACTIONS.into_iter().find(|action| is_offered(action)) {
            return Ok(Some(action));
        }

        // `AXShowMenu` acts like a click only on a control that has a menu of its own. On other
        // controls it shows the context menu.
        let has_own_menu = matches!(self.role, Role::Button | Role::ComboBox);
        if has_own_menu && is_offered("AXShowMenu") {
            return Ok(Some("AXShowMenu"));
        }
        Ok(None)
    }

    fn is_invokable(&self) -> Result<bool> {
        match self.role {
            Role::Button
            | Role::CheckBox
            | Role::RadioButton
            | Role::Link
            | Role::ComboBox
            | Role::MenuItem
            | Role::Tab
            | Role::Header => Ok(true),
            Role::Group | Role::Image | Role::Cell | Role::Row | Role::TreeItem | Role::Other => {
                Ok(self.invoking_action()?.is_some())
            }
            _ => Ok(false),
        }
    }

    /// Reads the state that a check box, a radio button or a tab keeps in its value.
    fn toggle_state(&self) -> Result<Option<Checked>> {
        if !matches!(self.role, Role::CheckBox | Role::RadioButton | Role::Tab) {
            return Ok(None);
        }
        let state = match self.value()?.number() {
            None | Some(0.0) => Checked::Off,
            Some(1.0) => Checked::On,
            Some(_) => Checked::Mixed,
        };
        Ok(Some(state))
    }

    fn checked(&self, toggle_state: Option<Checked>) -> Option<Checked> {
        match (self.role, self.menu_mark.as_deref()) {
            (Role::CheckBox | Role::RadioButton, _) => toggle_state,
            (Role::MenuItem, Some("-" | "–")) => Some(Checked::Mixed),
            (Role::MenuItem, Some(_)) => Some(Checked::On),
            _ => None,
        }
    }

    fn is_selected(&self, toggle_state: Option<Checked>) -> Option<bool> {
        match self.role {
            Role::Tab => Some(toggle_state == Some(Checked::On) || self.selected == Some(true)),
            Role::Row | Role::TreeItem | Role::Cell => self.selected,
            // Browsers answer "not selected" for everything, so only "selected" means something.
            _ if self.selected == Some(true) => Some(true),
            _ => None,
        }
    }

    fn name(&self) -> Result<String> {
        let static_text = if self.native_role == "AXStaticText" {
            self.value()?.non_blank_text()
        } else {
            None
        };
        let own_name = static_text.or_else(|| self.title.clone());

        // A pop-up button's title may be its current choice, so its label says more.
        let wants_label = own_name.is_none() || self.role == Role::ComboBox;
        let label = if wants_label { self.label_text()? } else { None };
        Ok(label
            .or(own_name)
            .or_else(|| self.description.clone())
            .unwrap_or_default())
    }

    /// Reads the text of the control's label, if that is a plain text and not another control.
    fn label_text(&self) -> Result<Option<String>> {
        let Some(element) = &self.label else { return Ok(None) };
        // The label is only read, so it needs no window for a menu to act on.
        let menu_window = None;
        let label = match Self::read(element.clone(), menu_window) {
            Err(error) if error.kind == ErrorKind::Hung => return Err(error),
            outcome => outcome.or_debug("cannot read a control's label"),
        };
        match label {
            Some(label) if label.role == Role::Text => {
                Ok(label.value()?.non_blank_text().or(label.title))
            }
            _ => Ok(None),
        }
    }

    /// Reads the start of a field's text, for its node.
    fn short_value(&self) -> Result<Option<String>> {
        let is_field = matches!(self.role, Role::Edit | Role::ComboBox | Role::Spinner);
        if !is_field || self.is_password {
            return Ok(None);
        }
        Ok(self.content(MAX_VALUE_CHARACTERS)?.map(|content| content.text))
    }

    /// Reads the control's value as text, if the value is a text, or a number that the control
    /// shows as text.
    fn content(&self, max_characters: usize) -> Result<Option<Excerpt>> {
        self.require_readable()?;
        if let Some(start) = self.start_of_long_text(enough_units_for(max_characters))? {
            return Ok(Some(Excerpt::new(start, max_characters)));
        }

        let text = match self.value()? {
            Value::Text(text) => text,
            Value::Number(number) if self.is_number_content()? => number.to_string(),
            _ => return Ok(None),
        };
        Ok(Some(Excerpt::new(text, max_characters)))
    }

    /// Says whether a numeric value is what the control shows, rather than a level or a state.
    fn is_number_content(&self) -> Result<bool> {
        if self.role == Role::Text {
            return Ok(false);
        }
        Ok(!self.is_invokable()?)
    }

    /// Reads only the start of a text that is longer than `units`. A terminal's may be megabytes.
    fn start_of_long_text(&self, units: usize) -> Result<Option<String>> {
        if self.native_role != "AXTextArea" {
            return Ok(None);
        }
        match self.element.get("AXNumberOfCharacters")?.number() {
            Some(length) if length > units as f64 => self.element.text_start(units),
            _ => Ok(None),
        }
    }

    fn value(&self) -> Result<Value<E>> {
        self.require_readable()?;
        self.element.get("AXValue")
    }

    fn require_readable(&self) -> Result<()> {
        if self.is_password {
            Err(password_field())
        } else {
            Ok(())
        }
    }
}
