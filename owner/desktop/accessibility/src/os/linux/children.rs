//! Lists a control's children, without making a huge table produce them all.
//!
//! A table's children are its column headers followed by its cells, row after row.
//!
//! A viewport is the rectangle of the screen, in pixels, in which a table's rows can be seen.

use std::ops::Range;

use futures_util::future::join_all;

use super::client::Client;
use super::protocol::interface::{ACCESSIBLE, COMPONENT, TABLE};
use super::protocol::{Object, SCREEN_COORDINATES};
use super::summary::Summary;
use crate::Rect;

/// If a control has more children than this, they are fetched one by one, as they are needed.
const MAX_CHILDREN_AT_ONCE: i32 = 128;
/// Every row is at least this many pixels high, which bounds the number of rows in view.
const MIN_ROW_HEIGHT: u32 = 12;
/// The distances below a table's top edge, in pixels, at which to look for its first row. One of
/// them falls just under a header of any usual height.
const PROBE_DEPTHS: [i32; 5] = [4, 20, 36, 52, 84];

/// A child whose address may not have been asked for yet.
pub enum Child {
    /// The address came in a list of all the children.
    Fetched(Object),
    /// The address takes a request of its own.
    Unfetched { parent: Object, index: i32 },
}

impl Child {
    /// Returns the child's address, or `None` if the child is gone.
    pub async fn fetch(self, client: &Client<'_>) -> Option<Object> {
        let object = match self {
            Self::Fetched(object) => object,
            Self::Unfetched { parent, index } => client
                .call(&parent, ACCESSIBLE, "GetChildAtIndex", &index)
                .await
                .ok()?,
        };
        object.non_null()
    }
}

/// The indexes of the children that are to be fetched one by one.
#[derive(Default)]
struct Indexes {
    /// A table's column headers, if some rows after them are skipped.
    headers: Range<i32>,
    rest: Range<i32>,
}

/// Lists the children in order. With a `viewport`, a long table's rows far outside it are left out.
pub async fn list(
    client: &Client<'_>,
    parent: &Summary,
    viewport: Option<Rect>,
) -> impl Iterator<Item = Child> + use<> {
    let object = parent.object.clone();
    let count = match parent.child_count {
        Some(count) => count,
        None => client.property(&object, ACCESSIBLE, "ChildCount").await.unwrap_or(0),
    };

    let mut fetched: Vec<Object> = Vec::new();
    if (1..=MAX_CHILDREN_AT_ONCE).contains(&count) {
        fetched = client
            .call(&object, ACCESSIBLE, "GetChildren", &())
            .await
            .unwrap_or_default();
    }
    // If the children were too many for one request, or it failed, they are fetched one by one.
    let indexes = if fetched.is_empty() {
        indexes_to_fetch(client, parent, viewport, count).await
    } else {
        Indexes::default()
    };

    let unfetched = indexes
        .headers
        .chain(indexes.rest)
        .map(move |index| Child::Unfetched { parent: object.clone(), index });
    fetched.into_iter().map(Child::Fetched).chain(unfetched)
}

async fn indexes_to_fetch(
    client: &Client<'_>,
    parent: &Summary,
    viewport: Option<Rect>,
    child_count: i32,
) -> Indexes {
    let all = Indexes { headers: 0..0, rest: 0..child_count };
    let is_long_table = child_count > MAX_CHILDREN_AT_ONCE && parent.offers(TABLE);
    match viewport {
        Some(viewport) if is_long_table => {
            indexes_in_view(client, &parent.object, viewport, child_count)
                .await
                .unwrap_or(all)
        }
        _ => all,
    }
}

/// Returns the indexes of a table's headers, and of the cells in or near `viewport`.
async fn indexes_in_view(
    client: &Client<'_>,
    table: &Object,
    viewport: Rect,
    child_count: i32,
) -> Option<Indexes> {
    let columns: i32 = client.property(table, TABLE, "NColumns").await.ok()?;
    // A row may have a header besides its cells.
    let row_length = columns.max(0).saturating_add(1).min(child_count);
    // The first row of children is taken to be the column headers.
    let headers_end = row_length;

    let probed = probe_top_rows(client, table, viewport).await;
    let first_in_view = probed.into_iter().filter(|index| *index >= headers_end).min()?;
    let max_rows_in_view = i32::try_from(viewport.h / MIN_ROW_HEIGHT + 1).ok()?;

    // The probes may have missed the topmost rows, so the range starts two rows earlier.
    let two_rows = row_length.saturating_mul(2);
    let start = first_in_view.saturating_sub(two_rows).max(headers_end);
    let max_children_in_view = row_length.saturating_mul(max_rows_in_view);
    let end = first_in_view.saturating_add(max_children_in_view).min(child_count);
    Some(Indexes { headers: 0..headers_end, rest: start..end })
}

/// Returns the indexes of the children at a few points near the top of `viewport`.
async fn probe_top_rows(client: &Client<'_>, table: &Object, viewport: Rect) -> Vec<i32> {
    let mut probes = Vec::new();
    // The points lie on two vertical lines: one near the left edge, and one in the middle.
    for inset in [viewport.w / 8, viewport.w / 2] {
        for depth in PROBE_DEPTHS {
            let x = viewport.x.saturating_add_unsigned(inset);
            let y = viewport.y.saturating_add(depth);
            probes.push(index_of_child_at(client, table, x, y));
        }
    }
    let hits = join_all(probes).await;
    hits.into_iter().flatten().collect()
}

async fn index_of_child_at(client: &Client<'_>, table: &Object, x: i32, y: i32) -> Option<i32> {
    let point = (x, y, SCREEN_COORDINATES);
    let hit: Object = client
        .call(table, COMPONENT, "GetAccessibleAtPoint", &point)
        .await
        .ok()?;
    let cell = hit.non_null()?;

    let parent = client.parent(&cell).await?;
    if parent != *table {
        return None;
    }
    client.call(&cell, ACCESSIBLE, "GetIndexInParent", &()).await.ok()
}
