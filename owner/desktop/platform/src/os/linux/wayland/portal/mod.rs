//! The desktop portal, through which GNOME and KDE let a program see and act once the owner agrees.

mod bus;
mod frames;
mod input;
mod layouts;
mod session;
mod token;

use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use self::bus::{Bus, REMOTE_DESKTOP, SCREEN_CAST};
use self::session::{MONITORS, POINTER_AND_KEYBOARD, Session};
use super::client::{Client, PATIENCE};
use super::failed;
use super::outputs::{Outputs, stitch};
use crate::{Error, ErrorKind, Frame, Result};

const CONSENT_PATIENCE: Duration = Duration::from_secs(25);

#[derive(Default)]
pub struct Abilities {
    pub can_see: bool,
    pub can_act: bool,
}

/// What the portal could grant. This shows no dialog.
pub fn abilities() -> Abilities {
    let (sender, answer) = mpsc::channel();
    // Joining the bus has no timeout of its own.
    let _ = thread::Builder::new().name("portal".into()).spawn(move || {
        let can_act = Bus::connect().is_ok_and(|bus| {
            bus.has_flags(REMOTE_DESKTOP, "AvailableDeviceTypes", POINTER_AND_KEYBOARD)
                && bus.has_flags(SCREEN_CAST, "AvailableSourceTypes", MONITORS)
        });
        let _ =
            sender.send(Abilities { can_act, can_see: can_act && frames::require_tools().is_ok() });
    });
    answer.recv_timeout(PATIENCE).unwrap_or_default()
}

#[derive(Default)]
enum Consent {
    #[default]
    Unasked,
    Pending(Receiver<Result<Arc<Session>>>),
    Given(Arc<Session>),
}

#[derive(Default)]
pub struct Portal {
    consent: Mutex<Consent>,
    held_keys: Mutex<input::Held>,
}

impl Portal {
    /// The monitors that the owner shared.
    pub fn screen(&self, client: &mut Client) -> Result<Frame> {
        frames::require_tools()?;
        let (session, outputs) = (self.session()?, Outputs::read(client)?);
        let shared = session.shared(&outputs)?.into_iter();
        shared
            .map(|(node, output)| frames::grab(session.open_pipewire()?, node, output.physical))
            .collect::<Result<_>>()
            .map(stitch)
    }

    /// Asks the owner if need be. A question that is not answered in time stays open for the next call.
    fn session(&self) -> Result<Arc<Session>> {
        let deadline = Instant::now() + CONSENT_PATIENCE;
        let mut consent = self.consent.try_lock_until(deadline).ok_or_else(unanswered)?;
        let answer = match std::mem::take(&mut *consent) {
            Consent::Given(session) if session.is_open() => {
                *consent = Consent::Given(Arc::clone(&session));
                return Ok(session);
            }
            Consent::Pending(answer) => answer,
            Consent::Given(_) | Consent::Unasked => {
                session::ask().map_err(failed("ask the desktop portal"))?
            }
        };
        match answer.recv_timeout(deadline.saturating_duration_since(Instant::now())) {
            Ok(outcome) => {
                outcome.inspect(|session| *consent = Consent::Given(Arc::clone(session)))
            }
            Err(RecvTimeoutError::Timeout) => {
                *consent = Consent::Pending(answer);
                Err(unanswered())
            }
            Err(error) => Err(failed("ask the desktop portal")(error)),
        }
    }

    /// For letting go of something, which is no reason to ask the owner.
    fn open_session(&self) -> Option<Arc<Session>> {
        match &*self.consent.try_lock_for(PATIENCE)? {
            Consent::Given(session) if session.is_open() => Some(Arc::clone(session)),
            _ => None,
        }
    }
}

impl Drop for Portal {
    fn drop(&mut self) {
        if let Some(session) = self.open_session() {
            session.close();
        }
    }
}

fn unanswered() -> Error {
    not_allowed("the owner has not answered the desktop's remote control dialog")
}

fn not_allowed(message: &str) -> Error {
    Error::new(ErrorKind::NotAllowed, message).with_remedy(
        "Ask the owner to allow remote interaction and share every monitor in the desktop's dialog, then try again.",
    )
}
