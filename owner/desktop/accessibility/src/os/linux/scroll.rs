//! Brings a control into view.

use super::act::{soon, write_value};
use super::children;
use super::link::{Link, unsupported};
use super::node;
use super::protocol::State;
use super::protocol::interface::{COMPONENT, TABLE};
use super::summary::Summary;
use crate::{Result, Role};

const SCROLL_ANYWHERE: u32 = 6;
const MOST_ANCESTORS: usize = 32;
/// A scroll area has its content and two bars, with perhaps a few decorations.
const MOST_PARTS: usize = 8;
const MOST_PAGES: u32 = 200;

pub async fn into_view(link: &Link<'_>, control: &Summary) -> Result<()> {
    let is_showing = async || match Summary::read(link, &control.object).await {
        Ok(now) => now.placement(link).await.0,
        Err(_) => false,
    };
    if link
        .command(&control.object, COMPONENT, "ScrollTo", &SCROLL_ANYWHERE)
        .await
        .is_ok()
        || is_showing().await
    {
        return Ok(());
    }
    // GTK 3 does not scroll on request, but its scroll bars can be moved.
    let cannot =
        || unsupported("this control cannot be scrolled into view without the mouse or keyboard");
    let (area, row_fraction) = scroll_area_around(link, control).await.ok_or_else(cannot)?;
    let bar = vertical_bar(link, &area).await.ok_or_else(cannot)?;
    let range = node::range(link, &bar).await.ok_or_else(cannot)?;
    let page = f64::from(area.placement(link).await.1.ok_or_else(cannot)?.h);
    let length = range.maximum - range.minimum;
    if let Some(fraction) = row_fraction {
        write_value(link, &bar.object, range.minimum + length * fraction).await?;
        if soon(&is_showing).await {
            return Ok(());
        }
    }
    for offset in (0..MOST_PAGES)
        .map(|index| f64::from(index) * page / 2.0)
        .take_while(|offset| *offset < length + page)
    {
        write_value(link, &bar.object, range.minimum + offset.min(length)).await?;
        if is_showing().await {
            return Ok(());
        }
    }
    write_value(link, &bar.object, range.value).await?;
    Err(cannot())
}

/// The nearest scroll area, and for a cell, how far down its table it is.
async fn scroll_area_around(link: &Link<'_>, control: &Summary) -> Option<(Summary, Option<f64>)> {
    let (mut ancestor, mut index) = control.place_in_parent(link).await.ok()?;
    let mut row_fraction = None;
    for _ in 0..MOST_ANCESTORS {
        if ancestor.role.portable() == Role::ScrollArea {
            return Some((ancestor, row_fraction));
        }
        if ancestor.offers(TABLE) {
            let row: i32 = link
                .call(&ancestor.object, TABLE, "GetRowAtIndex", &index)
                .await
                .ok()?;
            let rows: i32 = link.property(&ancestor.object, TABLE, "NRows").await.ok()?;
            row_fraction = Some(f64::from(row) / f64::from(rows.saturating_sub(1).max(1)));
        }
        (ancestor, index) = ancestor.place_in_parent(link).await.ok()?;
    }
    None
}

async fn vertical_bar(link: &Link<'_>, area: &Summary) -> Option<Summary> {
    for part in children::list(link, area, None).await.take(MOST_PARTS) {
        let part = Summary::read(link, &part.resolve(link).await?).await.ok()?;
        if part.role.portable() == Role::ScrollBar && part.is(State::Vertical) {
            return Some(part);
        }
    }
    None
}
