//! The table of the verbs that are compiled into the daemon.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use adom_protocol::{Result, VerbSpec};
use futures_util::future::join_all;

use super::context::Cx;
use super::declaration::Verb;
use crate::services::Services;

/// Where the dispatcher finds verbs. In a whole daemon these include the bridges' verbs.
pub trait VerbSource: Send + Sync {
    /// Finds a verb by its name or an alias, or fails with the error for an unknown verb.
    fn find(&self, name: &str) -> Result<Arc<Verb>>;
}

/// The verbs that are compiled into the daemon, as opposed to those that bridges add.
pub struct Registry {
    /// The verbs, in the order in which they are listed.
    verbs: Vec<Arc<Verb>>,
    /// The same verbs, under each of their names and aliases.
    by_name: HashMap<String, Arc<Verb>>,
}

impl Registry {
    /// Makes the table of these verbs.
    pub fn new(verbs: Vec<Verb>) -> Self {
        let verbs: Vec<_> = verbs.into_iter().map(Arc::new).collect();
        let mut by_name = HashMap::new();
        for verb in &verbs {
            for alias in &verb.spec.aliases {
                by_name.insert(alias.clone(), verb.clone());
            }
            by_name.insert(verb.spec.name.clone(), verb.clone());
        }
        Self { verbs, by_name }
    }

    /// Finds a verb by its name or an alias.
    pub fn get(&self, name: &str) -> Option<Arc<Verb>> {
        self.by_name.get(name).cloned()
    }

    /// Lists every name and alias, in no particular order.
    pub fn names(&self) -> Vec<String> {
        self.by_name.keys().cloned().collect()
    }

    /// Lists the descriptions of the verbs that agents can call.
    pub fn specs(&self) -> impl Iterator<Item = &VerbSpec> {
        self.verbs
            .iter()
            .filter(|verb| !verb.is_for_bridges)
            .map(|verb| &verb.spec)
    }

    /// Lists the groups that the verbs are listed under, such as `shell`, in alphabetical order.
    pub fn topics(&self) -> Vec<String> {
        let topics: BTreeSet<_> = self.specs().map(|spec| spec.topic.clone()).collect();
        topics.into_iter().collect()
    }

    /// Lists the verbs' capabilities that work now. It blocks.
    pub fn working_capabilities(&self, cx: &Cx) -> Vec<&'static str> {
        let mut names = Vec::new();
        for capability in self.verbs.iter().filter_map(|verb| verb.capability.as_ref()) {
            let works = (capability.works_now)(cx);
            if works {
                names.push(capability.name);
            }
        }
        names
    }

    /// Has every verb end whatever its calls have left running, and waits for them all.
    pub async fn halt(&self, services: &Services) {
        let mut halts = Vec::new();
        for hook in self.verbs.iter().filter_map(|verb| verb.halt_hook.as_ref()) {
            halts.push(hook(services));
        }
        join_all(halts).await;
    }
}
