//! Bringing a control into view. Browsers have an action for it; AppKit has only its scroll bars.

use super::act::set;
use super::control::Control;
use super::element::{Element, Value, frame};
use super::status::unsupported;
use super::tree::DEEPEST;
use crate::{Rect, Result};

/// A start and a length.
type Span = (i32, u32);

pub fn into_view<E: Element>(control: &Control<E>) -> Result<()> {
    if control
        .element
        .actions()?
        .iter()
        .any(|action| action == "AXScrollToVisible")
    {
        return control.element.perform("AXScrollToVisible");
    }
    let cannot = || unsupported("the control is in nothing that can be scrolled to it");
    let target = control.frame.ok_or_else(cannot)?;
    let (mut inner, mut content) = (control.element.clone(), target);
    for _ in 0..DEEPEST {
        let outer = inner.get("AXParent")?.element().ok_or_else(cannot)?;
        let [role, position, size] = outer.read(["AXRole", "AXPosition", "AXSize"])?;
        let rect = frame(&position, &size).unwrap_or(content);
        if role.text().as_deref() == Some("AXScrollArea") {
            return centre(&outer, [target, content, rect]);
        }
        (inner, content) = (outer, rect);
    }
    Err(cannot())
}

fn centre<E: Element>(area: &E, rects: [Rect; 3]) -> Result<()> {
    let axes = [
        ("AXVerticalScrollBar", rects.map(|rect| (rect.y, rect.h))),
        ("AXHorizontalScrollBar", rects.map(|rect| (rect.x, rect.w))),
    ];
    for (attribute, spans) in axes {
        if let Some(fraction) = centring_fraction(spans) {
            let bar = area
                .get(attribute)?
                .element()
                .ok_or_else(|| unsupported("the view has no scroll bar"))?;
            set(&bar, "AXValue", Value::Number(fraction), "the scroll bar cannot be moved")?;
        }
    }
    Ok(())
}

/// Where the bar puts the target in the middle of the viewport. `None` if there is no need or no room.
fn centring_fraction(spans: [Span; 3]) -> Option<f64> {
    let [target, content, viewport] =
        spans.map(|(start, length)| (f64::from(start), f64::from(length)));
    let (middle, travel) = (target.0 + target.1 / 2.0, content.1 - viewport.1);
    let is_in_view = (viewport.0..viewport.0 + viewport.1).contains(&middle);
    (!is_in_view && travel > 0.0)
        .then(|| ((middle - content.0 - viewport.1 / 2.0) / travel).clamp(0.0, 1.0))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn the_target_ends_up_in_the_viewport(offset in 0..4980, scrolled in 0..4700) {
            let spans = [(100 - scrolled + offset, 20), (100 - scrolled, 5000), (100, 300)];
            let scrolled = centring_fraction(spans).map_or(f64::from(scrolled), |fraction| fraction * 4700.0);
            prop_assert!((0.0..300.0).contains(&(f64::from(offset + 10) - scrolled)));
        }
    }
}
