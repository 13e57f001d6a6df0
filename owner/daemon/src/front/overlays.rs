//! The captions and the cursor that are to be on show, until each expires.

use std::sync::Arc;
use std::time::Instant;

use adom_protocol::Result;
use adom_protocol::presence::{Caption, Cursor, Order, Scene};

use super::wire::Role;
use crate::Daemon;

/// Each with its end, if it has one.
#[derive(Default)]
pub struct Overlays {
    pub captions: Vec<(Caption, Option<Instant>)>,
    pub cursor: Option<(Cursor, Option<Instant>)>,
    /// The cursor went by itself, and its agent has not been told.
    pub cursor_expired: bool,
    /// What agents have asked to have shown with the tray item.
    pub badge: Option<String>,
}

impl Overlays {
    /// Drops what has expired, and says when the next will.
    pub(super) fn expire(&mut self) -> Option<Instant> {
        let is_over = |end: &Option<Instant>| end.is_some_and(|end| end <= Instant::now());
        self.captions.retain(|(_, end)| !is_over(end));
        self.cursor_expired |= self.cursor.take_if(|(_, end)| is_over(end)).is_some();
        self.captions
            .iter()
            .map(|(_, end)| end)
            .chain(self.cursor.iter().map(|(_, end)| end))
            .flatten()
            .min()
            .copied()
    }
}

impl Daemon {
    /// Returns once the screen shows the change. Also says whether overlays are being withheld for now.
    pub async fn change_overlays<T>(
        self: &Arc<Self>,
        change: impl FnOnce(&mut Overlays) -> Result<T>,
    ) -> Result<(T, bool)> {
        let outcome = {
            let overlays = &mut *self.front.overlays.lock();
            overlays.expire();
            change(overlays)?
        };
        self.note_change();
        self.show_overlays()
            .await
            .map(|()| (outcome, self.is_owner_deciding()))
    }

    /// The id of the window that shows the cursor, while one does and if the window system has such ids.
    pub fn cursor_window(&self) -> Option<u64> {
        self.scene().cursor?;
        let presence = self.front.presence.lock().clone()?;
        *presence.cursor_window.lock()
    }

    pub fn clear_overlays(&self) {
        *self.front.overlays.lock() = Overlays::default();
        self.note_change();
    }

    /// A click passes through an overlay, so one could dress up whatever the owner is about to click.
    fn is_owner_deciding(&self) -> bool {
        self.window(Role::Prompt).is_some()
            || self.window(Role::Main).is_some_and(|main| main.is_focused())
    }

    fn scene(&self) -> Scene {
        if self.is_owner_deciding() {
            return Scene::default();
        }
        let overlays = self.front.overlays.lock();
        let (captions, cursor) =
            (overlays.captions.iter().map(|(caption, _)| caption.clone()), overlays.cursor.clone());
        Scene {
            captions: captions.collect(),
            cursor: cursor.map(|(cursor, _)| cursor),
            keep_clear: Vec::new(),
        }
    }

    pub(super) async fn show_overlays(self: &Arc<Self>) -> Result<()> {
        if self.scene() == Scene::default() && self.front.presence.lock().is_none() {
            return Ok(());
        }
        let presence = self.presence()?;
        let (mut shown, mut scene) = (presence.scene.lock().await, self.scene());
        if let Some(indicator) = self.window(Role::Recorder).filter(|_| scene != Scene::default()) {
            let windows = self
                .blocking(|daemon| Ok(daemon.desktop.windows().unwrap_or_default()))
                .await?;
            let rects = windows
                .into_iter()
                .filter(|window| window.pid == Some(indicator.pid))
                .map(|window| window.rect);
            scene.keep_clear = rects
                .map(|rect| [rect.x, rect.y, rect.w.cast_signed(), rect.h.cast_signed()])
                .collect();
        }
        if *shown != scene {
            let outcome = presence
                .ask("overlay_unavailable", |serial| Order::Overlays {
                    serial,
                    scene: scene.clone(),
                })
                .await;
            // What cannot be shown is not tried again at every change.
            outcome.inspect_err(|_| self.clear_overlays())?;
            *shown = scene;
        }
        Ok(())
    }
}
