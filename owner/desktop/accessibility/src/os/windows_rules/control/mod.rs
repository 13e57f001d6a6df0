//! From what UI Automation says of an element to a portable node, and to the way of operating it.

use super::address::Axis;
use super::role;
use crate::{Action, Checked, Error, ErrorKind, Node, NodeId, Range, Rect, Result, Role};

pub const VALUE_CHARACTERS: usize = 200;
const DIALOG_CLASS: &str = "#32770";
const TERMINAL_CLASSES: [&str; 2] = ["TermControl", "WPFTermControl"];
const BAR_THICKNESS: u32 = 1;

/// Each `Option` is `None` where the element lacks the pattern. Its text is no part of this.
#[derive(Debug, Clone, Default)]
pub struct Facts {
    pub control_type: i32,
    pub runtime_id: Vec<i32>,
    pub name: String,
    pub help: String,
    pub class: String,
    /// If it is a window of its own to the system, as classic controls are.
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
    pub has_text: bool,
    pub is_value_writable: Option<bool>,
    /// 0 is off, 1 on and 2 mixed.
    pub toggle_state: Option<i32>,
    /// 0 is collapsed, 1 expanded, 2 partly so and 3 a leaf.
    pub expand_state: Option<i32>,
    pub is_selected: Option<bool>,
    pub range: Option<Range>,
    /// Across and down. Negative where it does not scroll that way.
    pub scroll_percent: Option<[f64; 2]>,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Operation {
    /// Tells its parent that it was clicked. Some toolkits answer nothing else until an `Invoke` has
    /// returned, which for a button that opens a dialog is when the dialog closes.
    NotifyParent(u32),
    Invoke,
    DefaultAction,
    Toggle,
    Expand,
    Collapse,
    Select,
    AddToSelection,
    RemoveFromSelection,
    SetText(String),
    SetValue(f64),
    ScrollIntoView,
    Focus,
}

pub fn unsupported(message: impl Into<String>) -> Error {
    Error::new(ErrorKind::Unsupported, message)
}

/// Rich edit controls end lines with a lone carriage return, and classic ones with a pair.
pub fn with_plain_line_ends(text: &str) -> String {
    text.replace("\r\n", "\n").replace('\r', "\n")
}

impl Facts {
    pub fn role(&self) -> Role {
        match role::of(self.control_type) {
            _ if TERMINAL_CLASSES.contains(&self.class.as_str()) => Role::Terminal,
            Role::Window if self.is_modal || self.class == DIALOG_CLASS => Role::Dialog,
            Role::Document if self.is_value_writable == Some(true) => Role::Edit,
            Role::Row | Role::Other if self.is_cell => Role::Cell,
            Role::Group if self.scrolls() => Role::ScrollArea,
            role => role,
        }
    }

    pub fn scrolls(&self) -> bool {
        self.scroll_percent
            .is_some_and(|percent| percent.iter().any(|&percent| percent >= 0.0))
    }

    /// Whether its text belongs in [`Node::value`].
    pub fn shows_value(&self) -> bool {
        let is_field =
            matches!(self.role(), Role::Edit | Role::ComboBox | Role::Spinner | Role::Terminal);
        !self.is_password
            && (is_field || self.role() == Role::Cell && self.is_value_writable.is_some())
    }

    /// A field's value is exact, where its text may be a placeholder. A page's or a link's is an address.
    pub fn is_value_its_text(&self) -> bool {
        self.is_value_writable.is_some()
            && (self.shows_value() || !self.has_text && self.role() != Role::Link)
    }

    pub fn node(&self, id: NodeId) -> Node {
        let role = self.role();
        let toggled = self.toggle_state.map(|state| match state {
            0 => Checked::Off,
            1 => Checked::On,
            _ => Checked::Mixed,
        });
        let chosen = self.is_selected.filter(|_| role == Role::RadioButton);
        Node {
            rect: self.rect.filter(|_| !self.is_offscreen),
            showing: !self.is_offscreen,
            enabled: self.is_enabled,
            focused: self.is_focused,
            password: self.is_password,
            invokable: self.invocation().is_some(),
            settable: self.is_value_writable == Some(true),
            checked: toggled.or(chosen.map(|is_on| if is_on { Checked::On } else { Checked::Off })),
            expanded: self.is_expanded(),
            selected: self.is_selected.filter(|_| chosen.is_none()),
            range: self.range.filter(|range| !self.is_password && is_finite(range)),
            ..Node::new(
                id,
                role,
                if self.name.is_empty() { &self.help } else { &self.name }.clone(),
            )
        }
    }

    /// Browsers and modern toolkits scroll with no bar that can be set, so one is made up, in percent.
    pub fn scroll_bar(&self, id: NodeId, axis: Axis) -> Option<Node> {
        let ([across, down], area) = (self.scroll_percent?, self.rect?);
        let last = |start: i32, length: u32| {
            start.saturating_add_unsigned(length.saturating_sub(BAR_THICKNESS))
        };
        let (name, value, rect) = match axis {
            Axis::Horizontal => {
                ("Horizontal", across, Rect { y: last(area.y, area.h), h: BAR_THICKNESS, ..area })
            }
            Axis::Vertical => {
                ("Vertical", down, Rect { x: last(area.x, area.w), w: BAR_THICKNESS, ..area })
            }
        };
        (value >= 0.0).then(|| Node {
            rect: Some(rect).filter(|_| !self.is_offscreen),
            showing: !self.is_offscreen,
            range: Some(Range { value: value.min(100.0), minimum: 0.0, maximum: 100.0 }),
            ..Node::new(id, Role::ScrollBar, name.into())
        })
    }

    /// Left out are the window's own menu of Move and Size, and the bars that [`Self::scroll_bar`] replaces.
    pub fn admits(&self, child: &Self) -> bool {
        match child.role() {
            Role::MenuBar => self.control_type != role::TITLE_BAR,
            Role::ScrollBar => !self.scrolls(),
            _ => true,
        }
    }

    pub fn operation(&self, action: &Action) -> Result<Operation> {
        if !self.is_enabled && *action != Action::ScrollIntoView {
            return Err(unsupported("the control is disabled"));
        }
        let selecting = |operation| (self.is_selected.map(|_| operation), "cannot be selected");
        let (operation, otherwise) = match action {
            Action::Invoke => (self.invocation(), "has no action to invoke"),
            Action::SetText(text) => {
                let is_possible = self.is_value_writable == Some(true) && !text.contains('\0');
                (
                    is_possible.then(|| Operation::SetText(self.with_own_line_ends(text))),
                    "cannot take that text",
                )
            }
            Action::SetValue(value) => {
                let range = self
                    .range
                    .filter(|range| (range.minimum..=range.maximum).contains(value));
                (range.map(|_| Operation::SetValue(*value)), "cannot take that number")
            }
            Action::ToggleExpanded => (self.folding(), "does not expand"),
            Action::Select => selecting(Operation::Select),
            Action::AddToSelection => selecting(Operation::AddToSelection),
            Action::RemoveFromSelection => selecting(Operation::RemoveFromSelection),
            Action::ScrollIntoView => return Ok(Operation::ScrollIntoView),
            Action::Focus => return Ok(Operation::Focus),
        };
        operation.ok_or_else(|| unsupported(format!("the control {otherwise}")))
    }

    /// Whether it is one of the system's classic controls, bare or wrapped by Windows Forms.
    fn is_classic(&self, class: &str) -> bool {
        let own = self.class.strip_prefix("WindowsForms10.").unwrap_or(&self.class);
        own.split('.')
            .next()
            .is_some_and(|own| own.eq_ignore_ascii_case(class))
    }

    fn with_own_line_ends(&self, text: &str) -> String {
        if self.is_classic("Edit") {
            with_plain_line_ends(text).replace('\n', "\r\n")
        } else {
            text.into()
        }
    }

    fn is_expanded(&self) -> Option<bool> {
        self.expand_state
            .filter(|state| (0..=2).contains(state))
            .map(|state| state != 0)
    }

    fn folding(&self) -> Option<Operation> {
        self.is_expanded().map(|is_expanded| {
            if is_expanded {
                Operation::Collapse
            } else {
                Operation::Expand
            }
        })
    }

    fn invocation(&self) -> Option<Operation> {
        let role = self.role();
        let is_item = matches!(
            role,
            Role::ListItem | Role::TreeItem | Role::Row | Role::Cell | Role::MenuItem
        );
        let classic_button = self
            .window
            .filter(|_| role == Role::Button && self.is_classic("Button"));
        if role == Role::RadioButton && self.is_selected.is_some() {
            Some(Operation::Select)
        } else if self.toggle_state.is_some() && !(is_item && self.has_invoke) {
            Some(Operation::Toggle)
        } else if self.has_invoke {
            Some(classic_button.map_or(Operation::Invoke, Operation::NotifyParent))
        } else if self.is_selected.is_some() && role != Role::MenuItem {
            Some(Operation::Select)
        } else {
            // Browsers give a default action to all text inside anything clickable.
            let is_meant = self.has_default_action
                && !matches!(role, Role::Text | Role::Edit | Role::Document | Role::Group);
            self.folding().or(is_meant.then_some(Operation::DefaultAction))
        }
    }
}

fn is_finite(range: &Range) -> bool {
    [range.value, range.minimum, range.maximum]
        .iter()
        .all(|number| number.is_finite())
}

#[cfg(test)]
mod tests;
