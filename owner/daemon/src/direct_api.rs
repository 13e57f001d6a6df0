//! The direct API: an HTTP server on loopback, for the owner's commands and local programs.
//!
//! Bridges send their callbacks here too. Loopback alone proves nothing, so each request must
//! either carry the owner's token or come from a process of the same user.

use std::io;
use std::net::{Ipv4Addr, SocketAddr};
use std::sync::Arc;

use adom_link::Tx;
use adom_link::api::{self, CallerTx, respond};
use adom_log::LogError;
use adom_protocol::bridge::{CALL_HEADER, TOKEN_HEADER};
use adom_protocol::conversation::{Route, Signal};
use adom_protocol::{
    Call, Code, DAEMON_SERVICE, DIRECT_PORTS, Error, Fields, Reply, Result, Transfer, VERSION,
    args, catalog, secret,
};
use anyhow::Context;
use axum::body::Body;
use axum::extract::{ConnectInfo, Request, State, WebSocketUpgrade};
use axum::http::HeaderMap;
use axum::middleware::{self, Next};
use axum::response::Response;
use axum::routing::{get, post};
use axum::serve::ListenerExt;
use axum::{Extension, Json, Router};
use serde::Serialize;
use tokio::net::TcpListener;

use crate::bridges::answer_callback;
use crate::calls::CallSource;
use crate::dispatch::serve_connection;
use crate::owner::OwnerApi;
use crate::parts::Parts;
use crate::principal::{Origin, Principal};
use crate::support::blocking::run_blocking;

/// The version of the reply to `GET /status`.
const STATUS_SCHEMA: u32 = 1;

/// What the handlers share.
struct DirectApi {
    parts: Arc<Parts>,
    owner: Arc<OwnerApi>,
    owner_token: String,
    address: SocketAddr,
}

type ApiState = State<Arc<DirectApi>>;

/// Starts the server in the background, and returns its address.
///
/// Without a `port` it takes the first free one of [`DIRECT_PORTS`]. Port 0 means any.
pub async fn start(
    parts: Arc<Parts>,
    owner: Arc<OwnerApi>,
    owner_token: String,
    port: Option<u16>,
) -> anyhow::Result<SocketAddr> {
    let bound = bind(port).await;
    let listener = bound.context("the direct API has no port; choose one with --direct-port")?;
    let address = listener.local_addr()?;

    let state = Arc::new(DirectApi { parts, owner, owner_token, address });
    let router = Router::new()
        .route("/health", get(health))
        .route("/status", get(status))
        .route("/commands", get(commands))
        .route("/command", post(command))
        .route("/call", get(conversation))
        .route("/owner", post(owner_request))
        .route("/embedded/enter", post(embedded_enter))
        .route("/embedded/release", post(embedded_release))
        .layer(middleware::from_fn_with_state(state.clone(), authenticate))
        .with_state(state);

    let listener = listener.tap_io(|connection| {
        connection
            .set_nodelay(true)
            .or_debug("cannot turn off a connection's delay");
    });
    let service = router.into_make_service_with_connect_info::<SocketAddr>();
    tokio::spawn(axum::serve(listener, service).into_future());
    Ok(address)
}

async fn bind(port: Option<u16>) -> io::Result<TcpListener> {
    let candidates = match port {
        Some(port) => port..=port,
        None => DIRECT_PORTS,
    };
    let mut last_error = io::Error::from(io::ErrorKind::AddrInUse);
    for port in candidates {
        match TcpListener::bind((Ipv4Addr::LOCALHOST, port)).await {
            Ok(listener) => return Ok(listener),
            Err(error) => last_error = error,
        }
    }
    Err(last_error)
}

/// Admits a request only if it is the owner's, or comes from a process of the same user. It adds
/// the request's [`Origin`] for the handler to read.
async fn authenticate(
    State(state): ApiState,
    ConnectInfo(peer): ConnectInfo<SocketAddr>,
    mut request: Request,
    next: Next,
) -> Response {
    match identify(&state, request.headers(), peer).await {
        Ok(origin) => {
            request.extensions_mut().insert(origin);
            next.run(request).await
        }
        Err(error) => respond(error),
    }
}

async fn identify(state: &DirectApi, headers: &HeaderMap, peer: SocketAddr) -> Result<Origin> {
    let token = api::bearer_token(headers);
    let is_owner = token.is_some_and(|token| secret::matches(token, &state.owner_token));
    // No web page knows the owner's token, so a request that has it may use any host name.
    api::refuse_web_pages(headers, is_owner)?;
    if is_owner {
        return Ok(Origin::owner());
    }
    if token.is_some() {
        return Err(Error::new(Code::UNAUTHORIZED, "That is not the owner's token."));
    }

    let own_address = state.address;
    let is_same_user = run_blocking(move || Ok(adom_os::is_same_user(peer, own_address)?)).await?;
    if !is_same_user {
        return Err(Error::new(Code::FORBIDDEN, "This daemon serves only the user who runs it."));
    }
    Ok(Origin::local())
}

#[derive(Serialize)]
struct Health {
    ok: bool,
    service: &'static str,
}

const HEALTHY: Health = Health { ok: true, service: DAEMON_SERVICE };

async fn health() -> Json<Health> {
    Json(HEALTHY)
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Status {
    #[serde(flatten)]
    health: Health,
    version: &'static str,
    schema: u32,
    name: String,
    direct_api: DirectApiLimits,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct DirectApiLimits {
    /// The verbs that stream files, which `POST /command` cannot carry.
    cli_required: Vec<String>,
}

async fn status(State(state): ApiState) -> Json<Status> {
    let specs = state.parts.catalog.registry.specs();
    let streaming = specs.filter(|spec| spec.transfer == Transfer::Required);
    let cli_required = streaming.map(|spec| spec.name.clone()).collect();
    Json(Status {
        health: HEALTHY,
        version: VERSION,
        schema: STATUS_SCHEMA,
        name: state.parts.services.identity.name(),
        direct_api: DirectApiLimits { cli_required },
    })
}

#[derive(Serialize)]
struct Commands {
    /// The full description of every verb, by topic.
    commands: Fields,
}

async fn commands(State(state): ApiState) -> Response {
    let commands = catalog::by_topic(&state.parts.catalog.specs(), catalog::Detail::Full);
    respond(Reply::of(Commands { commands }))
}

/// Runs one call from a plain request, and responds with its answer.
async fn command(
    State(state): ApiState,
    Extension(origin): Extension<Origin>,
    headers: HeaderMap,
    body: Body,
) -> Response {
    let answer = answer_command(&state.parts, origin, &headers, body).await;
    respond(answer.unwrap_or_else(Reply::from))
}

async fn answer_command(
    parts: &Parts,
    origin: Origin,
    headers: &HeaderMap,
    body: Body,
) -> Result<Reply> {
    let api::PostedCall { call, target } = api::read_command(headers, body).await?;
    if target.is_some() {
        return Err(Error::invalid("The direct API serves this computer only.")
            .hint("Send a `target` to the relay's API."));
    }
    // Only a bridge's callback has this header.
    let Some(bridge_token) = header_text(headers, TOKEN_HEADER) else {
        return parts.dispatcher.answer(origin, call).await;
    };
    let call_token = header_text(headers, CALL_HEADER);
    answer_callback(&parts.bridges, &parts.dispatcher, bridge_token, call_token, call).await
}

/// Returns a header's value if it is present. One that is not text counts as empty.
fn header_text<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    Some(headers.get(name)?.to_str().unwrap_or_default())
}

/// Upgrades to a WebSocket, which carries one call with its files, as a relay's WebSocket does for
/// the CLI.
async fn conversation(
    State(state): ApiState,
    Extension(origin): Extension<Origin>,
    upgrade: WebSocketUpgrade,
) -> Response {
    let identity = &state.parts.services.identity;
    // The first message tells the CLI which desktop, and which run of its daemon, it has reached.
    let route = Route {
        name: identity.name(),
        key: identity.keys.public,
        instance: identity.instance.clone(),
    };
    let dispatcher = state.parts.dispatcher.clone();
    api::accept_websocket(upgrade, async move |mut tx: CallerTx, rx| {
        let sent = tx.send(Signal::Route(route).encode()).await;
        if sent.or_debug("a local caller left at once").is_some() {
            serve_connection(dispatcher, origin, tx, rx).await;
        }
    })
}

async fn owner_request(
    State(state): ApiState,
    Extension(origin): Extension<Origin>,
    body: String,
) -> Response {
    if origin.principal != Principal::Owner {
        let message = "Only the owner may do this, with `adom-bridge`.";
        return respond(Error::new(Code::HUMAN_ONLY, message));
    }
    match args::parse_json(&body) {
        Ok(request) => respond(state.owner.handle(request).await),
        Err(error) => respond(error),
    }
}

async fn embedded_enter(State(state): ApiState, Extension(origin): Extension<Origin>) -> Response {
    call_without_arguments(&state.parts, origin, "desktop_embedded_enter").await
}

async fn embedded_release(
    State(state): ApiState,
    Extension(origin): Extension<Origin>,
) -> Response {
    call_without_arguments(&state.parts, origin, "desktop_embedded_release").await
}

async fn call_without_arguments(parts: &Parts, origin: Origin, verb: &str) -> Response {
    let call = Call::new(verb, Fields::new());
    match parts.dispatcher.submit(origin, call, CallSource::Caller) {
        Ok(submitted) => respond(submitted.call.answer().await),
        Err(error) => respond(error),
    }
}
