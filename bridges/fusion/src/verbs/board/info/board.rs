//! What `fusion_board_info` says of a board. EAGLE's files call a net a *signal*.
//!
//! They call a placed part an *element*, which is why parts are in `board.elements`. The type
//! [`Element`] is something else: any element of the XML. Lengths are in millimetres.

use adom_assembly::{Side, rounded};
use adom_eagle::Element;
use adom_eagle::board::{Board, PlacedPart, UNROUTED, Via, vias_of};
use adom_eagle::parts::Component;

use super::query::{Query, Show};
use super::reply::{
    Construction, Counts, Info, PadRow, Rows, Table, ThicknessSource, ViaRow, WireRow,
};
use super::tables::{self, NetConnections};
use crate::electronics::layers::to_classic;

/// A board, seen through a query's filters.
struct FilteredBoard<'a> {
    board: &'a Board<'a>,
    query: &'a Query,
}

pub fn describe<'a>(board: &'a Board<'a>, query: &'a Query) -> Info {
    let filtered = FilteredBoard { board, query };
    let mut info = Info { table: filtered.table(), ..Info::default() };
    if query.with_summary {
        info.counts = filtered.counts();
        info.construction = Some(construction(board));
    }
    info
}

fn construction(board: &Board<'_>) -> Construction {
    // The board draws its own outline, and packages may add to it, as an edge connector's tab does.
    let bounds = board.outline_bounds();
    let own_outline = bounds.own.extent();
    let with_packages = bounds.with_packages.extent();
    let packages_add_to_outline = own_outline.is_some() && own_outline != with_packages;

    let stackup = board.copper.stackup(board.rules());
    let thickness = stackup.strata.iter().map(|stratum| stratum.thickness).sum();
    let thickness_source = if stackup.is_from_design_rules {
        ThicknessSource::DesignRules
    } else {
        ThicknessSource::Stackup
    };
    Construction {
        outline: own_outline.or(with_packages),
        outline_with_packages: if packages_add_to_outline { with_packages } else { None },
        layers: (&board.copper).into(),
        thickness: rounded(thickness),
        thickness_source,
        stackup: stackup.strata,
    }
}

impl<'a> FilteredBoard<'a> {
    fn table(&self) -> Option<Table> {
        let Self { board, query } = *self;
        let table = match query.show.unwrap_or(Show::Components) {
            Show::Components => {
                let assembly_variant = None;
                let components = Component::on(board, assembly_variant);
                tables::components(query, &components, |index| self.pads_of(&board.elements[index]))
            }
            Show::Pads => query.table(Rows::Pads, self.pads()),
            Show::Nets => tables::nets(query, self.signals().map(connections_of)),
            Show::Traces => query.table(Rows::Traces, self.traces()),
            Show::Unrouted => query.table(Rows::Unrouted, self.unrouted()),
            Show::Vias => query.table(Rows::Vias, self.vias()),
            Show::Errors => tables::errors(query, board.body),
            Show::Summary | Show::Devicesets | Show::Packages | Show::Symbols => return None,
        };
        Some(table)
    }

    fn counts(&self) -> Counts {
        let parts = &self.board.elements;
        let bottom_parts = parts.iter().filter(|part| part.side() == Side::Bottom).count();
        let padless_parts = parts.iter().filter(|part| part.pads().next().is_none()).count();
        let all_vias = self.signals().flat_map(vias_of).count();
        // A stitching via is one of a pattern that Fusion places to tie copper pours together.
        let stitching_vias = self
            .signals()
            .flat_map(vias_of)
            .filter(|via| via.is_stitching)
            .count();

        let mut counts = Counts::from([
            ("components", parts.len()),
            ("bottom", bottom_parts),
            ("padless", padless_parts),
            ("nets", self.board.signals().len()),
            ("traces", self.traces().count()),
            ("vias", all_vias - stitching_vias),
            ("unrouted", self.unrouted().count()),
            ("errors", self.board.body.list("errors").len()),
        ]);
        if stitching_vias > 0 {
            counts.insert("stitchingVias", stitching_vias);
        }
        counts
    }

    fn signals(&self) -> impl Iterator<Item = &'a Element> {
        let signals = self.board.signals().iter();
        signals.filter(|signal| self.query.nets.matches(signal.attr("name")))
    }

    fn pads(&self) -> impl Iterator<Item = PadRow> {
        let parts = self.board.elements.iter().filter(|part| {
            self.query.parts.matches(part.name()) && self.query.matches_side(Some(part.side()))
        });
        parts
            .flat_map(|part| self.pads_of(part))
            .filter(|pad| self.query.nets.matches(&pad.net))
    }

    fn pads_of(&self, part: &PlacedPart<'a>) -> Vec<PadRow> {
        let mut rows = Vec::new();
        for pad in part.pads() {
            let [x, y] = part.pose.place(pad.point("x", "y")).map(rounded);
            let name = format!("{}.{}", part.name(), pad.attr("name"));
            rows.push(PadRow { pad: name, x, y, net: self.board.net_of(part, pad).into() });
        }
        rows
    }

    fn traces(&self) -> impl Iterator<Item = WireRow> {
        self.wires().filter(|wire| wire.layer != UNROUTED)
    }

    fn unrouted(&self) -> impl Iterator<Item = WireRow> {
        self.wires().filter(|wire| wire.layer == UNROUTED)
    }

    fn wires(&self) -> impl Iterator<Item = WireRow> {
        self.signals().flat_map(move |signal| {
            signal
                .children_named("wire")
                .filter(move |wire| self.is_on_wanted_layer(wire))
                .map(move |wire| self.wire_row(signal, wire))
        })
    }

    /// Applies the `layer` filter. The caller may give EAGLE's classic number, which is 1 to 16 for
    /// copper, or the higher number that a newer file stores for the same layer.
    fn is_on_wanted_layer(&self, wire: &Element) -> bool {
        let Some(wanted) = self.query.layer else { return true };
        let copper = &self.board.copper;
        let layer = copper.layer_of(wire);
        wanted == layer || to_classic(copper, wanted) == layer
    }

    fn wire_row(&self, signal: &Element, wire: &Element) -> WireRow {
        let is_arc = wire.find_attr("curve").is_some();
        WireRow {
            net: signal.attr("name").into(),
            layer: self.board.copper.layer_of(wire),
            width: wire.number("width"),
            start: wire.point("x1", "y1").map(rounded),
            end: wire.point("x2", "y2").map(rounded),
            curve: if is_arc { Some(wire.number("curve")) } else { None },
        }
    }

    fn vias(&self) -> impl Iterator<Item = ViaRow> {
        self.signals()
            .flat_map(move |signal| vias_of(signal).map(move |via| self.via_row(signal, &via)))
    }

    fn via_row(&self, signal: &Element, via: &Via<'_>) -> ViaRow {
        let [x, y] = via.at;
        ViaRow {
            net: signal.attr("name").into(),
            x,
            y,
            drill: via.element.number("drill"),
            layers: self.board.copper.span(via.element.attr("extent")),
        }
    }
}

fn connections_of(signal: &Element) -> NetConnections<'_> {
    let contacts = signal.children_named("contactref");
    let connections = contacts.map(|contact| (contact.attr("element"), contact.attr("pad")));
    (signal.attr("name"), connections.collect())
}
