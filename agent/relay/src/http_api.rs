//! The port that agents call: its routes, and the check of the API token.

use std::sync::Arc;

use adom_link::api::{self, CallerRx, CallerTx, respond};
use adom_link::{Rx, Stream, Tx, forward};
use adom_log::LogError;
use adom_protocol::conversation::{Message, Note, Route, Signal};
use adom_protocol::{Call, Code, Error, PublicKey, RELAY_SERVICE, Result, VERSION, secret};
use axum::body::Body;
use axum::extract::{Query, Request, State, WebSocketUpgrade};
use axum::http::HeaderMap;
use axum::middleware::{self, Next};
use axum::response::Response;
use axum::routing::{get, post};
use axum::{Json, Router};
use serde::{Deserialize, Serialize};

use crate::desktops::Desktops;
use crate::store::Store;
use crate::verbs::Verbs;
use crate::{http_call, routing};

/// This is the only path that needs no token.
const HEALTH_PATH: &str = "/health";

/// The parts of the relay that the API's handlers need.
pub struct HttpApi {
    pub token: String,
    pub store: Store,
    pub desktops: Arc<Desktops>,
    pub verbs: Arc<Verbs>,
}

/// The query string that says which desktop a call is for.
#[derive(Deserialize)]
struct TargetQuery {
    /// A desktop's name or host name.
    target: Option<String>,
    /// The key of the desktop that a resent call first went to.
    key: Option<PublicKey>,
}

#[derive(Serialize)]
struct Health {
    ok: bool,
    service: &'static str,
    version: &'static str,
}

impl HttpApi {
    pub fn into_router(self) -> Router {
        let state = Arc::new(self);
        Router::new()
            .route(HEALTH_PATH, get(health))
            .route("/command", post(command))
            .route("/call", get(call_desktop))
            .route("/relay", get(call_relay))
            .layer(middleware::from_fn_with_state(state.clone(), authorize))
            .with_state(state)
    }

    fn check_access(&self, headers: &HeaderMap, path: &str) -> Result<()> {
        let has_token =
            api::bearer_token(headers).is_some_and(|token| secret::matches(token, &self.token));
        api::refuse_web_pages(headers, has_token)?;
        if has_token || path == HEALTH_PATH {
            return Ok(());
        }
        Err(Error::new(Code::UNAUTHORIZED, "The API token is missing or wrong.").hint(
            "Send `Authorization: Bearer <token>`, with the token in relay/api-token in the \
             state folder.",
        ))
    }

    /// Tells the caller which desktop it has reached, and then copies messages in both directions.
    async fn pass_call_through(&self, query: TargetQuery, mut tx: CallerTx, mut rx: CallerRx) {
        let (route, mut stream) = match self.open_call(query).await {
            Ok(opened) => opened,
            Err(error) => {
                let refusal = Signal::Refuse(error).encode();
                tx.send(refusal).await.or_debug("a caller left before its refusal");
                return;
            }
        };
        let sent = tx.send(Signal::Route(route).encode()).await;
        if let Err(error) = sent {
            tracing::debug!(%error, "a caller left before its call began");
            return;
        }
        tokio::select! {
            () = forward(&mut rx, &mut stream.tx) => {}
            () = forward(&mut stream.rx, &mut tx) => {}
        }
    }

    async fn open_call(&self, query: TargetQuery) -> Result<(Route, Stream)> {
        let desktop = match query.key {
            Some(key) => routing::find_by_key(&self.desktops, &self.store, key).await?,
            None => routing::find(&self.desktops, query.target.as_deref()).await?,
        };
        let stream = desktop.open_call()?;
        Ok((desktop.route(), stream))
    }
}

async fn authorize(State(state): State<Arc<HttpApi>>, request: Request, next: Next) -> Response {
    match state.check_access(request.headers(), request.uri().path()) {
        Ok(()) => next.run(request).await,
        Err(error) => respond(error),
    }
}

async fn health() -> Json<Health> {
    Json(Health { ok: true, service: RELAY_SERVICE, version: VERSION })
}

/// Serves `POST /command`, which makes a whole call in one HTTP request.
async fn command(
    State(state): State<Arc<HttpApi>>,
    Query(query): Query<TargetQuery>,
    headers: HeaderMap,
    body: Body,
) -> Response {
    let posted = match api::read_command(&headers, body).await {
        Ok(posted) => posted,
        Err(error) => return respond(error),
    };
    let api::PostedCall { call, target: target_in_body } = posted;
    let target = target_in_body.or(query.target);
    let reply = http_call::answer(&state.desktops, &state.verbs, call, target.as_deref()).await;
    respond(reply)
}

/// Serves `/call`, a WebSocket that is joined to a stream on a desktop's link.
async fn call_desktop(
    State(state): State<Arc<HttpApi>>,
    Query(query): Query<TargetQuery>,
    upgrade: WebSocketUpgrade,
) -> Response {
    api::accept_websocket(upgrade, async move |tx: CallerTx, rx: CallerRx| {
        state.pass_call_through(query, tx, rx).await;
    })
}

/// Serves `/relay`, a WebSocket that takes one call of the relay's own verbs and gives its reply.
async fn call_relay(State(state): State<Arc<HttpApi>>, upgrade: WebSocketUpgrade) -> Response {
    api::accept_websocket(upgrade, async move |mut tx: CallerTx, mut rx: CallerRx| {
        let Some(call) = receive_call(&mut rx).await else { return };
        let reply = state.verbs.answer(call).await;
        let sent = tx.send(Note::Reply(reply).encode()).await;
        sent.or_debug("a caller left before its reply");
    })
}

/// Reads a caller's first message, or returns `None` if that is not a call.
async fn receive_call(rx: &mut CallerRx) -> Option<Call> {
    let bytes = rx.recv().await.or_debug("a caller left without making a call")?;
    let message = Message::decode(bytes).or_debug("a caller's message is not understood")?;
    match message {
        Message::Signal(Signal::Open { call, .. }) => Some(call),
        _ => None,
    }
}
