//! What a verb declares about its input, so that it needs the narrowest permission that will do.
//!
//! Input to one application needs only `use:<application>`, or a bridge's `app:<bridge>`. The call
//! is then given a [`Confinement`], which the desktop enforces as each event is sent.

use std::collections::BTreeMap;

use adom_log::LogError;
use adom_platform::{Confinement, Extent, Ownership};
use adom_protocol::bridge::Detect;
use adom_protocol::{Caller, Class, Code, Error, Result};
use parking_lot::Mutex;

use super::context::{CallInfo, Cx};
use super::plan::Plan;
use crate::permission::Need;

/// How each bridge that is in use recognizes its application's windows, by the bridge's name.
#[derive(Default)]
pub(crate) struct BridgeApplications(pub Mutex<BTreeMap<String, Detect>>);

/// A permission that is narrower than `input`, and the windows to which it lets input go.
struct NarrowPermission {
    need: Need,
    confinement: Confinement,
}

impl Plan<'_> {
    /// Returns a context in which to look at the desktop. It can send no input and use no file.
    pub fn preview(&self) -> Cx {
        let info = CallInfo {
            call: self.call.clone(),
            caller: Caller::default(),
            reason: None,
            clearance: Err(Error::new(Code::NEEDS_APPROVAL, "The call is still being planned.")),
            confinement: Some(Confinement::default()),
            row: None,
        };
        Cx::new(self.services.clone(), info)
    }

    /// Declares that the call sends input to these windows, and to no others.
    ///
    /// It needs `input` unless all of them are of one application that can be granted alone.
    pub fn need_input_to(&mut self, windows: &[Ownership]) -> Result<()> {
        let Some(first) = windows.first() else { return self.need(Class::Input) };
        let to_use = NarrowPermission {
            need: Need::Use(first.application.clone()),
            confinement: Confinement {
                names: vec![first.application.clone()],
                extent: Extent::AllWindows,
            },
        };
        // The owner is asked for the first of these that fits, if the caller holds none of them.
        let mut fitting = Vec::from_iter(self.permission_of_calling_bridge());
        fitting.push(to_use);
        fitting.extend(self.permissions_for_bridges_dialogs());
        fitting.retain(|permission| {
            windows.iter().all(|window| permission.confinement.includes(window))
        });

        let clearance = self.clearance()?;
        let held = fitting.iter().find(|permission| clearance.has(&permission.need));
        let Some(chosen) = held.or(fitting.first()) else { return self.need(Class::Input) };
        self.outcome.confinement = Some(chosen.confinement.clone());
        self.add_need(chosen.need.clone())
    }

    /// Returns what lets a bridge's callback use every window of the bridge's own application.
    fn permission_of_calling_bridge(&self) -> Option<NarrowPermission> {
        let delegation = self.call.delegation.as_ref()?;
        let listed = delegation.app_windows(&self.services.desktop);
        let windows = listed.or_debug("cannot list a bridge's windows")?;
        let names = windows.iter().map(|window| window.app.to_lowercase()).collect();
        Some(NarrowPermission {
            need: Need::Class(delegation.app_class()),
            confinement: Confinement { names, extent: Extent::AllWindows },
        })
    }

    /// Returns, for each bridge, what lets an agent use the dialogs of that bridge's application.
    fn permissions_for_bridges_dialogs(&self) -> Vec<NarrowPermission> {
        let bridges = self.shared::<BridgeApplications>();
        let mut permissions = Vec::new();
        for (bridge, detect) in bridges.0.lock().iter() {
            let names = detect.windows.iter().map(|name| name.to_lowercase()).collect();
            permissions.push(NarrowPermission {
                need: Need::Class(Class::App(bridge.clone())),
                confinement: Confinement { names, extent: Extent::Dialogs },
            });
        }
        permissions
    }
}
