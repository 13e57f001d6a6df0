//! The arguments of `fusion_board_info`, and what they ask for.

use adom_assembly::Side;
use adom_bridge_sdk::{OneOrMany, Paging, Patterns};
use schemars::JsonSchema;
use serde::Deserialize;

use super::reply::{Rows, Table};
use crate::electronics::design::DesignArg;

/// The arguments as the caller gave them.
#[derive(Deserialize, JsonSchema)]
pub struct Args {
    #[serde(flatten)]
    pub design: DesignArg,
    /// What to list; the last three are a library's. Default: what `part` or `net` filters, or else
    /// the summary with the first components.
    show: Option<Show>,
    /// Part names, which may hold * and ?. If one part matches, its attributes and pads come too.
    part: Option<OneOrMany<String>>,
    /// Net names, which may hold * and ?.
    net: Option<OneOrMany<String>>,
    /// List only the parts on this side.
    side: Option<Side>,
    /// List only the traces on this layer.
    layer: Option<u16>,
    #[serde(flatten)]
    paging: Paging,
}

/// What to list.
#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Show {
    Summary,
    #[serde(alias = "parts", alias = "placements")]
    Components,
    Pads,
    Nets,
    #[serde(alias = "tracks")]
    Traces,
    Vias,
    Unrouted,
    Errors,
    Devicesets,
    Packages,
    Symbols,
}

/// The arguments with their defaults worked out.
pub struct Query {
    /// What to list, or `None` for the design's main list.
    pub show: Option<Show>,
    pub with_summary: bool,
    pub parts: Patterns,
    pub nets: Patterns,
    pub side: Option<Side>,
    pub layer: Option<u16>,
    paging: Paging,
}

impl From<Args> for Query {
    fn from(args: Args) -> Self {
        let parts = Patterns::new(args.part);
        let nets = Patterns::new(args.net);
        let filters_parts = parts.are_given() || args.side.is_some();

        // Without `show`, the filters choose the list.
        let main_list = None;
        let list_for_filters = if filters_parts {
            main_list
        } else if args.layer.is_some() {
            Some(Show::Traces)
        } else if nets.are_given() {
            Some(Show::Nets)
        } else {
            main_list
        };
        let show = args.show.or(list_for_filters);

        // A call that asks for no list, filter or later page gets the summary as well.
        let is_first_look = show.is_none() && !filters_parts && args.paging.offset == 0;
        Self {
            show,
            with_summary: is_first_look || show == Some(Show::Summary),
            parts,
            nets,
            side: args.side,
            layer: args.layer,
            paging: args.paging,
        }
    }
}

impl Query {
    /// Takes the wanted page of `rows`. `wrap` is a variant of [`Rows`], such as `Rows::Pads`.
    pub fn table<T>(&self, wrap: fn(Vec<T>) -> Rows, rows: impl IntoIterator<Item = T>) -> Table {
        let (rows, page) = self.paging.take(rows);
        Table { rows: wrap(rows), page }
    }

    /// Says whether the `side` filter lets through a part on `side`. An unplaced part has no side.
    pub fn matches_side(&self, side: Option<Side>) -> bool {
        self.side.is_none() || self.side == side
    }
}
