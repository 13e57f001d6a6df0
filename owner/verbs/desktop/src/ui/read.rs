//! Finding controls and reading them.

use adom_accessibility::{CellPosition, Excerpt, Limits, Node};
use adom_daemon::{Cx, Verb};
use adom_protocol::args::{Nothing, OneOrMany};
use adom_protocol::{Class, Error, Fields, Result};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::control::Control;
use super::selector::{Selector, descendants, require_whole};
use super::surface::{MAX_DEPTH, MAX_NODES};
use super::{NOT_FOUND, Surface, TOPIC, service};
use crate::aim::{Aim, Space, Spot};
use crate::{Explain, is_false, looking};

const MAX_TREE_NODES: usize = 10_000;
/// Deeper than this, a reply could not be parsed again.
const MAX_TREE_DEPTH: usize = 55;

pub fn verbs() -> Vec<Verb> {
    let spec = |name, summary, example| looking(TOPIC, name, summary).example(example);
    let named = r#"{"window":"Preferences","name":"Grid"}"#;
    vec![
        Verb::new(
            spec(
                "desktop_find_control",
                "Find the first control that fits, and say how many do.",
                named,
            ),
            find_one,
        ),
        Verb::new(
            spec(
                "desktop_find_controls",
                "List the controls that fit.",
                r#"{"window":"Preferences","role":"button"}"#,
            ),
            find_all,
        ),
        Verb::new(
            spec(
                "desktop_ui_tree",
                "Give a window's whole accessibility tree; desktop_snapshot is far shorter.",
                r#"{"window":"Preferences"}"#,
            ),
            tree,
        ),
        Verb::new(
            spec("desktop_ui_from_point", "Name the control at a point.", r#"{"x":412,"y":230}"#),
            from_point,
        ),
        Verb::new(spec("desktop_ui_get", "Give a control's value and state.", named), get),
        Verb::new(
            spec(
                "desktop_ui_text",
                "Give all of a control's text. A password field's is never read.",
                named,
            ),
            text,
        ),
        Verb::new(
            spec(
                "desktop_ui_grid_get",
                "Give a table's size, and one of its cells.",
                r#"{"window":"BOM","role":"table","row":0,"col":1}"#,
            ),
            grid,
        ),
        Verb::new(
            looking(
                TOPIC,
                "desktop_ui_capabilities",
                "Say whether controls can be read here, and list the verbs for it.",
            ),
            capabilities,
        ),
    ]
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Finding {
    #[serde(flatten)]
    selector: Selector,
    /// Default 25, at most 500.
    max_results: Option<usize>,
}

#[derive(Serialize, JsonSchema)]
struct Numbered {
    nth: usize,
    #[serde(flatten)]
    control: Control,
}

#[derive(Serialize, JsonSchema)]
struct Found {
    count: usize,
    controls: Vec<Numbered>,
    #[serde(skip_serializing_if = "is_false")]
    truncated: bool,
}

#[derive(Serialize, JsonSchema)]
struct Best {
    count: usize,
    best: Option<Numbered>,
}

fn find(cx: &Cx, selector: &Selector, limit: usize) -> Result<Found> {
    if selector.reference.is_some() {
        let (surface, node) = selector.one(cx)?;
        return Ok(Found {
            count: 1,
            controls: vec![Numbered { nth: 0, control: Control::of(cx, &surface, &node) }],
            truncated: false,
        });
    }
    let surface = Surface::find(cx, &selector.aim)?;
    let tree = require_whole(selector.filter.search(cx, &surface)?)?;
    let matches = selector.filter.matches(&tree.root);
    let wanted = matches
        .iter()
        .enumerate()
        .filter(|(nth, _)| selector.nth.is_none_or(|wanted| wanted == *nth))
        .take(limit);
    let controls: Vec<_> = wanted
        .map(|(nth, node)| Numbered { nth, control: Control::of(cx, &surface, node) })
        .collect();
    if controls.is_empty() {
        return Err(selector
            .filter
            .not_found(cx, &surface, &tree)
            .with("count", matches.len()));
    }
    Ok(Found {
        count: matches.len(),
        truncated: tree.truncated || selector.nth.is_none() && matches.len() > limit,
        controls,
    })
}

async fn find_one(cx: Cx, selector: Selector) -> Result<Best> {
    cx.blocking(move |cx| find(cx, &selector, 1))
        .await
        .map(|mut found| Best { count: found.count, best: found.controls.pop() })
}

async fn find_all(cx: Cx, finding: Finding) -> Result<Found> {
    cx.blocking(move |cx| {
        find(cx, &finding.selector, finding.max_results.unwrap_or(25).clamp(1, 500))
    })
    .await
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Dumping {
    #[serde(flatten)]
    aim: Aim,
    /// Only this control and what is in it.
    #[serde(rename = "ref")]
    reference: Option<String>,
    /// At most 55.
    max_depth: Option<usize>,
    /// Default 500, at most 10000. Shallower nodes come first.
    max_nodes: Option<usize>,
    /// Only these roles, with what leads to them.
    role_filter: Option<OneOrMany<String>>,
    /// Only names that hold this, with what leads to them.
    name_contains: Option<String>,
}

#[derive(Serialize, JsonSchema)]
struct Branch {
    #[serde(flatten)]
    control: Control,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    #[schemars(with = "Vec<Fields>")]
    children: Vec<Branch>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Dump {
    tree: Option<Branch>,
    node_count: usize,
    truncated: bool,
    /// The application stopped answering, so this is only part.
    #[serde(skip_serializing_if = "is_false")]
    partial: bool,
}

struct Grower<'a> {
    cx: &'a Cx,
    surface: &'a Surface,
    fits: &'a dyn Fn(&Node) -> bool,
    room: usize,
    is_cut: bool,
}

impl Grower<'_> {
    fn grow(&mut self, node: &Node) -> Option<Branch> {
        if !descendants(node).any(self.fits) {
            return None;
        }
        self.is_cut |= self.room == 0;
        self.room = self.room.checked_sub(1)?;
        Some(Branch {
            control: Control::of(self.cx, self.surface, node),
            children: node.children.iter().filter_map(|child| self.grow(child)).collect(),
        })
    }
}

async fn tree(cx: Cx, args: Dumping) -> Result<Dump> {
    cx.blocking(move |cx| {
        let (roles, part) = (
            args.role_filter.map(OneOrMany::into_vec),
            args.name_contains.map(|part| part.to_lowercase()),
        );
        let room = args.max_nodes.unwrap_or(500).clamp(1, MAX_TREE_NODES);
        let max_nodes = if roles.is_some() || part.is_some() {
            MAX_NODES
        } else {
            room
        };
        let max_depth = args.max_depth.unwrap_or(MAX_DEPTH).min(MAX_TREE_DEPTH);
        let (surface, read) = Surface::read(
            cx,
            &args.aim,
            args.reference.as_deref(),
            Limits { max_nodes, max_depth, hidden: true },
        )?;
        let fits = |node: &Node| {
            roles
                .as_ref()
                .is_none_or(|roles| roles.iter().any(|role| node.role.has_name(role)))
                && part
                    .as_ref()
                    .is_none_or(|part| node.name.to_lowercase().contains(part))
        };
        let mut grower = Grower { cx, surface: &surface, fits: &fits, room, is_cut: false };
        let tree = grower.grow(&read.root);
        Ok(Dump {
            tree,
            node_count: room - grower.room,
            truncated: read.truncated || grower.is_cut,
            partial: read.timed_out,
        })
    })
    .await
}

#[derive(Deserialize, JsonSchema)]
struct Pointing {
    #[serde(flatten)]
    spot: Spot,
    #[serde(flatten)]
    space: Space,
    #[serde(flatten)]
    aim: Aim,
}

async fn from_point(cx: Cx, Pointing { spot, space, aim }: Pointing) -> Result<Control> {
    cx.blocking(move |cx| {
        let nothing = || Error::new(NOT_FOUND, "No control is at that point.");
        let (point, window) = spot.locate(cx, &space, &aim)?;
        let window = window
            .map_or_else(|| cx.desktop().window_at(point).explained()?.ok_or_else(nothing), Ok)?;
        let surface = Surface::of_id_or_focused(cx, Some(window))?;
        let tree = require_whole(surface.tree(cx, false)?)?;
        let under = descendants(&tree.root).filter_map(|node| {
            Some((node, surface.on_screen(node).filter(|rect| rect.contains(point))?))
        });
        // A button wins over the label inside it.
        let (node, _) = under
            .min_by_key(|(node, rect)| {
                (!(node.invokable || node.settable), u64::from(rect.w) * u64::from(rect.h))
            })
            .ok_or_else(nothing)?;
        Ok(Control::of(cx, &surface, node))
    })
    .await
}

async fn get(cx: Cx, selector: Selector) -> Result<Control> {
    cx.blocking(move |cx| {
        selector
            .one(cx)
            .map(|(surface, node)| Control::of(cx, &surface, &node))
    })
    .await
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Reading {
    #[serde(flatten)]
    selector: Selector,
    /// Default 20000, at most 1000000.
    max_characters: Option<usize>,
}

#[derive(Serialize, JsonSchema)]
struct Text {
    text: String,
    #[serde(skip_serializing_if = "is_false")]
    truncated: bool,
}

async fn text(cx: Cx, reading: Reading) -> Result<Text> {
    cx.blocking(move |cx| {
        let (_, node) = reading.selector.one(cx)?;
        match service(cx)
            .text(&node.id, reading.max_characters.unwrap_or(20_000).min(1_000_000))
            .explained()
        {
            Err(error) if error.code == crate::UNSUPPORTED => {
                Ok(Text { text: node.value.unwrap_or(node.name), truncated: false })
            }
            read => read.map(|Excerpt { text, truncated }| Text { text, truncated }),
        }
    })
    .await
}

#[derive(Deserialize, JsonSchema)]
struct Gridding {
    #[serde(flatten)]
    selector: Selector,
    /// From 0.
    row: Option<u32>,
    #[schemars(extend("aliases" = ["column"]))]
    col: Option<u32>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Grid {
    row_count: u32,
    column_count: u32,
    #[serde(skip_serializing_if = "Option::is_none")]
    cell: Option<Control>,
    /// All the text in the cell.
    #[serde(skip_serializing_if = "Option::is_none")]
    text: Option<String>,
}

async fn grid(cx: Cx, Gridding { selector, row, col }: Gridding) -> Result<Grid> {
    cx.blocking(move |cx| {
        let ((surface, node), place) =
            (selector.one(cx)?, row.or(col).map(|_| (row.unwrap_or(0), col.unwrap_or(0))));
        let size = service(cx).grid(&node.id, None).explained()?;
        if place.is_some_and(|(row, col)| row >= size.rows || col >= size.columns) {
            return Err(Error::invalid(format!(
                "The table has {} rows and {} columns, counted from 0.",
                size.rows, size.columns
            )));
        }
        let cell = place
            .map(|(row, column)| {
                service(cx)
                    .grid(&node.id, Some(CellPosition { row, column }))
                    .explained()
            })
            .transpose()?
            .and_then(|grid| grid.cell);
        let text = |cell: &Node| {
            let mut parts: Vec<_> = descendants(cell)
                .map(|part| part.value.as_deref().unwrap_or(&part.name))
                .filter(|part| !part.is_empty())
                .collect();
            parts.dedup();
            parts.join(" ")
        };
        Ok(Grid {
            row_count: size.rows,
            column_count: size.columns,
            text: cell.as_ref().map(text),
            cell: cell.map(|cell| Control::of(cx, &surface, &cell)),
        })
    })
    .await
}

#[derive(Serialize, JsonSchema)]
struct Capabilities {
    available: bool,
    /// Whether controls come with their place on the screen.
    rects: bool,
    /// Verbs that need no permission.
    read: Vec<String>,
    /// Verbs that need input.
    actions: Vec<String>,
}

async fn capabilities(cx: Cx, _: Nothing) -> Result<Capabilities> {
    cx.blocking(|cx| {
        let verbs = super::verbs();
        let of_class = |class| {
            verbs
                .iter()
                .map(Verb::spec)
                .filter(|spec| spec.class == class)
                .map(|spec| spec.name.clone())
                .collect()
        };
        let (available, rects) =
            (service(cx).is_available(), cx.desktop().capabilities().contains(&"windows"));
        Ok(Capabilities {
            available,
            rects: available && rects,
            read: of_class(Class::Observe),
            actions: of_class(Class::Input),
        })
    })
    .await
}
