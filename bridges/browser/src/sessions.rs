//! Sessions: each is one thread's window, under a name that it chose.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use adom_bridge_sdk::{Code, Cx, Error, Result};
use parking_lot::Mutex;

use crate::browser::Browser;
use crate::launch::{self, Wish};
use crate::tab::Tab;

pub const DEFAULT: &str = "default";
const MAX_SESSIONS: usize = 20;

#[derive(Clone, PartialEq)]
pub struct Key {
    pub principal: String,
    pub thread: Option<String>,
    pub id: String,
}

impl Key {
    pub fn of(cx: &Cx, id: Option<&str>) -> Self {
        Self {
            principal: cx.principal().into(),
            thread: cx.caller.ai_thread.clone(),
            id: id.unwrap_or(DEFAULT).into(),
        }
    }
}

pub struct Session {
    pub key: Key,
    pub number: u64,
    pub browser: Arc<Browser>,
    pub current: AtomicU64,
}

#[derive(Default)]
pub struct Sessions {
    open: Mutex<Vec<Arc<Session>>>,
    /// Including those that are still closing, and so still hold their profiles.
    ours: Mutex<Vec<(String, Arc<Browser>)>>,
    last_number: AtomicU64,
    pub opening: tokio::sync::Mutex<()>,
}

impl Session {
    /// Its own, and those that the owner opened or allowed.
    pub fn tabs(&self) -> Vec<Arc<Tab>> {
        self.browser
            .tabs
            .borrow()
            .iter()
            .filter(|tab| [0, self.number].contains(&tab.owner.load(Ordering::SeqCst)))
            .cloned()
            .collect()
    }

    pub fn tab(&self, id: Option<u64>) -> Result<Arc<Tab>> {
        let (tabs, wanted) = (self.tabs(), id.unwrap_or(self.current.load(Ordering::SeqCst)));
        let tab = tabs
            .iter()
            .find(|tab| tab.id == wanted)
            .or(tabs.last().filter(|_| id.is_none()))
            .cloned();
        let tab = tab.ok_or_else(|| {
            Error::new(Code::TAB_NOT_FOUND, "The session has no such tab.")
                .hint("browser_list_tabs shows them.")
        })?;
        // A tab that opens later must not become the current one unasked.
        id.is_none().then(|| self.current.store(tab.id, Ordering::SeqCst));
        Ok(tab)
    }

    pub async fn open_tab(&self) -> Result<Arc<Tab>> {
        let tab = self
            .browser
            .open_tab(
                self.number,
                self.tab(None).ok().as_deref().filter(|tab| {
                    self.browser.isolation.is_none() || tab.owner.load(Ordering::SeqCst) != 0
                }),
            )
            .await?;
        self.current.store(tab.id, Ordering::SeqCst);
        Ok(tab)
    }
}

impl Sessions {
    pub fn all(&self) -> Vec<Arc<Session>> {
        let mut open = self.open.lock();
        open.retain(|session| session.browser.is_open());
        open.clone()
    }

    pub fn get(&self, key: &Key) -> Option<Arc<Session>> {
        self.all().into_iter().find(|session| session.key == *key)
    }

    /// With no name, the thread's only session serves.
    pub fn find(&self, key: Key, is_named: bool) -> Result<Arc<Session>> {
        let theirs: Vec<_> = self
            .all()
            .into_iter()
            .filter(|session| {
                (&session.key.principal, &session.key.thread) == (&key.principal, &key.thread)
                    && !session.key.id.is_empty()
            })
            .collect();
        let found = theirs
            .iter()
            .find(|session| session.key.id == key.id)
            .or(theirs.first().filter(|_| !is_named && theirs.len() == 1));
        found.cloned().ok_or_else(|| {
            let error = Error::new(
                Code::SESSION_NOT_FOUND,
                format!("This thread has no browser session {:?}.", key.id),
            );
            error
                .with("sessions", theirs.iter().map(|session| &session.key.id).collect::<Vec<_>>())
                .hint("browser_open_window opens one.")
        })
    }

    pub fn add(&self, key: Key, browser: Arc<Browser>) -> Arc<Session> {
        let session = Arc::new(Session {
            key,
            number: self.last_number.fetch_add(1, Ordering::SeqCst) + 1,
            browser,
            current: 0.into(),
        });
        self.open.lock().push(session.clone());
        session
    }

    /// With a blank tab. It is seen through even if the call is given up, so that no browser is left without a session.
    pub async fn open_isolated(
        self: Arc<Self>,
        cx: Cx,
        key: Key,
        wish: Wish,
    ) -> Result<Arc<Session>> {
        let open = async move {
            let _alone = self.opening.lock().await;
            let session = match self.get(&key) {
                Some(session) => session,
                None => self.add(key, self.browser_for(&cx, &wish).await?),
            };
            let fits = |isolation: &crate::browser::Isolation| {
                wish.profile
                    .as_ref()
                    .is_none_or(|name| Some(name) == isolation.profile.as_ref())
                    && (isolation.guard.is_from_agent() || !wish.from_agent)
            };
            if !session.browser.isolation.as_ref().is_some_and(fits) {
                return Err(Error::new(
                    Code::SESSION_IN_USE,
                    "That session is open with another profile or `from`.",
                )
                .hint("Close it, or choose another sessionId."));
            } else if !session
                .tabs()
                .iter()
                .any(|tab| tab.owner.load(Ordering::SeqCst) == session.number)
            {
                session.open_tab().await?;
            }
            Ok(session)
        };
        tokio::spawn(open).await.map_err(Error::internal)?
    }

    /// Sessions with one profile share a browser, as its folder demands.
    async fn browser_for(&self, cx: &Cx, wish: &Wish) -> Result<Arc<Browser>> {
        if self
            .all()
            .iter()
            .filter(|session| session.key.principal == cx.principal())
            .count()
            >= MAX_SESSIONS
        {
            return Err(Error::new(
                Code::BUSY,
                format!("A relay may have {MAX_SESSIONS} browser sessions."),
            )
            .hint("browser_list_windows shows them; close one."));
        }
        self.ours.lock().retain(|(_, browser)| {
            browser
                .isolation
                .as_ref()
                .is_some_and(|isolation| !isolation.exited.initialized())
        });
        let has_profile = |browser: &Browser| {
            wish.profile.is_some()
                && browser
                    .isolation
                    .as_ref()
                    .is_some_and(|isolation| isolation.profile == wish.profile)
        };
        let holder = self
            .ours
            .lock()
            .iter()
            .find(|(principal, browser)| principal == cx.principal() && has_profile(browser))
            .map(|(_, browser)| browser.clone());
        match holder {
            Some(browser) if !browser.is_open() => browser.close().await,
            Some(browser) if browser.isolated()?.guard.is_from_agent() == wish.from_agent => {
                return Ok(browser);
            }
            Some(_) => {
                return Err(Error::new(
                    Code::PROFILE_IN_USE,
                    "That profile is open with another `from`.",
                )
                .hint("Use another profile."));
            }
            None => {}
        }
        launch::launch(cx, wish)
            .await
            .inspect(|browser| self.ours.lock().push((cx.principal().into(), browser.clone())))
    }

    pub async fn close(&self, session: &Session) -> Result<()> {
        let _alone = self.opening.lock().await;
        self.open.lock().retain(|other| other.number != session.number);
        let is_last = !self
            .all()
            .iter()
            .any(|other| Arc::ptr_eq(&other.browser, &session.browser));
        if !is_last || session.browser.isolation.is_none() {
            for tab in session
                .tabs()
                .iter()
                .filter(|tab| tab.owner.load(Ordering::SeqCst) == session.number)
            {
                session.browser.close_tab(tab).await?;
            }
        }
        if is_last {
            session.browser.close().await;
        }
        Ok(())
    }

    pub async fn close_all(&self) {
        let ours = self.ours.lock().clone();
        futures_util::future::join_all(ours.iter().map(|(_, browser)| browser.close())).await;
    }
}
