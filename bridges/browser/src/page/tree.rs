//! The page's accessibility tree, across frames, in the vocabulary of the desktop's.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use adom_accessibility::outline::{self, Line};
use adom_accessibility::{Checked, Node, NodeId, Range, Role};
use adom_bridge_sdk::{Code, Error, Result};
use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use serde::Deserialize;
use serde_json::{Value, json};

use super::Page;
use crate::cdp::text;

const MAX_REFS: usize = 30_000;
const MAX_LEVELS: usize = 200;
const MAX_FRAME_DEPTH: usize = 6;
/// Roles that keep their name, and those that the desktop calls something else. The rest only group.
const KEPT_ROLES: [Role; 27] = [
    Role::Alert,
    Role::Banner,
    Role::Button,
    Role::Cell,
    Role::CheckBox,
    Role::ComboBox,
    Role::Dialog,
    Role::Form,
    Role::Heading,
    Role::Image,
    Role::Link,
    Role::List,
    Role::Main,
    Role::Menu,
    Role::MenuBar,
    Role::MenuItem,
    Role::Navigation,
    Role::ProgressBar,
    Role::Row,
    Role::Slider,
    Role::Tab,
    Role::Table,
    Role::TabList,
    Role::ToolBar,
    Role::Tree,
    Role::TreeItem,
    Role::Separator,
];
const RENAMED_ROLES: [(&str, Role); 21] = [
    ("RootWebArea", Role::Document),
    ("StaticText", Role::Text),
    ("textbox", Role::Edit),
    ("searchbox", Role::Edit),
    ("Date", Role::Edit),
    ("DateTime", Role::Edit),
    ("InputTime", Role::Edit),
    ("ColorWell", Role::Edit),
    ("radio", Role::RadioButton),
    ("switch", Role::CheckBox),
    ("spinbutton", Role::Spinner),
    ("option", Role::ListItem),
    ("listbox", Role::List),
    ("grid", Role::Table),
    ("gridcell", Role::Cell),
    ("columnheader", Role::Header),
    ("rowheader", Role::Header),
    ("alertdialog", Role::Dialog),
    ("menuitemcheckbox", Role::MenuItem),
    ("menuitemradio", Role::MenuItem),
    ("DisclosureTriangle", Role::Button),
];

pub struct Frame {
    pub id: String,
    pub session: String,
    /// Its `<iframe>`.
    pub owner: Option<Handle>,
}

/// A node of some frame's document.
#[derive(Clone)]
pub struct Handle {
    pub frame: Arc<Frame>,
    pub node: u64,
}

#[derive(Default)]
pub struct Refs {
    numbers: HashMap<NodeId, u64>,
    handles: HashMap<u64, Handle>,
}

impl Refs {
    /// Another process may give its nodes the same numbers.
    pub fn forget_frame(&mut self, id: &str) {
        let is_inside = |handle: &Handle| {
            std::iter::successors(Some(handle), |handle| handle.frame.owner.as_ref())
                .any(|handle| handle.frame.id == id)
        };
        self.handles.retain(|_, handle| !is_inside(handle));
        self.numbers.retain(|_, number| self.handles.contains_key(number));
    }

    pub fn get(&self, reference: &str) -> Result<Handle> {
        let number = reference
            .trim_matches(['[', ']', '@'])
            .strip_prefix('e')
            .and_then(|number| number.parse().ok());
        number
            .and_then(|number| self.handles.get(&number).cloned())
            .ok_or_else(stale)
    }
}

pub fn stale() -> Error {
    Error::new(Code::STALE_REF, "That ref is not in this tab's page any more.")
        .hint("Take a new snapshot.")
}

pub struct Tree {
    pub root: Node,
    /// By the number in a node's id.
    pub frames: Vec<Arc<Frame>>,
    pub documents: Vec<Handle>,
}

impl Tree {
    pub fn handle(&self, node: &Node) -> Option<Handle> {
        let (frame, node) = node.id.0.rsplit_once('/')?;
        Some(Handle {
            frame: self.frames.iter().find(|each| each.id == frame)?.clone(),
            node: node.parse().ok()?,
        })
    }

    pub fn nodes(&self) -> impl Iterator<Item = &Node> {
        let mut unvisited = vec![&self.root];
        std::iter::from_fn(move || {
            unvisited
                .pop()
                .inspect(|node| unvisited.extend(node.children.iter().rev()))
        })
    }
}

#[derive(Deserialize)]
struct Listed {
    nodes: Vec<Raw>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct Raw {
    node_id: String,
    ignored: bool,
    role: Wrapped,
    name: Wrapped,
    value: Wrapped,
    properties: Vec<Property>,
    child_ids: Vec<String>,
    #[serde(rename = "backendDOMNodeId")]
    dom_node: Option<u64>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Wrapped {
    value: Value,
}

#[derive(Deserialize)]
struct Property {
    name: String,
    value: Wrapped,
}

impl Raw {
    fn get(&self, name: &str) -> &Value {
        self.properties
            .iter()
            .find(|property| property.name == name)
            .map_or(&Value::Null, |property| &property.value.value)
    }

    fn role(&self) -> Role {
        let role = if self.ignored { "" } else { text(&self.role.value) };
        let known = KEPT_ROLES
            .into_iter()
            .find(|kept| kept.name() == role)
            .or(RENAMED_ROLES
                .iter()
                .find(|(theirs, _)| *theirs == role)
                .map(|(_, ours)| *ours));
        known.unwrap_or(if self.get("editable").is_string() && *self.get("focusable") == true {
            Role::Edit
        } else {
            Role::Group
        })
    }

    fn convert(
        &self,
        frame: &Frame,
        all: &HashMap<&str, &Self>,
        frames: &mut HashMap<u64, Node>,
        level: usize,
    ) -> Node {
        let (role, id) = (
            self.role(),
            NodeId(format!(
                "{}/{}",
                frame.id,
                self.dom_node
                    .map_or(format!("ax{}", self.node_id), |node| node.to_string())
            )),
        );
        let name = if self.ignored {
            ""
        } else {
            text(&self.name.value).trim()
        };
        // Inside these there are only the browser's own parts, or the value again.
        let is_leaf =
            [Role::Text, Role::Edit, Role::Spinner].contains(&role) || level >= MAX_LEVELS;
        let inside = self
            .child_ids
            .iter()
            .filter(|_| !is_leaf)
            .filter_map(|id| all.get(id.as_str()))
            .filter(|child| !["ListMarker", "LineBreak"].contains(&text(&child.role.value)));
        let mut children: Vec<_> = inside
            .map(|child| child.convert(frame, all, frames, level + 1))
            .collect();
        children.extend(self.dom_node.and_then(|node| frames.remove(&node)));
        let value = Some(&self.value.value)
            .filter(|value| !value.is_null())
            .map(|value| value.as_str().map_or_else(|| value.to_string(), str::to_owned));
        let is_masked = role == Role::Edit
            && value
                .as_ref()
                .is_some_and(|value| !value.is_empty() && value.chars().all(|c| c == '•'));
        let number = |name| self.get(name).as_f64();
        let mut node = Node {
            value: value.filter(|_| !is_masked),
            password: is_masked,
            enabled: *self.get("disabled") != true,
            focused: *self.get("focused") == true && role != Role::Document,
            checked: [self.get("checked"), self.get("pressed")]
                .into_iter()
                .find_map(Value::as_str)
                .map(|state| match state {
                    "true" => Checked::On,
                    "mixed" => Checked::Mixed,
                    _ => Checked::Off,
                }),
            expanded: self.get("expanded").as_bool(),
            selected: self.get("selected").as_bool(),
            range: self
                .value
                .value
                .as_f64()
                .zip(number("valuemin").zip(number("valuemax")))
                .filter(|(_, (low, high))| low < high)
                .map(|(value, (minimum, maximum))| Range { value, minimum, maximum }),
            children,
            ..Node::new(id, role, name.into())
        };
        // A cell is named after its content, which says the same. A row is known by its first words.
        if [Role::Cell, Role::Header].contains(&role) && !node.children.is_empty() {
            node.name.clear();
        } else if role == Role::Row {
            node.name = first_words(&node).unwrap_or("…").to_owned();
        }
        node
    }
}

fn first_words(node: &Node) -> Option<&str> {
    node.children.iter().find_map(|child| {
        if child.name.is_empty() {
            first_words(child)
        } else {
            Some(&child.name)
        }
    })
}

impl Page {
    pub fn main_frame(&self) -> Arc<Frame> {
        Arc::new(Frame {
            id: self.tab.target.clone(),
            session: self.tab.session.clone(),
            owner: None,
        })
    }

    pub async fn tree(&self) -> Result<Tree> {
        self.tree_of(self.main_frame(), 0).await
    }

    fn tree_of(&self, frame: Arc<Frame>, depth: usize) -> BoxFuture<'_, Result<Tree>> {
        async move {
            let Listed { nodes } = self
                .tab
                .send_in(
                    &frame.session,
                    "Accessibility.getFullAXTree",
                    json!({ "frameId": frame.id }),
                )
                .await?;
            let top = nodes.first().ok_or_else(|| {
                Error::new(Code::BUSY, "The page has no document yet.").hint("Try again.")
            })?;
            let owners: Vec<_> = nodes
                .iter()
                .filter(|node| {
                    !node.ignored
                        && text(&node.role.value).starts_with("Iframe")
                        && depth < MAX_FRAME_DEPTH
                })
                .filter_map(|node| node.dom_node)
                .collect();
            let inner =
                futures_util::future::join_all(owners.iter().map(|node| {
                    self.tree_inside(Handle { frame: frame.clone(), node: *node }, depth)
                }))
                .await;

            let (mut frames, mut documents, mut roots) = (
                vec![frame.clone()],
                Vec::from_iter(top.dom_node.map(|node| Handle { frame: frame.clone(), node })),
                HashMap::new(),
            );
            for (owner, tree) in owners.into_iter().zip(inner) {
                let tree = tree.unwrap_or_else(|why| Tree {
                    root: Node::new(
                        NodeId(String::new()),
                        Role::Document,
                        format!("Not read: {}", why.message),
                    ),
                    frames: Vec::new(),
                    documents: Vec::new(),
                });
                frames.extend(tree.frames);
                documents.extend(tree.documents);
                roots.insert(owner, tree.root);
            }
            let all = nodes.iter().map(|node| (node.node_id.as_str(), node)).collect();
            Ok(Tree { root: top.convert(&frame, &all, &mut roots, 0), frames, documents })
        }
        .boxed()
    }

    async fn tree_inside(&self, owner: Handle, depth: usize) -> Result<Tree> {
        let described: Value = self
            .tab
            .send_in(
                &owner.frame.session,
                "DOM.describeNode",
                json!({ "backendNodeId": owner.node }),
            )
            .await?;
        let id = text(&described["node"]["frameId"]).to_owned();
        let session = self
            .tab
            .remote_frames
            .lock()
            .get(&id)
            .unwrap_or(&owner.frame.session)
            .clone();
        self.tree_of(Arc::new(Frame { id, session, owner: Some(owner) }), depth + 1)
            .await
    }

    /// The same node keeps the same ref. Plain text gets none.
    pub fn reference(&self, tree: &Tree, node: &Node) -> String {
        let Some(handle) = tree.handle(node).filter(|_| node.role != Role::Text) else {
            return String::new();
        };
        let refs = &mut *self.tab.refs.lock();
        if refs.handles.len() >= MAX_REFS {
            *refs = Refs::default();
        }
        let number = *refs
            .numbers
            .entry(node.id.clone())
            .or_insert_with(|| self.session.browser.last_ref.fetch_add(1, Ordering::SeqCst) + 1);
        refs.handles.insert(number, handle);
        format!("e{number}")
    }

    /// Also says whether it was cut.
    pub async fn snapshot(
        &self,
        under: Option<&Handle>,
        max_lines: usize,
        offset: usize,
    ) -> Result<(Vec<Line>, bool)> {
        let tree = self.tree().await?;
        let wanted = under.map(|handle| format!("{}/{}", handle.frame.id, handle.node));
        let root = wanted
            .map_or(Some(&tree.root), |id| tree.nodes().find(|node| node.id.0 == id))
            .ok_or_else(stale)?;
        let outline = outline::lines(root, max_lines, offset, &|node| self.reference(&tree, node));
        Ok((outline.lines, outline.truncated))
    }
}

/// Our word for an ARIA role that is not our own.
pub fn role_called(theirs: &str) -> Option<Role> {
    RENAMED_ROLES
        .iter()
        .find(|(name, _)| *name == theirs)
        .map(|(_, ours)| *ours)
}
