//! Sending one call to every connected desktop, each over a connection of its own.

use std::collections::VecDeque;
use std::time::Instant;

use adom_protocol::{Error, Reply, Result};
use parking_lot::Mutex;

use super::desktop::call_desktop;
use crate::client::list_targets;
use crate::request::Request;

const MAX_CONCURRENT_CALLS: usize = 200;

/// Calls every connected desktop, and joins their replies into one.
pub fn broadcast(request: &Request) -> Result<Reply> {
    let targets = list_targets(request)?.targets;
    if targets.is_empty() {
        return Err(Error::no_desktop());
    }
    let names = targets.into_iter().map(|target| target.name).collect();
    let mut replies = call_concurrently(request, names)?;
    replies.sort_by_cached_key(|(name, _reply)| name.to_lowercase());
    Ok(Reply::broadcast(replies))
}

/// Calls the named desktops from several threads, and returns each name with its reply.
fn call_concurrently(request: &Request, names: VecDeque<String>) -> Result<Vec<(String, Reply)>> {
    let thread_count = names.len().min(MAX_CONCURRENT_CALLS);
    let queue = Mutex::new(names);

    std::thread::scope(|scope| {
        let mut threads = Vec::new();
        for _ in 0..thread_count {
            threads.push(scope.spawn(|| call_queued_desktops(request, &queue)));
        }
        let mut replies = Vec::new();
        for thread in threads {
            let from_thread = thread.join().map_err(|_| Error::internal("a thread failed"))?;
            replies.extend(from_thread);
        }
        Ok(replies)
    })
}

/// Calls one desktop after another until the queue is empty, and returns each name with its reply.
fn call_queued_desktops(
    request: &Request,
    queue: &Mutex<VecDeque<String>>,
) -> Vec<(String, Reply)> {
    let mut replies = Vec::new();
    loop {
        // This is a statement of its own, so that the lock is not held during the call.
        let next_name = queue.lock().pop_front();
        let Some(name) = next_name else { return replies };

        let started = Instant::now();
        let mut to_one_desktop = request.clone().with_target(Some(name.clone()));
        to_one_desktop.is_part_of_broadcast = true;
        let mut reply = call_desktop(&to_one_desktop).unwrap_or_else(Reply::from);
        reply.duration_ms = started.elapsed().as_millis() as u64;
        replies.push((name, reply));
    }
}
