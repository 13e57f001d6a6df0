//! Checking each operation on a file against its call's permissions, which are its [`Clearance`].
//!
//! The [`Guard`] trait describes each check. Content that a change displaces is *kept* for an undo.

use std::io::Seek;
use std::path::Path;
use std::sync::Arc;

use adom_changes::{Access, Guard};
use adom_protocol::{Caller, Class, Code, Error, Result};
use adom_transfer::keys;
use cap_std::fs::{File, Metadata};

use super::history::{History, MAX_KEPT_BYTES_PER_CALL, MAX_KEPT_BYTES_PER_FILE};
use crate::calls::ActiveCall;
use crate::gate::Clearance;
use crate::permission::Need;

/// The call on whose behalf files are used. An editor consults it before each operation.
#[derive(Clone, Copy)]
pub struct CallGuard<'a> {
    /// The call itself.
    pub call: &'a Arc<ActiveCall>,
    /// The call's row in the journal, under which its changes are recorded.
    pub call_number: i64,
    /// The name that the caller gave itself.
    pub caller: &'a Caller,
    /// What the call may do.
    pub clearance: &'a Clearance,
    /// Where its changes are recorded.
    pub history: &'a History,
}

impl Guard for CallGuard<'_> {
    fn next_number(&self) -> i64 {
        self.history.next_change_number()
    }

    fn check(&self, path: &Path, found: Option<&Metadata>, access: Access) -> Result<()> {
        refuse_if_lacking(self.clearance.lacks(path, found, access)?)
    }

    fn check_link(&self, path: &Path) -> Result<()> {
        let redirects_a_rule = self.clearance.would_link_redirect_a_rule(path);
        let has_private_class = self.clearance.has(&Need::Class(Class::Private));
        if redirects_a_rule && !has_private_class {
            let message = "A link here would change which folders are shared or secret, \
                           which takes the `private` class";
            return Err(Error::new(Code::NEEDS_APPROVAL, message));
        }
        refuse_if_lacking(self.clearance.lacks_to_link(path))
    }

    fn check_content(&self, path: &Path, content: &mut File) -> Result<()> {
        if !keys::may_hold_key(path) {
            return Ok(());
        }
        content.rewind()?;
        let holds_key = keys::holds_key(path, content);
        if !holds_key {
            return Ok(());
        }
        refuse_if_lacking(self.clearance.lacks_to_write_key(path))
    }

    fn has_room(&self, bytes: u64, kept_so_far: u64) -> bool {
        bytes <= MAX_KEPT_BYTES_PER_FILE && kept_so_far + bytes <= MAX_KEPT_BYTES_PER_CALL
    }

    fn check_loss(&self, path: &Path) -> Result<()> {
        let is_approved = |place: &Path| self.clearance.has(&Need::Irreversible(place.to_owned()));
        if path.ancestors().any(is_approved) {
            return Ok(());
        }
        let message =
            "It is too large to keep for undo; name it in a call of its own to ask the owner";
        Err(Error::new(Code::NEEDS_APPROVAL, message))
    }

    fn check_stopped(&self) -> Result<()> {
        self.call.check_stopped()
    }
}

fn refuse_if_lacking(lacking: Option<Need>) -> Result<()> {
    if lacking.is_none() {
        return Ok(());
    }
    let message = "It is private; name it in a call of its own to ask the owner";
    Err(Error::new(Code::NEEDS_APPROVAL, message))
}
