//! Taking calls in, and keeping each in memory until its caller has the answer.

use std::sync::Arc;

use adom_protocol::conversation::RESUME_WITHIN;
use adom_protocol::{Call, Error, Reply, Result};

use super::errors::id_reused_error;
use super::execution::STOP_GRACE_PERIOD;
use super::pipeline;
use crate::calls::{ActiveCall, CallSource, Waiter};
use crate::principal::Origin;
use crate::services::Services;
use crate::verb::{Verb, VerbSource};

/// Starts calls. It is the only part of the daemon that can.
pub struct Dispatcher {
    services: Arc<Services>,
    verbs: Arc<dyn VerbSource>,
}

/// A call that the dispatcher has taken.
pub struct Submitted {
    /// The call's shared state, through which its reply can be awaited.
    pub call: Arc<ActiveCall>,
    /// This is false if the same call was in memory already, in which case `call` is that one.
    pub is_new: bool,
}

impl Dispatcher {
    /// Makes a dispatcher for the verbs of `verbs`.
    pub fn new(services: Arc<Services>, verbs: Arc<dyn VerbSource>) -> Self {
        Self { services, verbs }
    }

    /// Finds a verb by its name or an alias, or fails with the error for an unknown verb.
    pub fn find_verb(&self, name: &str) -> Result<Arc<Verb>> {
        self.verbs.find(name)
    }

    /// Returns the id of this run of the daemon, which a resent call names.
    pub(super) fn instance(&self) -> &str {
        &self.services.identity.instance
    }

    /// Starts a call in the background, unless it is in memory already.
    ///
    /// The call goes on whether or not anyone waits for it.
    pub fn submit(&self, origin: Origin, call: Call, source: CallSource<'_>) -> Result<Submitted> {
        let active = Arc::new(ActiveCall::new(origin, &call, source));
        let earlier = self.services.calls.insert_if_absent(&active)?;
        if let Some(earlier) = earlier {
            // The fingerprint is a hash of what a call asks for.
            if earlier.fingerprint != active.fingerprint {
                tracing::info!("call refused, since a different one in progress has its id");
                return Err(id_reused_error());
            }
            return Ok(Submitted { call: earlier, is_new: false });
        }

        tokio::spawn(supervise(self.services.clone(), self.verbs.clone(), active.clone(), call));
        Ok(Submitted { call: active, is_new: true })
    }

    /// Starts a call and waits for its answer, for a caller such as a plain HTTP request.
    pub async fn answer(&self, origin: Origin, call: Call) -> Result<Reply> {
        let call = self.submit(origin, call, CallSource::Caller)?.call;
        let _waiter = call.channel.add_waiter(Waiter::Caller);
        Ok(call.answer().await)
    }
}

/// Sees a call through to its reply, and forgets it once its caller has the answer or has gone.
async fn supervise(
    services: Arc<Services>,
    verbs: Arc<dyn VerbSource>,
    active: Arc<ActiveCall>,
    call: Call,
) {
    // The pipeline has a task of its own, so that even a panic in a verb gives the caller a reply.
    let task = tokio::spawn(pipeline::complete(services.clone(), verbs, active.clone(), call));
    if let Err(cause) = task.await {
        tracing::error!(is_panic = cause.is_panic(), "a call's task ended without a reply");
        active.finish(Error::internal(cause).into());
    }

    // A caller whose connection was cut may still come back for the answer, so the call is kept.
    if let Some(conversation) = active.own_conversation() {
        tokio::select! {
            () = conversation.delivered() => {}
            () = active.channel.abandoned(RESUME_WITHIN + STOP_GRACE_PERIOD) => {}
        }
    }
    services.calls.remove(&active);
}
