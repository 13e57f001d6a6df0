//! The lists that boards and schematics both have: components, nets and stored errors.

use adom_assembly::Net;
use adom_eagle::Element;
use adom_eagle::parts::{Component, unfitted};

use super::query::Query;
use super::reply::{ComponentRow, ErrorRow, PadRow, Position, Rows, Table};

/// A part with more pads than this gets only their count. When `show` is `pads`, they are listed in
/// pages.
const MAX_INLINE_PADS: usize = 100;

/// A net's name, and the part and pad of each of its connections.
pub type NetConnections<'a> = (&'a str, Vec<(&'a str, &'a str)>);

/// Lists the components that match. `pads_of` returns the pads of the component at an index.
pub fn components(
    query: &Query,
    components: &[Component],
    pads_of: impl Fn(usize) -> Vec<PadRow>,
) -> Table {
    let is_on_wanted_net = |index| {
        if !query.nets.are_given() {
            return true;
        }
        query.nets.matches_any(pads_of(index).iter().map(|pad| &pad.net))
    };
    let mut matching_indexes = Vec::new();
    for (index, component) in components.iter().enumerate() {
        let side = component.placement.map(|placement| placement.side);
        let matches_name_and_side =
            query.parts.matches(&component.name) && query.matches_side(side);
        if matches_name_and_side && is_on_wanted_net(index) {
            matching_indexes.push(index);
        }
    }

    let is_unfitted = unfitted(components);
    let is_only_match = matching_indexes.len() == 1;
    let rows = matching_indexes.iter().map(|&index| {
        let mut row = brief_row(&components[index]);
        row.unfitted = is_unfitted[index];
        if is_only_match {
            add_details(&mut row, &components[index], pads_of(index));
        }
        row
    });
    query.table(Rows::Components, rows)
}

fn brief_row(component: &Component) -> ComponentRow {
    let position = component.placement.map(|placement| {
        let [x, y] = placement.origin;
        Position { x, y, rotation: placement.rotation, side: placement.side }
    });
    ComponentRow {
        name: component.name.clone(),
        value: component.value.clone(),
        package: component.package.clone(),
        position,
        unfitted: false,
        attributes: Default::default(),
        pads: Vec::new(),
        pad_count: None,
    }
}

fn add_details(row: &mut ComponentRow, component: &Component, pads: Vec<PadRow>) {
    row.attributes = component.attributes.clone();
    row.attributes.retain(|_, value| !value.is_empty());
    if pads.len() > MAX_INLINE_PADS {
        row.pad_count = Some(pads.len());
    } else {
        row.pads = pads;
    }
}

/// Lists the nets that match, and that reach a part that matches.
pub fn nets<'a>(query: &Query, nets: impl IntoIterator<Item = NetConnections<'a>>) -> Table {
    let matching = nets.into_iter().filter(|(name, connections)| {
        let parts = connections.iter().map(|(part, _pad)| part);
        query.nets.matches(name) && query.parts.matches_any(parts)
    });
    query.table(Rows::Nets, Net::rows(matching.collect()))
}

/// Lists the rule violations that a design stores.
pub fn errors(query: &Query, design: &Element) -> Table {
    let rows = design.list("errors").iter().map(|error| ErrorRow {
        // The XML element's tag is its state, such as `approved`.
        state: error.name.clone(),
        details: error.attributes.iter().cloned().collect(),
    });
    query.table(Rows::Errors, rows)
}
