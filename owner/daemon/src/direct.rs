//! The direct API: calls from programs on this computer, and the owner's commands.

use std::net::{Ipv4Addr, SocketAddr};
use std::sync::Arc;

use adom_link::Tx;
use adom_link::api::{self, respond};
use adom_protocol::bridge::{CALL_HEADER, TOKEN_HEADER};
use adom_protocol::conversation::{Route, Signal};
use adom_protocol::{
    Call, Code, DAEMON_SERVICE, DIRECT_PORTS, Error, Fields, Reply, Result, Transfer, VERSION,
    catalog, secret,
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
use serde_json::{Value, json};
use tokio::net::TcpListener;

use crate::principal::Origin;
use crate::{Daemon, Principal, call, owner};

type Served = State<Arc<Daemon>>;

pub async fn serve(daemon: Arc<Daemon>, port: Option<u16>) -> anyhow::Result<SocketAddr> {
    let listener = listen(port)
        .await
        .context("the direct API has no port; choose one with --direct-port")?;
    let address = listener.local_addr()?;
    let router = Router::new()
        .route("/health", get(health))
        .route("/status", get(status))
        .route("/commands", get(commands))
        .route("/command", post(command))
        .route("/call", get(converse))
        .route("/owner", post(owner_request))
        .route(
            "/embedded/enter",
            post(|daemon, origin| bare(daemon, origin, "desktop_embedded_enter")),
        )
        .route(
            "/embedded/release",
            post(|daemon, origin| bare(daemon, origin, "desktop_embedded_release")),
        )
        .layer(middleware::from_fn_with_state((daemon.clone(), address), guard))
        .with_state(daemon);
    let listener = listener.tap_io(|connection| drop(connection.set_nodelay(true)));
    tokio::spawn(
        axum::serve(listener, router.into_make_service_with_connect_info::<SocketAddr>())
            .into_future(),
    );
    Ok(address)
}

async fn listen(port: Option<u16>) -> std::io::Result<TcpListener> {
    let mut bound = Err(std::io::ErrorKind::AddrInUse.into());
    for port in port.map_or(DIRECT_PORTS, |port| port..=port) {
        bound = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).await;
        if bound.is_ok() {
            break;
        }
    }
    bound
}

async fn guard(
    State((daemon, local)): State<(Arc<Daemon>, SocketAddr)>,
    ConnectInfo(peer): ConnectInfo<SocketAddr>,
    mut request: Request,
    next: Next,
) -> Response {
    match identify(&daemon, request.headers(), peer, local).await {
        Ok(origin) => {
            request.extensions_mut().insert(origin);
            next.run(request).await
        }
        Err(error) => respond(error),
    }
}

async fn identify(
    daemon: &Arc<Daemon>,
    headers: &HeaderMap,
    peer: SocketAddr,
    local: SocketAddr,
) -> Result<Origin> {
    let is_owner = api::bearer(headers).map(|token| secret::matches(token, &daemon.owner_token));
    api::refuse_web_pages(headers, is_owner == Some(true))?;
    match is_owner {
        Some(true) => Ok(Origin::owner()),
        Some(false) => Err(Error::new(Code::UNAUTHORIZED, "That is not the owner's token.")),
        None if daemon
            .blocking(move |_| Ok(adom_os::is_same_user(peer, local)?))
            .await? =>
        {
            Ok(Origin::local())
        }
        None => Err(Error::new(Code::FORBIDDEN, "This daemon serves only the user who runs it.")),
    }
}

async fn health() -> Json<Value> {
    Json(json!({ "ok": true, "service": DAEMON_SERVICE }))
}

async fn status(State(daemon): Served) -> Json<Value> {
    let streamed: Vec<_> = daemon
        .registry
        .specs()
        .filter(|spec| spec.transfer == Transfer::Required)
        .map(|spec| &spec.name)
        .collect();
    Json(json!({
        "ok": true,
        "service": DAEMON_SERVICE,
        "version": VERSION,
        "schema": 1,
        "name": daemon.name(),
        "directApi": { "cliRequired": streamed },
    }))
}

async fn commands(State(daemon): Served) -> Response {
    respond(Reply::of(json!({ "commands": catalog::by_topic(&daemon.specs(), true) })))
}

async fn command(
    State(daemon): Served,
    Extension(origin): Extension<Origin>,
    headers: HeaderMap,
    body: Body,
) -> Response {
    let header = |name| headers.get(name).map(|value| value.to_str().unwrap_or_default());
    let answer = async {
        let (call, None) = api::read_command(&headers, body).await? else {
            return Err(Error::invalid("The direct API serves this computer only.")
                .hint("Send a `target` to the relay's API."));
        };
        if let Some(token) = header(TOKEN_HEADER) {
            return daemon.answer_bridge(token, header(CALL_HEADER), call).await;
        }
        let (live, _) = call::submit(&daemon, origin, call, call::Arrival::Plain)?;
        let _watching = live.watch();
        Ok(live.answer().await)
    };
    respond(answer.await.unwrap_or_else(Reply::from))
}

/// A verb with no arguments.
async fn bare(
    State(daemon): Served,
    Extension(origin): Extension<Origin>,
    verb: &'static str,
) -> Response {
    match call::submit(&daemon, origin, Call::new(verb, Fields::new()), call::Arrival::Plain) {
        Ok((live, _)) => respond(live.answer().await),
        Err(error) => respond(error),
    }
}

async fn converse(
    State(daemon): Served,
    Extension(origin): Extension<Origin>,
    upgrade: WebSocketUpgrade,
) -> Response {
    let route = Route {
        name: daemon.name(),
        key: daemon.identity.public,
        instance: daemon.instance.clone(),
    };
    api::converse(upgrade, async move |mut tx: api::CallerTx, rx| {
        if tx.send(Signal::Route(route).encode()).await.is_ok() {
            call::attend(daemon, origin, tx, rx).await;
        }
    })
}

async fn owner_request(
    State(daemon): Served,
    Extension(origin): Extension<Origin>,
    body: String,
) -> Response {
    if origin.principal != Principal::Owner {
        return respond(Error::new(
            Code::HUMAN_ONLY,
            "Only the owner may do this, with `adom-bridge`.",
        ));
    }
    match adom_protocol::args::parse_json::<owner::Request>(&body) {
        Ok(request) => respond(daemon.owner(request).await),
        Err(error) => respond(error),
    }
}
