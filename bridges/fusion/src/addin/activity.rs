//! The record of the verbs that are using Fusion. Other callers learn from it why Fusion is busy.

use std::sync::{Arc, Weak};

use adom_bridge_sdk::{Cx, Host};
use parking_lot::Mutex;
use schemars::JsonSchema;
use serde::Serialize;
use tokio::time::Instant;

use super::connection::Status;

/// A verb that is using Fusion. It stays on record until this value is dropped.
pub struct Activity {
    verb: String,
    started: Instant,
    walk_progress: Mutex<Option<WalkProgress>>,
}

/// All activities, oldest first.
#[derive(Default)]
struct Activities(Mutex<Vec<Weak<Activity>>>);

/// The result fields that say what Fusion is busy with.
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct BusyReport {
    /// The verb or operation that is using Fusion.
    pub busy_command: String,
    /// How long it has been running.
    pub elapsed_seconds: f64,
    /// How far it has come, if it is walking cloud folders.
    #[serde(skip_serializing_if = "Option::is_none")]
    walk_progress: Option<WalkProgress>,
}

/// How far a walk through cloud folders has come.
#[derive(Clone, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct WalkProgress {
    /// How many folders have been listed.
    pub folders_visited: usize,
    /// How many files have matched.
    pub files_found: usize,
    /// The folder being listed.
    pub current_folder: String,
    /// How many folders are waiting.
    pub queue_size: usize,
}

impl Activity {
    /// Records that the call `cx` has begun to use Fusion.
    pub fn begin(cx: &Cx) -> Arc<Self> {
        let activity = Arc::new(Self {
            verb: cx.verb.trim_start_matches("fusion_").into(),
            started: Instant::now(),
            walk_progress: Mutex::default(),
        });

        let activities = cx.host.state::<Activities>();
        let mut activities = activities.0.lock();
        // An activity that has ended has no strong reference left.
        activities.retain(|other| other.strong_count() > 0);
        activities.push(Arc::downgrade(&activity));
        activity
    }

    /// Sets the progress that reports of this activity include.
    pub fn set_walk_progress(&self, progress: WalkProgress) {
        *self.walk_progress.lock() = Some(progress);
    }

    /// Describes this activity as it stands.
    pub fn report(&self) -> BusyReport {
        BusyReport {
            busy_command: self.verb.clone(),
            elapsed_seconds: round_to_tenths(self.started.elapsed().as_secs_f64()),
            walk_progress: self.walk_progress.lock().clone(),
        }
    }
}

/// Says what Fusion is busy with, apart from the caller's `own` activity.
///
/// That is the oldest other activity. If there is none, it is the operation that the add-in's
/// `status` reports, because an operation can go on after the call that asked for it has ended.
pub fn busy_with(host: &Host, status: Status, own: Option<&Arc<Activity>>) -> Option<BusyReport> {
    let activities = host.state::<Activities>();
    let mut others: Vec<_> = activities.0.lock().iter().filter_map(Weak::upgrade).collect();
    if let Some(own) = own {
        others.retain(|activity| !Arc::ptr_eq(activity, own));
    }
    if let Some(oldest) = others.first() {
        return Some(oldest.report());
    }

    let running = status.running?;
    Some(BusyReport {
        busy_command: running.operation,
        elapsed_seconds: round_to_tenths(running.seconds),
        walk_progress: None,
    })
}

/// Rounds a figure to one decimal place, for a reply.
pub fn round_to_tenths(value: f64) -> f64 {
    (value * 10.0).round() / 10.0
}
