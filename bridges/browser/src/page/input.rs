//! Sending keyboard and mouse input to a page.
//!
//! The events come from the browser itself, so pages trust them. The owner's own pointer and
//! keyboard stay free.

use std::time::Duration;

use adom_bridge_sdk::{Code, Result};
use adom_log::LogError;
use futures_util::future::try_join_all;

use super::keys::Keystroke;
use super::tab::Tab;
use crate::cdp::Command;
use crate::cdp::input::{
    Click, DispatchDragEvent, DispatchMouseEvent, DragEventKind, InsertText, Point,
    SetInterceptDrags,
};

/// How far the mouse moves to turn a press into a drag, in pixels along each axis.
const DRAG_THRESHOLD: f64 = 6.0;
/// How long the page has to start a drag that the operating system would take over.
const INTERCEPT_TIMEOUT: Duration = Duration::from_millis(200);

impl Tab {
    /// Sends input events all at once, and waits until the page has handled them.
    pub async fn dispatch<C: Command>(&self, events: Vec<C>) -> Result<()> {
        self.check_usable()?;
        let mut replies = Vec::new();
        for event in events {
            replies.push(self.send(event));
        }
        let Err(error) = try_join_all(replies).await else {
            return Ok(());
        };

        // If an event opens a dialog or closes the tab, the browser never answers it. The event did
        // reach the page, so that counts as a success.
        let has_arrived = error.code == Code::DIALOG_OPEN || self.state.borrow().is_closed;
        if has_arrived { Ok(()) } else { Err(error) }
    }

    /// Presses and releases each key in turn, wherever the page's focus is.
    pub async fn press_keys(&self, keystrokes: &[Keystroke]) -> Result<()> {
        let events = keystrokes.iter().flat_map(Keystroke::events).collect();
        self.dispatch(events).await
    }

    /// Inserts text at the caret.
    pub async fn insert_text(&self, text: &str) -> Result<()> {
        self.dispatch(vec![InsertText { text }]).await
    }

    /// Presses the left button at `start`, and moves just far enough to begin a drag.
    pub async fn begin_drag(&self, start: Point) -> Result<Drag<'_>> {
        self.state.send_modify(|state| state.intercepted_drag = None);
        // The `Drag` is made first, so that dropping it cleans up if a step below fails.
        let drag = Drag { tab: self, start, is_button_down: true };
        self.send(SetInterceptDrags { enabled: true }).await?;

        let past_threshold = Point { x: start.x + DRAG_THRESHOLD, y: start.y + DRAG_THRESHOLD };
        let events = vec![
            DispatchMouseEvent::move_to(start),
            DispatchMouseEvent::press(start, Click::PLAIN),
            DispatchMouseEvent::drag_to(past_threshold),
        ];
        self.dispatch(events).await?;
        Ok(drag)
    }
}

/// A drag in progress. If it is abandoned, the button is released where the drag began.
pub struct Drag<'tab> {
    tab: &'tab Tab,
    start: Point,
    is_button_down: bool,
}

impl Drag<'_> {
    /// Moves the mouse to `end`, and releases the button there.
    pub async fn finish_at(mut self, end: Point) -> Result<()> {
        let midway = Point { x: self.start.x.midpoint(end.x), y: self.start.y.midpoint(end.y) };
        for point in [midway, end] {
            self.tab.dispatch(vec![DispatchMouseEvent::drag_to(point)]).await?;
        }
        self.replay_intercepted_drag(end).await?;

        self.is_button_down = false;
        let release = DispatchMouseEvent::release(end, Click::PLAIN);
        self.tab.dispatch(vec![release]).await
    }

    /// Sends the events that drop an intercepted drag at `end`, if the page has started one.
    ///
    /// A page normally hands such a drag to the operating system, which would carry it on with the
    /// owner's pointer. So the drag is intercepted, and the bridge finishes it instead.
    async fn replay_intercepted_drag(&self, end: Point) -> Result<()> {
        let intercepted = self.tab.wait_until(|state| state.intercepted_drag.is_some());
        let waited = tokio::time::timeout(INTERCEPT_TIMEOUT, intercepted).await;
        waited.or_debug("the page handles its drag itself");

        let data = self.tab.state.borrow().intercepted_drag.clone();
        let Some(data) = data else {
            return Ok(());
        };
        for kind in [DragEventKind::DragEnter, DragEventKind::DragOver, DragEventKind::Drop] {
            let event = DispatchDragEvent { kind, point: end, data: &data };
            self.tab.dispatch(vec![event]).await?;
        }
        Ok(())
    }
}

impl Drop for Drag<'_> {
    fn drop(&mut self) {
        if self.is_button_down {
            self.tab
                .send_and_forget(DispatchMouseEvent::release(self.start, Click::PLAIN));
        }
        self.tab.send_and_forget(SetInterceptDrags { enabled: false });
    }
}
