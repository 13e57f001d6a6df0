//! The descriptions of the verbs that this CLI knows of.
//!
//! Most calls need none of them: a verb is passed to the desktop as it is, and checked there. A
//! call that does need its own description reads only that one, with [`desktop_verb`]. The whole
//! [`Catalog`] is built only for help, completions, the MCP server and spelling suggestions.

mod all_verbs;
mod desktop;
mod fields;

pub use all_verbs::Catalog;
pub use desktop::desktop_verb;
pub use fields::{add_result_fields, fields_added_by_cli, optional_fields_of, takes_arg};
