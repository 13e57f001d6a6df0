//! The names, numbers and message types that AT-SPI and D-Bus define.

use serde::Deserialize;
use zbus::zvariant::{ObjectPath, OwnedObjectPath, Type};

/// The bus name and interface of the service that lists the applications.
pub const REGISTRY: &str = "org.a11y.atspi.Registry";
/// The bus name and interface of the D-Bus daemon itself.
pub const DBUS: &str = "org.freedesktop.DBus";
/// The object path of the D-Bus daemon itself.
pub const DBUS_PATH: &str = "/org/freedesktop/DBus";
/// The argument that asks for positions relative to the screen, rather than to the window.
pub const SCREEN_COORDINATES: u32 = 0;

const ROOT_PATH: &str = "/org/a11y/atspi/accessible/root";
const CACHE_PATH: &str = "/org/a11y/atspi/cache";
const NULL_PATH: &str = "/org/a11y/atspi/null";

/// The names of the D-Bus interfaces that an object may offer.
pub mod interface {
    /// The role, name, states and relatives that every control has.
    pub const ACCESSIBLE: &str = "org.a11y.atspi.Accessible";
    /// A list of named actions, such as "click".
    pub const ACTION: &str = "org.a11y.atspi.Action";
    /// Facts about a whole application, offered by its root object.
    pub const APPLICATION: &str = "org.a11y.atspi.Application";
    /// Most of an application's controls in one reply.
    pub const CACHE: &str = "org.a11y.atspi.Cache";
    /// A control's bounds, focus and scrolling.
    pub const COMPONENT: &str = "org.a11y.atspi.Component";
    /// Writing a field's text.
    pub const EDITABLE_TEXT: &str = "org.a11y.atspi.EditableText";
    /// D-Bus's own interface for getting and setting the properties of the others.
    pub const PROPERTIES: &str = "org.freedesktop.DBus.Properties";
    /// Selecting among a container's children.
    pub const SELECTION: &str = "org.a11y.atspi.Selection";
    /// A table's rows, columns and cells.
    pub const TABLE: &str = "org.a11y.atspi.Table";
    /// Reading a control's text.
    pub const TEXT: &str = "org.a11y.atspi.Text";
    /// A control's number and its limits.
    pub const VALUE: &str = "org.a11y.atspi.Value";
}

/// The address of a control on the bus.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Deserialize, Type)]
#[zvariant(crate = "zbus::zvariant")]
pub struct Object {
    /// The bus name of the control's application.
    pub app: String,
    /// The control's path within that application.
    pub path: OwnedObjectPath,
}

impl Object {
    /// Returns an application's root object, which is the parent of its windows. The registry's
    /// root is the parent of all applications.
    pub fn root_of(app: &str) -> Self {
        Self::at(app, ROOT_PATH)
    }

    /// Returns the object that offers an application's [`interface::CACHE`].
    pub fn cache_of(app: &str) -> Self {
        Self::at(app, CACHE_PATH)
    }

    fn at(app: &str, path: &'static str) -> Self {
        Self {
            app: app.into(),
            path: ObjectPath::from_static_str_unchecked(path).into(),
        }
    }

    /// Returns `None` if this is the address that AT-SPI sends to mean "no control".
    pub fn non_null(self) -> Option<Self> {
        if self.app.is_empty() || self.path.as_str() == NULL_PATH {
            return None;
        }
        Some(self)
    }
}

/// A state that a control can have. Its number is the position of its bit in [`States`].
#[derive(Debug, Clone, Copy)]
pub enum State {
    /// The window receives the keyboard's input.
    Active = 1,
    Checked = 4,
    /// The control has been destroyed.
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
    /// The control reacts to input.
    Sensitive = 24,
    /// The control and all its ancestors are displayed.
    Showing = 25,
    Vertical = 29,
    /// The control is not marked as hidden, although an ancestor may be.
    Visible = 30,
    /// The check box is in its mixed state.
    Indeterminate = 32,
    Checkable = 41,
    ReadOnly = 43,
}

/// A control's states, as a set of bits in 32-bit words.
#[derive(Debug, Clone, Deserialize, Type)]
#[zvariant(crate = "zbus::zvariant")]
pub struct States(Vec<u32>);

impl States {
    /// Returns whether the bit of `state` is set.
    pub fn has(&self, state: State) -> bool {
        let bit = state as usize;
        let Some(word) = self.0.get(bit / 32) else { return false };
        let mask = 1_u32 << (bit % 32);
        word & mask != 0
    }
}
