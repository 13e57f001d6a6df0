//! An element of a page, on which the operations of `script.js` run.

use std::path::PathBuf;
use std::sync::Arc;

use adom_bridge_sdk::text::clipped;
use adom_bridge_sdk::{Code, Error, Result};
use serde::de::DeserializeOwned;

use super::frame::{Frame, NodeHandle};
use super::operations::{AnElement, FocusPlace, Operation, ReadFocus};
use super::refs::stale_ref;
use super::tab::Tab;
use crate::cdp::dom::{ResolveNode, SetFileInputFiles};
use crate::cdp::page::GetFrameTree;
use crate::cdp::runtime::{CallArgument, CallFunctionOn, Evaluate, RemoteObject};

const SCRIPT: &str = include_str!("script.js");
const MAX_ERROR_LENGTH: usize = 1000;

/// A reference to an element or a document in one of a tab's frames.
pub struct Element<'tab> {
    pub(super) tab: &'tab Tab,
    pub(super) frame: Arc<Frame>,
    object_id: String,
}

/// What an operation that looks for an element has found.
pub struct Matches<'tab> {
    /// The element, if exactly one matched.
    pub element: Option<Element<'tab>>,
    pub count: u64,
}

/// How the browser hands back an operation's result.
#[derive(PartialEq)]
enum Return {
    ByValue,
    ByReference,
}

impl Tab {
    /// Returns the main frame's document.
    pub async fn document(&self) -> Result<Element<'_>> {
        self.document_of(self.main_frame()).await
    }

    /// Returns the document of the main frame, or of a frame in a process of its own.
    async fn document_of(&self, frame: Arc<Frame>) -> Result<Element<'_>> {
        let evaluation = self.send_in(&frame.cdp_session, Evaluate::new("document")).await?;
        let object_id = evaluation.result.object_id.unwrap_or_default();
        Ok(Element { tab: self, frame, object_id })
    }

    /// Returns the text of the field that has the focus, if that is a password field.
    pub async fn focused_password(&self) -> Result<Option<String>> {
        match self.document().await?.run(ReadFocus {}).await? {
            FocusPlace::Password(text) => return Ok(Some(text)),
            FocusPlace::Elsewhere => return Ok(None),
            FocusPlace::InForeignFrame => {}
        }
        let frame_sessions = self.frame_sessions.lock().clone();
        for (id, cdp_session) in frame_sessions {
            let frame = Arc::new(Frame { id, cdp_session, iframe: None });
            let place = self.document_of(frame).await?.run(ReadFocus {}).await?;
            if let FocusPlace::Password(text) = place {
                return Ok(Some(text));
            }
        }
        Ok(None)
    }

    /// Returns the element that `handle` points to. It fails with `stale_ref` if the node has gone.
    pub(super) async fn resolve(&self, handle: &NodeHandle) -> Result<Element<'_>> {
        let command = ResolveNode { backend_node_id: handle.backend_node_id };
        let resolved = match self.send_in(&handle.frame.cdp_session, command).await {
            Ok(resolved) => resolved,
            Err(error) if error.code == Code::CDP_ERROR => return Err(stale_ref()),
            Err(error) => return Err(error),
        };
        let object_id = resolved.object.object_id.unwrap_or_default();
        Ok(Element { tab: self, frame: handle.frame.clone(), object_id })
    }
}

impl<'tab> Element<'tab> {
    /// Runs an operation on the element, and returns its result.
    pub async fn run<O>(&self, operation: O) -> Result<O::Output>
    where
        O: Operation<Output: DeserializeOwned>,
    {
        let result = self.call_script(operation, Return::ByValue).await?;
        serde_json::from_value(result.value).map_err(Error::internal)
    }

    /// Runs an operation that looks for an element. The script returns the element if exactly one
    /// matched, and otherwise the number of matches.
    pub async fn query<O>(&self, operation: O) -> Result<Matches<'tab>>
    where
        O: Operation<Output = AnElement>,
    {
        let result = self.call_script(operation, Return::ByReference).await?;
        let Some(object_id) = result.object_id else {
            let count = result.value.as_u64().unwrap_or_default();
            return Ok(Matches { element: None, count });
        };
        let element = Element { tab: self.tab, frame: self.frame.clone(), object_id };
        Ok(Matches { element: Some(element), count: 1 })
    }

    /// Returns the address of the element's frame, and then that of each frame around it. They come
    /// from the browser, so no page can fake them.
    pub async fn frame_urls(&self) -> Result<Vec<String>> {
        let outer_frames = self.frame.enclosing_iframes().into_iter().map(|iframe| &iframe.frame);
        let frames: Vec<_> = std::iter::once(&self.frame).chain(outer_frames).collect();
        let mut urls = Vec::new();
        for frame in frames {
            let tree = self
                .tab
                .send_in(&frame.cdp_session, GetFrameTree {})
                .await?
                .frame_tree;
            urls.push(tree.find(&frame.id).ok_or_else(stale_ref)?.url.clone());
        }
        Ok(urls)
    }

    /// Returns the protocol session that reaches the element's frame.
    pub fn cdp_session(&self) -> &str {
        &self.frame.cdp_session
    }

    /// Chooses the files of this element, which must be a file input.
    pub async fn set_files(&self, files: &[PathBuf]) -> Result<()> {
        let command = SetFileInputFiles { object_id: &self.object_id, files };
        self.tab.send_in(&self.frame.cdp_session, command).await?;
        Ok(())
    }

    async fn call_script<O: Operation>(&self, operation: O, how: Return) -> Result<RemoteObject> {
        let args = serde_json::to_value(operation).map_err(Error::internal)?;
        let command = CallFunctionOn {
            object_id: &self.object_id,
            function_declaration: SCRIPT,
            arguments: vec![CallArgument { value: O::NAME.into() }, CallArgument { value: args }],
            return_by_value: how == Return::ByValue,
            await_promise: true,
        };
        let evaluation = self.tab.send_in(&self.frame.cdp_session, command).await?;

        let Some(exception) = evaluation.exception_details else {
            return Ok(evaluation.result);
        };
        // The script throws when the element does not suit the operation. The first line of the
        // exception is a sentence for the agent.
        let description = exception.describe();
        let first_line = description.lines().next().unwrap_or_default();
        Err(Error::invalid(clipped(first_line, MAX_ERROR_LENGTH)))
    }
}
