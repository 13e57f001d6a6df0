//! Signing in through the owner's browser, with PKCE.

use std::collections::HashMap;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use adom_bridge_sdk::text::clipped;
use adom_bridge_sdk::{Code, Error, Result};
use adom_protocol::secret;
use axum::extract::Query;
use axum::http::StatusCode;
use base64::Engine;
use tokio::net::TcpListener;
use tokio::sync::mpsc;
use tokio::task::JoinSet;

use super::Aps;

const PATH: &str = "/aps/callback";
const SCOPES: &str = "data:read data:search data:create data:write";

impl Aps {
    pub async fn sign_in(self) -> Result<()> {
        let (state, verifier, port) =
            (secret::random_hex::<16>(), secret::random_hex::<32>(), self.callback_port);
        let (answered, mut answers) = mpsc::channel(1);
        let expected = state.clone();
        // Any page can send the browser here, so an answer counts only with this sign-in's state.
        let callback = async move |Query(answer): Query<HashMap<String, String>>| {
            if !answer
                .get("state")
                .is_some_and(|state| secret::matches(state, &expected))
            {
                return (
                    StatusCode::BAD_REQUEST,
                    "This is not the sign-in that Adom Bridge is waiting for.",
                );
            }
            let _ = answered.try_send(answer);
            (StatusCode::OK, "Adom Bridge has Autodesk's answer. You can close this tab.")
        };
        let (router, mut serving) =
            (axum::Router::new().route(PATH, axum::routing::get(callback)), JoinSet::new());
        // A browser may take localhost for either.
        for address in [IpAddr::from(Ipv4Addr::LOCALHOST), Ipv6Addr::LOCALHOST.into()] {
            match TcpListener::bind((address, port)).await {
                Ok(listener) => {
                    drop(serving.spawn(axum::serve(listener, router.clone()).into_future()))
                }
                Err(cause)
                    if address.is_ipv6() && cause.kind() != std::io::ErrorKind::AddrInUse => {}
                Err(cause) => {
                    let message =
                        format!("Autodesk answers to port {port}, which cannot be used: {cause}.");
                    return Err(Error::new(Code::BUSY, message)
                        .hint("Another sign-in may be waiting for the owner."));
                }
            }
        }

        let (redirect, mut page) = (
            format!("http://localhost:{port}{PATH}"),
            self.url("authentication/v2/authorize", &[]),
        );
        let challenge = base64::engine::general_purpose::URL_SAFE_NO_PAD
            .encode(ring::digest::digest(&ring::digest::SHA256, verifier.as_bytes()));
        page.query_pairs_mut().extend_pairs([
            ("response_type", "code"),
            ("client_id", &self.client_id),
            ("redirect_uri", &redirect),
            ("scope", SCOPES),
            ("state", &state),
            ("code_challenge", &challenge),
            ("code_challenge_method", "S256"),
        ]);
        open::that_detached(page.as_str()).map_err(|cause| {
            Error::new(Code::NO_BROWSER, format!("The owner's browser did not open: {cause}."))
        })?;
        self.cx
            .progress(
                serde_json::json!({ "message": "Waiting for the owner to sign in to Autodesk." }),
            )
            .await;

        let mut answer = answers.recv().await.unwrap_or_default();
        let code = answer.remove("code").ok_or_else(|| {
            let why = answer
                .get("error_description")
                .or(answer.get("error"))
                .map_or("no cause was given", String::as_str);
            Error::new(Code::DENIED, format!("The sign-in was refused: {}", clipped(why, 200)))
        })?;
        self.cx
            .clone()
            .blocking(move |_| self.redeem(&code, &verifier, &redirect))
            .await
    }
}
