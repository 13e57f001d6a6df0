//! The bounds on reading an application, which hold whatever limits the caller asks for.

use crate::Limits;

/// The deepest level that is read. It keeps the code that recurses through a tree within its stack.
pub const MAX_DEPTH: usize = 200;
/// How many controls one reading of a tree may pass over because they are not showing.
pub const MAX_SKIPPED: usize = 10_000;
/// How much of a field's text goes into its node's value.
pub const MAX_VALUE_CHARACTERS: usize = 200;
/// How much is read of the controls inside one cell of a table.
pub const CELL_LIMITS: Limits = Limits { max_nodes: 50, max_depth: 4, hidden: true };

/// Returns how many UTF-16 units to ask for, to get `max_characters` and to see if there are more.
pub fn enough_units_for(max_characters: usize) -> usize {
    // A character, or one of Windows's line ends, takes up to two units.
    max_characters.saturating_add(1).saturating_mul(2)
}
