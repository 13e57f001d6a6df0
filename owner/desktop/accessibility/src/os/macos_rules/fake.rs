//! An element for tests, which lives in memory and records what is asked of it.

use std::cell::{RefCell, RefMut};
use std::collections::HashMap;
use std::hash::{Hash, Hasher};
use std::rc::Rc;

use super::control::Control;
use super::element::{Element, Value};
use crate::{Error, ErrorKind, Result};

const WIDTH: f64 = 100.0;

#[derive(Default)]
pub struct State {
    values: HashMap<&'static str, Value<Fake>>,
    settable_attributes: Vec<&'static str>,
    actions: Vec<String>,
    /// The attributes that have been read, and the actions that have been performed.
    requests: Vec<&'static str>,
    /// The error with which every request fails, if any.
    failure: Option<ErrorKind>,
    pub process_start: u64,
}

/// A fake element. Clones share one state, and two fakes are equal only if they share it.
#[derive(Clone, Default)]
pub struct Fake(Rc<RefCell<State>>);

impl Fake {
    /// Makes a small element at the top of the screen.
    pub fn new(role: &str) -> Self {
        Self::default().with("AXRole", role).with_top_and_height(0.0, 20.0)
    }

    pub fn state(&self) -> RefMut<'_, State> {
        self.0.borrow_mut()
    }

    /// Reads this element as a control that is in no menu bar.
    pub fn control(&self) -> Control<Self> {
        let menu_window = None;
        Control::read(self.clone(), menu_window).unwrap()
    }

    /// Says whether this attribute has been read, or this action performed.
    pub fn was_asked_for(&self, name: &str) -> bool {
        self.state().requests.contains(&name)
    }

    pub fn set(&self, attribute: &'static str, value: impl Into<Value<Self>>) {
        self.state().values.insert(attribute, value.into());
    }

    pub fn with(self, attribute: &'static str, value: impl Into<Value<Self>>) -> Self {
        self.set(attribute, value);
        self
    }

    pub fn with_top_and_height(self, top: f64, height: f64) -> Self {
        self.with("AXPosition", Value::Pair(0.0, top))
            .with("AXSize", Value::Pair(WIDTH, height))
    }

    pub fn settable(self, attribute: &'static str) -> Self {
        self.state().settable_attributes.push(attribute);
        self
    }

    pub fn pressable(self) -> Self {
        self.state().actions.push("AXPress".into());
        self
    }

    pub fn failing_with(self, kind: ErrorKind) -> Self {
        self.state().failure = Some(kind);
        self
    }

    pub fn with_children(self, children: &[&Self]) -> Self {
        for child in children {
            child.set("AXParent", &self);
        }
        let children = children.iter().copied().cloned().collect();
        self.with("AXChildren", Value::Elements(children))
    }

    fn check_for_failure(&self) -> Result<()> {
        match self.state().failure {
            Some(kind) => Err(Error::new(kind, "")),
            None => Ok(()),
        }
    }

    /// Records a request for the attribute or action `name`, and returns any value of that name.
    fn request(&self, name: &'static str) -> Result<Value<Self>> {
        self.state().requests.push(name);
        self.check_for_failure()?;
        Ok(self.state().values.get(name).cloned().unwrap_or(Value::Missing))
    }
}

impl Element for Fake {
    fn read<const N: usize>(&self, attributes: [&'static str; N]) -> Result<[Value<Self>; N]> {
        self.check_for_failure()?;
        Ok(attributes.map(|name| self.request(name).unwrap()))
    }

    fn list(
        &self,
        attribute: &'static str,
        start: usize,
        max_count: usize,
    ) -> Result<Option<Vec<Self>>> {
        let Value::Elements(items) = self.request(attribute)? else { return Ok(None) };
        Ok(Some(items.into_iter().skip(start).take(max_count).collect()))
    }

    fn count(&self, attribute: &'static str) -> Result<Option<usize>> {
        let items = self.list(attribute, 0, usize::MAX)?;
        Ok(items.map(|items| items.len()))
    }

    fn text_start(&self, units: usize) -> Result<Option<String>> {
        let Some(text) = self.request("AXValue")?.text() else { return Ok(None) };
        let all_units: Vec<_> = text.encode_utf16().collect();
        Ok(Some(String::from_utf16_lossy(&all_units[..units])))
    }

    fn attribute_names(&self) -> Result<Vec<String>> {
        Ok(self.state().values.keys().map(ToString::to_string).collect())
    }

    fn action_names(&self) -> Result<Vec<String>> {
        Ok(self.state().actions.clone())
    }

    fn is_settable(&self, attribute: &'static str) -> Result<bool> {
        Ok(self.state().settable_attributes.contains(&attribute))
    }

    /// Ignores an attribute that is not settable and reports success, as real applications do.
    fn write(&self, attribute: &'static str, value: Value<Self>) -> Result<()> {
        if self.is_settable(attribute)? {
            self.set(attribute, value);
        }
        Ok(())
    }

    /// Records any action. Only `AXIncrement` has an effect.
    fn perform(&self, action: &'static str) -> Result<()> {
        self.request(action)?;
        if action == "AXIncrement" {
            let value = self.request("AXValue")?.number().unwrap();
            self.set("AXValue", value + 1.0);
        }
        Ok(())
    }

    fn application(&self) -> Option<Self> {
        match self.state().values.get("AXParent") {
            Some(Value::Element(parent)) => parent.application(),
            _ => Some(self.clone()),
        }
    }

    fn process_start(&self) -> u64 {
        self.state().process_start
    }
}

impl PartialEq for Fake {
    fn eq(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.0, &other.0)
    }
}

impl Eq for Fake {}

impl Hash for Fake {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        Rc::as_ptr(&self.0).hash(hasher);
    }
}

impl From<&str> for Value<Fake> {
    fn from(text: &str) -> Self {
        Self::Text(text.into())
    }
}

impl From<bool> for Value<Fake> {
    fn from(flag: bool) -> Self {
        Self::Flag(flag)
    }
}

impl From<f64> for Value<Fake> {
    fn from(number: f64) -> Self {
        Self::Number(number)
    }
}

impl From<&Fake> for Value<Fake> {
    fn from(element: &Fake) -> Self {
        Self::Element(element.clone())
    }
}
