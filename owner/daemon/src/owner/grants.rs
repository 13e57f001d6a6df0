//! The owner's requests to give and end grants. Everything here blocks on the journal.
//!
//! A [`Principal`] is a source of calls that can hold grants: a relay, `local` or `bridges`.

use adom_owner_api::{GrantDuration, GrantView, Granted, Revoked, Scope};
use adom_protocol::{Class, Error, Result};

use super::relays::no_such_relay_error;
use crate::config::{Config, ConfigFile};
use crate::confinement::check_grantable;
use crate::gate::{Prompt, denied_error};
use crate::parts::Parts;
use crate::permission::{Grant, Holder, Need};
use crate::principal::{Origin, Principal};
use crate::services::Services;

/// The scope that a tunnel is opened under. Ending a grant of it closes the holder's tunnels.
const TUNNEL_SCOPE: Scope = Scope::Class(Class::Private);

/// Gives grants to the principal with the name `to`, which by default is the only relay.
pub fn give(
    services: &Services,
    scopes: &[Scope],
    to: Option<String>,
    duration: GrantDuration,
) -> Result<Granted> {
    let config = services.config.current()?;
    let to = match to {
        Some(name) => name,
        None => name_of_only_relay(&config)?,
    };
    let principal = principal_named(&services.config, &to)?;
    for scope in scopes {
        if let Scope::Run(folder) = scope {
            check_grantable(services, folder)?;
        }
    }
    services.gate.grant(Holder::One(principal), scopes, duration)?;
    Ok(Granted { to })
}

/// Takes these scopes back from the principal named `from`, or from everyone if that is `None`.
///
/// It also withdraws that principal's approvals that no call has used yet. If it takes back the
/// scope that tunnels need, it closes the principal's tunnels.
pub fn revoke(parts: &Parts, scopes: &[Scope], from: Option<&str>) -> Result<Revoked> {
    let Services { config, gate, .. } = &*parts.services;
    let target = match from {
        Some(name) => Holder::One(principal_named(config, name)?),
        None => Holder::Everyone,
    };
    let is_held_by_target = |grant: &Grant| match target {
        Holder::One(principal) => grant.holder.includes(principal),
        Holder::Everyone => true,
    };
    gate.grants.count_revocation();
    let revoked = gate
        .grants
        .revoke(|grant| is_held_by_target(grant) && is_taken_back(&grant.scope, scopes))?;

    // A prompt stays open after the owner approves it, until its call uses the approval.
    let is_held_approval =
        |prompt: &Prompt| !prompt.is_pending() && target.includes(prompt.question.origin.principal);
    gate.prompts.withdraw(is_held_approval, &denied_error());
    if is_taken_back(&TUNNEL_SCOPE, scopes) {
        parts.tunnels.close(|tunnel| target.includes(tunnel.principal));
    }
    Ok(Revoked { revoked })
}

/// Ends the one grant that `view` describes, and closes the tunnels that it covered.
pub fn end(parts: &Parts, view: &GrantView) -> Result<Revoked> {
    let grants = &parts.services.gate.grants;
    let is_described = |grant: &Grant| {
        let other = grants.view(grant);
        other.to == view.to && other.scope == view.scope
    };
    let mut ended = grants.in_force();
    ended.retain(is_described);
    grants.count_revocation();
    let revoked = grants.revoke(is_described)?;

    for grant in ended {
        let allowed_tunnels = Need::Class(Class::Private).is_covered_by(&grant.scope);
        if allowed_tunnels {
            parts.tunnels.close(|tunnel| grant.holder.includes(tunnel.principal));
        }
    }
    Ok(Revoked { revoked })
}

/// Says whether revoking `requested` ends a grant of `granted`. An empty list ends every grant.
fn is_taken_back(granted: &Scope, requested: &[Scope]) -> bool {
    if requested.is_empty() || requested.contains(&Scope::Everything) {
        return true;
    }
    match granted {
        // A grant of everything would go on allowing what was just revoked, so it goes too.
        Scope::Everything => true,
        Scope::Class(_) => requested.contains(granted),
        // Revoking the `private` class also ends the grants of single files and folders.
        Scope::Path(_) => {
            requested.contains(granted) || requested.contains(&Scope::Class(Class::Private))
        }
        // A `run` grant holds the folder's files too, so it ends whenever a grant of those would.
        Scope::Run(folder) => {
            requested.contains(granted)
                || requested.contains(&Scope::Class(Class::Execute))
                || is_taken_back(&Scope::Path(folder.clone()), requested)
        }
        Scope::Use(_) => {
            requested.contains(granted) || requested.contains(&Scope::Class(Class::Input))
        }
    }
}

fn name_of_only_relay(config: &Config) -> Result<String> {
    if let [only] = &config.servers[..] {
        return Ok(only.name.clone());
    }
    let mut names: Vec<_> = config.servers.iter().map(|server| server.name.as_str()).collect();
    names.push("local");
    Err(Error::invalid(format!("Say who gets it with --to: {}.", names.join(", "))))
}

/// Finds the principal that the owner means by a relay's name, `local` or `bridges`.
fn principal_named(config: &ConfigFile, name: &str) -> Result<Principal> {
    if name.eq_ignore_ascii_case("local") {
        return Ok(Principal::Local);
    }
    if name.eq_ignore_ascii_case("bridges") {
        return Ok(Principal::Bridges);
    }
    let config = config.current()?;
    let server = config.server(name).ok_or_else(|| no_such_relay_error(name))?;
    Ok(Origin::of_relay(server)?.principal)
}
