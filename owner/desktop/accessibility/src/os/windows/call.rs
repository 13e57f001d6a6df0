//! The finding of elements, within one call on one window.
//!
//! An element is UI Automation's handle for a control. A [`Part`] names what is wanted within the
//! window, and an [`ElementKey`] tells one element from the others there.

use std::sync::Arc;

use adom_log::LogError;
use adom_windows::automation::{self, EventSource};

use super::connection::Connection;
use super::element::Element;
use super::window;
use super::worker::Progress;
use crate::os::failures::{gone, unsupported};
use crate::os::windows_rules::address::{ElementKey, Host, Part};
use crate::{NodeId, Result};

/// What UI Automation returns when it is asked for an element.
type Answer = adom_windows::Result<Option<automation::Element>>;

/// One call's work on one window, which runs on a worker thread.
pub struct Call<'a> {
    pub connection: &'a Connection,
    /// The window, with its process.
    pub host: Host,
    /// The record by which the waiting caller tells a slow application from a hung one.
    pub progress: &'a Progress,
}

impl Call<'_> {
    /// Reads the element that `part` stands for, as it is at present.
    pub fn element(&self, part: &Part) -> Result<Element> {
        let answer = match part {
            Part::Element(key) | Part::ScrollBar(_, key) => return self.remembered_element(key),
            Part::Menu(_) => return Err(unsupported("a menu item cannot do that")),
            Part::EventTarget(target) if !target.is_whole_window() => {
                let window = window::of_host(self.host);
                let source =
                    self.connection
                        .client
                        .event_source(window, target.object, target.child);
                let source = source.ok_or_else(gone)?;
                self.element_of_source(&source)
            }
            Part::EventTarget(_) | Part::Window => {
                self.connection.client.element_of_window(window::of_host(self.host))
            }
        };
        self.accept(answer)?.ok_or_else(gone)
    }

    /// Reads the first child of `parent`.
    ///
    /// Children are read one at a time, so that a list of a million rows neither looks hung nor is
    /// read beyond the limits.
    pub fn first_child(&self, parent: &Element) -> Result<Option<Element>> {
        self.accept(self.connection.client.first_child(&parent.native))
    }

    pub fn next_sibling(&self, element: &Element) -> Result<Option<Element>> {
        self.accept(self.connection.client.next_sibling(&element.native))
    }

    /// Reads the present properties of an element.
    pub fn refresh(&self, native: &automation::Element) -> Result<Element> {
        self.accept(self.connection.client.refreshed(native))?
            .ok_or_else(gone)
    }

    /// Keeps an element for later calls, and returns the id by which they can ask for it.
    pub fn remember(&self, key: ElementKey, element: &Element) -> NodeId {
        let id = self.host.id(Part::Element(key));
        let native = Arc::new(element.native.clone());
        let evicted = self.connection.elements.lock().insert(id.clone(), native);

        // Releasing an element may wait for its application, and thousands may go at once.
        for element in evicted {
            drop(element);
            self.progress.keep_alive();
        }
        id
    }

    fn remembered_element(&self, key: &ElementKey) -> Result<Element> {
        let id = self.host.id(Part::Element(key.clone()));
        let native = self.connection.elements.lock().get(&id).ok_or_else(gone)?;
        let element = self.refresh(&native)?;
        // A list may have reused the element for another row.
        if !element.may_have_key(key) {
            return Err(gone());
        }
        self.remember(key.clone(), &element);
        Ok(element)
    }

    /// Finds the element that a system event was about.
    fn element_of_source(&self, source: &EventSource) -> Answer {
        let answer = self.connection.client.element_of_source(source);
        if matches!(answer, Ok(Some(_))) {
            return answer;
        }
        // UI Automation refuses some sources. If this source has the focus, it can be found as the
        // focused element instead.
        match self.element_if_focused(source) {
            Some(focused) => Ok(Some(focused)),
            None => answer,
        }
    }

    fn element_if_focused(&self, source: &EventSource) -> Option<automation::Element> {
        let has_focus = source
            .has_focus()
            .or_debug("cannot read the state of an event's source")?;
        if !has_focus {
            return None;
        }
        let focused = self.connection.client.focused_element();
        let focused = focused.or_debug("cannot find the focused control")??;
        let pid = focused.process_id().or_debug("cannot read a control's process")?;
        // The focused element is that of the whole desktop, so it may be another application's.
        if pid == self.host.pid { Some(focused) } else { None }
    }

    /// Reports that the application has answered, and reads the properties that came with it.
    fn accept(&self, answer: Answer) -> Result<Option<Element>> {
        self.progress.note_answer()?;
        Ok(answer?.map(Element::new))
    }
}
