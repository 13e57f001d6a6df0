//! An element that lives in memory and notes what is asked of it.

use std::cell::{RefCell, RefMut};
use std::collections::HashMap;
use std::hash::{Hash, Hasher};
use std::rc::Rc;

use super::element::{Element, Value};
use crate::{Error, ErrorKind, Result};

#[derive(Default)]
pub struct State {
    pub values: HashMap<&'static str, Value<Fake>>,
    pub settable: Vec<&'static str>,
    pub actions: Vec<String>,
    /// The attributes read and the actions performed.
    pub asked: Vec<&'static str>,
    pub fault: Option<ErrorKind>,
    pub process_start: u64,
}

#[derive(Clone, Default)]
pub struct Fake(Rc<RefCell<State>>);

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

impl Fake {
    pub fn new(role: &str) -> Self {
        Self::default().text("AXRole", role).at(0.0, 20.0)
    }

    pub fn state(&self) -> RefMut<'_, State> {
        self.0.borrow_mut()
    }

    pub fn with(self, attribute: &'static str, value: Value<Self>) -> Self {
        self.state().values.insert(attribute, value);
        self
    }

    pub fn text(self, attribute: &'static str, text: &str) -> Self {
        self.with(attribute, Value::Text(text.into()))
    }

    pub fn at(self, top: f64, height: f64) -> Self {
        self.with("AXPosition", Value::Pair(0.0, top))
            .with("AXSize", Value::Pair(100.0, height))
    }

    pub fn settable(self, attribute: &'static str) -> Self {
        self.state().settable.push(attribute);
        self
    }

    pub fn pressable(self) -> Self {
        self.state().actions.push("AXPress".into());
        self
    }

    pub fn holding(self, children: &[&Self]) -> Self {
        let adopt = |child: &&Self| (*child).clone().with("AXParent", Value::Element(self.clone()));
        self.clone()
            .with("AXChildren", Value::Elements(children.iter().map(adopt).collect()))
    }

    fn ask(&self, name: &'static str) -> Result<Value<Self>> {
        let mut state = self.state();
        state.asked.push(name);
        let value = state.values.get(name).cloned().unwrap_or(Value::Missing);
        state.fault.map_or(Ok(value), |kind| Err(Error::new(kind, "")))
    }
}

impl Element for Fake {
    fn read<const N: usize>(&self, attributes: [&'static str; N]) -> Result<[Value<Self>; N]> {
        self.ask("")?;
        Ok(attributes.map(|name| self.ask(name).unwrap()))
    }

    fn list(
        &self,
        attribute: &'static str,
        start: usize,
        most: usize,
    ) -> Result<Option<Vec<Self>>> {
        let Value::Elements(all) = self.ask(attribute)? else { return Ok(None) };
        Ok(Some(all.into_iter().skip(start).take(most).collect()))
    }

    fn count(&self, attribute: &'static str) -> Result<Option<usize>> {
        Ok(self.list(attribute, 0, usize::MAX)?.map(|all| all.len()))
    }

    fn text_start(&self, units: usize) -> Result<Option<String>> {
        let start = |text: String| {
            String::from_utf16_lossy(&text.encode_utf16().collect::<Vec<_>>()[..units])
        };
        Ok(self.ask("AXValue")?.text().map(start))
    }

    fn attributes(&self) -> Result<Vec<String>> {
        Ok(self.state().values.keys().map(ToString::to_string).collect())
    }

    fn actions(&self) -> Result<Vec<String>> {
        Ok(self.state().actions.clone())
    }

    fn is_settable(&self, attribute: &'static str) -> Result<bool> {
        Ok(self.state().settable.contains(&attribute))
    }

    fn write(&self, attribute: &'static str, value: Value<Self>) -> Result<()> {
        if self.is_settable(attribute)? {
            self.state().values.insert(attribute, value);
        }
        Ok(())
    }

    fn perform(&self, action: &'static str) -> Result<()> {
        if action == "AXIncrement" {
            self.clone()
                .with("AXValue", Value::Number(self.ask("AXValue")?.number().unwrap() + 1.0));
        }
        self.ask(action).map(drop)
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
