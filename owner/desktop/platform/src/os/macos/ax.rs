//! As much of the accessibility API as it takes to operate another application's windows.

use std::time::{Duration, Instant};

use adom_macos::accessibility::{self, AxError, Value};
use adom_macos::{Point, Size};

use super::consent;
use super::displays::to_whole_points;
use super::errors::failed;
use crate::os::macos_rules::coordinates::Position;
use crate::{Consent, Error, ErrorKind, Rect, Result};

const REQUEST_TIMEOUT: Duration = Duration::from_secs(1);
/// The timeout of the system-wide element. It also becomes the whole process's default, so it is as
/// long as reading an application's controls needs.
const PROCESS_TIMEOUT: Duration = Duration::from_secs(2);
/// The limit on a whole series of requests, for an application that answers each one but slowly.
const SERIES_TIMEOUT: Duration = Duration::from_secs(2);
/// The most UTF-16 units that are read of a text.
const MAX_TEXT_UNITS: usize = 4096;

/// An application, a window or a control. Each method is a message to the application.
pub struct Element(accessibility::Element);

/// A window's element, with the number by which the window server knows it.
pub struct NumberedWindow {
    pub number: u32,
    pub element: Element,
}

impl Element {
    pub fn system_wide() -> Self {
        Self(accessibility::Element::system_wide(PROCESS_TIMEOUT))
    }

    pub fn application(pid: i32) -> Self {
        Self(accessibility::Element::application(pid, REQUEST_TIMEOUT))
    }

    /// Finds the control that a click at `position` would reach, if its application says.
    pub fn at(position: Position) -> Option<Self> {
        let system = Self::system_wide();
        // A failed request and a place with no control both give `None`.
        let value = system.0.element_at(Point::new(position.x, position.y)).ok()??;
        Self::from_value(&value)
    }

    fn from_value(value: &Value) -> Option<Self> {
        accessibility::Element::from_value(value, REQUEST_TIMEOUT).map(Self)
    }

    pub fn pid(&self) -> Option<i32> {
        self.0.pid()
    }

    /// Asks for the number by which the window server knows this element's window.
    pub fn window_number(&self) -> Result<Option<u32>> {
        if !accessibility::Element::can_read_window_numbers() {
            return Err(failed("this macOS does not say which window is which"));
        }
        none_if_lacking(self.0.window_number())
    }

    /// Lists an application's windows on this Space (virtual desktop), and its minimized ones.
    pub fn windows(&self) -> Result<Vec<NumberedWindow>> {
        let started = Instant::now();
        let list = self.attribute("AXWindows")?.and_then(|value| value.as_list());

        let mut windows = Vec::new();
        for item in list.unwrap_or_default() {
            let Some(element) = Self::from_value(&item) else { continue };
            require_series_in_time(started)?;
            if let Some(number) = element.window_number()? {
                windows.push(NumberedWindow { number, element });
            }
        }
        Ok(windows)
    }

    /// Reads an attribute that names another element.
    pub fn element(&self, name: &'static str) -> Result<Option<Self>> {
        let Some(value) = self.attribute(name)? else { return Ok(None) };
        Ok(Self::from_value(&value))
    }

    /// Reads an attribute that is a text. A missing one is empty.
    pub fn text(&self, name: &'static str) -> Result<String> {
        let Some(value) = self.attribute(name)? else { return Ok(String::new()) };
        Ok(value.as_text(MAX_TEXT_UNITS).unwrap_or_default())
    }

    /// Reads an attribute that is true or false. A missing one is false.
    pub fn flag(&self, name: &'static str) -> Result<bool> {
        let Some(value) = self.attribute(name)? else { return Ok(false) };
        Ok(value.as_flag().unwrap_or(false))
    }

    /// Reads the element's place and size, in points.
    pub fn frame(&self) -> Result<Rect> {
        let origin = self.attribute("AXPosition")?.and_then(|value| value.as_point());
        let size = self.attribute("AXSize")?.and_then(|value| value.as_size());
        match (origin, size) {
            (Some(origin), Some(size)) => Ok(to_whole_points(adom_macos::Rect::new(origin, size))),
            _ => Err(failed("the window does not say where it is")),
        }
    }

    /// Sets an attribute that is true or false to true.
    pub fn turn_on(&self, name: &'static str) -> Result<()> {
        self.set_attribute(name, &Value::flag(true))
    }

    /// Sets an attribute that is true or false to false.
    pub fn turn_off(&self, name: &'static str) -> Result<()> {
        self.set_attribute(name, &Value::flag(false))
    }

    /// Moves a window to the top left corner of `frame`, which is in points.
    pub fn move_to(&self, frame: Rect) -> Result<()> {
        let position = Value::point(Point::new(frame.x.into(), frame.y.into()))
            .ok_or_else(|| failed("macOS would not make a position"))?;
        self.set_attribute("AXPosition", &position)
    }

    /// Gives a window the size of `frame`, which is in points.
    pub fn resize_to(&self, frame: Rect) -> Result<()> {
        let size = Value::size(Size::new(frame.w.into(), frame.h.into()))
            .ok_or_else(|| failed("macOS would not make a size"))?;
        self.set_attribute("AXSize", &size)
    }

    /// Carries out an action.
    ///
    /// A timeout counts as success, so call this only on an element that has just answered a
    /// request.
    pub fn perform(&self, action: &'static str) -> Result<()> {
        match self.0.perform(action) {
            // An action that opens a modal dialog or quits is carried out, but the application
            // never answers the request.
            Ok(()) | Err(AxError::CANNOT_COMPLETE) => Ok(()),
            Err(error) => Err(to_platform_error(error)),
        }
    }

    fn attribute(&self, name: &'static str) -> Result<Option<Value>> {
        none_if_lacking(self.0.attribute(name))
    }

    fn set_attribute(&self, name: &'static str, value: &Value) -> Result<()> {
        self.0.set_attribute(name, value).map_err(to_platform_error)
    }
}

/// Fails if a series of requests that began at `started` has gone on for too long.
pub fn require_series_in_time(started: Instant) -> Result<()> {
    if started.elapsed() >= SERIES_TIMEOUT {
        return Err(to_platform_error(AxError::CANNOT_COMPLETE));
    }
    Ok(())
}

/// Turns the many ways in which applications say that they lack something into `None`.
fn none_if_lacking<T>(answer: Result<Option<T>, AxError>) -> Result<Option<T>> {
    match answer {
        Ok(value) => Ok(value),
        Err(error @ (AxError::CANNOT_COMPLETE | AxError::API_DISABLED)) => {
            Err(to_platform_error(error))
        }
        Err(_lacks_it) => Ok(None),
    }
}

fn to_platform_error(error: AxError) -> Error {
    match error {
        AxError::API_DISABLED if !consent::is_given(Consent::Accessibility) => {
            consent::refusal(Consent::Accessibility)
        }
        AxError::INVALID_ELEMENT => Error::new(ErrorKind::WindowGone, "the window has closed"),
        AxError::CANNOT_COMPLETE => {
            failed("the window's application is not answering").with_remedy("Wait, then try again.")
        }
        AxError(code) => {
            failed(format!("the window's application refused (accessibility error {code})"))
        }
    }
}
