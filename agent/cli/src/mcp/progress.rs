//! Sending a call's progress to a client that has asked for it.

use std::convert::Infallible;
use std::time::Duration;

use adom_log::LogError;
use adom_protocol::text::clipped;
use rmcp::RoleServer;
use rmcp::model::{ProgressNotificationParam, ProgressToken};
use rmcp::service::RequestContext;
use serde_json::json;

use super::running_call::RunningCall;
use crate::observer::Progress;

const MIN_NOTIFICATION_INTERVAL: Duration = Duration::from_millis(250);
const MAX_MESSAGE_BYTES: usize = 500;
/// The protocol wants a greater amount in each notification, even if there is nothing to count.
const MIN_INCREASE: f64 = 0.001;

/// Notifies the client of each change. It never returns, so it can run beside a wait for the reply.
pub async fn report_progress(
    call: &RunningCall,
    context: &RequestContext<RoleServer>,
) -> Infallible {
    if let Some(token) = context.meta.get_progress_token() {
        notify_until_finished(call, context, token).await;
    }
    std::future::pending().await
}

async fn notify_until_finished(
    call: &RunningCall,
    context: &RequestContext<RoleServer>,
    token: ProgressToken,
) {
    let mut last_progress = None;
    let mut min_amount = 0.0;
    while let Some(progress) = call.next_progress(last_progress.as_ref()).await {
        let fields = json!(progress);
        // A verb may report `progress` out of `total`, and a transfer has `bytes` of `totalBytes`.
        let counted = fields["progress"].as_f64().or(fields["bytes"].as_f64());
        let amount = match counted {
            Some(counted) => counted.max(min_amount),
            None => min_amount,
        };
        min_amount = amount + MIN_INCREASE;

        let mut notification =
            ProgressNotificationParam::new(token.clone(), amount).with_message(describe(&progress));
        notification.total = fields["total"].as_f64().or(fields["totalBytes"].as_f64());
        context
            .peer
            .notify_progress(notification)
            .await
            .or_debug("cannot send progress");

        last_progress = Some(progress);
        tokio::time::sleep(MIN_NOTIFICATION_INTERVAL).await;
    }
}

fn describe(progress: &Progress) -> String {
    match progress {
        Progress::AwaitingApproval { .. } => "Waiting for the owner to approve.".to_owned(),
        Progress::Approved => "The owner has approved.".to_owned(),
        Progress::Batch { step } => format!("Step {step} of the batch."),
        Progress::Transfer { bytes, .. } => format!("{bytes} bytes moved."),
        Progress::FromVerb(fields) => clipped(&json!(fields).to_string(), MAX_MESSAGE_BYTES),
    }
}
