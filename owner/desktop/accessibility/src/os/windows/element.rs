//! One element, with the properties that came with it in a single request.
//!
//! A pattern is one of UI Automation's interfaces for operating a control, such as Invoke or
//! Toggle. A key tells an element from the others in its window. It is made from the runtime id,
//! the numbers that UI Automation gives most elements while they exist.

use adom_windows::automation::property::Property;
use adom_windows::automation::{self, property};

use super::window;
use crate::os::windows_rules::address::ElementKey;
use crate::os::windows_rules::properties::{ExpandState, Properties, ScrollPercent, ValueAccess};
use crate::{Checked, Excerpt, Range};

const MAX_NAME_CHARACTERS: usize = 4096;

/// The properties that come with every element.
///
/// The value is not among them, since it would then be fetched for password fields too.
pub const CACHED_PROPERTIES: &[Property] = &[
    property::RUNTIME_ID,
    property::CONTROL_TYPE,
    property::NAME,
    property::HELP_TEXT,
    property::CLASS_NAME,
    property::WINDOW_HANDLE,
    property::BOUNDING_RECTANGLE,
    property::IS_OFFSCREEN,
    property::IS_ENABLED,
    property::HAS_KEYBOARD_FOCUS,
    property::IS_PASSWORD,
    property::IS_MODAL,
    property::HAS_GRID_ITEM_PATTERN,
    property::HAS_INVOKE_PATTERN,
    property::DEFAULT_ACTION,
    property::HAS_TEXT_PATTERN,
    property::HAS_VALUE_PATTERN,
    property::IS_VALUE_READ_ONLY,
    property::HAS_TOGGLE_PATTERN,
    property::TOGGLE_STATE,
    property::HAS_EXPAND_PATTERN,
    property::EXPAND_STATE,
    property::HAS_SELECTION_ITEM_PATTERN,
    property::IS_SELECTED,
    property::HAS_RANGE_PATTERN,
    property::RANGE_VALUE,
    property::RANGE_MINIMUM,
    property::RANGE_MAXIMUM,
    property::HAS_SCROLL_PATTERN,
    property::HORIZONTAL_SCROLL_PERCENT,
    property::VERTICAL_SCROLL_PERCENT,
];

// These are values of the toggle state. The third is "indeterminate".
const TOGGLE_OFF: i32 = 0;
const TOGGLE_ON: i32 = 1;

#[derive(Clone)]
pub struct Element {
    pub native: automation::Element,
    pub properties: Properties,
}

impl Element {
    pub fn new(native: automation::Element) -> Self {
        Self { properties: Cache(&native).properties(), native }
    }

    /// Returns the key of an element that is the child at `position` of the element `parent`.
    pub fn key_in(&self, parent: &ElementKey, position: i32) -> ElementKey {
        ElementKey::new(self.properties.control_type, &self.properties.runtime_id, parent, position)
    }

    /// Returns the key of an element whose parent is not known.
    pub fn key_as_root(&self) -> ElementKey {
        let no_parent = ElementKey::default();
        let position = 0;
        self.key_in(&no_parent, position)
    }

    /// Says whether this can be the element that `key` names.
    pub fn may_have_key(&self, key: &ElementKey) -> bool {
        // Without a runtime id there is nothing to compare.
        if self.properties.runtime_id.is_empty() {
            return true;
        }
        // A key that is made from a runtime id does not depend on the element's parent.
        self.key_as_root() == *key
    }
}

/// Reads an element's cached properties, with a neutral value for each one that is missing.
struct Cache<'a>(&'a automation::Element);

impl Cache<'_> {
    fn properties(&self) -> Properties {
        Properties {
            control_type: self.integer(property::CONTROL_TYPE),
            runtime_id: self.0.cached_runtime_id().unwrap_or_default(),
            name: self.text(property::NAME),
            help: self.text(property::HELP_TEXT),
            class: self.text(property::CLASS_NAME),
            window: self.window(),
            rect: self.0.cached_rect().and_then(window::non_empty_rect),
            is_offscreen: self.flag(property::IS_OFFSCREEN),
            is_enabled: self.flag(property::IS_ENABLED),
            is_focused: self.flag(property::HAS_KEYBOARD_FOCUS),
            // If this property cannot be read, the control is treated as a password field.
            is_password: self.0.cached_is_password().unwrap_or(true),
            is_modal: self.flag(property::IS_MODAL),
            is_cell: self.flag(property::HAS_GRID_ITEM_PATTERN),
            has_invoke: self.flag(property::HAS_INVOKE_PATTERN),
            has_default_action: !self.text(property::DEFAULT_ACTION).is_empty(),
            has_text: self.flag(property::HAS_TEXT_PATTERN),
            value_access: self.value_access(),
            toggle_state: self.toggle_state(),
            expand_state: self.expand_state(),
            is_selected: self.is_selected(),
            range: self.range(),
            scroll_percent: self.scroll_percent(),
        }
    }

    fn window(&self) -> Option<u32> {
        match self.integer(property::WINDOW_HANDLE) {
            0 => None,
            handle => Some(handle.cast_unsigned()),
        }
    }

    fn value_access(&self) -> Option<ValueAccess> {
        if !self.flag(property::HAS_VALUE_PATTERN) {
            None
        } else if self.flag(property::IS_VALUE_READ_ONLY) {
            Some(ValueAccess::ReadOnly)
        } else {
            Some(ValueAccess::Writable)
        }
    }

    fn toggle_state(&self) -> Option<Checked> {
        if !self.flag(property::HAS_TOGGLE_PATTERN) {
            return None;
        }
        match self.integer(property::TOGGLE_STATE) {
            TOGGLE_OFF => Some(Checked::Off),
            TOGGLE_ON => Some(Checked::On),
            _ => Some(Checked::Mixed),
        }
    }

    fn expand_state(&self) -> Option<ExpandState> {
        if !self.flag(property::HAS_EXPAND_PATTERN) {
            return None;
        }
        Some(ExpandState(self.integer(property::EXPAND_STATE)))
    }

    fn is_selected(&self) -> Option<bool> {
        if !self.flag(property::HAS_SELECTION_ITEM_PATTERN) {
            return None;
        }
        Some(self.flag(property::IS_SELECTED))
    }

    fn range(&self) -> Option<Range> {
        if !self.flag(property::HAS_RANGE_PATTERN) {
            return None;
        }
        Some(Range {
            value: self.number(property::RANGE_VALUE),
            minimum: self.number(property::RANGE_MINIMUM),
            maximum: self.number(property::RANGE_MAXIMUM),
        })
    }

    fn scroll_percent(&self) -> Option<ScrollPercent> {
        if !self.flag(property::HAS_SCROLL_PATTERN) {
            return None;
        }
        Some(ScrollPercent {
            horizontal: self.number(property::HORIZONTAL_SCROLL_PERCENT),
            vertical: self.number(property::VERTICAL_SCROLL_PERCENT),
        })
    }

    fn flag(&self, name: Property) -> bool {
        self.0.cached_flag(name).unwrap_or(false)
    }

    fn integer(&self, name: Property) -> i32 {
        self.0.cached_integer(name).unwrap_or(0)
    }

    fn number(&self, name: Property) -> f64 {
        self.0.cached_number(name).unwrap_or(f64::NAN)
    }

    fn text(&self, name: Property) -> String {
        let text = self.0.cached_text(name).unwrap_or_default();
        Excerpt::new(text, MAX_NAME_CHARACTERS).text
    }
}
