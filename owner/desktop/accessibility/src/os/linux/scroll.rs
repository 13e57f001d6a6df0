//! Brings a control into view.

use super::client::Client;
use super::effect::wait_until;
use super::protocol::State;
use super::protocol::interface::{COMPONENT, TABLE};
use super::summary::{PlaceInParent, Summary};
use super::{children, value};
use crate::os::failures::unsupported;
use crate::{Error, Result, Role};

/// The argument of `ScrollTo` that leaves the control's final position to the toolkit.
const SCROLL_ANYWHERE: u32 = 6;
const MAX_ANCESTORS: usize = 32;
/// A scroll area has its content and two bars, and perhaps a few decorations.
const MAX_SCROLL_AREA_CHILDREN: usize = 8;
/// How many positions, half a page apart, are tried in the search for a control.
const MAX_STEPS: u32 = 200;

/// The scroll area that is nearest to a control.
struct ScrollArea {
    summary: Summary,
    /// If the control is in a table, how far down that table it is, from 0 to 1.
    row_fraction: Option<f64>,
}

/// Scrolls until `control` is showing.
pub async fn into_view(client: &Client<'_>, control: &Summary) -> Result<()> {
    let request = client
        .command(&control.object, COMPONENT, "ScrollTo", &SCROLL_ANYWHERE)
        .await;
    if request.is_ok() {
        return Ok(());
    }
    if is_showing(client, control).await {
        return Ok(());
    }
    // GTK 3 does not scroll on request, but its scroll bars can be moved.
    search_with_scroll_bar(client, control).await
}

/// Moves the vertical scroll bar until `control` shows. If it never does, the bar is put back.
async fn search_with_scroll_bar(client: &Client<'_>, control: &Summary) -> Result<()> {
    let area = scroll_area_around(client, control).await.ok_or_else(cannot_scroll)?;
    let bar = vertical_bar(client, &area.summary).await.ok_or_else(cannot_scroll)?;
    let range = value::read_range(client, &bar).await.ok_or_else(cannot_scroll)?;
    let viewport = area.summary.placement(client).await.rect.ok_or_else(cannot_scroll)?;
    // The bar's numbers are taken to be pixels, like the viewport's height.
    let page_height = f64::from(viewport.h);
    let scrollable_height = range.maximum - range.minimum;

    // A cell's row number gives a good guess, which is tried before the search from the top.
    if let Some(fraction) = area.row_fraction {
        value::write(client, &bar, range.minimum + scrollable_height * fraction).await?;
        if wait_until(async || is_showing(client, control).await).await {
            return Ok(());
        }
    }

    // The offsets run past the end and are clamped to it, so that the very bottom is tried too.
    let half_page = page_height / 2.0;
    let offset_limit = scrollable_height + page_height;
    let offsets = (0..MAX_STEPS).map(|step| f64::from(step) * half_page);
    for offset in offsets.take_while(|offset| *offset < offset_limit) {
        value::write(client, &bar, range.minimum + offset.min(scrollable_height)).await?;
        if is_showing(client, control).await {
            return Ok(());
        }
    }

    value::write(client, &bar, range.value).await?;
    Err(cannot_scroll())
}

fn cannot_scroll() -> Error {
    unsupported("this control cannot be scrolled into view without the mouse or keyboard")
}

/// Reads `control` again, and returns whether it is showing.
async fn is_showing(client: &Client<'_>, control: &Summary) -> bool {
    match Summary::read(client, &control.object).await {
        Ok(current) => current.placement(client).await.is_showing,
        Err(_gone) => false,
    }
}

async fn scroll_area_around(client: &Client<'_>, control: &Summary) -> Option<ScrollArea> {
    let mut place = control.place_in_parent(client).await.ok()?;
    let mut row_fraction = None;
    for _ in 0..MAX_ANCESTORS {
        if place.parent.role() == Role::ScrollArea {
            return Some(ScrollArea { summary: place.parent, row_fraction });
        }
        if place.parent.offers(TABLE) {
            row_fraction = Some(fraction_down_table(client, &place).await.ok()?);
        }
        place = place.parent.place_in_parent(client).await.ok()?;
    }
    None
}

async fn fraction_down_table(client: &Client<'_>, cell: &PlaceInParent) -> Result<f64> {
    let table = &cell.parent.object;
    let row: i32 = client.call(table, TABLE, "GetRowAtIndex", &cell.index).await?;
    let rows: i32 = client.property(table, TABLE, "NRows").await?;
    // This is at least 1, so that a table of one row causes no division by zero.
    let last_row = rows.saturating_sub(1).max(1);
    Ok(f64::from(row) / f64::from(last_row))
}

async fn vertical_bar(client: &Client<'_>, area: &Summary) -> Option<Summary> {
    let no_viewport = None;
    let parts = children::list(client, area, no_viewport).await;
    for part in parts.take(MAX_SCROLL_AREA_CHILDREN) {
        let object = part.fetch(client).await?;
        let summary = Summary::read(client, &object).await.ok()?;
        if summary.role() == Role::ScrollBar && summary.is(State::Vertical) {
            return Some(summary);
        }
    }
    None
}
