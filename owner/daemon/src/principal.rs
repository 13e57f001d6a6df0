//! Who a call is proved to come from.

use std::fmt;

use adom_owner_api::Server;
use adom_protocol::{PublicKey, Result};

/// The proven source of a call.
///
/// Grants and history belong to a principal, and never to the name that a caller gives itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Principal {
    /// A holder of the owner's token.
    Owner,
    /// A program of the same operating-system user, on the direct API.
    Local,
    /// Any bridge that is acting on its own behalf, and not for an agent's call.
    Bridges,
    /// Every agent behind the relay with this key.
    Relay(PublicKey),
}

impl Principal {
    /// Says whether this principal may see and stop something that belongs to `other`.
    pub fn owns(self, other: Self) -> bool {
        self == other || self == Self::Owner
    }

    /// Returns the one principal whose records this one may see, or `None` if it may see all.
    pub(crate) fn visible_records(self) -> Option<Self> {
        if self == Self::Owner { None } else { Some(self) }
    }
}

/// Writes the key under which the journal knows the principal.
impl fmt::Display for Principal {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Owner => formatter.write_str("owner"),
            Self::Local => formatter.write_str("local"),
            Self::Bridges => formatter.write_str("bridges"),
            Self::Relay(key) => key.fmt(formatter),
        }
    }
}

/// A principal, with the name that the owner knows it by.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Origin {
    /// The proven source.
    pub principal: Principal,
    /// A relay's name in the config, or `owner`, `local` or `bridges`.
    pub name: String,
}

impl Origin {
    /// Returns the origin of the owner's own calls.
    pub fn owner() -> Self {
        Self { principal: Principal::Owner, name: "owner".into() }
    }

    /// Returns the origin of calls from the owner's other programs.
    pub fn local() -> Self {
        Self { principal: Principal::Local, name: "local".into() }
    }

    /// Returns the origin of the calls that bridges make on their own behalf.
    pub fn bridges() -> Self {
        Self { principal: Principal::Bridges, name: "bridges".into() }
    }

    /// Returns the origin of the calls that come through a relay. It fails if the token is bad.
    pub fn of_relay(server: &Server) -> Result<Self> {
        let key = server.token()?.relay;
        Ok(Self { principal: Principal::Relay(key), name: server.name.clone() })
    }
}
