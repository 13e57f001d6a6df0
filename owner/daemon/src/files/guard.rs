//! Holding an editor to what its call was cleared for.

use std::io::Seek;
use std::path::Path;

use adom_changes::{Access, Guard};
use adom_protocol::{Class, Code, Error, Result};
use adom_transfer::keys;
use cap_std::fs::{File, Metadata};

use super::{MAX_KEPT_FILE, MAX_KEPT_PER_CALL};
use crate::Cx;
use crate::gate::{Clearance, Need};

#[derive(Clone, Copy)]
pub(super) struct CallGuard<'a> {
    pub cx: &'a Cx,
    pub clearance: &'a Clearance,
}

impl Guard for CallGuard<'_> {
    fn next_number(&self) -> i64 {
        self.cx.daemon().history.next_number()
    }

    fn check(&self, path: &Path, found: Option<&Metadata>, access: Access) -> Result<()> {
        refuse_if_lacking(self.clearance.lacks(self.cx.daemon(), path, found, access)?)
    }

    fn check_link(&self, path: &Path) -> Result<()> {
        let is_sensitive = self.clearance.is_on_the_way_to_a_rule(self.cx.daemon(), path);
        if is_sensitive && !self.clearance.has(&Need::Class(Class::Private)) {
            let why = "A link here would change which folders are shared or secret, which takes the `private` class";
            return Err(Error::new(Code::NEEDS_APPROVAL, why));
        }
        refuse_if_lacking(self.clearance.lacks_to_link(self.cx.daemon(), path))
    }

    fn check_content(&self, path: &Path, content: &mut File) -> Result<()> {
        if !keys::may_hold_key(path) {
            return Ok(());
        }
        content.rewind()?;
        if !keys::holds_key(path, content) {
            return Ok(());
        }
        refuse_if_lacking(self.clearance.lacks_to_write_key(self.cx.daemon(), path))
    }

    fn has_room(&self, bytes: u64, kept_so_far: u64) -> bool {
        bytes <= MAX_KEPT_FILE && kept_so_far + bytes <= MAX_KEPT_PER_CALL
    }

    fn check_loss(&self, path: &Path) -> Result<()> {
        if path
            .ancestors()
            .any(|place| self.clearance.has(&Need::Irreversible(place.to_owned())))
        {
            return Ok(());
        }
        let why = "It is too large to keep for undo; name it in a call of its own to ask the owner";
        Err(Error::new(Code::NEEDS_APPROVAL, why))
    }

    fn check_stopped(&self) -> Result<()> {
        self.cx.check_stopped()
    }
}

fn refuse_if_lacking(lacking: Option<Need>) -> Result<()> {
    match lacking {
        None => Ok(()),
        Some(_) => Err(Error::new(
            Code::NEEDS_APPROVAL,
            "It is private; name it in a call of its own to ask the owner",
        )),
    }
}
