//! The bridge's open sessions, and the isolated browsers that they run in.
//!
//! A *session* is one agent's set of tabs. An *isolated* browser is one that the bridge launched,
//! as opposed to the owner's everyday one. A *principal* is the identity of the relay that an agent
//! calls through.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use adom_bridge_sdk::{Code, Cx, Error, Result};
use futures_util::future::join_all;
use parking_lot::Mutex;

use super::key::{Agent, DEFAULT_SESSION_ID, SessionKey};
use super::tabs::Session;
use crate::browser::Browser;
use crate::launch::isolated::{LaunchOptions, launch};
use crate::network::Side;

const MAX_SESSIONS_PER_RELAY: usize = 20;

/// Every session of the bridge.
#[derive(Default)]
pub struct Sessions {
    sessions: Mutex<Vec<Arc<Session>>>,
    /// The isolated browsers, including those that are still exiting and so hold their profiles.
    launched: Mutex<Vec<LaunchedBrowser>>,
    last_number: AtomicU64,
    /// The lock that lets only one session open or close at a time.
    lifecycle_lock: tokio::sync::Mutex<()>,
}

#[derive(Clone)]
struct LaunchedBrowser {
    /// The relay whose agent launched it.
    principal: String,
    browser: Arc<Browser>,
}

impl LaunchedBrowser {
    fn has_exited(&self) -> bool {
        let isolation = self.browser.isolation.as_ref();
        isolation.is_some_and(|isolation| isolation.exited.is_raised())
    }
}

impl Sessions {
    /// Returns the sessions whose browsers are open, and forgets the others.
    pub fn all(&self) -> Vec<Arc<Session>> {
        let mut sessions = self.sessions.lock();
        sessions.retain(|session| session.browser.is_open());
        sessions.clone()
    }

    /// Returns the sessions of all agents behind one relay.
    pub fn of_relay(&self, principal: &str) -> Vec<Arc<Session>> {
        let mut sessions = self.all();
        sessions.retain(|session| session.key.agent.principal == principal);
        sessions
    }

    /// Returns the sessions that an agent has opened by name.
    pub fn of_agent(&self, agent: &Agent) -> Vec<Arc<Session>> {
        let mut sessions = self.all();
        sessions.retain(|session| session.key.agent == *agent && !session.key.is_for_extension());
        sessions
    }

    /// Returns the session with exactly this key.
    pub fn get(&self, key: &SessionKey) -> Option<Arc<Session>> {
        self.all().into_iter().find(|session| session.key == *key)
    }

    /// Returns the agent's session with this name. With no name, it returns the agent's only
    /// session, or else the one called `default`.
    pub fn find(&self, agent: &Agent, id: Option<&str>) -> Result<Arc<Session>> {
        let sessions = self.of_agent(agent);
        if id.is_none()
            && let [only] = sessions.as_slice()
        {
            return Ok(only.clone());
        }
        let id = id.unwrap_or(DEFAULT_SESSION_ID);
        if let Some(session) = sessions.iter().find(|session| session.key.id == id) {
            return Ok(session.clone());
        }

        let open_ids: Vec<&str> = sessions.iter().map(|session| session.key.id.as_str()).collect();
        let message = format!("This thread has no browser session {id:?}.");
        Err(Error::new(Code::SESSION_NOT_FOUND, message)
            .with("sessions", open_ids)
            .hint("browser_open_window opens one."))
    }

    /// Adds a session, which has no tabs of its own yet, to a browser that is running.
    pub fn add(&self, key: SessionKey, browser: Arc<Browser>) -> Arc<Session> {
        // Numbers start at 1, because 0 marks a tab that has no session.
        let number = self.last_number.fetch_add(1, Ordering::SeqCst) + 1;
        let session = Arc::new(Session::new(key, number, browser));
        self.sessions.lock().push(session.clone());
        session
    }

    /// Returns a session with at least one tab in an isolated browser. An open session is reused.
    ///
    /// The work goes on even if the call is cancelled, so that no browser is left with no session.
    pub async fn open_isolated(
        self: Arc<Self>,
        cx: Cx,
        key: SessionKey,
        options: LaunchOptions,
    ) -> Result<Arc<Session>> {
        let task = tokio::spawn(async move { self.open_or_reuse(&cx, key, &options).await });
        task.await.map_err(Error::internal)?
    }

    async fn open_or_reuse(
        &self,
        cx: &Cx,
        key: SessionKey,
        options: &LaunchOptions,
    ) -> Result<Arc<Session>> {
        let _lifecycle = self.lifecycle_lock.lock().await;
        let session = match self.get(&key) {
            Some(session) => session,
            None => {
                let browser = self.share_or_launch(cx, options).await?;
                self.add(key, browser)
            }
        };

        if !satisfies(&session.browser, options) {
            let message = "That session is open with another profile or `from`.";
            return Err(Error::new(Code::SESSION_IN_USE, message)
                .hint("Close it, or choose another sessionId."));
        }
        if session.own_tabs().is_empty() {
            session.open_tab().await?;
        }
        Ok(session)
    }

    /// Returns a browser for a new session.
    ///
    /// Only one browser can have a profile's folder open, so sessions with one profile share it.
    async fn share_or_launch(&self, cx: &Cx, options: &LaunchOptions) -> Result<Arc<Browser>> {
        if self.of_relay(cx.principal()).len() >= MAX_SESSIONS_PER_RELAY {
            let message = format!("A relay may have {MAX_SESSIONS_PER_RELAY} browser sessions.");
            return Err(
                Error::new(Code::BUSY, message).hint("browser_list_windows shows them; close one.")
            );
        }
        self.launched.lock().retain(|launched| !launched.has_exited());

        if let Some(profile) = &options.profile
            && let Some(holder) = self.holder_of_profile(cx.principal(), profile)
        {
            if holder.is_open() {
                require_same_localhost(&holder, options)?;
                return Ok(holder);
            }
            // The browser that holds the profile is exiting. The profile is free once it has gone.
            holder.close().await;
        }

        let browser = launch(cx, options).await?;
        let principal = cx.principal().to_owned();
        self.launched
            .lock()
            .push(LaunchedBrowser { principal, browser: browser.clone() });
        Ok(browser)
    }

    fn holder_of_profile(&self, principal: &str, profile: &str) -> Option<Arc<Browser>> {
        let all_launched = self.launched.lock();
        let holder = all_launched.iter().find(|launched| {
            launched.principal == principal && launched.browser.profile() == Some(profile)
        })?;
        Some(holder.browser.clone())
    }

    /// Closes a session's tabs, and its browser too if no other session uses that browser.
    pub async fn close(&self, session: &Session) -> Result<()> {
        let _lifecycle = self.lifecycle_lock.lock().await;
        self.sessions.lock().retain(|other| other.number != session.number);

        let browser = &session.browser;
        let is_shared = self.all().iter().any(|other| Arc::ptr_eq(&other.browser, browser));
        // Closing an isolated browser closes its tabs too. Closing the owner's only disconnects
        // from it, so there the tabs must be closed one by one.
        let browser_keeps_running = is_shared || browser.is_owners();
        if browser_keeps_running {
            for tab in session.own_tabs() {
                browser.close_tab(&tab).await?;
            }
        }
        if !is_shared {
            browser.close().await;
        }
        Ok(())
    }

    /// Closes every browser that the bridge has launched.
    pub async fn close_isolated_browsers(&self) {
        let all_launched = self.launched.lock().clone();
        join_all(all_launched.iter().map(|launched| launched.browser.close())).await;
    }
}

/// Says whether a session's browser has what the options ask for. An option that was not given
/// matches any browser.
fn satisfies(browser: &Browser, options: &LaunchOptions) -> bool {
    let Some(isolation) = &browser.isolation else {
        return false;
    };
    let profile_fits = options.profile.is_none() || options.profile == isolation.profile;
    // `localhost` comes from the verb's `from` argument, whose default is `Side::Desktop`.
    let is_default_localhost = options.localhost == Side::Desktop;
    let localhost_fits = is_default_localhost || options.localhost == isolation.guard.localhost();
    profile_fits && localhost_fits
}

fn require_same_localhost(browser: &Browser, options: &LaunchOptions) -> Result<()> {
    if browser.require_isolation()?.guard.localhost() == options.localhost {
        return Ok(());
    }
    Err(Error::new(Code::PROFILE_IN_USE, "That profile is open with another `from`.")
        .hint("Use another profile."))
}
