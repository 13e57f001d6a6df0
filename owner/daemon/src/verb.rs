//! The one declaration of a verb, and the table of them all.

use std::collections::HashMap;
use std::sync::Arc;

use adom_protocol::{Fields, Reply, Result, VerbSpec};
use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use schemars::JsonSchema;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::{Cx, Daemon, Plan};

/// A call that is planned and awaits only the gate.
pub(crate) type Ready = Box<dyn FnOnce(Cx) -> BoxFuture<'static, Reply> + Send>;
pub(crate) type Prepare = dyn Fn(&VerbSpec, Fields, &mut Plan<'_>) -> Result<Ready> + Send + Sync;
type Probe = fn(&Cx) -> bool;
type Halt = fn(&Daemon) -> BoxFuture<'static, ()>;

/// Its handler is private to this crate, so that only the dispatcher can reach it.
pub struct Verb {
    pub(crate) spec: VerbSpec,
    prepare: Box<Prepare>,
    pub(crate) is_logged: bool,
    pub(crate) plans_its_class: bool,
    pub(crate) works_paused: bool,
    pub(crate) is_for_bridges: bool,
    pub(crate) is_confined_to_hwnd: bool,
    halt: Option<Halt>,
    capability: Option<(&'static str, Probe)>,
}

impl Verb {
    /// A verb whose class says all that it needs. Its arguments and result are read off `run`.
    pub fn new<A, O, F>(spec: VerbSpec, run: fn(Cx, A) -> F) -> Self
    where
        A: DeserializeOwned + JsonSchema + Send + 'static,
        O: Serialize + JsonSchema + 'static,
        F: Future<Output = Result<O>> + Send + 'static,
    {
        Self::planned(spec, |args, _| Ok(args), run)
    }

    /// A verb that first works out what it will do. `plan` may look, must change nothing, and may block.
    /// The owner approves its outcome, and `run` gets just that.
    pub fn planned<A, J, O, F>(
        spec: VerbSpec,
        plan: fn(A, &mut Plan<'_>) -> Result<J>,
        run: fn(Cx, J) -> F,
    ) -> Self
    where
        A: DeserializeOwned + JsonSchema + 'static,
        J: Send + 'static,
        O: Serialize + JsonSchema + 'static,
        F: Future<Output = Result<O>> + Send + 'static,
    {
        let prepare =
            move |spec: &VerbSpec, args: Fields, planning: &mut Plan<'_>| -> Result<Ready> {
                let job = plan(spec.decode(args)?, planning)?;
                Ok(Box::new(move |cx| run(cx, job).map(Reply::from).boxed()))
            };
        Self::untyped(spec.typed::<A, O>(), Box::new(prepare))
    }

    pub(crate) fn untyped(spec: VerbSpec, prepare: Box<Prepare>) -> Self {
        Self {
            spec,
            prepare,
            is_for_bridges: false,
            is_confined_to_hwnd: false,
            is_logged: true,
            plans_its_class: false,
            works_paused: false,
            halt: None,
            capability: None,
        }
    }

    pub fn spec(&self) -> &VerbSpec {
        &self.spec
    }

    /// It only reports on the daemon itself: it is not logged, and needs no caller's name.
    #[must_use]
    pub fn quiet(self) -> Self {
        self.unlogged().works_paused()
    }

    /// It only waits or looks, and is called too often to be worth a line in the activity log.
    #[must_use]
    pub fn unlogged(mut self) -> Self {
        self.is_logged = false;
        self
    }

    /// Only some of its calls need its class, and its plan says which.
    #[must_use]
    pub fn plans_its_class(mut self) -> Self {
        self.plans_its_class = true;
        self
    }

    /// It only stops things or gives permission up, so neither a pause nor a broken config stands in its way.
    #[must_use]
    pub fn works_paused(mut self) -> Self {
        self.works_paused = true;
        self
    }

    /// Declares that, given an `hwnd`, this input verb acts on that window or fails.
    ///
    /// A bridge may then aim it at its own application's windows without the `input` permission.
    #[must_use]
    pub fn confined_to_hwnd(mut self) -> Self {
        self.is_confined_to_hwnd = true;
        self
    }

    /// Only a bridge may call it, and it is listed nowhere.
    pub(crate) fn for_bridges(mut self) -> Self {
        self.is_for_bridges = true;
        self
    }

    /// Ends what this verb's calls left running, when the owner pauses agents or the daemon stops.
    #[must_use]
    pub fn on_halt(mut self, halt: Halt) -> Self {
        self.halt = Some(halt);
        self
    }

    /// Has `status` list a capability whenever `probe`, which may block, finds that it works.
    #[must_use]
    pub fn capability(mut self, name: &'static str, probe: Probe) -> Self {
        self.capability = Some((name, probe));
        self
    }

    pub(crate) fn prepare(&self, args: Fields, plan: &mut Plan<'_>) -> Result<Ready> {
        (self.prepare)(&self.spec, args, plan)
    }
}

pub(crate) struct Registry {
    verbs: Vec<Arc<Verb>>,
    by_name: HashMap<String, Arc<Verb>>,
}

impl Registry {
    pub fn new(verbs: Vec<Verb>) -> Self {
        let verbs: Vec<_> = crate::verbs::all().into_iter().chain(verbs).map(Arc::new).collect();
        let names = |verb: &Arc<Verb>| {
            let names = verb.spec.aliases.iter().chain([&verb.spec.name]);
            names.map(|name| (name.clone(), verb.clone())).collect::<Vec<_>>()
        };
        Self { by_name: verbs.iter().flat_map(names).collect(), verbs }
    }

    pub fn find(&self, name: &str) -> Option<Arc<Verb>> {
        self.by_name.get(name).cloned()
    }

    pub fn names(&self) -> Vec<String> {
        self.by_name.keys().cloned().collect()
    }

    pub fn specs(&self) -> impl Iterator<Item = &VerbSpec> {
        self.verbs
            .iter()
            .filter(|verb| !verb.is_for_bridges)
            .map(|verb| &verb.spec)
    }

    pub fn own_topics(&self) -> Vec<String> {
        let topics: std::collections::BTreeSet<_> =
            self.specs().map(|spec| spec.topic.clone()).collect();
        topics.into_iter().collect()
    }

    pub fn capabilities(&self, cx: &Cx) -> Vec<&'static str> {
        self.verbs
            .iter()
            .filter_map(|verb| verb.capability)
            .filter(|(_, probe)| probe(cx))
            .map(|(name, _)| name)
            .collect()
    }

    pub async fn halt(&self, daemon: &Daemon) {
        let halts: Vec<_> = self
            .verbs
            .iter()
            .filter_map(|verb| verb.halt)
            .map(|halt| halt(daemon))
            .collect();
        futures_util::future::join_all(halts).await;
    }
}
