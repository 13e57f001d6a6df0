//! An element of macOS's accessibility API, as far as the rules need one.
//!
//! The rules are the logic in this folder, which works on this trait so that tests can fake it.

use std::hash::Hash;

use crate::{Rect, Result};

/// An application, a window or a control. Each method that returns a `Result` sends one message to
/// the application.
pub trait Element: Clone + Eq + Hash {
    /// Reads several attributes, and returns their values in the same order.
    fn read<const N: usize>(&self, attributes: [&'static str; N]) -> Result<[Value<Self>; N]>;

    /// Reads a part of an attribute that is a list, or returns `None` if there is no such list.
    fn list(
        &self,
        attribute: &'static str,
        start: usize,
        max_count: usize,
    ) -> Result<Option<Vec<Self>>>;

    /// Counts the items of an attribute that is a list, or returns `None` if there is no such list.
    fn count(&self, attribute: &'static str) -> Result<Option<usize>>;

    /// Reads the first `units` UTF-16 units of the element's text, which must have that many.
    fn text_start(&self, units: usize) -> Result<Option<String>>;

    fn attribute_names(&self) -> Result<Vec<String>>;

    fn action_names(&self) -> Result<Vec<String>>;

    fn is_settable(&self, attribute: &'static str) -> Result<bool>;

    fn write(&self, attribute: &'static str, value: Value<Self>) -> Result<()>;

    fn perform(&self, action: &'static str) -> Result<()>;

    /// Returns the element of the whole application that this one is part of.
    fn application(&self) -> Option<Self>;

    /// Returns when the element's process started, which distinguishes that process from a later
    /// process with the same id.
    fn process_start(&self) -> u64;

    /// Reads one attribute.
    fn get(&self, attribute: &'static str) -> Result<Value<Self>> {
        let [value] = self.read([attribute])?;
        Ok(value)
    }
}

/// The value of an attribute of an element of type `E`.
#[derive(Debug, Clone, PartialEq)]
pub enum Value<E> {
    /// The element has no such attribute, or its value is of no use here.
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
    /// Returns a finite number. A flag counts as 0 or 1, since toolkits use each for the other.
    pub fn number(&self) -> Option<f64> {
        match *self {
            Self::Flag(flag) => Some(f64::from(flag)),
            Self::Number(number) if number.is_finite() => Some(number),
            _ => None,
        }
    }

    /// Returns a flag. Any number but 0 counts as true.
    pub fn flag(&self) -> Option<bool> {
        self.number().map(|number| number != 0.0)
    }

    pub fn text(self) -> Option<String> {
        match self {
            Self::Text(text) => Some(text),
            _ => None,
        }
    }

    /// Returns a text that holds something other than white space.
    pub fn non_blank_text(self) -> Option<String> {
        self.text().filter(|text| !text.trim().is_empty())
    }

    pub fn element(self) -> Option<E> {
        match self {
            Self::Element(element) => Some(element),
            _ => None,
        }
    }
}

/// Combines an element's position and size, or returns `None` if it has no place or no area.
pub fn frame<E>(position: &Value<E>, size: &Value<E>) -> Option<Rect> {
    let Value::Pair(x, y) = position else { return None };
    let Value::Pair(w, h) = size else { return None };
    let rect = Rect {
        x: x.round() as i32,
        y: y.round() as i32,
        w: w.round() as u32,
        h: h.round() as u32,
    };
    if rect.w > 0 && rect.h > 0 { Some(rect) } else { None }
}
