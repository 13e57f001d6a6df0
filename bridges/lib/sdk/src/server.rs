//! The HTTP side. It has a thread to itself, so that health is served whatever the verbs are doing.

use std::net::Ipv4Addr;
use std::sync::Arc;
use std::time::Duration;

use adom_protocol::bridge::{CALL_HEADER, Command, Health, TOKEN_HEADER};
use adom_protocol::catalog::unknown_verb;
use adom_protocol::conversation::MAX_MESSAGE;
use adom_protocol::{Caller, Code, Error, Reply, Result, secret};
use axum::extract::{DefaultBodyLimit, Request, State};
use axum::http::{HeaderMap, StatusCode};
use axum::middleware::{self, Next};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::serve::ListenerExt;
use axum::{Json, Router};
use tokio::runtime::{Builder, Handle};
use tokio::task::JoinSet;

use crate::{Bridge, Cx, Host};

struct Server {
    bridge: Bridge,
    host: Host,
    verbs: Handle,
}

type Served = State<Arc<Server>>;

pub fn serve(bridge: Bridge, port: u16) -> Result<()> {
    let verbs = Builder::new_multi_thread().worker_threads(2).enable_all().build()?;
    let server =
        Arc::new(Server { bridge, host: Host::from_env()?, verbs: verbs.handle().clone() });
    let router = Router::new()
        .route("/health", get(health))
        .route("/status", get(health))
        .route("/command", post(command))
        .layer(DefaultBodyLimit::max(MAX_MESSAGE))
        .layer(middleware::from_fn_with_state(server.clone(), only_the_daemon))
        .with_state(server.clone());
    let (input_ended, daemon_gone) = tokio::sync::oneshot::channel();
    std::thread::spawn(move || {
        input_ended.send(std::io::copy(&mut std::io::stdin(), &mut std::io::sink()))
    });
    let served = Builder::new_current_thread().enable_all().build()?.block_on(async {
        let listener = tokio::net::TcpListener::bind((Ipv4Addr::LOCALHOST, port)).await?;
        tokio::select! {
            served = axum::serve(listener.tap_io(|connection| drop(connection.set_nodelay(true))), router) => served,
            _ = daemon_gone => Ok(()),
        }
    });
    let _ = verbs.block_on(async {
        tokio::time::timeout(Duration::from_secs(3), (server.bridge.on_stop)(server.host.clone()))
            .await
    });
    verbs.shutdown_timeout(Duration::from_millis(200));
    Ok(served?)
}

fn header(headers: &HeaderMap, name: &str) -> Option<String> {
    headers
        .get(name)
        .map(|value| String::from_utf8_lossy(value.as_bytes()).into_owned())
}

async fn only_the_daemon(State(server): Served, request: Request, next: Next) -> Response {
    if header(request.headers(), TOKEN_HEADER)
        .is_some_and(|token| secret::matches(&token, server.host.token()))
    {
        return next.run(request).await;
    }
    (
        StatusCode::UNAUTHORIZED,
        Json(Reply::from(Error::new(Code::UNAUTHORIZED, "This bridge answers only its daemon."))),
    )
        .into_response()
}

async fn health(State(server): Served) -> Json<Health> {
    Json((server.bridge.health)(&server.host))
}

async fn command(
    State(server): Served,
    headers: HeaderMap,
    Json(command): Json<Command>,
) -> Json<Reply> {
    Json(run(&server, &headers, command).await.unwrap_or_else(Reply::from))
}

async fn run(
    server: &Server,
    headers: &HeaderMap,
    Command { command, args, context }: Command,
) -> Result<Reply> {
    let verbs = &server.bridge.verbs;
    let verb = verbs
        .iter()
        .find(|verb| verb.spec.answers_to(&command))
        .ok_or_else(|| unknown_verb(&command, verbs.iter().map(|verb| &verb.spec)))?;
    let waiting = Arc::new(());
    let cx = Cx {
        waited_for: Arc::downgrade(&waiting),
        host: server.host.clone(),
        verb: verb.spec.name.clone(),
        caller: Caller {
            ai_thread: header(headers, "x-adom-caller-thread"),
            container_name: header(headers, "x-adom-caller-container"),
            delegate: None,
        },
        context: context.ok_or_else(|| {
            Error::internal("bridge.json does not declare this verb; write it again with --package")
        })?,
        token: header(headers, CALL_HEADER).unwrap_or_default(),
        attached: Arc::default(),
    };
    // The set aborts its task when the daemon hangs up and this future is dropped.
    let (mut task, attached) = (JoinSet::new(), cx.attached.clone());
    task.spawn_on((verb.start)(&verb.spec, cx, args)?, &server.verbs);
    let mut reply = task
        .join_next()
        .await
        .ok_or_else(|| Error::internal("the verb did not start"))?
        .map_err(Error::internal)?;
    reply.fields.append(&mut attached.lock());
    Ok(reply)
}
