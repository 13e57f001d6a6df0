//! The daemon as its executable sees it: opened, started, and shut down.

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::{Duration, Instant};

use adom_os::published;
use adom_owner_api::{GrantDuration, PromptView, Request, token_file};
use adom_platform::Desktop;
use adom_protocol::{Code, Error, Reply, Result, VERSION, check_name, secret};
use anyhow::Context;
use tempfile::TempDir;

use crate::assembly::{Settings, assemble};
use crate::bridges::keep_bridges_current;
use crate::direct_api;
use crate::owner::OwnerApi;
use crate::parts::Parts;
use crate::services::Services;
use crate::startup::{Publisher, recover_from_earlier_run};
use crate::state_lock::StateLock;
use crate::support::signals::ChangeListener;
use crate::support::system::os_name;
use crate::support::wait::wait_at_most;
use crate::update::{Handover, copy_state, keep_daemon_current};
use crate::verb::Verb;

/// How long the replies of stopped calls have to reach their callers when the daemon shuts down.
const DRAIN_TIMEOUT: Duration = Duration::from_secs(4);
/// Freed memory is given back to the system once nothing has happened for this long.
const IDLE_TIME_BEFORE_SHRINKING: Duration = Duration::from_secs(2);

/// The whole daemon. Dropping it, after its runtime has ended, closes the journal.
pub struct Daemon {
    parts: Arc<Parts>,
    owner: Arc<OwnerApi>,
    /// The secret that proves a request to be the owner's. It differs in each run.
    owner_token: String,
    publisher: Publisher,
}

impl Daemon {
    /// Reads the state folder, and builds a daemon that has `verbs` besides its own.
    ///
    /// It blocks, so call it outside the runtime. Nothing listens or dials until [`Self::serve`].
    pub fn open(
        lock: &StateLock,
        settings: Settings,
        verbs: Vec<Verb>,
        desktop: Desktop,
    ) -> anyhow::Result<Arc<Self>> {
        let parts = assemble(lock.home(), settings, verbs, desktop)?;
        let owner = Arc::new(OwnerApi::new(parts.clone()));
        let controller = Arc::downgrade(&owner);
        parts.services.gui.set_controller(controller);
        Ok(Arc::new(Self {
            parts,
            owner,
            owner_token: secret::random_hex::<32>(),
            publisher: Publisher::default(),
        }))
    }

    /// Recovers the stored state, and opens the direct API, which is the HTTP server on loopback.
    /// It does not publish that server's address, dial any relay or show any window.
    ///
    /// Without a `direct_port` it takes the first free one of the usual ports. Port 0 means any.
    pub async fn listen(&self, direct_port: Option<u16>) -> anyhow::Result<SocketAddr> {
        check_name(&self.name()).context("this computer needs another name; give --client-name")?;
        recover_from_earlier_run(&self.parts.services).await?;
        self.parts.bridges.load_all()?;

        let token = self.owner_token.clone();
        self.publisher
            .publish(token_file(&self.services().home), token.clone());
        let address =
            direct_api::start(self.parts.clone(), self.owner.clone(), token, direct_port).await?;
        self.parts.direct_port.get_or_init(|| address.port());
        Ok(address)
    }

    /// Does what [`Self::listen`] does, and then publishes its address, dials and shows its GUI.
    pub async fn serve(&self, direct_port: Option<u16>) -> anyhow::Result<SocketAddr> {
        let Parts { services, embedding, connections, bridge_installer, updater, .. } =
            &*self.parts;
        tracing::info!(version = VERSION, os = os_name(), "daemon starting");
        let address = self.listen(direct_port).await?;
        embedding.start().await?;
        // Publishing the address tells other programs that the daemon is ready.
        self.publisher
            .publish(services.home.direct_api_file(), format!("{address}\n"));
        connections.start(&services.home).await?;

        // The daemon is *embedded* while a parent application manages it.
        let should_start_hidden = embedding.launch.start_hidden || embedding.is_embedded();
        if services.has_windows() && should_start_hidden {
            services.gui.start_hidden();
        }
        services.gui.start(&services.gate, &services.workload);

        services.gate.watch_downloads();
        tokio::spawn(keep_bridges_current(bridge_installer.clone()));
        tokio::spawn(keep_daemon_current(updater.clone(), services.clone()));
        tokio::spawn(shrink_when_idle(self.changes()));
        tracing::info!(
            port = address.port(),
            session = services.desktop.window_system().name(),
            "daemon started"
        );
        Ok(address)
    }

    /// Ends the calls, jobs and bridges, and gives the last replies a moment to leave.
    pub async fn shut_down(&self) {
        let Parts { services, catalog, bridges, .. } = &*self.parts;
        tracing::info!(version = VERSION, "daemon stopping");
        self.publisher.stop();
        published::withdraw(&services.home.direct_api_file());

        let error = Error::new(Code::CANCELLED, "The desktop's daemon is shutting down.");
        services.calls.stop(|_| true, &error);
        services.gate.prompts.withdraw(|_| true, &error);
        tokio::join!(catalog.registry.halt(services), bridges.retire_all());
        wait_at_most(DRAIN_TIMEOUT, services.calls.drained()).await;
        tracing::info!("daemon stopped");
    }

    /// Resolves when the tray's menu, a verb or an update has asked the daemon to end.
    pub async fn quit_requested(&self) {
        self.services().quit.requested().await;
    }

    /// Returns what agents call this computer.
    pub fn name(&self) -> String {
        self.services().identity.name()
    }

    /// Carries out a request of the owner's. It works whether or not the daemon is serving.
    pub async fn owner(&self, request: Request) -> Reply {
        self.owner.handle(request).await
    }

    /// Describes the prompts that await the owner, oldest first.
    pub fn prompt_views(&self) -> Vec<PromptView> {
        self.services().gate.prompts.views()
    }

    /// Starts listening for changes to anything that the owner can see.
    pub fn changes(&self) -> ChangeListener {
        self.services().changes.subscribe()
    }

    /// Says whether an agent has had the mouse or the keyboard at any time since `moment`.
    pub fn agent_input_since(&self, moment: Instant) -> bool {
        self.services().input.was_used_since(moment)
    }

    /// Returns the release to put in place, if the daemon has shut down for an update.
    pub fn handover(&self) -> Option<Handover> {
        self.parts.updater.handover()
    }

    /// Returns how much longer `--shell-approval` allows everything, to pass on to the next run.
    pub fn launch_grant_left(&self) -> Option<GrantDuration> {
        self.services().gate.grants.launch_grant_remaining()
    }

    /// Copies the state into a temporary folder, on which a new release can be tried safely.
    ///
    /// It blocks, so call it outside the runtime.
    pub fn copy_state(&self) -> Result<TempDir> {
        copy_state(&self.services().home, &self.services().journal)
    }

    fn services(&self) -> &Services {
        &self.parts.services
    }
}

/// Gives freed memory back to the system after each burst of work.
async fn shrink_when_idle(mut changes: ChangeListener) {
    loop {
        let change = wait_at_most(IDLE_TIME_BEFORE_SHRINKING, changes.changed()).await;
        if change.is_none() {
            adom_os::release_freed_memory();
            // There is nothing more to release until more work has been done.
            changes.changed().await;
        }
    }
}

#[cfg(test)]
mod tests {
    use adom_os::Home;
    use adom_owner_api::{ActivityFilter, Scope};
    use adom_protocol::{Call, Class};
    use serde_json::{Value, json};
    use tokio::runtime::Runtime;

    use super::*;
    use crate::principal::Origin;

    fn open(lock: &StateLock) -> Arc<Daemon> {
        Daemon::open(lock, Settings::default(), Vec::new(), Desktop::detect()).unwrap()
    }

    /// Runs a test on a daemon that is serving, and then shuts it down.
    fn with_serving_daemon(lock: &StateLock, test: impl AsyncFnOnce(&Daemon)) {
        let daemon = open(lock);
        Runtime::new().unwrap().block_on(async {
            let any_port = Some(0);
            daemon.serve(any_port).await.unwrap();
            test(&daemon).await;
            daemon.shut_down().await;
        });
    }

    fn lock_of(folder: &TempDir) -> StateLock {
        StateLock::try_take(&Home::at(folder.path().into())).unwrap().unwrap()
    }

    async fn call_as_owner(daemon: &Daemon, verb: &str, args: Value) -> Reply {
        let call = Call::new(verb, serde_json::from_value(args).unwrap());
        daemon.parts.dispatcher.answer(Origin::owner(), call).await.unwrap()
    }

    #[test]
    fn no_part_keeps_the_journal_open_once_the_daemon_is_dropped() {
        let folder = tempfile::tempdir().unwrap();
        let lock = lock_of(&folder);
        let mut journal = None;

        with_serving_daemon(&lock, async |daemon| {
            journal = Some(Arc::downgrade(&daemon.services().journal));
            assert!(call_as_owner(daemon, "bridge_list", json!({})).await.succeeded());
        });

        assert_eq!(journal.unwrap().strong_count(), 0);
        // The journal locks its file, so this would fail if it were still open.
        open(&lock);
    }

    /// A debug build panics if any of these uses the journal from async code.
    #[test]
    fn the_owners_requests_that_use_the_journal_succeed() {
        let folder = tempfile::tempdir().unwrap();
        let requests = [
            Request::Grant {
                scopes: vec![Scope::Class(Class::Input)],
                to: Some("local".into()),
                duration: GrantDuration::HOUR,
            },
            Request::Revoke { scopes: Vec::new(), from: None },
            Request::Share { folder: folder.path().into() },
            Request::Pause,
            Request::Resume,
            Request::Log { limit: 5, text: None },
            Request::Search { filter: ActivityFilter::default(), after: 0 },
            Request::Rows(vec![1]),
        ];

        with_serving_daemon(&lock_of(&folder), async |daemon| {
            for request in requests {
                let reply = daemon.owner(request).await;
                assert!(reply.succeeded(), "{reply:?}");
            }
        });
    }

    /// A debug build gives `internal_error` if any of these uses the journal from async code.
    #[test]
    fn the_built_in_verbs_that_use_the_journal_give_their_own_replies() {
        let folder = tempfile::tempdir().unwrap();
        // Each is a verb, its arguments, and the error code that it should give, if any.
        let calls = [
            ("shell_auto_approve", json!({ "duration_secs": 60 }), None),
            ("desktop_revoke_approvals", json!({}), None),
            ("activity_list", json!({}), None),
            ("notify_events", json!({}), None),
            ("batch", json!({ "calls": [{ "verb": "notify_events" }] }), None),
            ("notify_response", json!({ "id": "none" }), Some(Code::NOT_FOUND)),
            ("get_deferred_result", json!({ "callId": "none" }), Some(Code::NOT_FOUND)),
            ("call_cancel", json!({ "callId": "none" }), Some(Code::NOT_FOUND)),
        ];

        with_serving_daemon(&lock_of(&folder), async |daemon| {
            for (verb, args, error_code) in calls {
                assert_eq!(
                    call_as_owner(daemon, verb, args).await.error_code,
                    error_code,
                    "{verb}"
                );
            }
        });
    }
}
