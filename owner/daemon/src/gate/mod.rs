//! The gate, which decides what agents may do and asks the owner about the rest.
//!
//! | Module | Job |
//! |---|---|
//! | `keeper` | [`Gate`], which ties the grants, the prompts and the pause together |
//! | `grants` | the grants that are in force |
//! | `clearance` | what one call may do, given its grants and its approvals |
//! | `path_rules`, `survey`, `sensitive` | which paths are open, private, or the owner's alone |
//! | `downloads`, `arrivals` | which downloads are recent enough to be open |
//! | `prompt`, `prompts` | one question to the owner, and the list of them all |
//! | `approval` | how a call raises a prompt and waits for its answer |

pub mod approval;
mod arrivals;
mod clearance;
mod downloads;
mod grants;
mod keeper;
mod path_rules;
mod prompt;
mod prompts;
mod sensitive;
mod survey;
#[cfg(test)]
mod tests;

pub use clearance::Clearance;
pub use keeper::{Gate, denied_error, paused_error};
pub use prompt::{Prompt, Question, Subject};
pub use sensitive::{may_be_secret, protected_names};
