//! A slow verb, which reports its progress.

use std::time::Duration;

use adom_bridge_sdk::{Cx, Progress, Result};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The arguments of `hellors_count`.
#[derive(Deserialize, JsonSchema)]
pub struct CountArgs {
    /// How many seconds to count.
    to: u16,
}

/// The result of `hellors_count`.
#[derive(Serialize, JsonSchema)]
pub struct CountResult {
    /// How many seconds were counted.
    progress: u16,
    /// How many seconds were asked for.
    total: u16,
}

/// Counts seconds.
///
/// It needs no code for cancellation: if the call times out, it is dropped at its next `await`.
pub async fn count(cx: Cx, args: CountArgs) -> Result<CountResult> {
    let total = args.to;
    for second in 0..total {
        cx.progress(Progress::steps(second.into(), total.into())).await;
        tokio::time::sleep(Duration::from_secs(1)).await;
    }
    Ok(CountResult { progress: total, total })
}
