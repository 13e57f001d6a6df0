//! Reads one control: a batch of attributes, then only what its role calls for.

use super::element::{Element, Value, frame};
use super::role;
use super::status::gone;
use crate::{Checked, Error, ErrorKind, Excerpt, Node, NodeId, Range, Rect, Result, Role};

const SHORT_TEXT: usize = 200;
/// A scroll bar goes from 0 to 1, which is too coarse for callers that round.
pub const SCROLL_STEPS: f64 = 1000.0;

pub struct Control<E> {
    pub element: E,
    /// For a part of the menu bar, the window that it was reached through.
    pub menu_window: Option<E>,
    pub native_role: String,
    pub role: Role,
    pub frame: Option<Rect>,
    pub is_enabled: bool,
    is_secure: bool,
    is_focused: bool,
    title: Option<String>,
    label: Option<E>,
    description: Option<String>,
    selected: Option<bool>,
    expanded: Option<bool>,
    is_disclosing: bool,
    mark: Option<String>,
    limits: Option<(f64, f64)>,
}

impl<E: Element> Control<E> {
    pub fn read(element: E, menu_window: Option<E>) -> Result<Self> {
        // `AXValue` is not among them: it waits until the control is known not to be a password field.
        #[rustfmt::skip]
        let [
            role, subrole, position, size, enabled, focused, title, label, description, placeholder, help,
            selected, expanded, disclosing, mark, minimum, maximum,
        ] = element.read([
            "AXRole", "AXSubrole", "AXPosition", "AXSize", "AXEnabled", "AXFocused", "AXTitle",
            "AXTitleUIElement", "AXDescription", "AXPlaceholderValue", "AXHelp",
            "AXSelected", "AXExpanded", "AXDisclosing", "AXMenuItemMarkChar", "AXMinValue", "AXMaxValue",
        ])?;
        let (native_role, subrole) =
            (role.text().ok_or_else(gone)?, subrole.text().unwrap_or_default());
        Ok(Self {
            role: role::translate(&native_role, &subrole),
            is_secure: role::is_secure(&native_role, &subrole),
            frame: frame(&position, &size),
            is_enabled: enabled.flag().unwrap_or(true),
            is_focused: focused.flag().unwrap_or(false),
            title: filled(title),
            label: label.element(),
            description: [description, placeholder, help].into_iter().find_map(filled),
            selected: selected.flag(),
            expanded: expanded.flag(),
            is_disclosing: disclosing.flag().unwrap_or(false),
            mark: filled(mark),
            limits: minimum.number().zip(maximum.number()),
            element,
            menu_window,
            native_role,
        })
    }

    /// Without its children.
    pub fn node(&self, id: NodeId, showing: bool) -> Result<Node> {
        let has_state = matches!(self.role, Role::CheckBox | Role::RadioButton | Role::Tab);
        let state = if has_state { self.value()?.number() } else { None };
        let has_text =
            matches!(self.role, Role::Edit | Role::ComboBox | Role::Spinner) && !self.is_secure;
        let name = Excerpt::new(self.name()?, 5 * SHORT_TEXT).text;
        let is_separator = self.native_role == "AXMenuItem" && name.is_empty() && !self.is_enabled;
        Ok(Node {
            value: if has_text {
                self.content(SHORT_TEXT)?.map(|content| content.text)
            } else {
                None
            },
            rect: self.frame.filter(|_| showing),
            showing,
            enabled: self.is_enabled,
            focused: self.is_focused,
            password: self.is_secure,
            invokable: !is_separator && self.is_invokable()?,
            settable: matches!(self.role, Role::Edit | Role::ComboBox)
                && self.element.is_settable("AXValue")?,
            checked: self.checked(state),
            expanded: self.expanded()?,
            // Browsers answer "not selected" for everything.
            selected: match self.role {
                Role::Tab => Some(state == Some(1.0) || self.selected == Some(true)),
                Role::Row | Role::TreeItem | Role::Cell => self.selected,
                _ => self.selected.filter(|selected| *selected),
            },
            range: self.range()?,
            ..Node::new(id, if is_separator { Role::Separator } else { self.role }, name)
        })
    }

    pub fn text(&self, max_characters: usize) -> Result<Excerpt> {
        match self.content(max_characters)? {
            Some(content) if !content.text.is_empty() || self.role == Role::Edit => Ok(content),
            _ => Ok(Excerpt::new(self.name()?, max_characters)),
        }
    }

    pub fn range(&self) -> Result<Option<Range>> {
        let (minimum, maximum, factor) = match (self.role, self.limits) {
            (Role::ScrollBar, _) => (0.0, SCROLL_STEPS, SCROLL_STEPS),
            (Role::Slider | Role::Spinner | Role::ProgressBar, Some((minimum, maximum))) => {
                (minimum, maximum, 1.0)
            }
            (Role::ProgressBar, None) => (0.0, 1.0, 1.0),
            _ => return Ok(None),
        };
        Ok(self
            .value()?
            .number()
            .map(|value| Range { value: value * factor, minimum, maximum }))
    }

    pub fn expanded(&self) -> Result<Option<bool>> {
        Ok(match (self.role, self.expanded) {
            _ if self.native_role == "AXDisclosureTriangle" => self.value()?.flag(),
            (Role::TreeItem, _) if self.is_disclosing => Some(true),
            (Role::TreeItem, _) if self.element.is_settable("AXDisclosing")? => Some(false),
            (_, Some(true)) => Some(true),
            // Browsers answer "collapsed" for everything, but list the attribute only where it applies.
            (Role::Button | Role::ComboBox | Role::TreeItem, Some(false)) => self
                .element
                .attributes()?
                .iter()
                .any(|name| name == "AXExpanded")
                .then_some(false),
            _ => None,
        })
    }

    pub fn invoking_action(&self) -> Result<Option<&'static str>> {
        let offered = self.element.actions()?;
        // On anything else, showing a menu means the context menu.
        let has_menu = matches!(self.role, Role::Button | Role::ComboBox);
        let mut wanted = ["AXPress", "AXOpen", "AXPick", "AXConfirm"]
            .into_iter()
            .chain(has_menu.then_some("AXShowMenu"));
        Ok(wanted.find(|wanted| offered.iter().any(|action| action == wanted)))
    }

    fn is_invokable(&self) -> Result<bool> {
        Ok(match self.role {
            Role::Button
            | Role::CheckBox
            | Role::RadioButton
            | Role::Link
            | Role::ComboBox
            | Role::MenuItem
            | Role::Tab
            | Role::Header => true,
            Role::Group | Role::Image | Role::Cell | Role::Row | Role::TreeItem | Role::Other => {
                self.invoking_action()?.is_some()
            }
            _ => false,
        })
    }

    fn checked(&self, state: Option<f64>) -> Option<Checked> {
        match (self.role, self.mark.as_deref()) {
            (Role::CheckBox | Role::RadioButton, _) => Some(match state {
                None | Some(0.0) => Checked::Off,
                Some(1.0) => Checked::On,
                Some(_) => Checked::Mixed,
            }),
            (Role::MenuItem, Some("-" | "–")) => Some(Checked::Mixed),
            (Role::MenuItem, Some(_)) => Some(Checked::On),
            _ => None,
        }
    }

    fn name(&self) -> Result<String> {
        let own = match self.native_role.as_str() {
            "AXStaticText" => filled(self.value()?).or_else(|| self.title.clone()),
            _ => self.title.clone(),
        };
        // A pop-up button's title may be its choice, so a label says more.
        let label = self
            .label
            .as_ref()
            .filter(|_| own.is_none() || self.role == Role::ComboBox);
        let label = match label.map(|label| Self::read(label.clone(), None)) {
            Some(Ok(label)) if label.role == Role::Text => filled(label.value()?).or(label.title),
            Some(Err(error)) if error.kind == ErrorKind::Hung => return Err(error),
            _ => None,
        };
        Ok(label.or(own).or_else(|| self.description.clone()).unwrap_or_default())
    }

    fn content(&self, max_characters: usize) -> Result<Option<Excerpt>> {
        self.require_readable()?;
        // A character takes up to two units. A terminal's or an editor's whole text may be megabytes.
        let enough = max_characters.saturating_add(1).saturating_mul(2);
        let is_long = self.native_role == "AXTextArea"
            && self
                .element
                .get("AXNumberOfCharacters")?
                .number()
                .is_some_and(|units| units > enough as f64);
        let start = if is_long {
            self.element.text_start(enough)?
        } else {
            None
        };
        let text = match start.map_or_else(|| self.value(), |start| Ok(Value::Text(start)))? {
            Value::Number(number) if self.role != Role::Text && !self.is_invokable()? => {
                Some(number.to_string())
            }
            value => value.text(),
        };
        Ok(text.map(|text| Excerpt::new(text, max_characters)))
    }

    fn value(&self) -> Result<Value<E>> {
        self.require_readable().and_then(|()| self.element.get("AXValue"))
    }

    fn require_readable(&self) -> Result<()> {
        if self.is_secure {
            Err(Error::new(ErrorKind::Password, "a password field is never read"))
        } else {
            Ok(())
        }
    }
}

fn filled<E>(value: Value<E>) -> Option<String> {
    value.text().filter(|text| !text.trim().is_empty())
}
