//! Keeping the tray item's icon and status in step with the daemon.
//!
//! The *presence* process draws the item. A *badge* is text that an agent has added to the status.

use std::sync::Arc;
use std::time::{Duration, Instant};

use adom_log::LogError;
use adom_protocol::presence::{Tray, TrayState};

use super::controller::{Controller, ControllerSlot};
use super::overlays::OverlayLayer;
use super::pacing::next_change;
use super::presence::Presence;
use crate::calls::Workload;
use crate::gate::Gate;
use crate::support::signals::ChangeListener;

/// The tray shows an agent as working for this long after its call, so that a quick call is seen.
const ACTIVE_AFTER_CALL: Duration = Duration::from_secs(2);

/// The task that shows the tray item.
pub struct TrayKeeper {
    pub presence: Arc<Presence>,
    pub overlays: Arc<OverlayLayer>,
    pub controller: ControllerSlot,
    pub gate: Arc<Gate>,
    pub workload: Arc<Workload>,
}

impl TrayKeeper {
    /// Updates the tray item after each change, for as long as the presence process can be started.
    pub async fn run(self, mut changes: ChangeListener) {
        loop {
            let started = self.presence.ensure_running();
            let Some(process) = started.or_warn("cannot start the presence process") else { break };

            let calls = self.workload.calls();
            let active_until = calls
                .last_ended
                .map(|ended| ended + ACTIVE_AFTER_CALL)
                .filter(|until| *until > Instant::now());
            let is_agent_active = calls.in_progress > 0 || active_until.is_some();
            process.set_tray(self.tray(is_agent_active));

            next_change(&mut changes, active_until).await;
        }
        let program = adom_os::WINDOW_PROGRAM;
        adom_os::print_error(&format!(
            "There is no tray or window, since {program} cannot be started."
        ));
    }

    /// Returns the tray item to show, or `None` while another application manages the daemon.
    fn tray(&self, is_agent_active: bool) -> Option<Tray> {
        let controller = self.controller.get()?;
        if controller.is_embedded() {
            return None;
        }
        let (state, mut status) = self.state_and_status(&*controller, is_agent_active);
        if let Some(badge) = self.overlays.badge() {
            status = format!("{status} · {badge}");
        }
        Some(Tray { state, status })
    }

    /// Picks the most pressing thing that there is to say.
    fn state_and_status(
        &self,
        controller: &dyn Controller,
        is_agent_active: bool,
    ) -> (TrayState, String) {
        let prompt_count = self.gate.prompts.pending().len();
        if self.gate.is_paused() {
            (TrayState::Paused, "Agents are paused".into())
        } else if prompt_count == 1 {
            (TrayState::Waiting, "1 request is waiting".into())
        } else if prompt_count > 1 {
            (TrayState::Waiting, format!("{prompt_count} requests are waiting"))
        } else if self.workload.recording().is_some() {
            (TrayState::Active, "An agent may be recording the screen".into())
        } else if is_agent_active {
            (TrayState::Active, "An agent is working".into())
        } else if controller.is_connected() {
            (TrayState::Idle, "Connected".into())
        } else {
            (TrayState::Idle, "Not connected".into())
        }
    }
}
