//! The filters and the rows that `kicad_board_info` and `kicad_schematic_info` share.

use std::collections::{BTreeMap, HashMap};

use adom_assembly::{Net, Side, natural_order};
use adom_bridge_sdk::{OneOrMany, Page, Paging, Patterns};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::editors::DesignArg;
use crate::fabrication::Pin;
use crate::formats::board::Pad;

/// The arguments that both verbs take.
#[derive(Deserialize, JsonSchema)]
pub struct ListingArgs {
    #[serde(flatten)]
    pub design: DesignArg,
    /// Only these references, which may hold * and ?. A single match gets its fields and pads too.
    part: Option<OneOrMany<String>>,
    /// Only these nets, which may hold * and ?.
    net: Option<OneOrMany<String>>,
    /// Only parts with these values or footprints, which may hold * and ?.
    value: Option<OneOrMany<String>>,
    #[serde(flatten)]
    paging: Paging,
}

/// The [`ListingArgs`], with their patterns compiled. The default lets everything through.
#[derive(Default)]
pub struct Filter {
    references: Patterns,
    values: Patterns,
    pub nets: Patterns,
    paging: Paging,
}

/// A pad or a pin, and the net that it is on.
pub struct Connection<'a> {
    pub net: &'a str,
    pub reference: &'a str,
    pub number: &'a str,
}

impl Filter {
    /// Compiles the caller's patterns.
    pub fn new(args: ListingArgs) -> Self {
        Self {
            references: Patterns::new(args.part),
            values: Patterns::new(args.value),
            nets: Patterns::new(args.net),
            paging: args.paging,
        }
    }

    /// Returns whether the caller asked for certain references or values.
    pub fn selects_parts(&self) -> bool {
        self.references.are_given() || self.values.are_given()
    }

    /// Returns whether a part passes the patterns for references and for values.
    pub fn matches_part(&self, reference: &str, value: &str, footprint: &str) -> bool {
        self.references.matches(reference) && self.values.matches_any([value, footprint])
    }

    /// Returns the nets that match and that reach a matching reference, in order of name.
    pub fn net_rows<'a>(&self, connections: impl Iterator<Item = Connection<'a>>) -> Vec<Net> {
        let mut pads_by_net: HashMap<_, Vec<_>> = HashMap::new();
        for Connection { net, reference, number } in connections {
            if !net.is_empty() && self.nets.matches(net) {
                pads_by_net.entry(net).or_default().push((reference, number));
            }
        }
        pads_by_net.retain(|_, pads| {
            let references = pads.iter().map(|(reference, _number)| reference);
            self.references.matches_any(references)
        });

        let mut rows = Net::rows(pads_by_net.into_iter().collect());
        // The second comparison settles names that differ only in letter case.
        rows.sort_by(|left, right| {
            natural_order(&left.name, &right.name).then_with(|| left.name.cmp(&right.name))
        });
        rows
    }

    /// Returns the caller's page of `rows`, and records in `listing` which page that is.
    pub fn take_page<T>(&self, rows: impl IntoIterator<Item = T>, listing: &mut Listing) -> Vec<T> {
        let (rows, page) = self.paging.take(rows);
        listing.page = Some(page);
        rows
    }
}

/// The fields that both verbs' results have.
#[derive(Default, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Listing {
    /// The parts, in order of reference.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub parts: Option<Vec<PartRow>>,
    /// The nets, in order of name.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub nets: Option<Vec<Net>>,
    #[serde(flatten)]
    page: Option<Page>,
    /// Whether an editor holds unsaved changes, which this does not show.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub unsaved_changes: bool,
}

/// A part of a board or a schematic.
#[derive(Default, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct PartRow {
    /// Its reference, such as R1.
    #[serde(rename = "ref")]
    pub reference: String,
    /// Its value.
    pub value: String,
    /// Its footprint, as Library:Name.
    pub footprint: String,
    /// The x of its origin.
    pub x: f64,
    /// The y of its origin.
    pub y: f64,
    /// Its angle in degrees, anticlockwise, on a board.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rotation: Option<f64>,
    /// Its side, on a board.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub side: Option<Side>,
    /// Its sheet, in a schematic.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sheet: Option<String>,
    /// Its symbol as Library:Name, in a schematic.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub symbol: Option<String>,
    /// Whether it is flagged "do not populate".
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub dnp: bool,
    /// Its other fields, if it is the only match.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub fields: BTreeMap<String, String>,
    /// Its pads, if it is the only match on a board.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub pads: Vec<Pad>,
    /// How many pads it has, in place of `pads` if over 100. show:pads pages them.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pad_count: Option<usize>,
    /// Its pins, if it is the only match in a schematic.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub pins: Vec<Pin>,
}
