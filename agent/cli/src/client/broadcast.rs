//! One call to every connected desktop, each in a conversation of its own.

use std::sync::Mutex;
use std::time::Instant;

use adom_protocol::{Fields, Reply, Result};
use adom_relay::verbs::Targets;

use super::{call_desktop, call_relay};
use crate::invocation::Request;

const MAX_AT_ONCE: usize = 200;

pub fn broadcast(request: &Request) -> Result<Reply> {
    let Targets { targets, .. } =
        call_relay(&request.asking("targets", Fields::new()))?.into_result()?;
    if targets.is_empty() {
        return Err(adom_protocol::Error::no_desktop());
    }
    let workers = targets.len().min(MAX_AT_ONCE);
    let waiting = Mutex::new(targets.into_iter());
    let ask = |name: String| {
        let started = Instant::now();
        let mut reply = call_desktop(&Request {
            target: Some(name.clone()),
            is_one_of_many: true,
            ..request.clone()
        })
        .unwrap_or_else(Reply::from);
        reply.duration_ms = started.elapsed().as_millis() as u64;
        (name, reply)
    };
    let work = || {
        std::iter::from_fn(|| waiting.lock().ok()?.next())
            .map(|target| ask(target.name))
            .collect::<Vec<_>>()
    };
    let results = std::thread::scope(|scope| {
        let threads: Vec<_> = (0..workers).map(|_| scope.spawn(work)).collect();
        threads
            .into_iter()
            .map(|thread| thread.join())
            .collect::<Result<Vec<_>, _>>()
    });
    let mut results = results
        .map_err(|_| adom_protocol::Error::internal("a thread failed"))?
        .concat();
    results.sort_by_cached_key(|(name, _)| name.to_lowercase());
    Ok(Reply::broadcast(results))
}
