//! The facts about a control that decide what else is worth asking.

use std::collections::HashMap;

use futures_util::future::{try_join, try_join3};

use super::link::{Link, gone};
use super::protocol::interface::{ACCESSIBLE, CACHE, COMPONENT, EDITABLE_TEXT};
use super::protocol::{Object, SCREEN_COORDINATES, State, States};
use super::role::AtspiRole;
use crate::{ErrorKind, Rect, Result};

pub struct Summary {
    pub object: Object,
    pub role: AtspiRole,
    pub states: States,
    pub name: String,
    interfaces: Vec<String>,
    /// These two are known only when they came with the rest.
    pub description: Option<String>,
    pub child_count: Option<i32>,
}

/// The control, its application, its parent, its index, its number of children, its interfaces, name, role,
/// description and states.
type CacheItem = (Object, Object, Object, i32, i32, Vec<String>, String, AtspiRole, String, States);

impl Summary {
    pub async fn read(link: &Link<'_>, object: &Object) -> Result<Self> {
        Self::read_given(link, object, states(link, object).await?).await
    }

    pub async fn read_given(link: &Link<'_>, object: &Object, states: States) -> Result<Self> {
        let (role, interfaces, name) = try_join3(
            link.call(object, ACCESSIBLE, "GetRole", &()),
            link.call(object, ACCESSIBLE, "GetInterfaces", &()),
            async { Ok(link.name(object).await.unwrap_or_default()) },
        )
        .await?;
        Ok(Self {
            object: object.clone(),
            role,
            states,
            name,
            interfaces,
            description: None,
            child_count: None,
        })
    }

    /// Most of an application's controls in one request. ATK reads them as it answers, so none is stale.
    pub async fn read_all(link: &Link<'_>, app: &str) -> HashMap<Object, Self> {
        let cache = Object::at(app, "/org/a11y/atspi/cache");
        let items: Vec<CacheItem> =
            link.call(&cache, CACHE, "GetItems", &()).await.unwrap_or_default();
        let entry = |(object, _, _, _, children, interfaces, name, role, description, states): CacheItem| {
            let (description, child_count) = (Some(description), (children >= 0).then_some(children));
            (object.clone(), Self { object, role, states, name, interfaces, description, child_count })
        };
        items
            .into_iter()
            .map(entry)
            .filter(|(_, summary)| !summary.is(State::Defunct))
            .collect()
    }

    pub fn is(&self, state: State) -> bool {
        self.states.has(state)
    }

    pub fn offers(&self, interface: &str) -> bool {
        self.interfaces.iter().any(|offered| offered == interface)
    }

    pub fn is_password(&self) -> bool {
        self.role == AtspiRole::PASSWORD_TEXT
    }

    /// GTK clears `Enabled` on a check box that is merely in its mixed state.
    pub fn is_enabled(&self) -> bool {
        self.is(State::Enabled) || self.is(State::Sensitive)
    }

    pub fn takes_text(&self) -> bool {
        self.offers(EDITABLE_TEXT) && self.is(State::Editable) && !self.is(State::ReadOnly)
    }

    /// Whether it is showing, and where.
    pub async fn placement(&self, link: &Link<'_>) -> (bool, Option<Rect>) {
        if !self.is(State::Showing) || !self.offers(COMPONENT) {
            return (self.is(State::Showing), None);
        }
        let extents = link
            .call(&self.object, COMPONENT, "GetExtents", &SCREEN_COORDINATES)
            .await;
        match extents.unwrap_or((0i32, 0i32, 0i32, 0i32)) {
            // GTK says that rows which are scrolled away are showing, and puts them here.
            (i32::MIN, ..) | (_, i32::MIN, ..) => (false, None),
            (x, y, w @ 1.., h @ 1..) => {
                (true, Some(Rect { x, y, w: w.unsigned_abs(), h: h.unsigned_abs() }))
            }
            _ => (true, None),
        }
    }

    /// Its parent, and its position there.
    pub async fn place_in_parent(&self, link: &Link<'_>) -> Result<(Self, i32)> {
        let parent = link.parent(&self.object).await.ok_or_else(gone)?;
        try_join(
            Self::read(link, &parent),
            link.call(&self.object, ACCESSIBLE, "GetIndexInParent", &()),
        )
        .await
    }
}

pub async fn states(link: &Link<'_>, object: &Object) -> Result<States> {
    match link.call::<States>(object, ACCESSIBLE, "GetState", &()).await {
        Ok(states) if states.has(State::Defunct) => Err(gone()),
        // Every control has states, so this is a toolkit's way of saying that it knows no such control.
        Err(error) if error.kind == ErrorKind::Unsupported => Err(gone()),
        outcome => outcome,
    }
}
