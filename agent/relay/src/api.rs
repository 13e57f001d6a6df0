//! The port that agents call.

use std::sync::Arc;

use adom_link::api::{self, CallerRx, CallerTx, respond};
use adom_link::{Rx, Service, Tx, forward};
use adom_protocol::conversation::{Message, Note, Signal};
use adom_protocol::{Code, Error, PublicKey, RELAY_SERVICE, Reply, Result, VERSION, secret};
use axum::body::Body;
use axum::extract::{Query, Request, State, WebSocketUpgrade};
use axum::http::HeaderMap;
use axum::middleware::{self, Next};
use axum::response::Response;
use axum::routing::{get, post};
use axum::{Json, Router};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::{Shared, plain, verbs};

pub fn router(shared: Arc<Shared>) -> Router {
    Router::new()
        .route("/health", get(health))
        .route("/command", post(command))
        .route("/call", get(call_desktop))
        .route("/relay", get(call_relay))
        .layer(middleware::from_fn_with_state(shared.clone(), guard))
        .with_state(shared)
}

async fn guard(State(shared): State<Arc<Shared>>, request: Request, next: Next) -> Response {
    let has_token = api::bearer(request.headers())
        .is_some_and(|token| secret::matches(token, &shared.api_token));
    match api::refuse_web_pages(request.headers(), has_token) {
        Err(error) => respond(error),
        Ok(()) if has_token || request.uri().path() == "/health" => next.run(request).await,
        Ok(()) => respond(Error::new(Code::UNAUTHORIZED, "The API token is missing or wrong.").hint(
            "Send `Authorization: Bearer <token>`, with the token in relay/api-token in the state folder.",
        )),
    }
}

async fn health() -> Json<Value> {
    Json(json!({ "ok": true, "service": RELAY_SERVICE, "version": VERSION }))
}

#[derive(Deserialize)]
struct Aim {
    /// A name or host name.
    target: Option<String>,
    /// The desktop that a resent call first went to.
    key: Option<PublicKey>,
}

async fn command(
    State(shared): State<Arc<Shared>>,
    Query(aim): Query<Aim>,
    headers: HeaderMap,
    body: Body,
) -> Response {
    match api::read_command(&headers, body).await {
        Ok((call, target)) => {
            respond(plain::answer(&shared, call, target.or(aim.target).as_deref()).await)
        }
        Err(error) => respond(error),
    }
}

/// Joins the caller's WebSocket to a stream on the desktop's link, and copies messages both ways.
async fn call_desktop(
    State(shared): State<Arc<Shared>>,
    Query(aim): Query<Aim>,
    upgrade: WebSocketUpgrade,
) -> Response {
    let connect = async move || -> Result<_> {
        let desktop = match aim.key {
            Some(key) => shared.fleet.find_again(key).await?,
            None => shared.fleet.find(aim.target.as_deref()).await?,
        };
        Ok((desktop.route(), plain::open(&desktop, Service::Call)?))
    };
    api::converse(upgrade, async move |mut tx: CallerTx, mut rx: CallerRx| match connect().await {
        Err(error) => drop(tx.send(Signal::Refuse(error).encode()).await),
        Ok((route, mut stream)) => {
            if tx.send(Signal::Route(route).encode()).await.is_ok() {
                tokio::select! {
                    () = forward(&mut rx, &mut stream.tx) => {}
                    () = forward(&mut stream.rx, &mut tx) => {}
                }
            }
        }
    })
}

/// One of the relay's own verbs: a call in, and its reply out.
async fn call_relay(State(shared): State<Arc<Shared>>, upgrade: WebSocketUpgrade) -> Response {
    api::converse(upgrade, async move |mut tx: CallerTx, mut rx: CallerRx| {
        if let Ok(Ok(Message::Signal(Signal::Open { call, .. }))) =
            rx.recv().await.map(Message::decode)
        {
            let reply: Reply = verbs::answer(&shared, call).await;
            let _ = tx.send(Note::Reply(reply).encode()).await;
        }
    })
}
