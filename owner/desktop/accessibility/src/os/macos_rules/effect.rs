//! The writing of an attribute, and the wait for its effect.
//!
//! Applications often report success for a request that they have ignored. So an action counts as
//! done only once something has changed.

use std::time::{Duration, Instant};

use super::element::{Element, Value};
use crate::os::failures::unsupported;
use crate::{ErrorKind, Result};

/// How long an effect may lag behind the application's reply.
const EFFECT_TIMEOUT: Duration = Duration::from_millis(600);
const POLL_INTERVAL: Duration = Duration::from_millis(15);

/// Writes an attribute, or fails with the message `refusal` if it cannot be written.
pub fn write_or_refuse<E: Element>(
    element: &E,
    attribute: &'static str,
    value: Value<E>,
    refusal: &str,
) -> Result<()> {
    let is_settable = element.is_settable(attribute)?;
    if !is_settable {
        return Err(unsupported(refusal));
    }
    element.write(attribute, value)
}

/// Says whether `has_effect` comes true in time. If the control vanishes, that counts as an effect
/// too.
pub fn wait_for_effect(has_effect: impl Fn() -> Result<bool>) -> Result<bool> {
    let started = Instant::now();
    loop {
        match has_effect() {
            Ok(false) if started.elapsed() < EFFECT_TIMEOUT => std::thread::sleep(POLL_INTERVAL),
            Err(error) if error.kind == ErrorKind::Gone => return Ok(true),
            outcome => return outcome,
        }
    }
}

/// Waits like [`wait_for_effect`], and fails with the message `failure` if there is no effect.
pub fn require_effect(failure: &str, has_effect: impl Fn() -> Result<bool>) -> Result<()> {
    let has_happened = wait_for_effect(has_effect)?;
    if has_happened {
        Ok(())
    } else {
        Err(unsupported(failure))
    }
}
