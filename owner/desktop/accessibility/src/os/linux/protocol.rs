//! AT-SPI's names and numbers.

use serde::Deserialize;
use zbus::zvariant::{ObjectPath, OwnedObjectPath, Type};

pub const REGISTRY: &str = "org.a11y.atspi.Registry";
pub const PROPERTIES: &str = "org.freedesktop.DBus.Properties";
pub const SCREEN_COORDINATES: u32 = 0;

/// A control's address: its application's name on the bus, and its path there.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Deserialize, Type)]
#[zvariant(crate = "zbus::zvariant")]
pub struct Object {
    pub app: String,
    pub path: OwnedObjectPath,
}

impl Object {
    pub fn at(app: &str, path: &'static str) -> Self {
        Self {
            app: app.into(),
            path: ObjectPath::from_static_str_unchecked(path).into(),
        }
    }

    /// The parent of an application's windows, or for the registry, of all applications.
    pub fn root_of(app: &str) -> Self {
        Self::at(app, "/org/a11y/atspi/accessible/root")
    }

    /// `None` for the address that stands for no control.
    pub fn existing(self) -> Option<Self> {
        (!self.app.is_empty() && self.path.as_str() != "/org/a11y/atspi/null").then_some(self)
    }
}

pub mod interface {
    pub const ACCESSIBLE: &str = "org.a11y.atspi.Accessible";
    pub const ACTION: &str = "org.a11y.atspi.Action";
    pub const APPLICATION: &str = "org.a11y.atspi.Application";
    pub const CACHE: &str = "org.a11y.atspi.Cache";
    pub const COMPONENT: &str = "org.a11y.atspi.Component";
    pub const EDITABLE_TEXT: &str = "org.a11y.atspi.EditableText";
    pub const SELECTION: &str = "org.a11y.atspi.Selection";
    pub const TABLE: &str = "org.a11y.atspi.Table";
    pub const TEXT: &str = "org.a11y.atspi.Text";
    pub const VALUE: &str = "org.a11y.atspi.Value";
}

/// A bit's position in a control's states.
#[derive(Debug, Clone, Copy)]
pub enum State {
    Active = 1,
    Checked = 4,
    Defunct = 6,
    Editable = 7,
    Enabled = 8,
    Expandable = 9,
    Expanded = 10,
    Focusable = 11,
    Focused = 12,
    Multiselectable = 18,
    Pressed = 20,
    Selectable = 22,
    Selected = 23,
    Sensitive = 24,
    Showing = 25,
    Vertical = 29,
    Visible = 30,
    Indeterminate = 32,
    Checkable = 41,
    ReadOnly = 43,
}

#[derive(Debug, Clone, Deserialize, Type)]
#[zvariant(crate = "zbus::zvariant")]
pub struct States(Vec<u32>);

impl States {
    pub fn has(&self, state: State) -> bool {
        let bit = state as usize;
        self.0.get(bit / 32).is_some_and(|word| word >> (bit % 32) & 1 == 1)
    }
}
