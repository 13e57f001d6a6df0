//! The bringing of a control into view.
//!
//! A browser's controls have an action for this. For those of AppKit, macOS's own toolkit, the
//! scroll bars have to be moved.

use super::control::Control;
use super::effect::write_or_refuse;
use super::element::{Element, Value, frame};
use crate::os::failures::unsupported;
use crate::os::native_rules::limits::MAX_DEPTH;
use crate::{Error, Rect, Result};

const SCROLL_ACTION: &str = "AXScrollToVisible";

/// The extent of a rectangle along one axis.
#[derive(Clone, Copy)]
struct Span {
    start: f64,
    length: f64,
}

impl Span {
    fn horizontal(rect: Rect) -> Self {
        Self { start: rect.x.into(), length: rect.w.into() }
    }

    fn vertical(rect: Rect) -> Self {
        Self { start: rect.y.into(), length: rect.h.into() }
    }
}

/// The nearest scroll area around a control.
struct ScrollArea<E> {
    element: E,
    /// The part of the screen that the area takes.
    viewport: Rect,
    /// The bounds of all that the area scrolls, which reach beyond the viewport.
    content: Rect,
}

pub fn into_view<E: Element>(control: &Control<E>) -> Result<()> {
    let actions = control.element.action_names()?;
    if actions.iter().any(|action| action == SCROLL_ACTION) {
        return control.element.perform(SCROLL_ACTION);
    }

    let target = control.frame.ok_or_else(not_scrollable)?;
    let area = find_scroll_area(&control.element, target)?;
    area.center_on(target, "AXVerticalScrollBar", Span::vertical)?;
    area.center_on(target, "AXHorizontalScrollBar", Span::horizontal)
}

fn find_scroll_area<E: Element>(element: &E, element_frame: Rect) -> Result<ScrollArea<E>> {
    let mut child = element.clone();
    let mut child_frame = element_frame;
    for _ in 0..MAX_DEPTH {
        let parent = child.get("AXParent")?.element().ok_or_else(not_scrollable)?;
        let [role, position, size] = parent.read(["AXRole", "AXPosition", "AXSize"])?;
        let parent_frame = frame(&position, &size).unwrap_or(child_frame);
        if role.text().as_deref() == Some("AXScrollArea") {
            return Ok(ScrollArea {
                element: parent,
                viewport: parent_frame,
                content: child_frame,
            });
        }
        child = parent;
        child_frame = parent_frame;
    }
    Err(not_scrollable())
}

impl<E: Element> ScrollArea<E> {
    /// Moves one scroll bar, if need be. `span_of` picks the axis that the bar scrolls along.
    fn center_on(
        &self,
        target: Rect,
        bar_attribute: &'static str,
        span_of: fn(Rect) -> Span,
    ) -> Result<()> {
        let position =
            centering_position(span_of(target), span_of(self.content), span_of(self.viewport));
        let Some(position) = position else { return Ok(()) };

        let Some(bar) = self.element.get(bar_attribute)?.element() else {
            return Err(unsupported("the view has no scroll bar"));
        };
        write_or_refuse(&bar, "AXValue", Value::Number(position), "the scroll bar cannot be moved")
    }
}

/// Returns the scroll bar's position, from 0 to 1, that puts the target in the viewport's middle.
///
/// Returns `None` if the target's middle is already in view, or if there is no room to scroll.
fn centering_position(target: Span, content: Span, viewport: Span) -> Option<f64> {
    let target_middle = target.start + target.length / 2.0;
    let is_in_view = (viewport.start..viewport.start + viewport.length).contains(&target_middle);
    let max_offset = content.length - viewport.length;
    if is_in_view || max_offset <= 0.0 {
        return None;
    }

    let middle_in_content = target_middle - content.start;
    let wanted_offset = middle_in_content - viewport.length / 2.0;
    Some((wanted_offset / max_offset).clamp(0.0, 1.0))
}

fn not_scrollable() -> Error {
    unsupported("the control is not inside an area that can scroll")
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::os::native_rules::fixed_seed::fixed_seed;

    const VIEWPORT: Span = Span { start: 100.0, length: 300.0 };
    const CONTENT_LENGTH: f64 = 5000.0;
    const TARGET_LENGTH: f64 = 20.0;

    proptest! {
        #![proptest_config(fixed_seed())]

        #[test]
        fn the_target_ends_up_in_the_viewport(
            target_offset in 0..(CONTENT_LENGTH - TARGET_LENGTH) as i32,
            scrolled in 0..(CONTENT_LENGTH - VIEWPORT.length) as i32,
        ) {
            let target_offset = f64::from(target_offset);
            let scrolled = f64::from(scrolled);
            let content = Span { start: VIEWPORT.start - scrolled, length: CONTENT_LENGTH };
            let target = Span { start: content.start + target_offset, length: TARGET_LENGTH };

            let scrolled_after = match centering_position(target, content, VIEWPORT) {
                Some(position) => position * (CONTENT_LENGTH - VIEWPORT.length),
                None => scrolled,
            };

            let middle_in_viewport = target_offset + TARGET_LENGTH / 2.0 - scrolled_after;
            prop_assert!((0.0..VIEWPORT.length).contains(&middle_in_viewport));
        }
    }
}
