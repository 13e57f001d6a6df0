//! `desktop_menu`, which chooses an item from a window's menu bar or lists a menu.

use std::time::Duration;

use adom_accessibility::{Action, Node, NodeId, Role};
use adom_daemon::{Cx, Verb};
use adom_protocol::args::OneOrMany;
use adom_protocol::{Code, Error, Result};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::aim::{self, Aim, Aimed};
use crate::controls::{
    ALL_CONTROLS, AppWindow, ChangeSignal, normalized_name, operate, require_complete,
};
use crate::observe::{Observe, Observed};
use crate::spec;
use crate::window_query::WindowQuery;

/// How long an application may take to fill a menu that has been opened.
const FILL_TIMEOUT: Duration = Duration::from_secs(2);
const MAX_LISTED_ITEMS: usize = 200;

/// Declares the verb that this file implements.
pub fn verbs() -> Vec<Verb> {
    let summary = "Choose a menu item by its path, or list a menu.";
    let spec = spec::background_input("ui", "desktop_menu", summary)
        .notes("A path that ends at a menu, or none, lists what is in it and chooses nothing.")
        .example(r#"{"window":"KiCad","path":"File > Export > PDF","observe":true}"#);
    vec![aim::verb(spec, menu)]
}

#[derive(Deserialize, JsonSchema)]
struct Args {
    #[serde(flatten)]
    window: WindowQuery,
    /// Names separated by >, or a list of them. Letter case and a final … do not matter.
    #[schemars(extend("aliases" = ["menu", "item"]))]
    path: Option<OneOrMany<String>>,
    #[serde(flatten)]
    observe: Observe,
}

#[derive(Serialize, JsonSchema)]
struct Reply {
    /// The name of the item that was chosen.
    #[serde(skip_serializing_if = "Option::is_none")]
    chosen: Option<String>,
    /// The menu's items. Those ending in > are menus.
    #[serde(skip_serializing_if = "Option::is_none")]
    items: Option<Vec<String>>,
}

/// The place that a path leads to.
enum Destination<'a> {
    /// An item to choose.
    Item(&'a Node),
    /// The items of a menu, or of the menu bar.
    Menu(Vec<&'a Node>),
    /// A menu on the way that has no items. Some applications fill a menu only as it opens.
    EmptyMenu(&'a Node),
}

impl Aimed for Args {
    fn aim(&self, cx: &Cx) -> Result<Aim> {
        self.window.require_given()?;
        let window = AppWindow::find(cx, &self.window)?;
        let tree = window.read_tree(cx, ALL_CONTROLS)?;
        require_complete(&tree)?;

        let path = parse_path(self.path.clone());
        if let Destination::Item(item) = follow_path(&tree.root, &path)? {
            operate::require_enabled(item)?;
        }
        // Pasting reveals the clipboard, and so needs more permission. A menu may be filled only as
        // it opens, so a Paste item is recognized by the name that the caller gave.
        let pastes = path.last().is_some_and(|name| aim::is_name_of_paste(name));
        Ok(Aim::at_controls_of(cx, &window)?.pasting_if(pastes))
    }
}

async fn menu(cx: Cx, args: Args) -> Result<Observed<Reply>> {
    args.window.require_given()?;
    cx.blocking(move |cx| {
        let window = AppWindow::find(cx, &args.window)?;
        choose_or_list(cx, &window, &parse_path(args.path), args.observe)
    })
    .await
}

fn parse_path(path: Option<OneOrMany<String>>) -> Vec<String> {
    match path {
        None => Vec::new(),
        Some(OneOrMany::One(path)) => {
            let names = path.split('>').filter(|name| !name.trim().is_empty());
            names.map(str::to_owned).collect()
        }
        Some(names) => names.into_vec(),
    }
}

/// Follows `path`. An empty menu on the way is opened, and the path is then followed afresh.
fn choose_or_list(
    cx: &Cx,
    window: &AppWindow,
    path: &[String],
    observe: Observe,
) -> Result<Observed<Reply>> {
    let signal = ChangeSignal::subscribe(cx, window.pid());
    let mut last_opened: Option<NodeId> = None;
    loop {
        let tree = window.read_tree(cx, ALL_CONTROLS)?;
        require_complete(&tree)?;

        match follow_path(&tree.root, path)? {
            Destination::Item(item) => {
                return observe.around_window(cx, Some(window), || {
                    operate::perform(cx, window, item, &Action::Invoke)?;
                    Ok(Reply { chosen: Some(item.name.clone()), items: None })
                });
            }
            Destination::Menu(items) => {
                return observe.around_window(cx, Some(window), || {
                    Ok(Reply { chosen: None, items: Some(describe_items(&items)) })
                });
            }
            // This menu has been opened already, and its items have yet to come.
            Destination::EmptyMenu(menu) if last_opened.as_ref() == Some(&menu.id) => {
                wait_for_items(&signal, menu)?;
            }
            Destination::EmptyMenu(menu) => {
                last_opened = Some(menu.id.clone());
                operate::perform(cx, window, menu, &Action::Invoke)?;
            }
        }
        cx.check_stopped()?;
    }
}

/// Waits for any change in the application, which may be the filling of `menu`.
fn wait_for_items(signal: &ChangeSignal, menu: &Node) -> Result<()> {
    let has_changed = signal.wait(FILL_TIMEOUT);
    if !has_changed {
        let message = format!("The {:?} menu is empty.", menu.name);
        return Err(Error::new(Code::CONTROL_NOT_FOUND, message));
    }
    Ok(())
}

fn follow_path<'a>(root: &'a Node, path: &[String]) -> Result<Destination<'a>> {
    let menu_bars = root.descendants().filter(|node| node.role == Role::MenuBar);
    let mut items: Vec<_> = menu_bars.flat_map(items_of).collect();
    if items.is_empty() {
        return Err(Error::new(Code::CONTROL_NOT_FOUND, "The window has no menu bar.")
            .hint("desktop_snapshot shows its buttons."));
    }

    let mut last_item = None;
    for name in path {
        let item = only_item_named(&items, name)?;
        items = items_of(item);
        if item.role == Role::Menu && items.is_empty() {
            return Ok(Destination::EmptyMenu(item));
        }
        last_item = Some(item);
    }
    match last_item {
        Some(item) if items.is_empty() => Ok(Destination::Item(item)),
        _ => Ok(Destination::Menu(items)),
    }
}

fn only_item_named<'a>(items: &[&'a Node], name: &str) -> Result<&'a Node> {
    let wanted = normalized_name(name);
    let matches: Vec<_> = items
        .iter()
        .filter(|item| normalized_name(&item.name) == wanted)
        .collect();
    if let [item] = matches[..] {
        return Ok(item);
    }
    let message = format!("{} items there are named {:?}.", matches.len(), name.trim());
    Err(Error::new(Code::CONTROL_NOT_FOUND, message).with("items", describe_items(items)))
}

/// Returns the items of a menu, without its separators.
fn items_of(menu: &Node) -> Vec<&Node> {
    let mut items = Vec::new();
    for child in &menu.children {
        if child.role == Role::Separator {
            continue;
        }
        // Qt wraps a menu's items in an extra node. That node either has no name, or is a `Menu`
        // directly under the `MenuItem` that opens it.
        let is_popup_of_item = menu.role == Role::MenuItem && child.role == Role::Menu;
        let is_wrapper = child.name.is_empty() || is_popup_of_item;
        if is_wrapper {
            items.extend(items_of(child));
        } else {
            items.push(child);
        }
    }
    items
}

fn describe_items(items: &[&Node]) -> Vec<String> {
    let mut lines: Vec<_> = items
        .iter()
        .take(MAX_LISTED_ITEMS)
        .map(|item| describe_item(item))
        .collect();
    if items.len() > MAX_LISTED_ITEMS {
        lines.push(format!("… {} more", items.len() - MAX_LISTED_ITEMS));
    }
    lines
}

fn describe_item(item: &Node) -> String {
    let is_submenu = item.role == Role::Menu || !items_of(item).is_empty();
    if is_submenu {
        format!("{} >", item.name)
    } else if item.enabled {
        item.name.clone()
    } else {
        format!("{} (disabled)", item.name)
    }
}
