//! What the readers of boards and of schematics have in common.

use std::collections::{BTreeMap, HashMap};

use adom_assembly::{Net, Side, natural_order};
use adom_bridge_sdk::{OneOrMany, Page, Paging, Patterns};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::board::{self};
use crate::design::Which;

#[derive(Deserialize, JsonSchema)]
pub struct Filters {
    #[serde(flatten)]
    pub which: Which,
    /// References, which may hold * and ?. When one part fits, its fields and pads are given too.
    pub part: Option<OneOrMany<String>>,
    /// Net names, likewise.
    pub net: Option<OneOrMany<String>>,
    /// Only parts with such a value or footprint, likewise.
    pub value: Option<OneOrMany<String>>,
    #[serde(flatten)]
    pub paging: Paging,
}

#[derive(Default, Serialize, JsonSchema)]
pub struct Part {
    #[serde(rename = "ref")]
    pub reference: String,
    pub value: String,
    pub footprint: String,
    pub x: f64,
    pub y: f64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rotation: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub side: Option<Side>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sheet: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub symbol: Option<String>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub dnp: bool,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub fields: BTreeMap<String, String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub pads: Vec<board::Pad>,
    /// In place of `pads`, where there are over 100. show:pads pages them.
    #[serde(rename = "padCount", skip_serializing_if = "Option::is_none")]
    pub pad_count: Option<usize>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub pins: Vec<Pin>,
}

#[derive(Clone, Serialize, JsonSchema)]
pub struct Pin {
    #[serde(skip)]
    pub reference: String,
    pub pin: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub name: String,
    pub net: String,
}

#[derive(Default, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Rows {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub parts: Option<Vec<Part>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub nets: Option<Vec<Net>>,
    #[serde(flatten)]
    pub page: Option<Page>,
    /// The editor holds unsaved changes, and this is of the saved file.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub unsaved_changes: bool,
}

pub fn paged<T>(
    paging: Paging,
    rows: impl IntoIterator<Item = T>,
) -> (Option<Vec<T>>, Option<Page>) {
    let (rows, page) = paging.take(rows);
    (Some(rows), Some(page))
}

/// From each pad's net, part and number. Those that fit, and that reach a part that fits.
pub fn nets<'a>(
    pads: impl Iterator<Item = [&'a str; 3]>,
    names: &Patterns,
    parts: &Patterns,
) -> Vec<Net> {
    let mut by_net = HashMap::<_, Vec<_>>::new();
    pads.filter(|[net, ..]| !net.is_empty() && names.matches(net))
        .for_each(|[net, part, pad]| by_net.entry(net).or_default().push((part, pad)));
    by_net.retain(|_, pads| parts.matches_any(pads.iter().map(|(part, _)| part)));
    let mut nets = Net::rows(by_net.into_iter().collect());
    nets.sort_by(|a, b| natural_order(&a.name, &b.name).then_with(|| a.name.cmp(&b.name)));
    nets
}
