//! Waits for an action to take effect, which may be a moment after the application's reply.

use std::time::{Duration, Instant};

use async_io::Timer;

use super::client::Client;
use super::protocol::State;
use super::summary::{Summary, read_states};

/// How long an effect may lag behind the reply.
pub const EFFECT_TIMEOUT: Duration = Duration::from_millis(600);
const POLL_INTERVAL: Duration = Duration::from_millis(15);

/// Polls `condition`, and returns whether it came true within [`EFFECT_TIMEOUT`].
pub async fn wait_until(condition: impl AsyncFn() -> bool) -> bool {
    let deadline = Instant::now() + EFFECT_TIMEOUT;
    loop {
        if condition().await {
            return true;
        }
        if Instant::now() >= deadline {
            return false;
        }
        Timer::after(POLL_INTERVAL).await;
    }
}

/// Waits until a control has `state`, or lacks it if `should_have` is false. Returns whether that
/// happened in time.
pub async fn wait_for_state(
    client: &Client<'_>,
    control: &Summary,
    state: State,
    should_have: bool,
) -> bool {
    wait_until(async || match read_states(client, &control.object).await {
        Ok(states) => states.has(state) == should_have,
        // The control is gone, so its application has evidently reacted.
        Err(_gone) => true,
    })
    .await
}
