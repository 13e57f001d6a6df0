//! Reading and writing the keychain's items, each of which is a secret text under a name.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::mpsc;
use std::time::Duration;

use adom_log::LogError;

use crate::error::KeychainError;
use crate::os;

/// How long the keychain has to answer, and the owner to unlock it. A call has 30 s by default.
const TIMEOUT: Duration = Duration::from_secs(20);
/// A request that timed out keeps its thread until the keychain answers, so their number is limited.
const MAX_OPEN_REQUESTS: usize = 32;

static OPEN_REQUESTS: AtomicUsize = AtomicUsize::new(0);
/// Whether a request has timed out, and none has been answered since.
static IS_HUNG: AtomicBool = AtomicBool::new(false);

/// What to do about a keychain that is locked.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum IfLocked {
    /// Have the system ask the owner to unlock it.
    Ask,
    /// Fail, where the system allows that, and leave the owner in peace.
    Fail,
}

/// Succeeds if the keychain can be used now.
pub fn check(if_locked: IfLocked) -> Result<(), KeychainError> {
    // A caller that can do without the keychain must not wait for a hung one again and again.
    if if_locked == IfLocked::Fail && IS_HUNG.load(Ordering::SeqCst) {
        return Err(KeychainError::Unresponsive);
    }
    with_timeout(move || os::check(if_locked == IfLocked::Ask))
}

/// Returns the secret with this name, or `None` if the keychain has none.
pub fn read(name: &str) -> Result<Option<String>, KeychainError> {
    let name = name.to_owned();
    with_timeout(move || os::read(&name))
}

/// Stores a secret under a name, in place of any earlier one.
pub fn write(name: &str, secret: &str) -> Result<(), KeychainError> {
    let name = name.to_owned();
    let secret = secret.to_owned();
    with_timeout(move || os::write(&name, &secret))
}

/// Removes the secret with this name, if there is one.
pub fn delete(name: &str) -> Result<(), KeychainError> {
    let name = name.to_owned();
    with_timeout(move || os::delete(&name))
}

/// Runs a request on a thread of its own, because no system's keychain takes a deadline.
fn with_timeout<T: Send + 'static>(
    request: impl FnOnce() -> Result<T, KeychainError> + Send + 'static,
) -> Result<T, KeychainError> {
    let open_request = OpenRequest::begin()?;
    let (sender, answer) = mpsc::channel();
    let spawned = std::thread::Builder::new().spawn(move || {
        let outcome = request();
        drop(open_request);
        IS_HUNG.store(false, Ordering::SeqCst);
        sender.send(outcome).or_debug("the keychain answered too late");
    });
    spawned.or_warn("cannot start a thread for the keychain");
    let Ok(outcome) = answer.recv_timeout(TIMEOUT) else {
        IS_HUNG.store(true, Ordering::SeqCst);
        return Err(KeychainError::Unresponsive);
    };
    outcome
}

/// Counts in [`OPEN_REQUESTS`] until it is dropped.
struct OpenRequest;

impl OpenRequest {
    fn begin() -> Result<Self, KeychainError> {
        let earlier_count = OPEN_REQUESTS.fetch_add(1, Ordering::SeqCst);
        let request = Self;
        if earlier_count >= MAX_OPEN_REQUESTS {
            return Err(KeychainError::Unresponsive);
        }
        Ok(request)
    }
}

impl Drop for OpenRequest {
    fn drop(&mut self) {
        OPEN_REQUESTS.fetch_sub(1, Ordering::SeqCst);
    }
}
