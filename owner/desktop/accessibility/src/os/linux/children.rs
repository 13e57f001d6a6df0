//! Lists a control's children without making a huge table produce them all.

use std::ops::Range;

use futures_util::future::join_all;

use super::link::Link;
use super::protocol::interface::{ACCESSIBLE, COMPONENT, TABLE};
use super::protocol::{Object, SCREEN_COORDINATES};
use super::summary::Summary;
use crate::Rect;

/// More children than this are fetched one by one, and only as far as they are needed.
const MOST_AT_ONCE: i32 = 128;
const LOWEST_ROW_PIXELS: u32 = 12;
/// Distances from a table's top edge that find its first row under headers of any usual height.
const PROBE_DEPTHS: [i32; 5] = [4, 20, 36, 52, 84];

pub enum Child {
    Known(Object),
    At(Object, i32),
}

impl Child {
    pub async fn resolve(self, link: &Link<'_>) -> Option<Object> {
        match self {
            Self::Known(object) => object,
            Self::At(parent, index) => {
                link.call(&parent, ACCESSIBLE, "GetChildAtIndex", &index).await.ok()?
            }
        }
        .existing()
    }
}

/// In order. With a `viewport`, a long table's rows far outside it are left out.
pub async fn list(
    link: &Link<'_>,
    parent: &Summary,
    viewport: Option<Rect>,
) -> impl Iterator<Item = Child> + use<> {
    let object = parent.object.clone();
    let count = match parent.child_count {
        Some(count) => count,
        None => link.property(&object, ACCESSIBLE, "ChildCount").await.unwrap_or(0),
    };
    let mut known: Vec<Object> = Vec::new();
    if (1..=MOST_AT_ONCE).contains(&count) {
        known = link
            .call(&object, ACCESSIBLE, "GetChildren", &())
            .await
            .unwrap_or_default();
    }
    let indexes = match viewport {
        _ if !known.is_empty() => [0..0, 0..0],
        Some(viewport) if count > MOST_AT_ONCE && parent.offers(TABLE) => {
            headers_and_rows_in_view(link, &object, viewport, count)
                .await
                .unwrap_or([0..0, 0..count])
        }
        _ => [0..0, 0..count],
    };
    let indexed = indexes
        .into_iter()
        .flatten()
        .map(move |index| Child::At(object.clone(), index));
    known.into_iter().map(Child::Known).chain(indexed)
}

async fn headers_and_rows_in_view(
    link: &Link<'_>,
    table: &Object,
    viewport: Rect,
    count: i32,
) -> Option<[Range<i32>; 2]> {
    let columns: i32 = link.property(table, TABLE, "NColumns").await.ok()?;
    // A row may have a header besides its cells.
    let row_length = columns.max(0).saturating_add(1).min(count);
    let probe = async |x: i32, y: i32| {
        let point = (x, y, SCREEN_COORDINATES);
        let cell = link
            .call::<Object>(table, COMPONENT, "GetAccessibleAtPoint", &point)
            .await
            .ok()?
            .existing()?;
        if link.parent(&cell).await? != *table {
            return None;
        }
        link.call::<i32>(&cell, ACCESSIBLE, "GetIndexInParent", &())
            .await
            .ok()
    };
    let points = [viewport.w / 8, viewport.w / 2].into_iter().flat_map(|inset| {
        PROBE_DEPTHS.map(|depth| {
            (viewport.x.saturating_add_unsigned(inset), viewport.y.saturating_add(depth))
        })
    });
    let hits = join_all(points.map(|(x, y)| probe(x, y))).await;
    let first = hits
        .into_iter()
        .flatten()
        .filter(|index| *index >= row_length)
        .min()?;
    let rows = i32::try_from(viewport.h / LOWEST_ROW_PIXELS + 1).ok()?;
    let start = first.saturating_sub(row_length.saturating_mul(2)).max(row_length);
    let end = first.saturating_add(row_length.saturating_mul(rows)).min(count);
    Some([0..row_length, start..end])
}
