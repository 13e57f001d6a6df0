//! What the owner can ask of the daemon. No verb leads here.

mod requests;

use std::path::PathBuf;
use std::sync::Arc;

use adom_os::Home;
use adom_protocol::{Call, Class, Code, Error, Fields, Reply, Result};
pub use requests::{
    Approvals, BridgeVerb, Connected, Found, GrantView, Granted, Log, Overview, PromptView,
    Request, Revoked, Rows,
};

use crate::config::{Preferences, Server};
use crate::files::{self, expand, resolve};
use crate::gate::{Grant, Holder, Need, Prompt, Stage, Subject, denied};
use crate::journal::{Filter, timestamp};
use crate::principal::Origin;
use crate::{Daemon, Lasting, Principal, Scope, call};

/// Holds the token that [`Request`]s must carry. It changes each time the daemon starts.
pub fn token_file(home: &Home) -> PathBuf {
    home.join("owner-token")
}

impl Daemon {
    pub async fn owner(self: &Arc<Self>, request: Request) -> Reply {
        match request {
            Request::Status => self.config.current().map(|_| self.overview()).into(),
            Request::Approvals => Reply::of(Approvals { pending: self.prompt_views() }),
            Request::Approve { id, lasting } => self.approve(&id, lasting).into(),
            Request::Deny { id } => self.deny(&id).into(),
            Request::Connect { server, grant } => self.connect(server, &grant).await.into(),
            Request::Disconnect { name } => self.disconnect(name).await.into(),
            Request::Grant { scopes, to, lasting } => {
                self.grant_by_name(&scopes, to.as_deref(), lasting).into()
            }
            Request::Revoke { scopes, from } => {
                self.revoke_by_name(&scopes, from.as_deref()).into()
            }
            Request::Share { folder } => self.share(&folder, true).into(),
            Request::Unshare { folder } => self.share(&folder, false).into(),
            Request::Log { limit, text } => {
                let filter = Filter { text: text.unwrap_or_default(), ..Filter::default() };
                self.blocking(move |daemon| {
                    Ok(Log { activity: daemon.journal.activity(&filter, limit)? })
                })
                .await
                .into()
            }
            Request::Pause => self.pause(true).await,
            Request::Resume => self.pause(false).await,
            Request::ConnectAll => {
                self.set_links(true);
                Reply::of(())
            }
            Request::Configure(preferences) => self.configure(preferences).into(),
            Request::Relaunch { shell_approval, exit_with_parent } => {
                shell_approval
                    .into_iter()
                    .for_each(|lasting| self.set_launch_flag(lasting));
                self.tie_to_parent(exit_with_parent);
                self.settle_covered_prompts();
                self.note_change();
                Reply::of(())
            }
            Request::Update { now: true } => {
                self.call_as_owner("apply_update", Fields::new()).await
            }
            Request::Update { now: false } => {
                self.offer_update(false);
                Reply::of(())
            }
            Request::EndGrant(view) => self.end_grant(&view).into(),
            Request::Search { filter, after } => {
                let search = move |daemon: &Arc<Self>| {
                    let (rows, newest) = daemon.journal.search(&filter, after, usize::MAX)?;
                    Ok(Found {
                        first: daemon.journal.logged(&rows[..rows.len().min(20)])?,
                        rows,
                        newest,
                    })
                };
                self.blocking(search).await.into()
            }
            Request::Rows(rows) => self
                .blocking(move |daemon| Ok(Rows { rows: daemon.journal.logged(&rows)? }))
                .await
                .into(),
            Request::Bridges { verb, args } => {
                self.call_as_owner(serde_json::json!(verb).as_str().unwrap_or_default(), args)
                    .await
            }
            Request::RestartBridge { name } => self.restart_bridge(&name).await.into(),
            Request::Undo { row } => {
                self.call_as_owner("file_undo", Fields::from_iter([("id".into(), row.into())]))
                    .await
            }
        }
    }

    /// Oldest first.
    pub fn prompt_views(&self) -> Vec<PromptView> {
        self.gate
            .prompts
            .pending()
            .iter()
            .map(|prompt| view(prompt))
            .collect()
    }

    /// Downloads and the shared folders.
    pub(crate) fn open_folders(&self) -> Vec<String> {
        let shared = self
            .config
            .last_good()
            .shared_folders
            .iter()
            .filter_map(|folder| expand(folder).ok())
            .collect();
        [vec![files::downloads()], shared]
            .concat()
            .iter()
            .map(|folder| folder.display().to_string())
            .collect()
    }

    pub(crate) fn grant_view(&self, grant: &Grant) -> GrantView {
        let config = self.config.last_good();
        let mut origins = config.servers.iter().filter_map(|server| server.origin().ok());
        let relay = origins.find(|origin| grant.holder == Holder::One(origin.principal));
        GrantView {
            to: relay.map_or_else(|| grant.holder.to_string(), |relay| relay.name),
            scope: grant.scope.to_string(),
            expires_at: grant.expires.map(timestamp),
        }
    }

    async fn pause(&self, paused: bool) -> Reply {
        self.set_paused(paused).await;
        Reply::of(())
    }

    async fn call_as_owner(self: &Arc<Self>, verb: &str, args: Fields) -> Reply {
        let mut call = Call::new(verb, args);
        call.caller.ai_thread = Some("You".into());
        match call::submit(self, Origin::owner(), call, call::Arrival::Plain) {
            Ok((live, _)) => live.reply().await,
            Err(error) => error.into(),
        }
    }

    async fn restart_bridge(self: &Arc<Self>, name: &str) -> Result<()> {
        let bridge = self.bridges.named(name)?;
        bridge.kill().await;
        bridge.running(self).await.map(drop)
    }

    fn configure(&self, preferences: Preferences) -> Result<()> {
        if preferences.shell_auto_approve_permanent
            != self.config.last_good().preferences.shell_auto_approve_permanent
        {
            self.forget_launch_flag();
        }
        self.config.edit(|config| {
            config.preferences = preferences;
            Ok(())
        })
    }

    fn end_grant(&self, view: &GrantView) -> Result<Revoked> {
        let is_it = |grant: &Grant| {
            self.grant_view(grant).to == view.to && grant.scope.to_string() == view.scope
        };
        let ended: Vec<_> = self.grants().into_iter().filter(is_it).collect();
        let revoked = self.revoke(is_it)?;
        let covered_tunnels = |grant: &&Grant| grant.scope.covers(&Need::Class(Class::Private));
        self.tunnels().close(|tunnel| {
            ended
                .iter()
                .filter(covered_tunnels)
                .any(|grant| grant.holder.includes(tunnel.principal))
        });
        Ok(Revoked { revoked })
    }

    pub(crate) fn overview(&self) -> Overview {
        Overview {
            name: self.name(),
            paused: self.gate.is_paused(),
            managed_by: self.embedding().map(|_| crate::embedded::PARENT.into()),
            servers: self.server_views(),
            grants: self.grants().iter().map(|grant| self.grant_view(grant)).collect(),
            open_folders: self.open_folders(),
            tunnels: self.tunnels().descriptions(),
            pending: self.gate.prompts.pending().len(),
        }
    }

    fn pending(&self, id: &str) -> Result<Arc<Prompt>> {
        let prompt = self
            .gate
            .prompts
            .pending()
            .into_iter()
            .find(|prompt| prompt.id.eq_ignore_ascii_case(id));
        prompt.ok_or_else(|| {
            Error::new(
                Code::NOT_FOUND,
                format!("No prompt {id:?} is waiting; it may have expired."),
            )
            .hint("`adom-bridge approvals` lists those that are.")
        })
    }

    fn approve(&self, id: &str, lasting: Option<Lasting>) -> Result<()> {
        let prompt = self.pending(id)?;
        let asked_for = match prompt.question.subject {
            Subject::Grant(lasting) => Some(lasting),
            Subject::Call(_) => None,
        };
        if let Some(lasting) = lasting.or(asked_for) {
            let scopes: Vec<_> = prompt.question.needs.iter().filter_map(Need::lasting).collect();
            self.grant(Holder::One(prompt.question.origin.principal), &scopes, lasting)?;
        }
        self.gate
            .prompts
            .approve(|each| each.id == prompt.id, &Stage::Approved);
        Ok(())
    }

    fn deny(&self, id: &str) -> Result<()> {
        let prompt = self.pending(id)?;
        self.gate.prompts.withdraw(|each| each.id == prompt.id, &denied());
        Ok(())
    }

    async fn connect(self: &Arc<Self>, mut server: Server, grant: &[Scope]) -> Result<Connected> {
        server.check()?;
        // Containers often share a host name, and pairing one must not unpair another.
        if self
            .config
            .current()?
            .server(&server.name)
            .is_some_and(|old| old.id() != server.id() && old.url != server.url)
        {
            server.name = format!(
                "{}-{}",
                server.name.chars().take(50).collect::<String>(),
                &server.id()[..4]
            );
        }
        // The grant is in place before the first call can come.
        let holder = Holder::One(server.origin()?.principal);
        if !grant.is_empty() {
            self.config.edit(|config| {
                Ok(config.put_server(Server { auto_connect: false, ..server.clone() }))
            })?;
            self.grant(holder, grant, Lasting::Always)?;
        }
        Ok(Connected { server: self.add_server(server).await?.0 })
    }

    async fn disconnect(self: &Arc<Self>, name: String) -> Result<()> {
        self.remove_server(name.clone())
            .await?
            .map(drop)
            .ok_or_else(|| no_such_relay(&name))
    }

    fn principal(&self, name: &str) -> Result<Principal> {
        if name.eq_ignore_ascii_case("local") {
            return Ok(Principal::Local);
        } else if name.eq_ignore_ascii_case("bridges") {
            return Ok(Principal::Bridges);
        }
        let config = self.config.current()?;
        Ok(config
            .server(name)
            .ok_or_else(|| no_such_relay(name))?
            .origin()?
            .principal)
    }

    fn grant_by_name(
        &self,
        scopes: &[Scope],
        to: Option<&str>,
        lasting: Lasting,
    ) -> Result<Granted> {
        let config = self.config.current()?;
        let to = match (to, &config.servers[..]) {
            (Some(name), _) => name,
            (None, [only]) => &only.name,
            (None, servers) => {
                let names: Vec<_> = servers
                    .iter()
                    .map(|server| server.name.as_str())
                    .chain(["local"])
                    .collect();
                return Err(Error::invalid(format!(
                    "Say who gets it with --to: {}.",
                    names.join(", ")
                )));
            }
        };
        self.grant(Holder::One(self.principal(to)?), scopes, lasting)?;
        Ok(Granted { to: to.to_owned() })
    }

    fn revoke_by_name(&self, scopes: &[Scope], from: Option<&str>) -> Result<Revoked> {
        let from = from.map(|name| self.principal(name)).transpose()?;
        // A blanket grant would go on allowing what was just revoked, so it goes too.
        let is_named = |scope: &Scope| {
            scopes.is_empty()
                || scopes.contains(&Scope::Everything)
                || scopes.contains(scope)
                || *scope == Scope::Everything
                || matches!(scope, Scope::Path(_)) && scopes.contains(&Scope::Class(Class::Private))
        };
        let revoked = self.revoke(|grant| {
            from.is_none_or(|from| grant.holder.includes(from)) && is_named(&grant.scope)
        })?;
        let is_theirs = |principal| from.is_none_or(|from| from == principal);
        self.gate.prompts.withdraw(
            |prompt| !prompt.is_pending() && is_theirs(prompt.question.origin.principal),
            &denied(),
        );
        if is_named(&Scope::Class(Class::Private)) {
            self.tunnels().close(|tunnel| is_theirs(tunnel.principal));
        }
        Ok(Revoked { revoked })
    }

    fn share(self: &Arc<Self>, folder: &std::path::Path, is_shared: bool) -> Result<()> {
        let folder = resolve(folder)?;
        let text = folder.to_str().filter(|_| !is_shared || folder.is_dir());
        let text =
            text.ok_or_else(|| Error::invalid(format!("{} is not a folder.", folder.display())))?;
        self.config.edit(|config| {
            let is_same = |old: &mut String| {
                expand(old)
                    .and_then(|old| resolve(&old))
                    .is_ok_and(|old| old == folder)
            };
            let was_shared = config.shared_folders.extract_if(.., is_same).count() > 0;
            config.shared_folders.extend(is_shared.then(|| text.to_owned()));
            if is_shared || was_shared {
                Ok(())
            } else {
                Err(Error::new(Code::NOT_FOUND, format!("{text} is not a shared folder.")))
            }
        })?;
        self.follow_config();
        Ok(())
    }
}

pub(crate) fn view(prompt: &Prompt) -> PromptView {
    let question = &prompt.question;
    let mut lasting_allows: Vec<_> = question
        .needs
        .iter()
        .filter_map(Need::lasting)
        .map(|scope| scope.meaning())
        .collect();
    lasting_allows.dedup();
    PromptView {
        id: prompt.id.clone(),
        verb: question.verb.clone(),
        caller: question.caller.to_string(),
        relay: question.origin.name.clone(),
        reason: question.reason.clone(),
        detail: question.detail.clone(),
        needs: question.needs.iter().map(Need::to_string).collect(),
        lasting_allows,
        grant_for: if let Subject::Grant(lasting) = question.subject {
            Some(lasting)
        } else {
            None
        },
        irreversible: question
            .needs
            .iter()
            .any(|need| matches!(need, Need::Irreversible(_))),
        expires_at: timestamp(prompt.expires),
    }
}

fn no_such_relay(name: &str) -> Error {
    Error::new(Code::NOT_FOUND, format!("No relay is named {name:?}."))
        .hint("`adom-bridge status` lists them.")
}
