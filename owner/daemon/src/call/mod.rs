//! The life of a call, from the connection that brings it to its reply.

mod approval;
mod context;
mod conversation;
mod dispatch;
mod entrance;
mod input;
mod live;
mod plan;

use std::collections::HashMap;
use std::sync::Arc;

use adom_protocol::{CallId, Error};
pub use approval::outcome_of_grant_prompt;
pub use context::{Cx, Outlasting};
pub use conversation::{Inbound, Outbound};
pub use dispatch::{Arrival, describe, outcome_unknown, submit};
pub use entrance::attend;
pub use live::Live;
pub use plan::Plan;
use tokio::sync::watch;

use crate::Principal;

/// The calls that are waiting, running, or being delivered.
#[derive(Default)]
pub struct Calls {
    live: watch::Sender<HashMap<(Principal, CallId), Arc<Live>>>,
    pub input: input::InputQueue,
    /// Each job that outlasts its call holds a share.
    jobs: Arc<()>,
}

impl Calls {
    pub fn has_jobs(&self) -> bool {
        Arc::strong_count(&self.jobs) > 1
    }

    pub fn find(&self, principal: Principal, id: &CallId) -> Option<Arc<Live>> {
        self.live.borrow().get(&(principal, id.clone())).cloned()
    }

    pub fn any(&self, fits: impl Fn(&Live) -> bool) -> bool {
        self.live.borrow().values().any(|live| fits(live))
    }

    /// Stops the unfinished calls that fit, and gives them.
    pub fn stop(&self, fits: impl Fn(&Live) -> bool, why: &Error) -> Vec<Arc<Live>> {
        let stopped: Vec<_> = self
            .live
            .borrow()
            .values()
            .filter(|live| !live.is_finished() && fits(live))
            .cloned()
            .collect();
        stopped.iter().for_each(|live| live.stop(why.clone()));
        stopped
    }

    /// Waits until every call has ended, and its reply has reached any caller who is there to take it.
    pub async fn drained(&self) {
        let calls: Vec<_> = self.live.borrow().values().cloned().collect();
        for live in calls {
            live.reply().await;
            live.unwatched().await;
        }
    }
}
