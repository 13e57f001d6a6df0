//! Getting and renewing the owner's OAuth tokens. All of it blocks.
//!
//! A refresh token works only once. So it is spent under a lock that other processes honour too,
//! and its successor is on the disk before anything else is done.

use adom_bridge_sdk::{Code, Error, Result};
use serde::Deserialize;

use super::errors;
use super::service::Service;
use super::token_file::{TokenFile, Tokens};

/// An access token with less than this left to live is renewed before it is used.
const RENEWAL_MARGIN_SECONDS: i64 = 120;
const REFRESH_TOKEN_LIFE_SECONDS: i64 = 15 * 86_400;
/// The field that marks the error for a code or refresh token that Autodesk does not accept.
const GRANT_REFUSED_FIELD: &str = "grantRefused";

#[derive(Deserialize)]
struct TokenResponse {
    access_token: String,
    refresh_token: String,
    expires_in: i64,
}

/// Says whether there are tokens that should still work. It does not ask Autodesk.
pub fn is_signed_in(service: &Service) -> Result<bool> {
    let mut file = TokenFile::lock()?;
    Ok(load(&mut file, service)?.is_some())
}

/// Returns an access token, renewed if it is about to expire or is the `rejected` one.
pub fn access_token(service: &Service, rejected: Option<&str>) -> Result<String> {
    let mut file = TokenFile::lock()?;
    let tokens = load(&mut file, service)?.ok_or_else(signed_out_error)?;
    let is_fresh = now() + RENEWAL_MARGIN_SECONDS < tokens.expires_at;
    let was_rejected = rejected == Some(tokens.access_token.as_str());
    if is_fresh && !was_rejected {
        return Ok(tokens.access_token);
    }

    // Saving the same tokens again tests the disk. If the disk is full, this fails while the
    // refresh token is still unspent.
    file.save(&tokens)?;
    let grant = [("grant_type", "refresh_token"), ("refresh_token", &tokens.refresh_token)];
    match request_tokens(&file, service, &grant) {
        Err(error) if error.fields.contains_key(GRANT_REFUSED_FIELD) => {
            tracing::warn!("Autodesk refused the refresh token, so the owner is signed out");
            file.remove()?;
            Err(signed_out_error())
        }
        outcome => outcome,
    }
}

/// Exchanges the code from a sign-in for tokens, and stores them.
pub fn redeem_code(
    service: &Service,
    code: &str,
    code_verifier: &str,
    redirect_uri: &str,
) -> Result<()> {
    let mut file = TokenFile::lock()?;
    file.prepare_for_sign_in()?;
    let grant = [
        ("grant_type", "authorization_code"),
        ("code", code),
        ("code_verifier", code_verifier),
        ("redirect_uri", redirect_uri),
    ];
    request_tokens(&file, service, &grant)?;
    Ok(())
}

/// Posts an OAuth grant, which is a sign-in's code or a refresh token. Stores the tokens that
/// Autodesk gives for it, and returns the access token.
fn request_tokens(file: &TokenFile, service: &Service, grant: &[(&str, &str)]) -> Result<String> {
    let mut form = grant.to_vec();
    form.push(("client_id", &service.client_id));
    let url = service.url("authentication/v2", &["token"]);
    let sent = service.http.post(url.as_str()).send_form(form);
    let mut response = sent.map_err(|cause| errors::unreachable(&cause))?;
    let body = response
        .body_mut()
        .read_to_vec()
        .map_err(|cause| errors::unreachable(&cause))?;

    if !response.status().is_success() {
        let mut error = errors::refusal(response.status(), &body);
        if String::from_utf8_lossy(&body).contains("invalid_grant") {
            error = error.with(GRANT_REFUSED_FIELD, true);
        }
        return Err(error);
    }

    let granted: TokenResponse = errors::parse(&body)?;
    let tokens = Tokens {
        client_id: service.client_id.clone(),
        access_token: granted.access_token,
        refresh_token: granted.refresh_token,
        issued_at: now(),
        expires_at: now().saturating_add(granted.expires_in),
    };
    file.save(&tokens)?;
    Ok(tokens.access_token)
}

/// Reads the stored tokens, unless they are for another client id or have lapsed.
fn load(file: &mut TokenFile, service: &Service) -> Result<Option<Tokens>> {
    let stored = file.load()?;
    Ok(stored.filter(|tokens| {
        let lapses_at = tokens.issued_at.saturating_add(REFRESH_TOKEN_LIFE_SECONDS);
        tokens.client_id == service.client_id && now() < lapses_at
    }))
}

fn now() -> i64 {
    jiff::Timestamp::now().as_second()
}

fn signed_out_error() -> Error {
    let message = "The owner is not signed in to Autodesk, or the sign-in has lapsed.";
    Error::new(Code::APS_NOT_SIGNED_IN, message).hint("aps_auth opens their browser for it.")
}
