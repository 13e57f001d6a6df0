//! An `AXUIElement`, as far as the rules need one. Each method is one message to its application.

use std::hash::Hash;

use crate::{Rect, Result};

pub trait Element: Clone + Eq + Hash {
    fn read<const N: usize>(&self, attributes: [&'static str; N]) -> Result<[Value<Self>; N]>;

    /// Part of a list. `None` if there is no such attribute.
    fn list(&self, attribute: &'static str, start: usize, most: usize)
    -> Result<Option<Vec<Self>>>;

    fn count(&self, attribute: &'static str) -> Result<Option<usize>>;

    /// That many UTF-16 units of its text, which must have as many.
    fn text_start(&self, units: usize) -> Result<Option<String>>;

    fn attributes(&self) -> Result<Vec<String>>;

    fn actions(&self) -> Result<Vec<String>>;

    fn is_settable(&self, attribute: &'static str) -> Result<bool>;

    fn write(&self, attribute: &'static str, value: Value<Self>) -> Result<()>;

    fn perform(&self, action: &'static str) -> Result<()>;

    /// This and the next send no message.
    fn application(&self) -> Option<Self>;

    /// Tells its process from a later one of the same id.
    fn process_start(&self) -> u64;

    fn get(&self, attribute: &'static str) -> Result<Value<Self>> {
        self.read([attribute]).map(|[value]| value)
    }
}

#[derive(Debug, Clone, PartialEq)]
pub enum Value<E> {
    Missing,
    Flag(bool),
    Number(f64),
    Text(String),
    /// A position or a size.
    Pair(f64, f64),
    Element(E),
    Elements(Vec<E>),
}

impl<E> Value<E> {
    /// Toolkits use booleans and numbers for each other.
    pub fn number(&self) -> Option<f64> {
        match *self {
            Self::Flag(flag) => Some(u8::from(flag).into()),
            Self::Number(number) => Some(number).filter(|number| number.is_finite()),
            _ => None,
        }
    }

    pub fn flag(&self) -> Option<bool> {
        self.number().map(|number| number != 0.0)
    }

    pub fn text(self) -> Option<String> {
        if let Self::Text(text) = self { Some(text) } else { None }
    }

    pub fn element(self) -> Option<E> {
        if let Self::Element(element) = self {
            Some(element)
        } else {
            None
        }
    }
}

/// `None` if it has no place or no area.
pub fn frame<E>(position: &Value<E>, size: &Value<E>) -> Option<Rect> {
    let (&Value::Pair(x, y), &Value::Pair(w, h)) = (position, size) else { return None };
    let rect = Rect {
        x: x.round() as i32,
        y: y.round() as i32,
        w: w.round() as u32,
        h: h.round() as u32,
    };
    (rect.w > 0 && rect.h > 0).then_some(rect)
}
