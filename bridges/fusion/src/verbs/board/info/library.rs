//! What `fusion_board_info` says of a library.
//!
//! A *deviceset* is EAGLE's word for a part in a library, which joins symbols to packages.

use adom_eagle::Element;

use super::query::{Query, Show};
use super::reply::{Info, Rows};

pub fn describe(library: &Element, query: &Query) -> Info {
    let mut info = Info::default();
    if query.with_summary {
        for list in ["devicesets", "packages", "symbols"] {
            info.counts.insert(list, library.list(list).len());
        }
    }

    let matching_names = |list| {
        let names = library.list(list).iter().map(|member| member.attr("name"));
        names.filter(|name| query.parts.matches(name)).map(str::to_owned)
    };
    info.table = match query.show.unwrap_or(Show::Devicesets) {
        Show::Devicesets => Some(query.table(Rows::Devicesets, matching_names("devicesets"))),
        Show::Packages => Some(query.table(Rows::Packages, matching_names("packages"))),
        Show::Symbols => Some(query.table(Rows::Symbols, matching_names("symbols"))),
        _ => None,
    };
    info
}
