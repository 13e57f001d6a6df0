//! Signing the owner in to Autodesk through their browser, by OAuth with PKCE.
//!
//! The *callback* is the loopback address that Autodesk sends the browser back to, with a code.
//! Only the holder of the random *code verifier* can exchange that code for tokens. The random
//! *state* comes back with the code, and shows which sign-in the code belongs to.

use std::io;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use adom_bridge_sdk::text::clipped;
use adom_bridge_sdk::{Code, Cx, Error, Progress, Result};
use adom_log::LogError;
use adom_protocol::secret;
use axum::Router;
use axum::extract::{Query, State};
use axum::http::StatusCode;
use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tokio::net::TcpListener;
use tokio::sync::mpsc;
use tokio::task::JoinSet;

use super::service::Service;
use super::tokens;

const CALLBACK_PATH: &str = "/aps/callback";
const SCOPES: &str = "data:read data:search data:create data:write";
const MAX_CAUSE_LENGTH: usize = 200;

/// The state of the owner's access to Autodesk's cloud.
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct SignInStatus {
    /// Whether the owner has set aps_client_id.
    configured: bool,
    /// Whether the owner is signed in.
    signed_in: bool,
}

/// The query with which Autodesk sends the browser back to us.
#[derive(Default, Deserialize)]
struct CallbackQuery {
    state: Option<String>,
    code: Option<String>,
    error: Option<String>,
    error_description: Option<String>,
}

#[derive(Clone)]
struct PendingSignIn {
    /// The random value that a callback must carry to belong to this sign-in.
    state: String,
    answers: mpsc::Sender<CallbackQuery>,
}

/// Reads from the disk whether the owner is signed in, without asking Autodesk.
pub async fn status(cx: &Cx) -> Result<SignInStatus> {
    let Some(service) = Service::configured(cx).await? else {
        return Ok(SignInStatus { configured: false, signed_in: false });
    };
    let signed_in = cx.blocking(move |_| tokens::is_signed_in(&service)).await?;
    Ok(SignInStatus { configured: true, signed_in })
}

/// Opens Autodesk's sign-in page, waits for the owner to finish, and stores the tokens.
pub async fn run(cx: &Cx) -> Result<SignInStatus> {
    let service = Service::require(cx).await?;
    let state = secret::random_hex::<16>();
    let code_verifier = secret::random_hex::<32>();
    let redirect_uri = format!("http://localhost:{}{CALLBACK_PATH}", service.callback_port);

    let (sender, mut answers) = mpsc::channel(1);
    let pending = PendingSignIn { state: state.clone(), answers: sender };
    let _servers = serve_callback(service.callback_port, pending).await?;

    open_sign_in_page(&service, &redirect_uri, &state, &code_verifier)?;
    cx.progress(Progress::message("Waiting for the owner to sign in to Autodesk."))
        .await;
    let code = answers.recv().await.unwrap_or_default().into_code()?;

    cx.blocking(move |_| tokens::redeem_code(&service, &code, &code_verifier, &redirect_uri))
        .await?;
    tracing::info!("the owner signed in to Autodesk");
    Ok(SignInStatus { configured: true, signed_in: true })
}

/// Listens for the browser's return, until the returned tasks are dropped.
async fn serve_callback(port: u16, pending: PendingSignIn) -> Result<JoinSet<io::Result<()>>> {
    let router = Router::new()
        .route(CALLBACK_PATH, axum::routing::get(callback))
        .with_state(pending);
    let mut servers = JoinSet::new();

    // A browser may take localhost to mean either address.
    for address in [IpAddr::V4(Ipv4Addr::LOCALHOST), IpAddr::V6(Ipv6Addr::LOCALHOST)] {
        match TcpListener::bind((address, port)).await {
            Ok(listener) => {
                servers.spawn(axum::serve(listener, router.clone()).into_future());
            }
            // A computer may lack IPv6. But if another program has the port, it could get the code.
            Err(error) if address.is_ipv6() && error.kind() != io::ErrorKind::AddrInUse => {
                tracing::debug!(%error, "the sign-in's callback has no IPv6");
            }
            Err(cause) => {
                let message =
                    format!("Autodesk answers to port {port}, which cannot be used: {cause}.");
                return Err(Error::new(Code::BUSY, message)
                    .hint("Another sign-in may be waiting for the owner."));
            }
        }
    }
    Ok(servers)
}

async fn callback(
    State(pending): State<PendingSignIn>,
    Query(query): Query<CallbackQuery>,
) -> (StatusCode, &'static str) {
    // Any web page can send the browser here, so an answer counts only if it carries this sign-in's
    // `state`.
    let is_ours = query
        .state
        .as_ref()
        .is_some_and(|state| secret::matches(state, &pending.state));
    if !is_ours {
        let text = "This is not the sign-in that Adom Bridge is waiting for.";
        return (StatusCode::BAD_REQUEST, text);
    }
    pending
        .answers
        .try_send(query)
        .or_debug("the sign-in has its answer already");
    (StatusCode::OK, "Adom Bridge has Autodesk's answer. You can close this tab.")
}

fn open_sign_in_page(
    service: &Service,
    redirect_uri: &str,
    state: &str,
    code_verifier: &str,
) -> Result<()> {
    let digest = ring::digest::digest(&ring::digest::SHA256, code_verifier.as_bytes());
    let mut page = service.url("authentication/v2", &["authorize"]);
    page.query_pairs_mut().extend_pairs([
        ("response_type", "code"),
        ("client_id", &service.client_id),
        ("redirect_uri", redirect_uri),
        ("scope", SCOPES),
        ("state", state),
        ("code_challenge", &URL_SAFE_NO_PAD.encode(digest)),
        ("code_challenge_method", "S256"),
    ]);
    open::that_detached(page.as_str()).map_err(|cause| {
        Error::new(Code::NO_BROWSER, format!("The owner's browser did not open: {cause}."))
    })
}

impl CallbackQuery {
    /// Returns the authorization code, or the error for a sign-in that was refused.
    fn into_code(self) -> Result<String> {
        if let Some(code) = self.code {
            return Ok(code);
        }
        let cause = self.error_description.or(self.error);
        let cause = clipped(cause.as_deref().unwrap_or("no cause was given"), MAX_CAUSE_LENGTH);
        Err(Error::new(Code::DENIED, format!("The sign-in was refused: {cause}")))
    }
}
