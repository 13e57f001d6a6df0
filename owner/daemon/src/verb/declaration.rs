//! The one declaration of a verb, from which its validation, help and behaviour all derive.
//!
//! A verb's *class* is the kind of permission that it needs, such as `execute`.

use adom_protocol::{Fields, Reply, Result, VerbSpec};
use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use schemars::JsonSchema;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::context::Cx;
use super::plan::Plan;
use crate::services::Services;

/// A call that has been planned, and needs only its context to run. It has nothing to do with the
/// jobs that `launch_process` starts.
pub(crate) type Job = Box<dyn FnOnce(Cx) -> BoxFuture<'static, Reply> + Send>;

/// Plans a call, given its verb's description and its validated arguments.
type Planner = dyn Fn(&VerbSpec, Fields, &mut Plan<'_>) -> Result<Job> + Send + Sync;

/// Ends whatever a verb's calls have left running.
type HaltHook = dyn Fn(&Services) -> BoxFuture<'static, ()> + Send + Sync;

/// A feature that `status` lists whenever the feature works.
pub(super) struct Capability {
    pub name: &'static str,
    pub works_now: fn(&Cx) -> bool,
}

/// Something that an agent can call.
///
/// Its handler cannot be reached from outside this crate, so every call passes the dispatcher.
pub struct Verb {
    pub(crate) spec: VerbSpec,
    planner: Box<Planner>,
    /// Whether its calls go in the activity log.
    pub(crate) is_logged: bool,
    /// Whether its plan, and not the dispatcher, declares the need for its class.
    pub(crate) plans_its_class: bool,
    /// Whether it is allowed during a pause, with a broken config, and from an unnamed caller.
    pub(crate) works_paused: bool,
    /// Whether only a bridge may call it.
    pub(crate) is_for_bridges: bool,
    pub(super) halt_hook: Option<Box<HaltHook>>,
    pub(super) capability: Option<Capability>,
}

impl Verb {
    /// Declares a verb that needs no permission but its class.
    ///
    /// The descriptions of its arguments and its result are taken from the types of `run`.
    pub fn new<Args, Output, Run>(spec: VerbSpec, run: fn(Cx, Args) -> Run) -> Self
    where
        Args: DeserializeOwned + JsonSchema + Send + 'static,
        Output: Serialize + JsonSchema + 'static,
        Run: Future<Output = Result<Output>> + Send + 'static,
    {
        Self::planned(spec, |args, _| Ok(args), run)
    }

    /// Declares a verb that first works out what it will do.
    ///
    /// `plan_call` runs on a blocking thread. It may look at the disk, but must change nothing.
    /// The owner approves what it declares in the [`Plan`]. Its result is then passed to `run`.
    pub fn planned<Args, Planned, Output, Run>(
        spec: VerbSpec,
        plan_call: fn(Args, &mut Plan<'_>) -> Result<Planned>,
        run: fn(Cx, Planned) -> Run,
    ) -> Self
    where
        Args: DeserializeOwned + JsonSchema + 'static,
        Planned: Send + 'static,
        Output: Serialize + JsonSchema + 'static,
        Run: Future<Output = Result<Output>> + Send + 'static,
    {
        Self::untyped(spec.typed::<Args, Output>(), move |spec, args, plan| {
            let planned = plan_call(spec.decode(args)?, plan)?;
            let job: Job = Box::new(move |cx| run(cx, planned).map(Reply::from).boxed());
            Ok(job)
        })
    }

    /// Declares a verb whose `spec` already describes its arguments and its result.
    pub(crate) fn untyped(
        spec: VerbSpec,
        planner: impl Fn(&VerbSpec, Fields, &mut Plan<'_>) -> Result<Job> + Send + Sync + 'static,
    ) -> Self {
        Self {
            spec,
            planner: Box::new(planner),
            is_logged: true,
            plans_its_class: false,
            works_paused: false,
            is_for_bridges: false,
            halt_hook: None,
            capability: None,
        }
    }

    /// Returns the verb's name, class, arguments and the rest of its description.
    pub fn spec(&self) -> &VerbSpec {
        &self.spec
    }

    /// Marks a verb that only reports on the daemon itself. It stays out of the activity log, and
    /// works even during a pause.
    #[must_use]
    pub fn quiet(self) -> Self {
        self.unlogged().works_paused()
    }

    /// Keeps the verb out of the activity log, as suits one that only looks and is called often.
    #[must_use]
    pub fn unlogged(mut self) -> Self {
        self.is_logged = false;
        self
    }

    /// Declares that only some calls need the verb's class, and that its plan says which.
    #[must_use]
    pub fn plans_its_class(mut self) -> Self {
        self.plans_its_class = true;
        self
    }

    /// Allows the verb during a pause, with a broken config, and from an unnamed caller.
    ///
    /// This suits a verb that only stops things, or gives permissions up.
    #[must_use]
    pub fn works_paused(mut self) -> Self {
        self.works_paused = true;
        self
    }

    /// Lets only a bridge call the verb, and keeps it out of every listing.
    #[must_use]
    pub(crate) fn for_bridges(mut self) -> Self {
        self.is_for_bridges = true;
        self
    }

    /// Gives the verb a way to end whatever its calls have left running.
    ///
    /// `halt` is called when the owner pauses agents, and when the daemon shuts down.
    #[must_use]
    pub fn on_halt(
        mut self,
        halt: impl Fn(&Services) -> BoxFuture<'static, ()> + Send + Sync + 'static,
    ) -> Self {
        self.halt_hook = Some(Box::new(halt));
        self
    }

    /// Has `status` list the capability `name` whenever `works_now`, which may block, says so.
    #[must_use]
    pub fn capability(mut self, name: &'static str, works_now: fn(&Cx) -> bool) -> Self {
        self.capability = Some(Capability { name, works_now });
        self
    }

    /// Runs the verb's plan on a call's validated arguments. It blocks.
    pub(crate) fn plan(&self, args: Fields, plan: &mut Plan<'_>) -> Result<Job> {
        (self.planner)(&self.spec, args, plan)
    }
}
