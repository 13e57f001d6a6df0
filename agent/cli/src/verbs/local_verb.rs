//! The declaration of a verb that the CLI answers itself.

use std::sync::LazyLock;

use adom_protocol::{Reply, Result, VerbSpec};
use serde::de::DeserializeOwned;

use crate::catalog::Catalog;
use crate::request::Request;

pub struct LocalVerb {
    /// The verb's name and aliases. The spec has them too, but this copy lets a verb be found
    /// without building any spec.
    pub names: &'static [&'static str],
    pub spec: fn() -> VerbSpec,
    pub run: fn(&LocalCall<'_>) -> Result<Reply>,
}

/// What the handler of a [`LocalVerb`] is given.
pub struct LocalCall<'a> {
    pub request: &'a Request,
    pub spec: VerbSpec,
    /// The list of all verbs, which is only built if the handler uses it.
    pub catalog: &'static LazyLock<Catalog>,
}

impl LocalCall<'_> {
    /// Checks the call's arguments against the verb's spec, and decodes them.
    pub fn args<A: DeserializeOwned>(&self) -> Result<A> {
        self.spec.parse(self.request.call.args.clone())
    }
}
