//! A grant, which lets its holder do something without asking.

use std::fmt;
use std::str::FromStr;
use std::time::SystemTime;

use adom_owner_api::Scope;
use adom_protocol::PublicKey;

use crate::principal::Principal;

/// A permission that the owner has given, for a time or for good.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Grant {
    /// Who may use it.
    pub holder: Holder,
    /// What it covers.
    pub scope: Scope,
    /// When it ends, or `None` if it lasts until it is revoked.
    pub expires: Option<SystemTime>,
}

impl Grant {
    /// Makes a blanket grant, which is one of everything to everyone.
    pub fn blanket(expires: Option<SystemTime>) -> Self {
        Self { holder: Holder::Everyone, scope: Scope::Everything, expires }
    }

    /// Says whether this is a grant of everything to everyone.
    pub fn is_blanket(&self) -> bool {
        self.holder == Holder::Everyone && self.scope == Scope::Everything
    }

    /// Says whether the grant has yet to expire at the time `now`.
    pub fn is_in_force(&self, now: SystemTime) -> bool {
        match self.expires {
            Some(expires) => now < expires,
            None => true,
        }
    }
}

/// Whom a grant was given to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Holder {
    /// Every source of calls, including relays that are paired later.
    Everyone,
    /// A single source of calls, such as one relay.
    One(Principal),
}

impl Holder {
    /// Says whether `principal` may use a grant with this holder.
    pub fn includes(self, principal: Principal) -> bool {
        self == Self::Everyone || self == Self::One(principal)
    }
}

impl fmt::Display for Holder {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Everyone => formatter.write_str("everyone"),
            Self::One(principal) => principal.fmt(formatter),
        }
    }
}

impl FromStr for Holder {
    type Err = hex::FromHexError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let principal = match text {
            "everyone" => return Ok(Self::Everyone),
            "local" => Principal::Local,
            "bridges" => Principal::Bridges,
            key => Principal::Relay(PublicKey::try_from(key.to_owned())?),
        };
        Ok(Self::One(principal))
    }
}
