//! Declaring a built-in verb whose handler is given a part of the daemon.

use std::sync::{Arc, Weak};

use adom_protocol::{Class, Error, Reply, Result, VerbSpec};
use futures_util::FutureExt;
use schemars::JsonSchema;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::bridges::{BridgeHost, BridgeInstaller};
use crate::catalog::VerbCatalog;
use crate::connections::Connections;
use crate::dispatch::Dispatcher;
use crate::embedding::Embedding;
use crate::parts::Parts;
use crate::tunnels::{AgentLoopbacks, OwnPorts};
use crate::update::Updater;
use crate::verb::{Cx, Plan, Verb};

/// A part of the daemon that a handler can ask for, by having an `Arc` of it as a parameter.
pub trait Part: Send + Sync + 'static {
    /// Picks this part out of them all.
    fn of(parts: Arc<Parts>) -> Arc<Self>;
}

/// A handler that needs several parts asks for them all.
impl Part for Parts {
    fn of(parts: Arc<Parts>) -> Arc<Self> {
        parts
    }
}

/// Implements [`Part`] for each type, given the field of [`Parts`] that holds it.
macro_rules! parts_by_field {
    ($($part:ty => $field:ident,)*) => {
        $(impl Part for $part {
            fn of(parts: Arc<Parts>) -> Arc<Self> {
                parts.$field.clone()
            }
        })*
    };
}

parts_by_field! {
    AgentLoopbacks => loopbacks,
    BridgeHost => bridges,
    BridgeInstaller => bridge_installer,
    Connections => connections,
    Dispatcher => dispatcher,
    Embedding => embedding,
    OwnPorts => own_ports,
    Updater => updater,
    VerbCatalog => catalog,
}

/// A reference to the daemon's parts, for the verbs to hold. It is weak, and is made before those
/// parts exist.
#[derive(Clone)]
pub struct PartsHandle(Weak<Parts>);

impl PartsHandle {
    /// Wraps a reference to the parts, which need not exist until a verb is called.
    pub fn new(parts: Weak<Parts>) -> Self {
        Self(parts)
    }

    /// Returns one part. It fails only once the daemon has been dropped.
    pub fn get<P: Part>(&self) -> Result<Arc<P>> {
        let parts = self
            .0
            .upgrade()
            .ok_or_else(|| Error::internal("the daemon has ended"))?;
        Ok(P::of(parts))
    }

    /// Does what [`Verb::new`] does, for a handler that needs a part.
    pub fn verb<P, Args, Output, Run>(
        &self,
        spec: VerbSpec,
        run: fn(Cx, Arc<P>, Args) -> Run,
    ) -> Verb
    where
        P: Part,
        Args: DeserializeOwned + JsonSchema + Send + 'static,
        Output: Serialize + JsonSchema + 'static,
        Run: Future<Output = Result<Output>> + Send + 'static,
    {
        // Such a verb has nothing to plan, so its arguments go straight to the handler.
        self.planned(spec, |args, _part, _plan| Ok(args), run)
    }

    /// Does what [`Verb::planned`] does, for a plan and a handler that need a part.
    pub fn planned<P, Args, Planned, Output, Run>(
        &self,
        spec: VerbSpec,
        plan_call: fn(Args, &P, &mut Plan<'_>) -> Result<Planned>,
        run: fn(Cx, Arc<P>, Planned) -> Run,
    ) -> Verb
    where
        P: Part,
        Args: DeserializeOwned + JsonSchema + 'static,
        Planned: Send + 'static,
        Output: Serialize + JsonSchema + 'static,
        Run: Future<Output = Result<Output>> + Send + 'static,
    {
        let parts = self.clone();
        Verb::untyped(spec.typed::<Args, Output>(), move |spec, args, plan| {
            let part = parts.get::<P>()?;
            let planned = plan_call(spec.decode(args)?, &part, plan)?;
            // Planning returns this closure, which the dispatcher runs once the call is allowed.
            Ok(Box::new(move |cx| run(cx, part, planned).map(Reply::from).boxed()))
        })
    }
}

/// Describes a verb with no arguments that disrupts the daemon, and so needs the `execute` class.
pub fn disruptive_spec(name: &str, summary: &str) -> VerbSpec {
    VerbSpec::new("app", name, summary)
        .class(Class::Execute)
        .changes()
        .example(r#"{"reason":"You asked me to."}"#)
}
