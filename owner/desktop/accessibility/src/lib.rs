//! Reads and operates other applications' controls, without the mouse or the focus.
//!
//! An adapter only translates into this vocabulary. Pruning and describing are portable, in [`outline`].

mod model;
mod os;
pub mod outline;

pub use model::{
    Action, Checked, Error, ErrorKind, Event, EventKind, Grid, Limits, Node, NodeId, Range, Rect,
    Result, TopLevel, Tree,
};

/// Every call blocks, may run beside any other, and gives up on a hung application after two seconds.
pub trait Accessibility: Send + Sync {
    /// Whether the system's accessibility service can be reached now.
    fn is_available(&self) -> bool;

    /// The windows and dialogs of one process, or of every application that answers.
    fn top_levels(&self, pid: Option<u32>) -> Result<Vec<TopLevel>>;

    fn tree(&self, root: &NodeId, limits: Limits) -> Result<Tree>;

    /// All of a control's text, up to `max_characters`, and whether there is more.
    fn text(&self, id: &NodeId, max_characters: usize) -> Result<(String, bool)>;

    /// A table's size, and the cell at a row and column if asked.
    fn grid(&self, id: &NodeId, cell: Option<(u32, u32)>) -> Result<Grid>;

    /// Returns once the application has accepted it, even if that opens a modal dialog.
    fn act(&self, id: &NodeId, action: &Action) -> Result<()>;

    /// Tells `listener`, on another thread, of what changes in one process or in all, until the guard is dropped.
    fn watch(
        &self,
        pid: Option<u32>,
        listener: Box<dyn Fn(Event) + Send + Sync>,
    ) -> Result<Box<dyn Send + Sync>>;
}

/// This system's adapter, which connects on first use and again after a loss.
///
/// `env` stands in for this process's variables where it names them, as for a virtual display.
pub fn native(env: &[(String, String)]) -> Box<dyn Accessibility> {
    os::adapter(env)
}
