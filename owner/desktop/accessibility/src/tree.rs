//! Windows, trees and tables of controls, and the limits on reading them.

use crate::{Node, NodeId, Rect};

/// A window or dialog, as its application describes it.
#[derive(Debug, Clone, PartialEq)]
pub struct TopLevel {
    /// The root of the window's tree of controls.
    pub id: NodeId,
    /// The window system's number for the window, if the accessibility service knows it.
    pub window: Option<u64>,
    /// The text of its title bar.
    pub title: String,
    /// The name of its application.
    pub app: String,
    /// The process that owns it, if that is known.
    pub pid: Option<u32>,
    /// Its bounds, or `None` if it is not on the screen.
    pub rect: Option<Rect>,
    /// Whether it is the window that receives the keyboard's input.
    pub active: bool,
}

/// How much of a tree to read.
#[derive(Debug, Clone, Copy)]
pub struct Limits {
    /// The most controls to read. Those nearest to the root are read first.
    pub max_nodes: usize,
    /// The most levels to read below the root, so 0 reads the root alone.
    pub max_depth: usize,
    /// Whether to also read the controls that are not showing, and those inside them.
    pub hidden: bool,
}

impl Limits {
    /// The limits that read one control, showing or not, without its children.
    pub const ROOT_ONLY: Self = Self { max_nodes: 1, max_depth: 0, hidden: true };
}

/// A control with the controls inside it, as far as they were read.
#[derive(Debug, Clone, PartialEq)]
pub struct Tree {
    /// The control that was asked for.
    pub root: Node,
    /// Whether [`Limits::max_nodes`] left some controls out.
    pub truncated: bool,
    /// Whether the application stopped answering, so that this is only what was read until then.
    pub timed_out: bool,
}

/// The place of a cell in a table.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct CellPosition {
    /// The row, counted from 0.
    pub row: u32,
    /// The column, counted from 0.
    pub column: u32,
}

/// The size of a table, and perhaps one of its cells.
#[derive(Debug, Clone, PartialEq)]
pub struct Grid {
    /// The number of rows.
    pub rows: u32,
    /// The number of columns.
    pub columns: u32,
    /// The cell that was asked for, with its children.
    pub cell: Option<Node>,
}
