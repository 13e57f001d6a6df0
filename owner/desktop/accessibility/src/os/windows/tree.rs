//! The reading of nodes, and of the children that each kind of node has.
//!
//! A [`Part`] names something in the window that the call is about, its host: an element of UI
//! Automation, a menu item or a scroll bar. A classic menu or control is one of Win32's own, rather
//! than one that a toolkit draws.

use std::time::{Duration, Instant};

use adom_log::LogError;
use adom_windows::window::Window;

use super::call::Call;
use super::element::Element;
use super::menu::{self, OpenableMenu};
use super::{text, window};
use crate::os::failures::gone;
use crate::os::native_rules::limits::MAX_VALUE_CHARACTERS;
use crate::os::windows_rules::address::{Axis, ElementKey, MenuPath, Part};
use crate::os::windows_rules::walk::{Coverage, Found, Visit, walk};
use crate::{ErrorKind, Excerpt, Limits, Node, NodeId, Result, Role};

/// The limit on a whole walk, for an application that answers each request but slowly.
const WALK_TIMEOUT: Duration = Duration::from_secs(15);
/// The most siblings that are read. It matters only for a faulty list whose elements form a loop
/// and are all left out of the tree. Any other list reaches the walk's limits first.
const MAX_SIBLINGS: i32 = 100_000;

/// Something whose children can be listed.
enum Container {
    Element(Box<KeyedElement>),
    Menu(OpenableMenu),
}

/// An element, with the key that tells it from the others in its window.
struct KeyedElement {
    element: Element,
    key: ElementKey,
}

/// Reads the tree under `root`, and passes each node to `keep` with the index of its parent.
pub fn read(
    call: &Call,
    root: &Part,
    limits: Limits,
    keep: impl FnMut(Option<usize>, Node),
) -> Result<Coverage> {
    let started = Instant::now();
    let is_overdue = || started.elapsed() > WALK_TIMEOUT;
    let list_content = |container: &Container, visit: Visit<Container>| match container {
        Container::Element(parent) => list_children(call, parent, limits, visit),
        Container::Menu(parent) => {
            menu::list_items(call, parent, &mut |item| visit(item.map_container(Container::Menu)))
        }
    };
    let coverage = walk(read_part(call, root)?, limits, list_content, keep, is_overdue)?;

    // Controls that vanish during the walk are left out. Without this check, a window that has
    // closed would look empty.
    window::require_open(call.host)?;
    Ok(coverage)
}

/// Reads a control's text. If it has no text, this returns its number, or else its name.
pub fn text_of(call: &Call, part: &Part, max_characters: usize) -> Result<Excerpt> {
    let Found { node, container } = read_part(call, part)?;
    if let Some(Container::Element(keyed)) = container
        && let Some(content) = text::read_content(call, &keyed.element, max_characters)?
    {
        return Ok(content);
    }

    let fallback = match node.range {
        Some(range) => range.value.to_string(),
        None => node.name,
    };
    Ok(Excerpt::new(fallback, max_characters))
}

/// Reads the node that `part` stands for, without its children.
fn read_part(call: &Call, part: &Part) -> Result<Found<Container>> {
    if let Part::Menu(path) = part {
        return Ok(menu::read(call, path)?.map_container(Container::Menu));
    }

    let id = call.host.id(part.clone());
    let element = call.element(part)?;
    let key = match part {
        Part::ScrollBar(axis, _) => {
            let node = element.properties.scroll_bar_node(id, *axis).ok_or_else(gone)?;
            return Ok(Found { node, container: None });
        }
        Part::Element(key) => key.clone(),
        _ => element.key_as_root(),
    };
    call.remember(key.clone(), &element);
    let node = read_node(call, &element, id)?;
    Ok(found_element(node, element, key))
}

/// Describes an element, with the start of its text if it is a field.
fn read_node(call: &Call, element: &Element, id: NodeId) -> Result<Node> {
    let mut node = element.properties.to_node(id);
    if !element.properties.shows_value() {
        return Ok(node);
    }

    let content = match text::read_content(call, element, MAX_VALUE_CHARACTERS) {
        Err(error) if error.kind == ErrorKind::Hung => return Err(error),
        outcome => outcome.or_debug("cannot read a field's text").flatten(),
    };
    node.value = content.map(|content| content.text);
    Ok(node)
}

fn list_children(
    call: &Call,
    parent: &KeyedElement,
    limits: Limits,
    visit: Visit<Container>,
) -> Result<()> {
    let properties = &parent.element.properties;
    // What is inside a password field may spell the password out.
    if properties.is_password {
        return Ok(());
    }

    let is_host_window = properties.window == Some(call.host.window);
    let classic_menu_bar = if limits.hidden && is_host_window {
        read_menu_bar(call)
    } else {
        None
    };
    // The classic menu bar replaces the first menu bar among the children, which is then skipped.
    let mut must_skip_menu_bar = classic_menu_bar.is_some();
    for found in classic_menu_bar.into_iter().chain(scroll_bars(call, parent)) {
        let flow = visit(found);
        if flow.is_break() {
            return Ok(());
        }
    }

    let mut next = call.first_child(&parent.element)?;
    for position in 0..MAX_SIBLINGS {
        let Some(child) = next else { break };
        let is_replaced_menu_bar = must_skip_menu_bar && child.properties.role() == Role::MenuBar;
        if is_replaced_menu_bar {
            must_skip_menu_bar = false;
        } else if properties.includes_child(&child.properties) && !is_other_window(call, &child) {
            let key = child.key_in(&parent.key, position);
            let flow = visit(read_child(call, &child, key, limits)?);
            if flow.is_break() {
                break;
            }
        }
        next = call.next_sibling(&child)?;
    }
    Ok(())
}

fn read_child(
    call: &Call,
    child: &Element,
    key: ElementKey,
    limits: Limits,
) -> Result<Found<Container>> {
    // The walk will skip an unwanted child, so such a child is neither remembered nor asked for its
    // text.
    let is_unwanted = child.properties.is_offscreen && !limits.hidden;
    let node = if is_unwanted {
        child.properties.to_node(call.host.id(Part::Element(key.clone())))
    } else {
        let id = call.remember(key.clone(), child);
        read_node(call, child, id)?
    };
    Ok(found_element(node, child.clone(), key))
}

/// Reads the window's classic menu bar. Failing to find one only means that it has none.
fn read_menu_bar(call: &Call) -> Option<Found<Container>> {
    let bar = menu::read(call, &MenuPath::default()).ok()?;
    Some(bar.map_container(Container::Menu))
}

/// Makes up a scroll bar for each axis along which `parent` scrolls.
fn scroll_bars(call: &Call, parent: &KeyedElement) -> Vec<Found<Container>> {
    let mut bars = Vec::new();
    for axis in [Axis::Vertical, Axis::Horizontal] {
        let id = call.host.id(Part::ScrollBar(axis, parent.key.clone()));
        if let Some(node) = parent.element.properties.scroll_bar_node(id, axis) {
            bars.push(Found { node, container: None });
        }
    }
    bars
}

/// Says whether a child is a dialog, which UI Automation puts inside the window that owns it.
fn is_other_window(call: &Call, child: &Element) -> bool {
    let Some(number) = child.properties.window else { return false };
    let handle = Window::from_number(number);
    number != call.host.window && window::is_top_level(handle) && handle.has_caption()
}

fn found_element(node: Node, element: Element, key: ElementKey) -> Found<Container> {
    let container = Container::Element(Box::new(KeyedElement { element, key }));
    Found { node, container: Some(container) }
}
