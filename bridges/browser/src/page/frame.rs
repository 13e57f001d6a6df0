//! The frames of a page, and the addresses of their nodes.

use std::sync::Arc;

use adom_accessibility::NodeId;

/// A page's main frame, or the content of an `<iframe>`.
pub struct Frame {
    pub id: String,
    /// The protocol session that reaches it. A frame in another process has its own.
    pub cdp_session: String,
    /// The `<iframe>` that holds it. The main frame has none.
    pub iframe: Option<NodeHandle>,
}

impl Frame {
    /// Returns the `<iframe>` elements around this frame, from the innermost outwards.
    pub fn enclosing_iframes(&self) -> Vec<&NodeHandle> {
        let mut iframes = Vec::new();
        let mut frame = self;
        while let Some(iframe) = &frame.iframe {
            iframes.push(iframe);
            frame = &iframe.frame;
        }
        iframes
    }

    /// Says whether this is the frame with that id, or is nested in it.
    pub fn is_within(&self, frame_id: &str) -> bool {
        if self.id == frame_id {
            return true;
        }
        match &self.iframe {
            Some(iframe) => iframe.frame.is_within(frame_id),
            None => false,
        }
    }

    /// Returns the id that one of this frame's DOM nodes has in the page's accessibility tree.
    pub fn node_id(&self, backend_node_id: u64) -> NodeId {
        NodeId(format!("{}/{backend_node_id}", self.id))
    }
}

/// The address of a DOM node in some frame's document.
#[derive(Clone)]
pub struct NodeHandle {
    pub frame: Arc<Frame>,
    /// The node's number, which is unique only within the frame's process.
    pub backend_node_id: u64,
}

impl NodeHandle {
    /// Reverses [`Frame::node_id`]. It returns `None` for an id that stands for no DOM node.
    pub fn from_node_id(id: &NodeId, frames: &[Arc<Frame>]) -> Option<Self> {
        let (frame_id, backend_node_id) = id.0.rsplit_once('/')?;
        let frame = frames.iter().find(|frame| frame.id == frame_id)?;
        let backend_node_id = backend_node_id.parse().ok()?;
        Some(Self { frame: frame.clone(), backend_node_id })
    }

    /// Returns the node's id in the page's accessibility tree.
    pub fn node_id(&self) -> NodeId {
        self.frame.node_id(self.backend_node_id)
    }
}
