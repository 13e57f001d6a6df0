//! The owner's tokens. A refresh token works once, so it is spent under a lock that other processes honour too, and
//! its successor is on the disk before anything else is done.

use std::path::PathBuf;

use adom_bridge_sdk::{Code, Error, Result};
use adom_os::{Home, Lock, store};
use serde::{Deserialize, Serialize};

use super::{Aps, refusal, unreached};

pub const SIGNED_OUT: Code = Code::APS_NOT_SIGNED_IN;
/// An access token with less than this to live is renewed first.
const MARGIN_SECONDS: i64 = 120;
const REFRESH_LIFE_SECONDS: i64 = 15 * 86_400;

#[derive(Serialize, Deserialize)]
struct Tokens {
    client_id: String,
    access_token: String,
    refresh_token: String,
    /// Unix seconds.
    issued_at: i64,
    expires_at: i64,
}

#[derive(Deserialize)]
struct Granted {
    access_token: String,
    refresh_token: String,
    expires_in: i64,
}

fn file() -> Result<PathBuf> {
    Ok(Home::locate()?.join("aps_tokens.json"))
}

fn now() -> i64 {
    jiff::Timestamp::now().as_second()
}

fn signed_out() -> Error {
    Error::new(SIGNED_OUT, "The owner is not signed in to Autodesk, or the sign-in has lapsed.")
        .hint("aps_auth opens their browser for it.")
}

impl Aps {
    fn stored(&self) -> Result<Option<Tokens>> {
        let tokens: Option<Tokens> =
            store::load(&file()?).map_err(|cause| signed_out().with("cause", cause.to_string()))?;
        Ok(tokens.filter(|tokens| {
            tokens.client_id == self.client_id
                && now() < tokens.issued_at.saturating_add(REFRESH_LIFE_SECONDS)
        }))
    }

    pub fn is_signed_in(&self) -> bool {
        self.stored().is_ok_and(|tokens| tokens.is_some())
    }

    /// One other than `refused`.
    pub(super) fn access_token(&self, refused: Option<&str>) -> Result<String> {
        let _lock = Lock::take(&file()?.with_extension("lock"))?;
        let tokens = self.stored()?.ok_or_else(signed_out)?;
        if refused != Some(&tokens.access_token) && now() + MARGIN_SECONDS < tokens.expires_at {
            return Ok(tokens.access_token);
        }
        // On a full disk this fails while the token is still good.
        store::save(&file()?, &tokens)?;
        self.exchange(&[("grant_type", "refresh_token"), ("refresh_token", &tokens.refresh_token)])
            .or_else(|why| {
                if why.fields.get("grantRefused").is_none() {
                    return Err(why);
                }
                std::fs::remove_file(file()?)?;
                Err(signed_out())
            })
    }

    pub(super) fn redeem(&self, code: &str, verifier: &str, callback: &str) -> Result<()> {
        let _lock = Lock::take(&file()?.with_extension("lock"))?;
        self.exchange(&[
            ("grant_type", "authorization_code"),
            ("code", code),
            ("code_verifier", verifier),
            ("redirect_uri", callback),
        ])
        .map(drop)
    }

    /// Stores what it is granted, and gives the access token.
    fn exchange(&self, grant: &[(&str, &str)]) -> Result<String> {
        let form = grant.iter().copied().chain([("client_id", self.client_id.as_str())]);
        let sent = self
            .agent
            .post(self.url("authentication/v2/token", &[]).as_str())
            .send_form(form);
        let mut response = sent.map_err(|cause| unreached(&cause, false))?;
        let body = response
            .body_mut()
            .read_to_vec()
            .map_err(|cause| unreached(&cause, false))?;
        if !response.status().is_success() {
            let error = refusal(response.status().as_u16(), &body);
            return Err(if String::from_utf8_lossy(&body).contains("invalid_grant") {
                error.with("grantRefused", true)
            } else {
                error
            });
        }
        let Granted { access_token, refresh_token, expires_in } =
            super::Answer { location: None, body }.read()?;
        let tokens = Tokens {
            client_id: self.client_id.clone(),
            access_token,
            refresh_token,
            issued_at: now(),
            expires_at: now().saturating_add(expires_in),
        };
        store::save(&file()?, &tokens)?;
        Ok(tokens.access_token)
    }
}
