//! Adding the files that failed or were skipped on this machine to a desktop's reply.

use adom_log::LogError;
use adom_protocol::Reply;
use adom_transfer::{Problems, Report};
use serde::Deserialize;

/// Adds a report's problems to a reply. If the report is a failure, the reply becomes one too.
pub fn add_report_to_reply(reply: &mut Reply, report: Report) {
    if let Err(error) = report.outcome()
        && reply.succeeded()
    {
        reply.fail(error);
    }
    add_problems(reply, "errors", report.errors);
    add_problems(reply, "skipped", report.skipped);
}

/// Appends `problems` to those that the reply already lists in `field`.
pub fn add_problems(reply: &mut Reply, field: &str, problems: Problems) {
    if problems.is_empty() {
        return;
    }
    let mut all_problems = problems_in(reply, field).unwrap_or_default();
    all_problems.extend(problems);
    reply.set(field, all_problems);
}

fn problems_in(reply: &Reply, field: &str) -> Option<Problems> {
    let listed = reply.fields.get(field)?;
    Problems::deserialize(listed).or_warn("the desktop's list of problems is not understood")
}
