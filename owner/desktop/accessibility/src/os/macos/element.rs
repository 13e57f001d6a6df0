//! macOS's real elements, as the [`Element`] that the rules work with.
//!
//! An element is macOS's handle for an application, a window or a control, and "AX" is the prefix
//! of its accessibility API. The rules are the portable logic in `macos_rules`.

use std::time::{Duration, Instant};

use adom_macos::accessibility::{self, AxError};
use adom_macos::process;

use crate::os::failures::unsupported;
use crate::os::macos_rules::element::{Element, Value};
use crate::os::macos_rules::status::{self, Circumstances};
use crate::{Error, Result};

pub const REQUEST_TIMEOUT: Duration = Duration::from_secs(2);
/// The most UTF-16 units that are read of a text, which is more than any caller asks for.
const MAX_TEXT_UNITS: usize = 1 << 24;

/// What macOS answers to a request for a value.
type NativeAnswer = Result<Option<accessibility::Value>, AxError>;

/// An application, a window or a control. Two are equal if they stand for the same one.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct AxElement(pub accessibility::Element);

impl AxElement {
    pub fn of_process(pid: i32) -> Self {
        Self(accessibility::Element::application(pid, REQUEST_TIMEOUT))
    }

    pub fn pid(&self) -> Option<i32> {
        self.0.pid()
    }

    /// Asks for the number by which the window server knows this element's window.
    pub fn window_number(&self) -> Result<Option<u32>> {
        self.ask_optional(accessibility::Element::window_number)
    }

    /// Makes a request, and returns `None` if the application lacks what was asked for.
    pub fn ask<T>(
        &self,
        request: impl FnOnce(&accessibility::Element) -> Result<T, AxError>,
    ) -> Result<Option<T>> {
        let started = Instant::now();
        match request(&self.0) {
            Ok(answer) => Ok(Some(answer)),
            Err(error) if status::is_fault(error.0) => Err(self.explain(error, started)),
            Err(_) => Ok(None),
        }
    }

    /// Does what [`Self::ask`] does, for a request whose answer may itself be empty.
    fn ask_optional<T>(
        &self,
        request: impl FnOnce(&accessibility::Element) -> Result<Option<T>, AxError>,
    ) -> Result<Option<T>> {
        Ok(self.ask(request)?.flatten())
    }

    /// Does what [`Self::ask`] does, for a request whose answer is a list.
    fn ask_list(
        &self,
        request: impl FnOnce(&accessibility::Element) -> NativeAnswer,
    ) -> Result<Option<Vec<accessibility::Value>>> {
        Ok(self.ask_optional(request)?.and_then(|value| value.as_list()))
    }

    /// Reads attributes with one message each, for applications that cannot answer several at once.
    fn read_one_by_one<const N: usize>(
        &self,
        names: [&'static str; N],
    ) -> Result<[Value<Self>; N]> {
        let mut values = [const { Value::Missing }; N];
        for (index, name) in names.into_iter().enumerate() {
            if let Some(answer) = self.ask_optional(|element| element.attribute(name))? {
                values[index] = decode(&answer);
            }
        }
        Ok(values)
    }

    /// Makes the error for a request that began at `started` and has just failed.
    fn explain(&self, error: AxError, started: Instant) -> Error {
        status::explain(error.0, self.circumstances(started))
    }

    fn circumstances(&self, started: Instant) -> Circumstances {
        Circumstances {
            // This tells a request that timed out from one that failed at once.
            has_waited: started.elapsed() >= REQUEST_TIMEOUT / 2,
            is_running: self.pid().is_some_and(process::is_running),
        }
    }
}

impl Element for AxElement {
    fn read<const N: usize>(&self, attributes: [&'static str; N]) -> Result<[Value<Self>; N]> {
        let started = Instant::now();
        let answers = match self.ask_list(|element| element.attributes(attributes))? {
            Some(answers) if answers.len() == N => answers,
            _ => return self.read_one_by_one(attributes),
        };

        // An attribute that timed out must not count as missing. For example, a password field
        // whose `AXSubrole` was missing would pass for a plain field.
        let any_timed_out = answers
            .iter()
            .any(|answer| answer.as_error() == Some(AxError::CANNOT_COMPLETE));
        if any_timed_out {
            return Err(self.explain(AxError::CANNOT_COMPLETE, started));
        }
        Ok(std::array::from_fn(|index| decode(&answers[index])))
    }

    fn list(
        &self,
        attribute: &'static str,
        start: usize,
        max_count: usize,
    ) -> Result<Option<Vec<Self>>> {
        let items =
            self.ask_list(|element| element.attribute_items(attribute, start, max_count))?;
        let Some(items) = items else { return Ok(None) };
        Ok(Some(items.iter().filter_map(to_element).collect()))
    }

    fn count(&self, attribute: &'static str) -> Result<Option<usize>> {
        self.ask_optional(|element| element.attribute_count(attribute))
    }

    fn text_start(&self, units: usize) -> Result<Option<String>> {
        let answer = self.ask_optional(|element| element.text_start(units))?;
        Ok(answer.as_ref().and_then(to_text))
    }

    fn attribute_names(&self) -> Result<Vec<String>> {
        let names = self
            .ask_list(accessibility::Element::attribute_names)?
            .unwrap_or_default();
        Ok(names.iter().filter_map(to_text).collect())
    }

    fn action_names(&self) -> Result<Vec<String>> {
        let names = self
            .ask_list(accessibility::Element::action_names)?
            .unwrap_or_default();
        Ok(names.iter().filter_map(to_text).collect())
    }

    fn is_settable(&self, attribute: &'static str) -> Result<bool> {
        let answer = self.ask(|element| element.is_settable(attribute))?;
        Ok(answer.unwrap_or(false))
    }

    fn write(&self, attribute: &'static str, value: Value<Self>) -> Result<()> {
        let value = encode(&value).ok_or_else(|| unsupported("such a value cannot be set"))?;
        let started = Instant::now();
        self.0
            .set_attribute(attribute, &value)
            .map_err(|error| self.explain(error, started))
    }

    fn perform(&self, action: &'static str) -> Result<()> {
        let started = Instant::now();
        let Err(AxError(code)) = self.0.perform(action) else { return Ok(()) };

        let circumstances = self.circumstances(started);
        if status::was_action_carried_out(code, circumstances) {
            return Ok(());
        }
        Err(status::explain(code, circumstances))
    }

    fn application(&self) -> Option<Self> {
        self.pid().map(Self::of_process)
    }

    fn process_start(&self) -> u64 {
        self.pid().and_then(process::start_time).unwrap_or(0)
    }
}

/// Converts an attribute's value. A list becomes `Missing`, since lists are read in parts.
fn decode(value: &accessibility::Value) -> Value<AxElement> {
    if let Some(text) = to_text(value) {
        Value::Text(text)
    } else if let Some(flag) = value.as_flag() {
        Value::Flag(flag)
    } else if let Some(number) = value.as_number() {
        Value::Number(number)
    } else if let Some(element) = to_element(value) {
        Value::Element(element)
    } else if let Some(point) = value.as_point() {
        Value::Pair(point.x, point.y)
    } else if let Some(size) = value.as_size() {
        Value::Pair(size.width, size.height)
    } else {
        Value::Missing
    }
}

/// Converts a value for writing, or returns `None` for the kinds that the rules never write.
fn encode(value: &Value<AxElement>) -> Option<accessibility::Value> {
    match value {
        Value::Flag(flag) => Some(accessibility::Value::flag(*flag)),
        Value::Number(number) => Some(accessibility::Value::number(*number)),
        Value::Text(text) => Some(accessibility::Value::text(text)),
        Value::Elements(elements) => {
            Some(accessibility::Element::list_value(elements.iter().map(|element| &element.0)))
        }
        Value::Missing | Value::Pair(..) | Value::Element(_) => None,
    }
}

fn to_text(value: &accessibility::Value) -> Option<String> {
    value.as_text(MAX_TEXT_UNITS)
}

fn to_element(value: &accessibility::Value) -> Option<AxElement> {
    accessibility::Element::from_value(value, REQUEST_TIMEOUT).map(AxElement)
}
