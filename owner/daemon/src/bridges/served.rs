//! The calls that bridges are working on.
//!
//! While it serves a call, a bridge may make calls of its own to the daemon, which are *callbacks*.
//! Each callback is matched to the served call here, and gets that call's permissions.

use std::sync::Arc;

use adom_log::LogError;
use adom_protocol::{Code, Error, Result, secret};
use parking_lot::Mutex;
use tokio::sync::SetOnce;

use super::bridge::Bridge;
use crate::calls::Delegation;
use crate::scratch::Scratch;
use crate::verb::Cx;

/// Without this limit, a bridge that hangs could fill the daemon's whole table of calls.
const MAX_CALLS_PER_BRIDGE: usize = 100;

/// A call that a bridge is working on.
pub struct ServedCall {
    /// The secret by which the bridge names this call in a callback.
    pub token: String,
    /// The authority that such a callback has.
    pub delegation: Arc<Delegation>,
    /// The call's own context.
    pub cx: Cx,
    /// Set once the daemon has stopped waiting for the bridge's reply.
    pub ended: SetOnce<()>,
}

impl ServedCall {
    fn is_served_by(&self, bridge_name: &str) -> bool {
        self.delegation.bridge.name == bridge_name
    }
}

/// Every call that a bridge is working on.
#[derive(Default)]
pub struct ServedCalls {
    calls: Mutex<Vec<Arc<ServedCall>>>,
}

impl ServedCalls {
    /// Notes that `bridge` is serving a call, until the guard is dropped.
    ///
    /// `scratch` is the temporary folder through which the call's files pass, if it has one.
    pub fn begin(
        &self,
        cx: &Cx,
        bridge: &Bridge,
        scratch: Option<Arc<Scratch>>,
    ) -> Result<ServedGuard<'_>> {
        // This is what the owner approved for this call alone, beyond the caller's grants.
        let approved = cx.clearance()?.approved().to_vec();
        let name = bridge.name();

        let mut calls = self.calls.lock();
        let calls_in_progress = calls.iter().filter(|call| call.is_served_by(name)).count();
        if calls_in_progress >= MAX_CALLS_PER_BRIDGE {
            let message =
                format!("The {name} bridge has {MAX_CALLS_PER_BRIDGE} calls in progress.");
            return Err(Error::new(Code::BUSY, message).hint("Try again."));
        }
        let call = Arc::new(ServedCall {
            token: secret::random_hex::<16>(),
            delegation: Arc::new(Delegation::new(bridge.manifest.clone(), approved, scratch)),
            cx: cx.clone(),
            ended: SetOnce::new(),
        });
        calls.push(call.clone());
        Ok(ServedGuard { all: self, call })
    }

    /// Lists the calls that the bridge with this name is working on, oldest first.
    pub fn of_bridge(&self, name: &str) -> Vec<Arc<ServedCall>> {
        let calls = self.calls.lock();
        calls.iter().filter(|call| call.is_served_by(name)).cloned().collect()
    }
}

/// Keeps a call open to its bridge's callbacks. Dropping it stops any callback in progress.
pub struct ServedGuard<'a> {
    all: &'a ServedCalls,
    call: Arc<ServedCall>,
}

impl ServedGuard<'_> {
    /// Returns the secret by which the bridge names the call in a callback.
    pub fn token(&self) -> &str {
        &self.call.token
    }
}

impl Drop for ServedGuard<'_> {
    fn drop(&mut self) {
        self.all.calls.lock().retain(|call| !Arc::ptr_eq(call, &self.call));
        self.call.ended.set(()).or_warn("a served call ended twice");
    }
}
