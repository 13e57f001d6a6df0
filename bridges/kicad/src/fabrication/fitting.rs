//! Deciding whether a part is to be bought and placed.
//!
//! A *fitted* part is one that is to be put on the board. The two *lists* are the bill of materials
//! and the placement list.

use adom_assembly::{LeftOutReason, marks};

use crate::formats::board::Part;

/// Returns whether a part is marked as not fitted, either by KiCad's "do not populate" flag or by a
/// text such as "DNP" in its value or fields. [`Part::is_dnp`] tests only the flag.
pub fn is_unfitted(part: &Part) -> bool {
    part.is_dnp() || marks::is_unfitted(&part.reference, &part.value, &part.fields)
}

/// Returns why a part is in neither the bill of materials nor the placement list, or `None` if it
/// is in both.
pub fn reason_to_leave_out(part: &Part) -> Option<LeftOutReason> {
    if is_unfitted(part) {
        return Some(LeftOutReason::Unfitted);
    }
    if !part.has_contacts() {
        return Some(LeftOutReason::Padless);
    }
    // An assembler refuses a part that is in only one of the lists.
    if part.is_excluded_from_bom() || part.has_attribute("exclude_from_pos_files") {
        return Some(LeftOutReason::Excluded);
    }
    None
}

/// Returns whether a part is in both lists.
pub fn is_listed(part: &Part) -> bool {
    reason_to_leave_out(part).is_none()
}
