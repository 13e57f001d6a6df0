//! The second stage of a call: having its verb declare what it will do, and finding what it lacks.
//!
//! A [`Need`] is one permission that a call requires. Its [`Clearance`] is what it may already do.
//!
//! A [`Job`] here is the verb's planned work, and not a program that `launch_process` started.

use std::sync::Arc;
use std::time::Duration;

use adom_platform::Confinement;
use adom_protocol::{Error, OfferedFile, Result, Transfer};

use super::details::CallDetails;
use super::validation::Arguments;
use crate::gate::Clearance;
use crate::permission::Need;
use crate::services::Services;
use crate::verb::{Job, Plan, PlanOutcome};

/// A call that is ready to run, once the owner has approved any needs that it has.
pub struct PlannedCall {
    /// The permissions that the call lacks.
    pub needs: Vec<Need>,
    /// Whether files will travel to or from the caller.
    pub moves_files: bool,
    /// How long the caller will wait for an answer, if it gave `waitSeconds`.
    pub max_wait: Option<Duration>,
    /// The windows that the call's input may reach, if it may not reach them all.
    pub confinement: Option<Confinement>,
    job: Job,
    clearance: Result<Clearance>,
    /// The paths that the owner is not asked about, because the plan needs a whole permission class
    /// instead.
    waived_needs: Vec<Need>,
}

impl PlannedCall {
    /// Says whether the owner has to approve the call.
    pub fn must_ask(&self) -> bool {
        !self.needs.is_empty()
    }

    /// Returns how long a prompt for this call waits for the owner.
    pub fn prompt_lifetime(&self) -> Result<Duration> {
        let clearance = self.clearance.as_ref().map_err(Error::clone)?;
        Ok(clearance.config().prompt_lifetime())
    }

    /// Returns the job, with a clearance that covers all its needs. Only an allowed call gets here.
    pub fn into_approved(mut self) -> (Job, Result<Clearance>) {
        if let Ok(clearance) = &mut self.clearance {
            clearance.approve(self.needs);
            clearance.approve(self.waived_needs);
        }
        (self.job, self.clearance)
    }
}

/// Plans a call, and adds its timeout and its description to `details`. It blocks.
pub fn plan_call(
    services: &Arc<Services>,
    details: &CallDetails,
    arguments: Arguments,
    offered: &[OfferedFile],
) -> Result<PlannedCall> {
    let CallDetails { call, verb, .. } = details;
    let Arguments { fields, options } = arguments;
    // A broken config fails only the calls that turn out to need their clearance.
    let clearance = clearance_of(services, details);

    let mut plan = Plan::new(services, call, &details.caller, &clearance, offered);
    if !verb.plans_its_class {
        plan.need(verb.spec.class.clone())?;
    }
    let job = verb.plan(fields, &mut plan)?;
    let PlanOutcome {
        needs,
        waived_needs,
        shown,
        types_password,
        timeout,
        moves_files,
        confinement,
    } = plan.into_outcome();

    let callers_timeout = options.timeout()?;
    if let Some(chosen_timeout) = callers_timeout.or(timeout) {
        details.set_timeout(chosen_timeout);
    }
    if !shown.is_empty() {
        details.set_description(shown.join("\n"));
    }
    if types_password {
        details.mask_prompt();
    }
    Ok(PlannedCall {
        needs,
        moves_files: moves_files || verb.spec.transfer != Transfer::None,
        max_wait: options.wait()?,
        confinement,
        job,
        clearance,
        waived_needs,
    })
}

/// Works out what a call may do. A bridge's callback also has the approvals of the call that the
/// bridge serves.
fn clearance_of(services: &Services, details: &CallDetails) -> Result<Clearance> {
    let mut clearance = services.gate.clearance(details.call.origin.principal)?;
    if let Some(delegation) = &details.call.delegation {
        clearance.approve(delegation.approved());
    }
    Ok(clearance)
}
