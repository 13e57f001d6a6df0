use std::fmt;

use adom_protocol::PublicKey;

/// Who a call is proved to come from. Grants and history belong to this, never to a caller's name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Principal {
    /// A holder of the owner's token.
    Owner,
    /// A program of the same OS user, on the direct API.
    Local,
    /// Any bridge, acting on its own behalf.
    Bridges,
    Relay(PublicKey),
}

impl Principal {
    /// Whether something of `other`'s is this one's to see or stop.
    pub fn owns(self, other: Self) -> bool {
        self == other || self == Self::Owner
    }
}

/// Its key in the journal.
impl fmt::Display for Principal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Owner => f.write_str("owner"),
            Self::Local => f.write_str("local"),
            Self::Bridges => f.write_str("bridges"),
            Self::Relay(key) => key.fmt(f),
        }
    }
}

/// A principal, with the name that the owner knows it by.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Origin {
    pub principal: Principal,
    pub name: String,
}

impl Origin {
    pub fn owner() -> Self {
        Self { principal: Principal::Owner, name: "owner".into() }
    }

    pub fn local() -> Self {
        Self { principal: Principal::Local, name: "local".into() }
    }
}
