//! Asks the owner for a session when one is needed, and keeps it for the calls that follow.
//!
//! A [`Session`] is the remote control that the desktop portal grants, after showing the owner a
//! dialog.

use std::mem;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use super::errors::not_allowed;
use super::session::{Answer, Session};
use crate::os::linux::errors::could_not;
use crate::os::linux::wayland::client::REQUEST_TIMEOUT;
use crate::{Error, Result};

/// How long one call waits for the owner to answer the portal's dialog.
const CONSENT_TIMEOUT: Duration = Duration::from_secs(25);

/// The owner's consent to remote control. Dropping it ends the session.
#[derive(Default)]
pub struct Consent(Mutex<State>);

#[derive(Default)]
enum State {
    #[default]
    NotAsked,
    /// The dialog is open, and its answer will come on this channel.
    Pending(Receiver<Answer>),
    /// The owner granted this session, which may have ended since.
    Granted(Arc<Session>),
}

impl Consent {
    /// Returns an open session, asking the owner for one if need be.
    ///
    /// A dialog that is not answered in time stays open, and the next call goes on waiting for it.
    pub fn obtain_session(&self) -> Result<Arc<Session>> {
        let deadline = Instant::now() + CONSENT_TIMEOUT;
        // Another call holds this lock for as long as it waits for the dialog.
        let mut state = self.0.try_lock_until(deadline).ok_or_else(not_answered)?;
        if let Some(session) = state.session_if_open() {
            return Ok(session);
        }

        let pending = match mem::take(&mut *state) {
            State::Pending(pending) => pending,
            State::NotAsked | State::Granted(_) => {
                Session::request().map_err(could_not("ask the desktop portal"))?
            }
        };
        match pending.recv_timeout(deadline.saturating_duration_since(Instant::now())) {
            Ok(answer) => {
                let session = answer?;
                *state = State::Granted(Arc::clone(&session));
                Ok(session)
            }
            Err(RecvTimeoutError::Timeout) => {
                *state = State::Pending(pending);
                Err(not_answered())
            }
            Err(disconnected) => Err(could_not("ask the desktop portal")(disconnected)),
        }
    }

    /// Returns the open session if there is one, without asking the owner.
    pub fn current_session(&self) -> Option<Arc<Session>> {
        let state = self.0.try_lock_for(REQUEST_TIMEOUT)?;
        state.session_if_open()
    }
}

impl Drop for Consent {
    fn drop(&mut self) {
        if let Some(session) = self.current_session() {
            session.close();
        }
    }
}

impl State {
    fn session_if_open(&self) -> Option<Arc<Session>> {
        match self {
            State::Granted(session) if session.is_open() => Some(Arc::clone(session)),
            _ => None,
        }
    }
}

fn not_answered() -> Error {
    not_allowed("the owner has not answered the desktop's remote control dialog")
}
