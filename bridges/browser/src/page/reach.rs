//! Waiting for an element to appear, and for the mouse to be able to reach it.

use std::time::{Duration, Instant};

use adom_bridge_sdk::text::clipped;
use adom_bridge_sdk::{Code, Error, Result};

use super::element::Element;
use super::locator::Locator;
use super::operations::{Aim, BoundingBox, PointReport, ToParentFrame};
use super::refs::stale_ref;
use super::tab::Tab;
use crate::cdp::input::Point;
use crate::cdp::page::Rect;

const ELEMENT_TIMEOUT: Duration = Duration::from_secs(5);
const FIRST_RETRY_DELAY: Duration = Duration::from_millis(50);
const MAX_OBSTACLE_LENGTH: usize = 200;

/// What to do about an element that is disabled.
#[derive(Clone, Copy, PartialEq)]
pub enum IfDisabled {
    /// Wait for it to be enabled, as before a click.
    Wait,
    /// Use it as it is, as for hovering.
    Proceed,
}

/// An element that the mouse can reach.
pub struct Reachable<'tab> {
    pub element: Element<'tab>,
    /// A point of the tab's view at which nothing covers the element.
    pub point: Point,
}

impl Tab {
    /// Waits for an element to be in the page.
    pub async fn find(&self, locator: &Locator) -> Result<Element<'_>> {
        retry(|| self.find_now(locator)).await
    }

    /// Waits for an element to be visible, still and uncovered, and scrolls it into view.
    pub async fn reach(&self, locator: &Locator, if_disabled: IfDisabled) -> Result<Reachable<'_>> {
        retry(|| self.reach_now(locator, if_disabled)).await
    }

    async fn find_now(&self, locator: &Locator) -> Result<Element<'_>> {
        let element = self.try_find(locator).await?;
        element.ok_or_else(|| {
            Error::new(Code::ELEMENT_NOT_FOUND, "No element fits.")
                .hint("browser_snapshot shows what is there.")
        })
    }

    async fn reach_now(&self, locator: &Locator, if_disabled: IfDisabled) -> Result<Reachable<'_>> {
        let element = self.find_now(locator).await?;
        let report = element.aim(if_disabled).await?;
        let mut point = usable_point(report, locator)?;

        // The point is within the element's own frame. Each step moves it out by one frame.
        for iframe in element.frame.enclosing_iframes() {
            let iframe = self.resolve(iframe).await?;
            let report = iframe.run(ToParentFrame { x: point.x, y: point.y }).await?;
            point = usable_point(report, locator)?;
        }
        Ok(Reachable { element, point })
    }
}

impl Element<'_> {
    /// Scrolls the element into view, and returns its box within the tab's view.
    pub async fn scroll_into_view(&self) -> Result<Rect> {
        // `aim` is called only because it scrolls. An obstacle does not matter, because a covered
        // element still has a box.
        self.aim(IfDisabled::Proceed).await?;
        let mut rect = self.run(BoundingBox {}).await?;

        for iframe in self.frame.enclosing_iframes() {
            let iframe = self.tab.resolve(iframe).await?;
            let corner = iframe.run(ToParentFrame { x: rect.x, y: rect.y }).await?;
            rect.x = corner.x.unwrap_or_default();
            rect.y = corner.y.unwrap_or_default();
        }
        Ok(rect)
    }

    async fn aim(&self, if_disabled: IfDisabled) -> Result<PointReport> {
        let aim = Aim {
            needs_enabled: if_disabled == IfDisabled::Wait,
            is_in_iframe: self.frame.iframe.is_some(),
        };
        self.run(aim).await
    }
}

/// Returns the point of a report, or the error that says why the element cannot be reached.
fn usable_point(report: PointReport, locator: &Locator) -> Result<Point> {
    // A ref, from a snapshot, names one node, so it is useless once that node has gone. A selector
    // or a name may still match the node's replacement.
    if report.is_gone && locator.reference.is_some() {
        return Err(stale_ref());
    }
    if let Some(obstacle) = report.obstacle {
        // The agent sees this error only once `retry` has given up.
        let seconds = ELEMENT_TIMEOUT.as_secs();
        let message = format!("After {seconds} s, {}.", clipped(&obstacle, MAX_OBSTACLE_LENGTH));
        return Err(Error::new(Code::ELEMENT_NOT_ACTIONABLE, message));
    }
    match (report.x, report.y) {
        (Some(x), Some(y)) => Ok(Point { x, y }),
        _ => Err(Error::new(Code::ELEMENT_NOT_ACTIONABLE, "It has left the page.")),
    }
}

/// Repeats an attempt with growing delays, as long as a change in the page could make it succeed.
/// It gives up after [`ELEMENT_TIMEOUT`].
///
/// It has to poll, because no event says that an element can be clicked.
async fn retry<T, Attempt>(attempt: impl Fn() -> Attempt) -> Result<T>
where
    Attempt: Future<Output = Result<T>>,
{
    let start = Instant::now();
    loop {
        match attempt().await {
            Err(error) if is_transient(&error) && start.elapsed() < ELEMENT_TIMEOUT => {}
            outcome => return outcome,
        }
        // The delay grows by a tenth of the time spent so far.
        tokio::time::sleep(FIRST_RETRY_DELAY + start.elapsed() / 10).await;
    }
}

fn is_transient(error: &Error) -> bool {
    // `cdp_error` is how the browser refuses commands for a document that is being replaced.
    [Code::ELEMENT_NOT_FOUND, Code::ELEMENT_NOT_ACTIONABLE, Code::CDP_ERROR].contains(&error.code)
}
