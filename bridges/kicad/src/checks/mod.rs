//! KiCad's design rule check (DRC) of a board, and its electrical rule check (ERC) of a schematic.
//!
//! `drc` and `erc` run `kicad-cli`, whose output `raw_report` describes. KiCad names items only by
//! their ids, so those two modules also work out the parts and nets involved. The outcome is a
//! [`Report`], which `latest` keeps so that paging through it does not check again.

mod drc;
mod erc;
mod finding;
mod latest;
mod raw_report;
mod report;

pub use finding::Finding;
pub use latest::{check, check_prepared_board, latest_or_check};
pub use raw_report::Severity;
pub use report::{Counts, FindingGroup, Report};
