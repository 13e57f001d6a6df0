//! The captions and the cursor that agents draw over the screen, until each expires.
//!
//! The *presence* process draws them. The daemon sends it a [`Scene`], which is all that is to be
//! on the screen, in an [`Order`].

use std::sync::Arc;
use std::time::Instant;

use adom_log::LogError;
use adom_owner_api::window::WindowKind;
use adom_platform::Desktop;
use adom_protocol::presence::{Caption, Cursor, Order, Scene};
use adom_protocol::{Code, Result};
use parking_lot::Mutex;

use super::pacing::next_change;
use super::presence::Presence;
use super::windows::Windows;
use crate::support::blocking::run_blocking;
use crate::support::signals::ChangeSignal;

/// What agents have asked to have on the screen.
#[derive(Default)]
pub struct Overlays {
    /// The captions, each with the time at which it expires, if it does.
    pub captions: Vec<(Caption, Option<Instant>)>,
    /// The cursor, with the time at which it expires, if it does.
    pub cursor: Option<(Cursor, Option<Instant>)>,
    /// Whether the cursor has expired, and its agent has not been told yet.
    pub cursor_expired: bool,
    /// The text that agents have added to the tray item's status.
    pub badge: Option<String>,
}

impl Overlays {
    fn remove_expired(&mut self) {
        let now = Instant::now();
        let has_passed = |expiry: &Option<Instant>| expiry.is_some_and(|expiry| expiry <= now);
        self.captions.retain(|(_, expiry)| !has_passed(expiry));
        if self.cursor.as_ref().is_some_and(|(_, expiry)| has_passed(expiry)) {
            self.cursor = None;
            self.cursor_expired = true;
        }
    }

    fn next_expiry(&self) -> Option<Instant> {
        let of_captions = self.captions.iter().filter_map(|(_, expiry)| *expiry);
        let of_cursor = self.cursor.as_ref().and_then(|(_, expiry)| *expiry);
        of_captions.chain(of_cursor).min()
    }
}

/// The result of a change to the overlays.
pub struct OverlayChange<T> {
    /// What the function that made the change returned.
    pub value: T,
    /// Whether all overlays are hidden for now, because the owner is using the daemon's windows.
    pub is_withheld: bool,
}

/// Keeps the screen in step with the [`Overlays`].
pub struct OverlayLayer {
    wanted: Mutex<Overlays>,
    presence: Arc<Presence>,
    windows: Arc<Windows>,
    desktop: Arc<Desktop>,
    changes: ChangeSignal,
}

impl OverlayLayer {
    pub(super) fn new(
        presence: Arc<Presence>,
        windows: Arc<Windows>,
        desktop: Arc<Desktop>,
        changes: ChangeSignal,
    ) -> Self {
        Self { wanted: Mutex::default(), presence, windows, desktop, changes }
    }

    /// Changes the overlays, and waits until the screen shows the change.
    pub async fn change<T>(
        &self,
        change: impl FnOnce(&mut Overlays) -> Result<T>,
    ) -> Result<OverlayChange<T>> {
        let value = {
            let mut overlays = self.wanted.lock();
            overlays.remove_expired();
            change(&mut overlays)?
        };
        self.changes.notify();
        self.update_screen().await?;
        Ok(OverlayChange { value, is_withheld: self.is_owner_deciding() })
    }

    /// Removes every overlay, and the tray item's badge.
    pub fn clear(&self) {
        *self.wanted.lock() = Overlays::default();
        self.changes.notify();
    }

    /// Returns the id of the window that is showing the cursor, if the window system has such ids.
    pub fn cursor_window(&self) -> Option<u64> {
        let is_cursor_shown = self.scene().cursor.is_some();
        if !is_cursor_shown {
            return None;
        }
        *self.presence.running()?.cursor_window.lock()
    }

    /// Returns the text that agents have added to the tray item's status.
    pub(super) fn badge(&self) -> Option<String> {
        self.wanted.lock().badge.clone()
    }

    /// Updates the screen after each change in the daemon, and whenever an overlay expires.
    pub(super) async fn keep_current(self: Arc<Self>) {
        let mut changes = self.changes.subscribe();
        loop {
            let next_expiry = {
                let mut overlays = self.wanted.lock();
                overlays.remove_expired();
                overlays.next_expiry()
            };
            self.update_screen().await.or_debug("cannot update the overlays");
            next_change(&mut changes, next_expiry).await;
        }
    }

    /// Says whether the owner is using a window in which they can allow something.
    ///
    /// Clicks pass through overlays, so an overlay could disguise what the owner is about to click.
    fn is_owner_deciding(&self) -> bool {
        let has_prompt = self.windows.get(WindowKind::Prompt).is_some();
        let is_in_main = self
            .windows
            .get(WindowKind::Main)
            .is_some_and(|main| main.is_focused());
        has_prompt || is_in_main
    }

    /// Returns what is to be on the screen now.
    fn scene(&self) -> Scene {
        if self.is_owner_deciding() {
            return Scene::default();
        }
        let overlays = self.wanted.lock();
        Scene {
            captions: overlays.captions.iter().map(|(caption, _)| caption.clone()).collect(),
            cursor: overlays.cursor.as_ref().map(|(cursor, _)| cursor.clone()),
            // These are the areas that no overlay may cover. `update_screen` fills them in.
            keep_clear: Vec::new(),
        }
    }

    async fn update_screen(&self) -> Result<()> {
        let empty_scene = Scene::default();
        if self.scene() == empty_scene && self.presence.running().is_none() {
            // There is nothing to draw and nothing to erase, so no process is started.
            return Ok(());
        }
        let process = self.presence.ensure_running()?;
        let mut shown = process.scene.lock().await;
        // The scene is read again, because it may have changed during the wait for the lock.
        let mut scene = self.scene();
        if scene != empty_scene {
            scene.keep_clear = self.recording_indicator_areas().await?;
        }
        if *shown == scene {
            return Ok(());
        }

        let make_order = |serial| Order::Overlays { serial, scene: scene.clone() };
        let outcome = process.carry_out(Code::OVERLAY_UNAVAILABLE, make_order).await;
        match outcome {
            Ok(()) => *shown = scene,
            // What cannot be shown is dropped, or it would be tried again at every change.
            Err(_) => self.clear(),
        }
        outcome
    }

    /// Lists the areas, as `[x, y, width, height]`, of the window that tells the owner of a
    /// recording. No overlay may cover that window.
    async fn recording_indicator_areas(&self) -> Result<Vec<[i32; 4]>> {
        let Some(indicator) = self.windows.get(WindowKind::Recorder) else { return Ok(Vec::new()) };
        let desktop = self.desktop.clone();
        let listed = run_blocking(move || Ok(desktop.windows())).await?;
        let windows = listed
            .or_debug("cannot find the recorder's window")
            .unwrap_or_default();

        let areas = windows
            .iter()
            .filter(|window| window.pid == Some(indicator.pid))
            .map(|window| window.rect)
            .map(|rect| [rect.x, rect.y, rect.w.cast_signed(), rect.h.cast_signed()]);
        Ok(areas.collect())
    }
}
