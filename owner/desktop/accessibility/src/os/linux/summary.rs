//! Reads the basic facts about a control, which decide what else is worth asking it.
//!
//! An application's cache is an interface that returns these facts for most of its controls at
//! once.

use std::collections::HashMap;

use adom_log::LogError;
use futures_util::future::{try_join, try_join3};
use serde::Deserialize;
use zbus::zvariant::Type;

use super::client::Client;
use super::protocol::interface::{ACCESSIBLE, CACHE, COMPONENT, EDITABLE_TEXT};
use super::protocol::{Object, SCREEN_COORDINATES, State, States};
use super::role::AtspiRole;
use crate::os::failures::gone;
use crate::{ErrorKind, Rect, Result, Role};

/// A control's role, states, name and interfaces, as they were when it was read.
pub struct Summary {
    /// The control's address.
    pub object: Object,
    /// The role that its toolkit gives it.
    pub atspi_role: AtspiRole,
    /// The name that its toolkit gives it, which may be empty.
    pub name: String,
    /// Its description, if that came with the rest from the application's cache.
    pub description: Option<String>,
    /// Its number of children, if that came with the rest from the application's cache.
    pub child_count: Option<i32>,
    states: States,
    interfaces: Vec<String>,
}

/// Whether and where a control is displayed.
pub struct Placement {
    /// Whether the control is displayed.
    pub is_showing: bool,
    /// Its bounds, if it is displayed and reports any.
    pub rect: Option<Rect>,
}

/// A control's place in the tree.
pub struct PlaceInParent {
    /// The control that directly contains it.
    pub parent: Summary,
    /// Its index among that control's children.
    pub index: i32,
}

/// One entry of the reply to `Cache.GetItems`.
#[derive(Deserialize, Type)]
#[zvariant(crate = "zbus::zvariant")]
struct CacheItem {
    object: Object,
    _application: Object,
    _parent: Object,
    _index_in_parent: i32,
    /// Negative if the application has not counted them.
    child_count: i32,
    interfaces: Vec<String>,
    name: String,
    role: AtspiRole,
    description: String,
    states: States,
}

/// The reply to `Component.GetExtents`.
#[derive(Default, Deserialize, Type)]
#[zvariant(crate = "zbus::zvariant")]
struct Extents {
    x: i32,
    y: i32,
    width: i32,
    height: i32,
}

impl Summary {
    /// Reads a control, or fails if it is gone.
    pub async fn read(client: &Client<'_>, object: &Object) -> Result<Self> {
        let states = read_states(client, object).await?;
        Self::read_with_states(client, object, states).await
    }

    /// Reads the rest of a control whose states have been read.
    pub async fn read_with_states(
        client: &Client<'_>,
        object: &Object,
        states: States,
    ) -> Result<Self> {
        let role = client.call(object, ACCESSIBLE, "GetRole", &());
        let interfaces = client.call(object, ACCESSIBLE, "GetInterfaces", &());
        let name = async { Ok(client.name(object).await.unwrap_or_default()) };
        let (atspi_role, interfaces, name) = try_join3(role, interfaces, name).await?;
        Ok(Self {
            object: object.clone(),
            atspi_role,
            name,
            description: None,
            child_count: None,
            states,
            interfaces,
        })
    }

    /// Reads most of an application's controls in one request.
    ///
    /// Despite the name "cache", nothing is stale: ATK, the library that answers for GTK 3, reads
    /// each control afresh.
    pub async fn read_cache(client: &Client<'_>, app: &str) -> HashMap<Object, Self> {
        let reply = client.call(&Object::cache_of(app), CACHE, "GetItems", &()).await;
        let items: Vec<CacheItem> = reply
            .or_debug("cannot read an application's cache")
            .unwrap_or_default();
        items
            .into_iter()
            .filter(|item| !item.states.has(State::Defunct))
            .map(|item| (item.object.clone(), Self::from_cache(item)))
            .collect()
    }

    fn from_cache(item: CacheItem) -> Self {
        Self {
            object: item.object,
            atspi_role: item.role,
            name: item.name,
            description: Some(item.description),
            child_count: if item.child_count >= 0 {
                Some(item.child_count)
            } else {
                None
            },
            states: item.states,
            interfaces: item.interfaces,
        }
    }

    /// Returns the control's portable role.
    pub fn role(&self) -> Role {
        self.atspi_role.portable()
    }

    /// Returns whether the control had `state` when it was read.
    pub fn is(&self, state: State) -> bool {
        self.states.has(state)
    }

    /// Returns whether the control implements a D-Bus interface.
    pub fn offers(&self, interface: &str) -> bool {
        self.interfaces.iter().any(|offered| offered == interface)
    }

    /// Returns whether the control's content must never be read.
    pub fn is_password(&self) -> bool {
        self.atspi_role == AtspiRole::PASSWORD_TEXT
    }

    /// Returns whether the control accepts input.
    pub fn is_enabled(&self) -> bool {
        // GTK clears `Enabled` on a check box that is merely in its mixed state.
        self.is(State::Enabled) || self.is(State::Sensitive)
    }

    /// Returns whether the control's text can be set.
    pub fn is_editable(&self) -> bool {
        self.offers(EDITABLE_TEXT) && self.is(State::Editable) && !self.is(State::ReadOnly)
    }

    /// Reads whether and where the control is displayed.
    pub async fn placement(&self, client: &Client<'_>) -> Placement {
        let is_showing = self.is(State::Showing);
        if !is_showing || !self.offers(COMPONENT) {
            return Placement { is_showing, rect: None };
        }
        let reply = client
            .call(&self.object, COMPONENT, "GetExtents", &SCREEN_COORDINATES)
            .await;
        let Extents { x, y, width, height } = reply.unwrap_or_default();

        // GTK says that rows which are scrolled away are showing, and gives them this position.
        if x == i32::MIN || y == i32::MIN {
            return Placement { is_showing: false, rect: None };
        }
        if width <= 0 || height <= 0 {
            return Placement { is_showing, rect: None };
        }
        let rect = Rect { x, y, w: width.unsigned_abs(), h: height.unsigned_abs() };
        Placement { is_showing, rect: Some(rect) }
    }

    /// Reads the control's parent, and its index there.
    pub async fn place_in_parent(&self, client: &Client<'_>) -> Result<PlaceInParent> {
        let parent_object = client.parent(&self.object).await.ok_or_else(gone)?;
        let parent = Self::read(client, &parent_object);
        let index = client.call(&self.object, ACCESSIBLE, "GetIndexInParent", &());
        let (parent, index) = try_join(parent, index).await?;
        Ok(PlaceInParent { parent, index })
    }
}

/// Reads a control's current states, or fails if it is gone.
pub async fn read_states(client: &Client<'_>, object: &Object) -> Result<States> {
    match client.call::<States>(object, ACCESSIBLE, "GetState", &()).await {
        Ok(states) if states.has(State::Defunct) => Err(gone()),
        // Every control supports `GetState`. So `Unsupported` can only mean that the toolkit knows
        // no such control.
        Err(error) if error.kind == ErrorKind::Unsupported => Err(gone()),
        outcome => outcome,
    }
}
