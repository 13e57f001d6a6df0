//! One violation, with the parts and nets that it involves.
//!
//! A *violation* is what KiCad reports, and a [`Finding`] is the bridge's fuller account of it.

use std::collections::{BTreeSet, HashMap};

use adom_assembly::Point;
use schemars::JsonSchema;
use serde::Serialize;

use super::raw_report::{Item, Severity, Violation};

/// Positions are sorted as whole numbers of these steps, each a tenth of a micrometre.
const STEPS_PER_MM: f64 = 1e4;

/// Which of a report's lists a finding comes from.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Category {
    /// A rule is broken.
    Violation,
    /// A connection has yet to be routed.
    Unconnected,
    /// The board differs from its schematic.
    Parity,
}

/// The part and the net that an object of the design belongs to. It has nothing to do with the
/// desktop's owner. A name is empty where it does not apply.
#[derive(Clone, Copy, Default)]
pub struct Owner<'a> {
    pub part: &'a str,
    pub net: &'a str,
    /// Whether the object is a zone. KiCad gives only one of a zone's corners as its position.
    pub is_zone: bool,
}

/// The owner of each object, by the object's id.
pub type Owners<'a> = HashMap<&'a str, Owner<'a>>;

impl<'a> Owner<'a> {
    /// Describes an object that belongs to a part, and to no net.
    pub fn part(reference: &'a str) -> Self {
        Self { part: reference, ..Self::default() }
    }

    /// Describes an object that belongs to a net, and to no part.
    pub fn net(name: &'a str) -> Self {
        Self { net: name, ..Self::default() }
    }
}

/// Something that a check found.
#[derive(Clone, Serialize, JsonSchema)]
pub struct Finding {
    /// Its number, for kicad_render's `violation`.
    #[serde(rename = "n")]
    pub number: usize,
    /// The rule's key, such as `clearance`.
    #[serde(skip)]
    pub kind: String,
    #[serde(skip)]
    pub severity: Severity,
    #[serde(skip)]
    pub(super) category: Category,
    /// KiCad's description of it.
    text: String,
    /// The x of its first item, preferring one that is not a zone.
    #[serde(skip_serializing_if = "Option::is_none")]
    x: Option<f64>,
    /// The y of that item.
    #[serde(skip_serializing_if = "Option::is_none")]
    y: Option<f64>,
    /// The sheet that it is on, in a schematic.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sheet: Option<String>,
    /// The references of the parts involved.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub parts: BTreeSet<String>,
    /// The nets involved.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub nets: BTreeSet<String>,
    /// KiCad's description of each item involved.
    items: Vec<String>,
    /// The positions that show where it is.
    #[serde(skip)]
    pub places: Vec<Point>,
}

impl Finding {
    /// Describes a violation. Its number is set once the whole report is in order.
    pub(super) fn new(
        violation: Violation,
        category: Category,
        owners: &Owners,
        sheet: Option<&str>,
    ) -> Self {
        let mut parts = BTreeSet::new();
        let mut nets = BTreeSet::new();
        for item in &violation.items {
            let Some(owner) = owners.get(item.uuid.as_str()) else { continue };
            if !owner.part.is_empty() {
                parts.insert(owner.part.to_owned());
            }
            if !owner.net.is_empty() {
                nets.insert(owner.net.to_owned());
            }
        }

        let places = places_of(&violation.items, category, owners);

        Self {
            number: 0,
            kind: violation.kind,
            severity: violation.severity,
            category,
            text: violation.description,
            x: places.first().map(|[x, _]| *x),
            y: places.first().map(|[_, y]| *y),
            sheet: sheet.map(str::to_owned),
            parts,
            nets,
            items: violation.items.into_iter().map(|item| item.description).collect(),
            places,
        }
    }

    /// Returns a key that sorts errors first, and then by kind and place. KiCad's own order can
    /// differ between runs, and this gives one design's findings the same numbers every time.
    pub(super) fn sort_key(&self) -> impl Ord + use<> {
        let coordinates = self.places.iter().flatten();
        let places: Vec<_> = coordinates.map(|mm| (mm * STEPS_PER_MM) as i64).collect();
        (self.severity, self.kind.clone(), self.sheet.clone(), places, self.items.clone())
    }

    /// Returns whether both findings have the same kind and severity.
    pub(super) fn is_in_group_of(&self, other: &Self) -> bool {
        self.kind == other.kind && self.severity == other.severity
    }
}

/// Returns the positions that show where a finding about `items` is.
fn places_of(items: &[Item], category: Category, owners: &Owners) -> Vec<Point> {
    let is_zone = |item: &Item| owners.get(item.uuid.as_str()).is_some_and(|owner| owner.is_zone);
    let has_only_zones = items.iter().all(is_zone);

    // A zone's position is one of its corners, which says little about where a rule is broken.
    let mut shown: Vec<&Item> = items.iter().collect();
    if category == Category::Violation && !has_only_zones {
        shown.retain(|item| !is_zone(item));
    }
    shown.iter().map(|item| [item.position.x, item.position.y]).collect()
}
