//! Reading a board, a schematic or a library.

use std::collections::BTreeMap;

use adom_assembly::{Extent, Net, Point, Side, rounded};
use adom_bridge_sdk::{Cx, Error, OneOrMany, Page, Paging, Patterns, Result, Verb};
use adom_eagle::board::{Board, Placed, UNROUTED, vias};
use adom_eagle::layers::Stratum;
use adom_eagle::parts::{Component, unfitted};
use adom_eagle::schematic::{Schematic, variants};
use adom_eagle::{Element, Kind, Source};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::layers::Layers;
use super::spec;
use crate::design::Which;

pub fn verbs() -> Vec<Verb> {
    vec![
        Verb::new(
            spec("board_info", "Read a board's parts, nets, traces, stack-up and errors, or a schematic or library, with Fusion closed.")
                .notes("Millimetres, with y upwards. Copper layers have their classic numbers, with the bottom as 16. Unrouted connections and errors are those that the file stores; nothing is checked anew.")
                .example(r#"{"filePath":"~/boards/amp.brd","part":"U1"}"#),
            board_info,
        ),
]
}

#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Show {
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

#[derive(Deserialize, JsonSchema)]
struct Args {
    #[serde(flatten)]
    which: Which,
    /// Default: what `part` or `net` filters, and otherwise the summary with the first components. The last three are a library's.
    show: Option<Show>,
    /// Names, which may hold * and ?. When one component fits, its attributes and pads are given too.
    part: Option<OneOrMany<String>>,
    /// Net names, likewise.
    net: Option<OneOrMany<String>>,
    side: Option<Side>,
    /// Only traces on this layer.
    layer: Option<u16>,
    #[serde(flatten)]
    paging: Paging,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Build {
    /// The board's own drawing on layer 20.
    outline: Option<Extent>,
    /// That with what packages draw there, if it is larger.
    #[serde(skip_serializing_if = "Option::is_none")]
    outline_with_packages: Option<Extent>,
    #[serde(flatten)]
    layers: Layers,
    thickness: f64,
    /// stackup, or designRules, whose figures are often left as they came.
    thickness_source: &'static str,
    stackup: Vec<Stratum>,
}

#[derive(Serialize, JsonSchema)]
struct Part {
    name: String,
    value: String,
    package: String,
    #[serde(flatten)]
    place: Option<Place>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    unfitted: bool,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    attributes: BTreeMap<String, String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pads: Vec<Pad>,
    /// In place of `pads`, where there are over 100. show:pads pages them.
    #[serde(rename = "padCount", skip_serializing_if = "Option::is_none")]
    pad_count: Option<usize>,
}

#[derive(Serialize, JsonSchema)]
struct Place {
    x: f64,
    y: f64,
    rotation: f64,
    side: Side,
}

#[derive(Serialize, JsonSchema)]
struct Pad {
    /// Like U1.3.
    pad: String,
    x: f64,
    y: f64,
    #[serde(skip_serializing_if = "String::is_empty")]
    net: String,
}

#[derive(Serialize, JsonSchema)]
struct Wire {
    net: String,
    layer: u16,
    width: f64,
    start: Point,
    end: Point,
    /// Degrees of arc, anticlockwise.
    #[serde(skip_serializing_if = "Option::is_none")]
    curve: Option<f64>,
}

#[derive(Serialize, JsonSchema)]
struct Via {
    net: String,
    x: f64,
    y: f64,
    drill: f64,
    layers: Vec<u16>,
}

#[derive(Serialize, JsonSchema)]
struct Stored {
    /// approved, for one that the designer has waived.
    state: String,
    #[serde(flatten)]
    details: BTreeMap<String, String>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
enum Rows {
    Components(Vec<Part>),
    Pads(Vec<Pad>),
    Nets(Vec<Net>),
    Traces(Vec<Wire>),
    Unrouted(Vec<Wire>),
    Vias(Vec<Via>),
    Errors(Vec<Stored>),
    Devicesets(Vec<String>),
    Packages(Vec<String>),
    Symbols(Vec<String>),
}

#[derive(Default, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Info {
    /// board, schematic or library.
    kind: &'static str,
    #[serde(flatten)]
    build: Option<Build>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    counts: BTreeMap<&'static str, usize>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    variants: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    current_variant: Option<String>,
    /// Under the name that `show` gives.
    #[serde(flatten)]
    #[schemars(skip)]
    rows: Option<Rows>,
    #[serde(flatten)]
    page: Option<Page>,
}

struct Query {
    show: Option<Show>,
    has_summary: bool,
    parts: Patterns,
    nets: Patterns,
    side: Option<Side>,
    layer: Option<u16>,
    paging: Paging,
}

async fn board_info(
    cx: Cx,
    Args { which, show, part, net, side, layer, paging }: Args,
) -> Result<Info> {
    let (source, parts, nets) =
        (which.read(&cx, &Kind::ALL).await?, Patterns::new(part), Patterns::new(net));
    let implied = match (parts.are_given() || side.is_some(), layer.is_some(), nets.are_given()) {
        (true, ..) => None,
        (_, true, _) => Some(Show::Traces),
        (.., is_by_net) => is_by_net.then_some(Show::Nets),
    };
    let is_plain =
        show.or(implied).is_none() && !parts.are_given() && side.is_none() && paging.offset == 0;
    let query = Query {
        has_summary: is_plain || show == Some(Show::Summary),
        show: show.or(implied),
        parts,
        nets,
        side,
        layer,
        paging,
    };
    cx.blocking(move |_| {
        let mut info = Info { kind: source.kind.word(), ..Info::default() };
        if query.has_summary {
            let (all, current) = variants(source.body());
            (info.variants, info.current_variant) =
                (all.into_iter().map(str::to_owned).collect(), current.map(str::to_owned));
        }
        let rows = match source.kind {
            Kind::Board => query.on_board(&Board::of(&source)?, &mut info),
            Kind::Schematic => query.in_schematic(&Schematic::of(&source)?, &mut info)?,
            Kind::Library => query.in_library(&source, &mut info),
        };
        if rows.is_none() && query.show != Some(Show::Summary) {
            return Err(Error::invalid(format!(
                "A {} has nothing of that kind to `show`.",
                info.kind
            )));
        }
        (info.rows, info.page) = rows.unzip();
        info.counts.retain(|_, _| query.has_summary);
        Ok(info)
    })
    .await
}

impl Query {
    fn page<T>(
        &self,
        name: fn(Vec<T>) -> Rows,
        rows: impl IntoIterator<Item = T>,
    ) -> Option<(Rows, Page)> {
        let (rows, page) = self.paging.take(rows);
        Some((name(rows), page))
    }

    /// `pads` gives those of the component at an index.
    fn components(
        &self,
        all: Vec<Component>,
        pads: &dyn Fn(usize) -> Vec<Pad>,
    ) -> Option<(Rows, Page)> {
        let fits = |(index, (part, _)): &(usize, (&Component, bool))| {
            self.parts.matches(&part.name)
                && self
                    .side
                    .is_none_or(|side| part.placement.is_some_and(|place| place.side == side))
                && (!self.nets.are_given()
                    || self.nets.matches_any(pads(*index).iter().map(|pad| &pad.net)))
        };
        let fitting: Vec<_> = all.iter().zip(unfitted(&all)).enumerate().filter(fits).collect();
        let is_alone = fitting.len() == 1;
        let row = |(index, (part, unfitted)): (usize, (&Component, bool))| Part {
            name: part.name.clone(),
            value: part.value.clone(),
            package: part.package.clone(),
            place: part.placement.map(|place| Place {
                x: place.origin[0],
                y: place.origin[1],
                rotation: place.rotation,
                side: place.side,
            }),
            unfitted,
            attributes: part
                .attributes
                .iter()
                .filter(|(_, value)| is_alone && !value.is_empty())
                .map(|(name, value)| (name.clone(), value.clone()))
                .collect(),
            pad_count: is_alone.then(|| pads(index).len()).filter(|count| *count > 100),
            pads: is_alone
                .then(|| pads(index))
                .filter(|pads| pads.len() <= 100)
                .unwrap_or_default(),
        };
        self.page(Rows::Components, fitting.into_iter().map(row))
    }

    fn net_rows<'a>(
        &self,
        all: impl Iterator<Item = (&'a str, Vec<(&'a str, &'a str)>)>,
    ) -> Option<(Rows, Page)> {
        let fitting: Vec<_> = all
            .filter(|(name, pads)| {
                self.nets.matches(name) && self.parts.matches_any(pads.iter().map(|(part, _)| part))
            })
            .collect();
        self.page(Rows::Nets, Net::rows(fitting))
    }

    fn errors(&self, body: &Element) -> Option<(Rows, Page)> {
        self.page(
            Rows::Errors,
            body.list("errors").iter().map(|error| Stored {
                state: error.name.clone(),
                details: error.attributes.iter().cloned().collect(),
            }),
        )
    }

    fn on_board<'a>(&self, board: &Board<'a>, info: &mut Info) -> Option<(Rows, Page)> {
        let signals = || {
            board
                .signals()
                .iter()
                .filter(|signal| self.nets.matches(signal.word("name")))
        };
        let wires = |is_unrouted: bool| {
            let all = signals().flat_map(|signal| {
                signal
                    .each("wire")
                    .map(move |wire| (signal, wire, board.copper.layer_of(wire)))
            });
            all.filter(move |(.., layer)| {
                (*layer == UNROUTED) == is_unrouted
                    && self.layer.is_none_or(|wanted| {
                        wanted == *layer || board.copper.classic(wanted) == *layer && wanted > 255
                    })
            })
            .map(|(signal, wire, layer)| Wire {
                net: signal.word("name").into(),
                layer,
                width: wire.number("width"),
                start: wire.point("x1", "y1").map(rounded),
                end: wire.point("x2", "y2").map(rounded),
                curve: wire.given("curve").map(|_| wire.number("curve")),
            })
        };
        let pads = |placed: &Placed<'a>| {
            let pad = |pad| {
                let [x, y] = placed.pose.place(Element::point(pad, "x", "y")).map(rounded);
                Pad {
                    pad: format!("{}.{}", placed.name(), pad.word("name")),
                    x,
                    y,
                    net: board.net_of(placed, pad).into(),
                }
            };
            Vec::from_iter(placed.pads().map(pad))
        };
        if self.has_summary {
            let ([plain, whole], (stackup, is_real)) =
                (board.outline().map(|bounds| bounds.extent()), board.copper.strata(board.rules()));
            let stitched = signals()
                .flat_map(vias)
                .filter(|(.., is_stitched)| *is_stitched)
                .count();
            info.counts = BTreeMap::from([
                ("components", board.elements.len()),
                (
                    "bottom",
                    board
                        .elements
                        .iter()
                        .filter(|placed| placed.side() == Side::Bottom)
                        .count(),
                ),
                (
                    "padless",
                    board
                        .elements
                        .iter()
                        .filter(|placed| placed.pads().next().is_none())
                        .count(),
                ),
                ("nets", board.signals().len()),
                ("traces", wires(false).count()),
                ("vias", signals().flat_map(vias).count() - stitched),
                ("unrouted", wires(true).count()),
                ("errors", board.body.list("errors").len()),
            ]);
            info.counts
                .extend((stitched > 0).then_some(("stitchingVias", stitched)));
            info.build = Some(Build {
                outline: plain.or(whole),
                outline_with_packages: whole.filter(|_| plain.is_some() && plain != whole),
                layers: (&board.copper).into(),
                thickness: rounded(stackup.iter().map(|stratum| stratum.thickness).sum()),
                thickness_source: if is_real { "stackup" } else { "designRules" },
                stackup,
            });
        }
        match self.show.unwrap_or(Show::Components) {
            Show::Components => {
                self.components(Component::on(board, None), &|index| pads(&board.elements[index]))
            }
            Show::Pads => {
                let placed = board.elements.iter().filter(|placed| {
                    self.parts.matches(placed.name())
                        && self.side.is_none_or(|side| side == placed.side())
                });
                self.page(
                    Rows::Pads,
                    placed.flat_map(pads).filter(|pad| self.nets.matches(&pad.net)),
                )
            }
            Show::Nets => self.net_rows(signals().map(|signal| {
                (
                    signal.word("name"),
                    signal
                        .each("contactref")
                        .map(|contact| (contact.word("element"), contact.word("pad")))
                        .collect(),
                )
            })),
            Show::Traces => self.page(Rows::Traces, wires(false)),
            Show::Unrouted => self.page(Rows::Unrouted, wires(true)),
            Show::Vias => {
                let of_signal = |signal: &'a Element| {
                    vias(signal).map(|(via, [x, y], _)| Via {
                        net: signal.word("name").into(),
                        x,
                        y,
                        drill: via.number("drill"),
                        layers: board.copper.span(via.word("extent")),
                    })
                };
                self.page(Rows::Vias, signals().flat_map(of_signal))
            }
            Show::Errors => self.errors(board.body),
            _ => None,
        }
    }

    fn in_schematic(&self, schematic: &Schematic, info: &mut Info) -> Result<Option<(Rows, Page)>> {
        let (mut components, nets) = (schematic.components(None)?, schematic.nets());
        info.counts = BTreeMap::from([
            ("parts", components.len()),
            ("sheets", schematic.body.list("sheets").len()),
            ("nets", nets.len()),
        ]);
        components.retain(|part| !part.package.is_empty());
        info.counts.insert("components", components.len());
        Ok(match self.show.unwrap_or(Show::Components) {
            Show::Components if self.nets.are_given() => None,
            Show::Components => self.components(components, &|_| Vec::new()),
            Show::Nets => self.net_rows(nets.into_iter()),
            Show::Errors => self.errors(schematic.body),
            _ => None,
        })
    }

    fn in_library(&self, source: &Source, info: &mut Info) -> Option<(Rows, Page)> {
        info.counts = ["devicesets", "packages", "symbols"]
            .map(|list| (list, source.body().list(list).len()))
            .into();
        let (list, rows): (_, fn(_) -> _) = match self.show.unwrap_or(Show::Devicesets) {
            Show::Devicesets => ("devicesets", Rows::Devicesets),
            Show::Packages => ("packages", Rows::Packages),
            Show::Symbols => ("symbols", Rows::Symbols),
            _ => return None,
        };
        self.page(
            rows,
            source
                .body()
                .list(list)
                .iter()
                .map(|each| each.word("name").to_owned())
                .filter(|name| self.parts.matches(name)),
        )
    }
}
