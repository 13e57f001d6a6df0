//! What the author of a verb works with.
//!
//! A [`Verb`] is declared once, with a description, a plan and a handler. The plan is given a
//! [`Plan`], on which it declares what the call will touch. Once the owner has allowed that, the
//! handler is given a [`Cx`], through which it does the work.

mod context;
mod declaration;
mod plan;
mod plan_input;
mod plan_paths;
mod registry;

pub(crate) use context::CallInfo;
pub use context::{Cx, JobRecord};
pub(crate) use declaration::Job;
pub use declaration::Verb;
pub use plan::Plan;
pub(crate) use plan::{PlanOutcome, describe_arguments};
pub(crate) use plan_input::BridgeApplications;
pub(crate) use registry::{Registry, VerbSource};
