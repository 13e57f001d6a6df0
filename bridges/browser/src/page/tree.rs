//! Reading a page's accessibility tree across its frames, and outlining it as a snapshot.
//!
//! A *snapshot* has a line of text for each node. A *ref* is the short name, such as `e12`, by
//! which an agent then picks a node.

use std::collections::HashMap;
use std::sync::Arc;

use adom_accessibility::outline::{self, Outline};
use adom_accessibility::{Node, NodeId, Role};
use adom_bridge_sdk::{Code, Error, Result};
use futures_util::FutureExt;
use futures_util::future::{BoxFuture, join_all};

use super::convert::Converter;
use super::frame::{Frame, NodeHandle};
use super::refs::stale_ref;
use super::tab::Tab;
use crate::cdp::accessibility::{AxNode, GetFullAxTree};
use crate::cdp::dom::DescribeNode;

/// How deeply frames may nest before their content is left out.
const MAX_FRAME_DEPTH: usize = 6;

/// The accessibility tree of a frame, with those of the frames within it grafted in.
pub(super) struct PageTree {
    pub root: Node,
    /// The document of each frame, the outermost first.
    pub documents: Vec<NodeHandle>,
    frames: Vec<Arc<Frame>>,
}

impl PageTree {
    /// Returns the DOM node that one of the tree's nodes stands for, if there is one.
    pub fn handle_of(&self, node: &Node) -> Option<NodeHandle> {
        NodeHandle::from_node_id(&node.id, &self.frames)
    }

    fn node_with_id(&self, id: &NodeId) -> Option<&Node> {
        self.root.descendants().find(|node| node.id == *id)
    }

    /// Makes the placeholder for a frame that could not be read.
    fn unreadable(error: &Error) -> Self {
        let name = format!("Not read: {}", error.message);
        let root = Node::new(NodeId(String::new()), Role::Document, name);
        Self { root, documents: Vec::new(), frames: Vec::new() }
    }
}

impl Tab {
    /// Outlines the whole page, in at most `max_lines` lines.
    pub async fn snapshot(&self, max_lines: usize) -> Result<Outline> {
        let reference = None;
        let offset = 0;
        self.snapshot_under(reference, max_lines, offset).await
    }

    /// Outlines the node that a ref names, or the whole page if there is no ref. The first `offset`
    /// children of the top node are skipped.
    pub async fn snapshot_under(
        &self,
        reference: Option<&str>,
        max_lines: usize,
        offset: usize,
    ) -> Result<Outline> {
        let root_id = match reference {
            Some(reference) => Some(self.refs.lock().get(reference)?.node_id()),
            None => None,
        };
        let tree = self.read_tree().await?;
        let root = match root_id {
            Some(id) => tree.node_with_id(&id).ok_or_else(stale_ref)?,
            None => &tree.root,
        };
        Ok(outline::lines(root, max_lines, offset, &|node| self.assign_ref(&tree, node)))
    }

    /// Returns the ref of one of a tree's nodes. Plain text has no ref, so it gets the empty
    /// string.
    pub(super) fn assign_ref(&self, tree: &PageTree, node: &Node) -> String {
        if node.role == Role::Text {
            return String::new();
        }
        match tree.handle_of(node) {
            Some(handle) => self.refs.lock().assign(handle),
            None => String::new(),
        }
    }

    /// Reads the accessibility tree of the whole page.
    pub(super) async fn read_tree(&self) -> Result<PageTree> {
        let depth = 0;
        self.read_frame(self.main_frame(), depth).await
    }

    /// Reads one frame, and then the frames within it, which are read concurrently.
    async fn read_frame(&self, frame: Arc<Frame>, depth: usize) -> Result<PageTree> {
        let command = GetFullAxTree { frame_id: &frame.id };
        let nodes = self.send_in(&frame.cdp_session, command).await?.nodes;
        let Some(ax_root) = nodes.first() else {
            return Err(Error::new(Code::BUSY, "The page has no document yet.").hint("Try again."));
        };

        let iframe_ids = if depth < MAX_FRAME_DEPTH {
            iframes_among(&nodes)
        } else {
            Vec::new()
        };
        let mut readings = Vec::new();
        for &backend_node_id in &iframe_ids {
            let iframe = NodeHandle { frame: frame.clone(), backend_node_id };
            readings.push(self.read_iframe(iframe, depth + 1));
        }
        let subtrees = join_all(readings).await;

        let mut frames = vec![frame.clone()];
        let mut documents = Vec::new();
        if let Some(backend_node_id) = ax_root.backend_node_id {
            documents.push(NodeHandle { frame: frame.clone(), backend_node_id });
        }
        let mut iframe_contents = HashMap::new();
        for (iframe_id, subtree) in iframe_ids.into_iter().zip(subtrees) {
            let subtree = subtree.unwrap_or_else(|error| PageTree::unreadable(&error));
            frames.extend(subtree.frames);
            documents.extend(subtree.documents);
            iframe_contents.insert(iframe_id, subtree.root);
        }

        let root = Converter::new(&frame, &nodes, iframe_contents).convert_root(ax_root);
        Ok(PageTree { root, documents, frames })
    }

    /// Reads the frame that an `<iframe>` holds. The future is boxed because it recurses.
    fn read_iframe(&self, iframe: NodeHandle, depth: usize) -> BoxFuture<'_, Result<PageTree>> {
        let reading = async move {
            let parent_session = &iframe.frame.cdp_session;
            let command = DescribeNode { backend_node_id: iframe.backend_node_id };
            let id = self.send_in(parent_session, command).await?.node.frame_id;

            // Only a frame in another process has a protocol session of its own.
            let own_session = self.frame_sessions.lock().get(&id).cloned();
            let cdp_session = own_session.unwrap_or_else(|| parent_session.clone());
            let frame = Frame { id, cdp_session, iframe: Some(iframe) };
            self.read_frame(Arc::new(frame), depth).await
        };
        reading.boxed()
    }
}

/// Returns the backend node ids of the `<iframe>` elements among a frame's nodes.
fn iframes_among(nodes: &[AxNode]) -> Vec<u64> {
    nodes
        .iter()
        .filter(|node| !node.ignored && node.role.text().starts_with("Iframe"))
        .filter_map(|node| node.backend_node_id)
        .collect()
}
