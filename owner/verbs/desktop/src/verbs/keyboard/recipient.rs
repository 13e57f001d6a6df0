//! The arguments that say which window or control receives the keys.
//!
//! A *ref* is the short name, such as `ak12`, by which an agent names a control.

use adom_daemon::Cx;
use adom_platform::WindowId;
use adom_protocol::Result;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::aim::Aim;
use crate::controls::{operate, refs};
use crate::observe::Observe;
use crate::window_query::WindowQuery;

/// The receiver of keyboard input. If the call names none, the keys go to the focused window.
#[derive(Deserialize, JsonSchema)]
pub struct Recipient {
    #[serde(flatten)]
    window: WindowQuery,
    /// A control from desktop_snapshot, which is focused first.
    #[serde(rename = "ref")]
    reference: Option<String>,
    #[serde(flatten)]
    pub observe: Observe,
}

impl Recipient {
    /// Finds where the keys would go now.
    pub fn aim(&self, cx: &Cx) -> Result<Aim> {
        let Some(reference) = &self.reference else {
            return match self.window.find_id_if_given(cx)? {
                Some(id) => Aim::at_window(cx, id),
                None => Aim::at_focus(cx),
            };
        };
        let control = refs::resolve(cx, reference)?;
        let aim = Aim::at_control(cx, &control)?;
        // Without its window's id, nothing can check that the keys stay with the control.
        Ok(if control.window.id().is_some() {
            aim
        } else {
            Aim::ANYWHERE
        })
    }

    /// Focuses the control if the call names one, and returns the window that must get the keys.
    pub fn prepare(&self, cx: &Cx) -> Result<Option<WindowId>> {
        let Some(reference) = &self.reference else {
            return self.window.find_id_if_given(cx);
        };
        let control = refs::resolve(cx, reference)?;
        operate::focus(cx, &control)?;
        Ok(control.window.id())
    }
}
