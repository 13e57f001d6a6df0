use adom_accessibility::{Action, Node, Role};
use adom_daemon::{Cx, Verb};
use adom_protocol::args::OneOrMany;
use adom_protocol::{Drive, Error, Result};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::selector::{descendants, plain, require_whole};
use super::{NOT_FOUND, Stirrings, Surface, TOPIC, perform};
use crate::acting;
use crate::aim::Aim;
use crate::observe::{Observe, Observed};

const FILLING: std::time::Duration = std::time::Duration::from_secs(2);
const MAX_ITEMS: usize = 200;

pub fn verb() -> Verb {
    let spec = acting(
        TOPIC,
        "desktop_menu",
        "Choose a menu item by its path, or list a menu.",
        Drive::Background,
    )
    .notes("A path that ends at a menu, or none, lists what is in it and chooses nothing.")
    .example(r#"{"window":"KiCad","path":"File > Export > PDF","observe":true}"#);
    Verb::new(spec, run).confined_to_hwnd()
}

#[derive(Deserialize, JsonSchema)]
struct Args {
    #[serde(flatten)]
    aim: Aim,
    /// Names parted by >, or a list of them. Letter case and a final … do not matter.
    #[schemars(extend("aliases" = ["menu", "item"]))]
    path: Option<OneOrMany<String>>,
    #[serde(flatten)]
    observe: Observe,
}

#[derive(Default, Serialize, JsonSchema)]
struct Outcome {
    #[serde(skip_serializing_if = "Option::is_none")]
    chosen: Option<String>,
    /// Those ending in > are menus.
    #[serde(skip_serializing_if = "Option::is_none")]
    items: Option<Vec<String>>,
}

fn names(path: Option<OneOrMany<String>>) -> Vec<String> {
    match path {
        Some(OneOrMany::One(path)) => path
            .split('>')
            .map(str::to_owned)
            .filter(|name| !name.trim().is_empty())
            .collect(),
        path => path.map(OneOrMany::into_vec).unwrap_or_default(),
    }
}

/// What is in a menu. Qt puts a second node, of the same name or none, between a menu and its items.
fn entries(menu: &Node) -> Vec<&Node> {
    let is_wrapper = |node: &Node| {
        node.name.is_empty() || node.role == Role::Menu && menu.role == Role::MenuItem
    };
    menu.children
        .iter()
        .filter(|child| child.role != Role::Separator)
        .flat_map(|child| if is_wrapper(child) { entries(child) } else { vec![child] })
        .collect()
}

fn listing(items: &[&Node]) -> Vec<String> {
    let mark = |item: &Node| {
        if item.role == Role::Menu || !entries(item).is_empty() {
            " >"
        } else if item.enabled {
            ""
        } else {
            " (disabled)"
        }
    };
    let more = items
        .len()
        .checked_sub(MAX_ITEMS)
        .filter(|more| *more > 0)
        .map(|more| format!("… {more} more"));
    items
        .iter()
        .take(MAX_ITEMS)
        .map(|item| format!("{}{}", item.name, mark(item)))
        .chain(more)
        .collect()
}

/// The item at the end of `path` and what is in it. It stops early at a menu that has nothing in it yet.
fn follow<'a>(root: &'a Node, path: &[String]) -> Result<(Option<&'a Node>, Vec<&'a Node>)> {
    let mut items: Vec<_> = descendants(root)
        .filter(|node| node.role == Role::MenuBar)
        .flat_map(entries)
        .collect();
    if items.is_empty() {
        return Err(Error::new(NOT_FOUND, "The window has no menu bar.")
            .hint("desktop_snapshot shows its buttons."));
    }
    let mut reached = None;
    for name in path {
        let named: Vec<_> = items
            .iter()
            .copied()
            .filter(|item| plain(&item.name) == plain(name))
            .collect();
        let [item] = named[..] else {
            return Err(Error::new(
                NOT_FOUND,
                format!("{} items there are named {:?}.", named.len(), name.trim()),
            )
            .with("items", listing(&items)));
        };
        (reached, items) = (Some(item), entries(item));
        if is_unfilled(item) {
            break;
        }
    }
    Ok((reached, items))
}

/// Some applications fill a menu only as it opens.
fn is_unfilled(item: &Node) -> bool {
    item.role == Role::Menu && entries(item).is_empty()
}

async fn run(cx: Cx, Args { aim, path, observe }: Args) -> Result<Observed<Outcome>> {
    aim.require_given()?;
    cx.blocking(move |cx| {
        let (surface, path) = (Surface::find(cx, &aim)?, names(path));
        let (stirrings, mut opened) = (Stirrings::of(cx, surface.pid()), None);
        loop {
            let tree = require_whole(surface.tree(cx, true)?)?;
            let (reached, items) = follow(&tree.root, &path)?;
            match reached.filter(|item| is_unfilled(item)) {
                Some(menu) if opened.replace(menu.id.clone()).as_ref() != Some(&menu.id) => {
                    perform(cx, &surface, menu, &Action::Invoke)?
                }
                Some(menu) if !stirrings.wait(FILLING) => {
                    return Err(Error::new(
                        NOT_FOUND,
                        format!("The {:?} menu is empty.", menu.name),
                    ));
                }
                Some(_) => {}
                None => {
                    return observe.around_surface(cx, Some(&surface), || {
                        match reached.filter(|_| items.is_empty()) {
                            Some(item) => perform(cx, &surface, item, &Action::Invoke)
                                .map(|()| Outcome { chosen: Some(item.name.clone()), items: None }),
                            None => Ok(Outcome { chosen: None, items: Some(listing(&items)) }),
                        }
                    });
                }
            }
            cx.check_stopped()?;
        }
    })
    .await
}
