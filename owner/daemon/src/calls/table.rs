//! The table of all the calls that are in memory.

use std::collections::HashMap;
use std::sync::Arc;

use adom_protocol::{CallId, Code, Error, Result};
use parking_lot::Mutex;

use super::active_call::ActiveCall;
use crate::principal::Principal;

const MAX_CALLS: usize = 2000;

/// Each proven source of calls, such as a relay, has call ids of its own.
type CallKey = (Principal, CallId);

/// The calls that are waiting, running, or being delivered, by their principal and id.
#[derive(Default)]
pub struct CallTable {
    calls: Mutex<HashMap<CallKey, Arc<ActiveCall>>>,
}

impl CallTable {
    /// Adds a call and returns `None`, or returns the earlier call that has its principal and id.
    pub fn insert_if_absent(&self, call: &Arc<ActiveCall>) -> Result<Option<Arc<ActiveCall>>> {
        let key = key_of(call);
        let mut calls = self.calls.lock();
        if let Some(earlier) = calls.get(&key) {
            return Ok(Some(earlier.clone()));
        }
        if calls.len() >= MAX_CALLS {
            tracing::warn!("call refused, since too many are in progress");
            let message = format!("{MAX_CALLS} calls are in progress.");
            return Err(Error::new(Code::BUSY, message).hint("Try again."));
        }
        calls.insert(key, call.clone());
        Ok(None)
    }

    /// Forgets a call that has ended and been delivered.
    pub fn remove(&self, call: &ActiveCall) {
        self.calls.lock().remove(&key_of(call));
    }

    /// Finds the call that `principal` made with this id.
    pub fn find(&self, principal: Principal, id: &CallId) -> Option<Arc<ActiveCall>> {
        self.calls.lock().get(&(principal, id.clone())).cloned()
    }

    /// Lists the calls that have no reply yet.
    pub fn unfinished(&self) -> Vec<Arc<ActiveCall>> {
        let calls = self.calls.lock();
        calls.values().filter(|call| !call.is_finished()).cloned().collect()
    }

    /// Stops the unfinished calls of the principals that match.
    pub fn stop(&self, matches: impl Fn(Principal) -> bool, reason: &Error) {
        for call in self.unfinished() {
            if matches(call.origin.principal) {
                call.stop(reason.clone());
            }
        }
    }

    /// Waits until each current call has ended, and any waiting caller has left with its reply.
    pub async fn drained(&self) {
        let calls: Vec<_> = self.calls.lock().values().cloned().collect();
        for call in calls {
            call.finished().await;
            call.channel.unattended().await;
        }
    }
}

fn key_of(call: &ActiveCall) -> CallKey {
    (call.origin.principal, call.id.clone())
}
