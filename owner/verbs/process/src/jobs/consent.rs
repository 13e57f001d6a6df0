//! The owner's consent to a job, which also covers the input that the job is sent.

use std::path::PathBuf;

use adom_daemon::Plan;
use adom_protocol::{Class, Result};

/// On what footing a job was started.
#[derive(Clone)]
pub struct Consent {
    /// The folder to which the job is confined, or `None` if it has all of the owner's rights.
    pub folder: Option<PathBuf>,
    /// If the owner approved this very job, [`Plan::revocation_count`] at that time. It is `None`
    /// for a job that started under a grant.
    pub approved_at_count: Option<u64>,
}

impl Consent {
    /// Declares what a call needs to send the job input.
    ///
    /// Input to a shell is as powerful as a command. So once the job's grant has ended, or the owner
    /// has revoked anything since they approved it, the input needs what a new job would.
    pub fn plan_input(&self, plan: &mut Plan<'_>) -> Result<()> {
        if self.approved_at_count == Some(plan.revocation_count()) {
            return Ok(());
        }
        match &self.folder {
            Some(folder) => plan.need_to_run_in(folder),
            None => plan.need(Class::Execute),
        }
    }
}
