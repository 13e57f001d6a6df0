//! Routing each of the owner's requests to the part of the daemon that carries it out.

use std::sync::Arc;

use adom_log::LogError;
use adom_owner_api::window::{WindowKind, WindowState};
use adom_owner_api::{
    ActivityFilter, ActivityLog, ActivityRows, Approvals, Credentials, GrantDuration, Overview,
    Preferences, Request, SearchResult,
};
use adom_protocol::{Call, Fields, Reply, Result};
use futures_util::future::BoxFuture;
use serde::Serialize;

use super::sharing::Sharing;
use super::{grants, relays, sharing};
use crate::calls::CallSource;
use crate::connections::AutoConnect;
use crate::embedding::PARENT_NAME;
use crate::gate::paused_error;
use crate::gui::Controller;
use crate::journal::Journal;
use crate::parts::Parts;
use crate::principal::{Origin, Principal};
use crate::services::Services;
use crate::support::blocking::run_blocking;
use crate::vault::Vault;

/// A search's reply has the content of this many rows.
const PREFETCHED_ROWS: usize = 20;

/// Carries out the owner's requests. Its callers must check that a request is the owner's.
pub struct OwnerApi {
    parts: Arc<Parts>,
}

impl OwnerApi {
    /// Makes the API of the daemon that has these parts.
    pub fn new(parts: Arc<Parts>) -> Self {
        Self { parts }
    }

    /// Carries out one request.
    pub async fn handle(&self, request: Request) -> Reply {
        let Parts { services, connections, updater, .. } = &*self.parts;
        match request {
            Request::Status => self.status().into(),
            Request::Configure(preferences) => self.configure(preferences).into(),
            Request::Pause => self.pause().await,
            Request::Resume => self.resume().await,

            Request::Approvals => Reply::of(Approvals { pending: services.gate.prompts.views() }),
            Request::Approve { id, duration } => {
                self.blocking(move |parts| parts.services.gate.approve(&id, duration))
                    .await
            }
            Request::GiveFullControl { id, duration } => {
                self.blocking(move |parts| parts.services.gate.give_full_control(&id, duration))
                    .await
            }
            Request::Deny { id } => services.gate.deny(&id).into(),

            Request::Grant { scopes, to, duration } => {
                self.blocking(move |parts| grants::give(&parts.services, &scopes, to, duration))
                    .await
            }
            Request::Revoke { scopes, from } => {
                self.blocking(move |parts| grants::revoke(parts, &scopes, from.as_deref()))
                    .await
            }
            Request::EndGrant(view) => self.blocking(move |parts| grants::end(parts, &view)).await,
            Request::Share { folder } => {
                sharing::set(&self.parts, &folder, Sharing::On).await.into()
            }
            Request::Unshare { folder } => {
                sharing::set(&self.parts, &folder, Sharing::Off).await.into()
            }

            Request::Credentials => self.blocking(credentials).await,
            Request::AddCredential(new) => self.edit_vault(move |vault| vault.add(new)).await,
            Request::RemoveCredential { name } => {
                self.edit_vault(move |vault| vault.remove(&name)).await
            }

            Request::Connect { server, grant } => {
                relays::connect(services, connections, server, grant).await.into()
            }
            Request::Disconnect { name } => relays::disconnect(connections, &name).await.into(),
            Request::ConnectAll => connections.set_auto_connect(AutoConnect::All).await.into(),

            Request::Log { limit, text } => {
                self.query(move |journal| recent(journal, text, limit)).await
            }
            Request::Search { filter, after } => {
                self.query(move |journal| search(journal, &filter, after)).await
            }
            Request::Rows(numbers) => self.query(move |journal| rows(journal, &numbers)).await,
            Request::Undo { row } => {
                let args = Fields::from_iter([("id".into(), row.into())]);
                self.call_verb("file_undo", args).await
            }

            Request::Bridges { verb, args } => self.call_verb(verb.name(), args).await,
            Request::RestartBridge { name } => self.restart_bridge(&name).await.into(),

            Request::Update { now: true } => self.call_verb("apply_update", Fields::new()).await,
            // The owner has dismissed the offer of an update.
            Request::Update { now: false } => {
                updater.set_offered(false);
                Reply::of(())
            }
            // A second launch found this daemon running, and passes on its flags.
            Request::Relaunch { shell_approval, exit_with_parent } => {
                self.parts.embedding.set_exits_with_parent(exit_with_parent);
                apply_shell_approval(services, shell_approval);
                Reply::of(())
            }
        }
    }

    /// Replies with the result of work that uses the journal, and so needs a blocking thread.
    async fn blocking<T: Serialize + Send + 'static>(
        &self,
        work: impl FnOnce(&Parts) -> Result<T> + Send + 'static,
    ) -> Reply {
        let parts = self.parts.clone();
        run_blocking(move || work(&parts)).await.into()
    }

    /// Changes the saved sign-ins, and has the main window show that.
    async fn edit_vault<T: Serialize + Send + 'static>(
        &self,
        edit: impl FnOnce(&Vault) -> Result<T> + Send + 'static,
    ) -> Reply {
        let reply = self.blocking(|parts| edit(&parts.services.vault)).await;
        self.parts.services.changes.notify();
        reply
    }

    /// Replies with the result of a query on the activity log.
    async fn query<T: Serialize + Send + 'static>(
        &self,
        query: impl FnOnce(&Journal) -> Result<T> + Send + 'static,
    ) -> Reply {
        self.blocking(|parts| query(&parts.services.journal)).await
    }

    /// Calls a verb as the owner, who needs no grant, and waits for its reply.
    async fn call_verb(&self, verb: &str, args: Fields) -> Reply {
        let mut call = Call::new(verb, args);
        // The activity log shows this as the caller's name.
        call.caller.ai_thread = Some("You".into());
        let dispatcher = &self.parts.dispatcher;
        match dispatcher.submit(Origin::owner(), call, CallSource::Caller) {
            Ok(submitted) => submitted.call.reply().await,
            Err(error) => error.into(),
        }
    }

    /// Returns the overview, or fails with what is wrong with the config.
    fn status(&self) -> Result<Overview> {
        self.parts.services.config.current()?;
        Ok(self.overview())
    }

    fn overview(&self) -> Overview {
        let Parts { services, connections, tunnels, embedding, .. } = &*self.parts;
        let gate = &services.gate;
        Overview {
            name: services.identity.name(),
            paused: gate.is_paused(),
            managed_by: if embedding.is_embedded() {
                Some(PARENT_NAME.into())
            } else {
                None
            },
            servers: connections.views(),
            grants: gate
                .grants
                .in_force()
                .iter()
                .map(|grant| gate.grants.view(grant))
                .collect(),
            open_folders: services.config.last_good().open_folders(),
            tunnels: tunnels.descriptions(),
            pending: gate.prompts.pending().len(),
        }
    }

    fn configure(&self, preferences: Preferences) -> Result<()> {
        let Services { config, gate, .. } = &*self.parts.services;
        let was_all_allowed = config.last_good().preferences.shell_auto_approve_permanent;
        // The grant from `--shell-approval` would otherwise overrule the owner's new choice.
        if preferences.shell_auto_approve_permanent != was_all_allowed {
            gate.grants.clear_launch_grant();
        }
        config.edit(|config| {
            config.preferences = preferences;
            Ok(())
        })
    }

    /// Stops everything that agents are doing, and refuses their calls from now on.
    async fn pause(&self) -> Reply {
        let Parts { services, catalog, .. } = &*self.parts;
        tracing::info!("the owner paused all agents");
        services.gate.set_paused(true);

        let error = paused_error();
        services.calls.stop(|principal| principal != Principal::Owner, &error);
        services.gate.prompts.withdraw(|_| true, &error);
        // This ends what earlier calls have left running, such as jobs and tunnels.
        catalog.registry.halt(services).await;
        self.save_pause().await
    }

    async fn resume(&self) -> Reply {
        tracing::info!("the owner ended the pause");
        self.parts.services.gate.set_paused(false);
        self.save_pause().await
    }

    /// Stores the pause if the disk allows. It has taken effect, so the reply is a success anyway.
    async fn save_pause(&self) -> Reply {
        let gate = self.parts.services.gate.clone();
        if let Err(cause) = run_blocking(move || gate.save_pause()).await {
            adom_os::print_error(&format!("This will not outlast a restart: {cause}"));
        }
        Reply::of(())
    }

    async fn restart_bridge(&self, name: &str) -> Result<()> {
        let bridge = self.parts.bridges.table.require(name)?;
        bridge.supervisor.kill().await;
        bridge.supervisor.ensure_running().await?;
        Ok(())
    }
}

impl Controller for OwnerApi {
    fn window_state(&self, kind: WindowKind) -> WindowState {
        let Parts { services, bridges, updater, .. } = &*self.parts;
        // This comes first, since it reads the config again if the file has changed.
        let config_error = services.config.current().err().map(|error| error.message);
        let prompt = match kind {
            WindowKind::Prompt => {
                services.gate.prompts.pending().first().map(|prompt| prompt.view())
            }
            WindowKind::Main | WindowKind::Recorder => None,
        };
        WindowState {
            config_error,
            overview: self.overview(),
            preferences: services.config.last_good().preferences.clone(),
            prompt,
            recording: services.workload.recording(),
            update: updater.offered_version(),
            bridges: if kind == WindowKind::Main {
                bridges.views()
            } else {
                Vec::new()
            },
            credentials: if kind == WindowKind::Main {
                let listed = services.vault.views();
                listed.or_debug("cannot list the saved sign-ins").unwrap_or_default()
            } else {
                Vec::new()
            },
        }
    }

    fn perform(&self, request: Request) -> BoxFuture<'_, Reply> {
        Box::pin(self.handle(request))
    }

    fn is_embedded(&self) -> bool {
        self.parts.embedding.is_embedded()
    }

    fn is_connected(&self) -> bool {
        self.parts.connections.views().iter().any(|server| server.connected)
    }
}

/// Applies the `--shell-approval` flag of a second launch, if there was one. The flag allows every
/// agent everything for the time that it gives.
fn apply_shell_approval(services: &Services, shell_approval: Option<GrantDuration>) {
    if let Some(duration) = shell_approval {
        services.gate.grants.set_launch_grant(duration);
    }
    services.gate.resolve_covered_prompts();
    services.changes.notify();
}

fn credentials(parts: &Parts) -> Result<Credentials> {
    Ok(Credentials { credentials: parts.services.vault.views()? })
}

/// The owner sees the calls from every source.
const ANY_PRINCIPAL: Option<Principal> = None;

fn recent(journal: &Journal, text: Option<String>, limit: u32) -> Result<ActivityLog> {
    let activity = journal.recent_activity(ANY_PRINCIPAL, text.unwrap_or_default(), limit)?;
    Ok(ActivityLog { activity })
}

fn search(journal: &Journal, filter: &ActivityFilter, after: i64) -> Result<SearchResult> {
    let no_limit = usize::MAX;
    let matches = journal.search(ANY_PRINCIPAL, filter, after, no_limit)?;
    let first_count = matches.rows.len().min(PREFETCHED_ROWS);
    let first = journal.activity_rows(&matches.rows[..first_count])?;
    Ok(SearchResult { rows: matches.rows, newest: matches.newest_row, first })
}

fn rows(journal: &Journal, numbers: &[i64]) -> Result<ActivityRows> {
    Ok(ActivityRows { rows: journal.activity_rows(numbers)? })
}
