//! The pairing codes that the relay has given out, and which of them still admit a desktop.
//!
//! A code is known here by its *secret*, which is the part that a new desktop shows to the relay.

use adom_protocol::{PublicKey, secret};
use jiff::{SignedDuration, Timestamp};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

const LIFETIME: SignedDuration = SignedDuration::from_hours(1);
/// Used and expired codes are remembered, so that a refusal can say what happened to them. Beyond
/// this many codes, the oldest of those is forgotten.
const MAX_CODES: usize = 1000;

/// How many desktops a code admits, and for how long. Revoking any desktop ends every code.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum CodeKind {
    /// It admits one desktop, within an hour.
    Once,
    /// It admits one desktop, at any time. It is for a code that no person or chat ever sees.
    OnceWithoutExpiry,
    /// It admits any number of desktops, at any time.
    Reusable,
}

/// Why a code does not admit a desktop.
#[derive(Debug, PartialEq, Eq)]
pub enum Rejection {
    /// The relay never gave it out, or has revoked or forgotten it.
    Unknown,
    /// Another desktop has paired with it.
    Used,
    /// Its hour has passed.
    Expired,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct IssuedCode {
    #[serde(with = "hex")]
    secret: [u8; 16],
    kind: CodeKind,
    issued_at: Timestamp,
    /// The desktop that has used up the code.
    used_by: Option<PublicKey>,
}

impl IssuedCode {
    fn has_expired(&self, now: Timestamp) -> bool {
        // A clock that has been set back does not lengthen a code's life.
        let age = now.duration_since(self.issued_at).abs();
        self.kind == CodeKind::Once && age >= LIFETIME
    }

    fn is_spent(&self, now: Timestamp) -> bool {
        self.used_by.is_some() || self.has_expired(now)
    }
}

/// The codes that the relay remembers, oldest first.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Codes {
    codes: Vec<IssuedCode>,
}

impl Codes {
    /// Returns the secret of a new code. There is only one reusable code, which is given again.
    pub fn issue(&mut self, kind: CodeKind, now: Timestamp) -> [u8; 16] {
        if kind == CodeKind::Reusable
            && let Some(reusable) = self.codes.iter().find(|code| code.kind == kind)
        {
            return reusable.secret;
        }
        if self.codes.len() >= MAX_CODES {
            self.forget_one(now);
        }
        let secret = secret::random();
        self.codes
            .push(IssuedCode { secret, kind, issued_at: now, used_by: None });
        secret
    }

    /// Forgets the oldest spent code, or failing that the oldest one that is not reusable.
    fn forget_one(&mut self, now: Timestamp) {
        let spent = self.codes.iter().position(|code| code.is_spent(now));
        let single_use = self.codes.iter().position(|code| code.kind != CodeKind::Reusable);
        if let Some(index) = spent.or(single_use) {
            self.codes.remove(index);
        }
    }

    /// Uses a code for the desktop with this key. That same desktop may show it again, in case its
    /// pairing was never stored.
    pub fn redeem(
        &mut self,
        given: &[u8],
        key: PublicKey,
        now: Timestamp,
    ) -> Result<(), Rejection> {
        let found = self.codes.iter_mut().find(|code| secret::matches(given, code.secret));
        let code = found.ok_or(Rejection::Unknown)?;
        match code.used_by {
            Some(user) if user == key => return Ok(()),
            Some(_) => return Err(Rejection::Used),
            None => {}
        }
        if code.has_expired(now) {
            return Err(Rejection::Expired);
        }
        if code.kind != CodeKind::Reusable {
            code.used_by = Some(key);
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::key;

    fn minute(number: i64) -> Timestamp {
        Timestamp::UNIX_EPOCH + SignedDuration::from_mins(number)
    }

    #[test]
    fn a_code_admits_one_desktop_which_may_show_it_again() {
        let mut codes = Codes::default();
        let secret = codes.issue(CodeKind::Once, minute(0));

        assert_eq!(codes.redeem(&secret, key(1), minute(59)), Ok(()));

        assert_eq!(codes.redeem(&secret, key(2), minute(59)), Err(Rejection::Used));
        assert_eq!(codes.redeem(&secret, key(1), minute(61)), Ok(()));
    }

    #[test]
    fn only_the_ordinary_kind_of_code_expires() {
        let mut codes = Codes::default();
        let ordinary = codes.issue(CodeKind::Once, minute(0));
        let lasting = codes.issue(CodeKind::OnceWithoutExpiry, minute(0));
        let reusable = codes.issue(CodeKind::Reusable, minute(0));

        assert_eq!(codes.redeem(&ordinary, key(1), minute(60)), Err(Rejection::Expired));
        assert_eq!(codes.redeem(&lasting, key(1), minute(9000)), Ok(()));
        assert_eq!(codes.redeem(&lasting, key(2), minute(9000)), Err(Rejection::Used));
        assert_eq!(codes.redeem(&reusable, key(2), minute(9000)), Ok(()));
        assert_eq!(codes.redeem(&reusable, key(3), minute(9000)), Ok(()));
    }

    #[test]
    fn a_full_list_forgets_spent_codes_first_and_never_the_reusable_one() {
        let mut codes = Codes::default();
        let reusable = codes.issue(CodeKind::Reusable, minute(0));
        let waiting = codes.issue(CodeKind::OnceWithoutExpiry, minute(0));

        for hour in 0..2 * MAX_CODES as i64 {
            codes.issue(CodeKind::Once, minute(60 * hour));
        }

        assert_eq!(codes.codes.len(), MAX_CODES);
        assert_eq!(codes.issue(CodeKind::Reusable, minute(0)), reusable);
        assert_eq!(codes.redeem(&waiting, key(1), minute(0)), Ok(()));
    }
}
