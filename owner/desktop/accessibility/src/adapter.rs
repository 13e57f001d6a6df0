//! The interface that the adapter of each operating system implements.

use crate::{Action, CellPosition, Event, Excerpt, Grid, Limits, NodeId, Result, TopLevel, Tree};

/// A function that the adapter calls with each event, on one of its own threads.
pub type Listener = Box<dyn Fn(Event) + Send + Sync>;

/// A guard that keeps events flowing to a [`Listener`] until it is dropped.
pub type Subscription = Box<dyn Send + Sync>;

/// A connection to the operating system's accessibility service.
///
/// Every call blocks, may run at the same time as any other, and gives up on an application that
/// has not answered for two seconds.
pub trait Accessibility: Send + Sync {
    /// Returns whether the accessibility service can be reached.
    fn is_available(&self) -> bool;

    /// Lists the windows and dialogs of the process `pid`, or of every application that answers.
    fn top_levels(&self, pid: Option<u32>) -> Result<Vec<TopLevel>>;

    /// Reads the control `root` and the controls inside it, as far as `limits` allow.
    fn tree(&self, root: &NodeId, limits: Limits) -> Result<Tree>;

    /// Reads up to `max_characters` of a control's text. A password field is refused.
    fn text(&self, id: &NodeId, max_characters: usize) -> Result<Excerpt>;

    /// Reads the size of a table, and also one of its cells if `cell` is given.
    fn grid(&self, id: &NodeId, cell: Option<CellPosition>) -> Result<Grid>;

    /// Operates a control.
    ///
    /// This returns once the application has accepted the action, even if the action opens a modal
    /// dialog.
    fn act(&self, id: &NodeId, action: &Action) -> Result<()>;

    /// Reports the changes in the process `pid`, or in every application, to `listener`.
    fn watch(&self, pid: Option<u32>, listener: Listener) -> Result<Subscription>;
}
