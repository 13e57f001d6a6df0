//! The authority that a bridge has while it serves a call.
//!
//! A bridge may call the daemon back in the middle of a call. Such a callback has the grants of
//! whoever made that call, and whatever the owner approved for it.

use std::sync::Arc;

use adom_platform::{Desktop, Window};
use adom_protocol::bridge::Manifest;
use adom_protocol::{Class, Code, Error, Result};
use cap_std::fs::File;
use parking_lot::Mutex;

use crate::permission::Need;
use crate::scratch::Scratch;

/// What one call has lent to the bridge that is serving it.
pub struct Delegation {
    /// The manifest of the bridge.
    pub bridge: Arc<Manifest>,
    /// What the owner has approved for this call alone.
    approved: Mutex<Vec<Need>>,
    /// The temporary folder through which the call's files pass. A verb has one only if the
    /// bridge's manifest declares its arguments.
    scratch: Option<Arc<Scratch>>,
}

impl Delegation {
    /// Lends a call's approvals and its scratch folder to a bridge.
    pub fn new(bridge: Arc<Manifest>, approved: Vec<Need>, scratch: Option<Arc<Scratch>>) -> Self {
        Self { bridge, approved: Mutex::new(approved), scratch }
    }

    /// Lists what the owner has approved for the call so far.
    pub fn approved(&self) -> Vec<Need> {
        self.approved.lock().clone()
    }

    /// Keeps what the owner approved during one callback for the callbacks that follow.
    pub fn add_approved(&self, needs: &[Need]) {
        let mut approved = self.approved.lock();
        for need in needs {
            if !approved.contains(need) {
                approved.push(need.clone());
            }
        }
    }

    /// Returns the permission class of the bridge's application, `app:<bridge>`.
    pub fn app_class(&self) -> Class {
        Class::App(self.bridge.name.clone())
    }

    /// Opens a file that the bridge has put in the call's scratch folder.
    pub fn open_scratch_file(&self, name: &str) -> Result<File> {
        match &self.scratch {
            Some(scratch) => scratch.open(name),
            None => Err(Error::invalid("Only a declared verb has a scratch folder.")),
        }
    }

    /// Lists the windows of the bridge's application, topmost first. It blocks.
    ///
    /// These are the windows that the manifest names, and all others of the same processes.
    pub fn app_windows(&self, desktop: &Desktop) -> Result<Vec<Window>> {
        let mut windows = desktop.windows().map_err(|cause| Error {
            hint: cause.remedy,
            ..Error::new(Code::NO_WINDOW_LIST, cause.message)
        })?;

        let is_named = |window: &Window| self.bridge.detect.owns_window(&window.app);
        // A bridge learns of unsaved work from titles, so it must not go on without the real ones.
        let applications = desktop.applications();
        if windows
            .iter()
            .any(|window| is_named(window) && applications.is_hidden(&window.app))
        {
            let message = "The owner has hidden the bridge's application from agents.";
            return Err(Error::new(Code::APPLICATION_HIDDEN, message));
        }
        let app_pids: Vec<u32> = windows
            .iter()
            .filter(|window| is_named(window))
            .filter_map(|window| window.pid)
            .collect();
        let shares_process =
            |window: &Window| window.pid.is_some_and(|pid| app_pids.contains(&pid));

        windows.retain(|window| is_named(window) || shares_process(window));
        Ok(windows)
    }
}
