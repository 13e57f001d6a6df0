//! The owner's requests to pair with a relay, and to forget one.
//!
//! The config calls a relay a *server*.

use std::sync::Arc;

use adom_owner_api::{Connected, GrantDuration, Scope, Server};
use adom_protocol::{Code, Error, Result};

use crate::config::{Config, check_server};
use crate::connections::Connections;
use crate::permission::Holder;
use crate::principal::Origin;
use crate::services::Services;
use crate::support::blocking::run_blocking;

/// A name that is made unique keeps at most this many of its own characters.
const KEPT_NAME_LENGTH: usize = 50;
/// A name that is made unique gains this many characters of the relay's id.
const ID_SUFFIX_LENGTH: usize = 4;

/// Pairs with a relay, and grants `scopes` to its agents permanently.
pub async fn connect(
    services: &Arc<Services>,
    connections: &Arc<Connections>,
    mut server: Server,
    scopes: Vec<Scope>,
) -> Result<Connected> {
    check_server(&server)?;
    let config = services.config.current()?;
    make_name_unique(&mut server, &config);

    if !scopes.is_empty() {
        let services = services.clone();
        let server = server.clone();
        run_blocking(move || grant_before_dialling(&services, server, &scopes)).await?;
    }
    let added = connections.add_server(server).await?;
    Ok(Connected { server: added.view })
}

/// Forgets the relay with this name, and its grants.
pub async fn disconnect(connections: &Arc<Connections>, name: &str) -> Result<()> {
    match connections.remove_server(name).await? {
        Some(_removed) => Ok(()),
        None => Err(no_such_relay_error(name)),
    }
}

/// Makes the error for a name that no paired relay has.
pub fn no_such_relay_error(name: &str) -> Error {
    Error::new(Code::NOT_FOUND, format!("No relay is named {name:?}."))
        .hint("`adom-bridge status` lists them.")
}

/// Renames a relay if a different one has its name.
///
/// Containers often share a host name, and pairing with one must not unpair another.
fn make_name_unique(server: &mut Server, config: &Config) {
    let Some(namesake) = config.server(&server.name) else { return };
    let id = server.id();
    // A namesake with the same key or the same address counts as this relay, and will be replaced.
    let is_same_relay = namesake.id() == id || namesake.url == server.url;
    if !is_same_relay {
        let kept_name: String = server.name.chars().take(KEPT_NAME_LENGTH).collect();
        server.name = format!("{kept_name}-{}", &id[..ID_SUFFIX_LENGTH]);
    }
}

/// Puts a relay's grants in place before its first call can come. It blocks.
fn grant_before_dialling(services: &Services, server: Server, scopes: &[Scope]) -> Result<()> {
    let holder = Holder::One(Origin::of_relay(&server)?.principal);
    // The relay is stored first, because a relay that is not in the config has its grants revoked.
    let not_dialled = Server { auto_connect: false, ..server };
    services.config.edit(|config| Ok(config.put_server(not_dialled)))?;
    services.gate.grant(holder, scopes, GrantDuration::Always)
}
