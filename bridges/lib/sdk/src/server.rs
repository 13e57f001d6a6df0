//! The HTTP server through which the daemon checks a bridge's health and passes calls to it.

use std::io;
use std::net::Ipv4Addr;
use std::sync::Arc;

use adom_log::LogError;
use adom_protocol::bridge::{CALL_HEADER, CheckRequest, Command, Health, TOKEN_HEADER};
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
use tokio::net::TcpListener;
use tokio::runtime::Handle;
use tokio::task::JoinSet;

use crate::{Bridge, Cx, Host, Nothing, ProposedCall, Verb};

const THREAD_HEADER: &str = "x-adom-caller-thread";
const CONTAINER_HEADER: &str = "x-adom-caller-container";

/// What the request handlers share.
pub struct Server {
    bridge: Bridge,
    host: Host,
    verb_runtime: Handle,
}

impl Server {
    /// Makes a server that runs the bridge's verbs on `verb_runtime`.
    pub fn new(bridge: Bridge, host: Host, verb_runtime: Handle) -> Self {
        Self { bridge, host, verb_runtime }
    }

    /// Serves on a loopback port until the future is dropped.
    pub async fn listen(self: Arc<Self>, port: u16) -> io::Result<()> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).await?;
        let listener = listener.tap_io(|connection| {
            connection.set_nodelay(true).or_debug("cannot set TCP_NODELAY");
        });
        tracing::info!(bridge = self.bridge.name, port, "serving");

        let router = Router::new()
            .route("/health", get(handle_health))
            .route("/status", get(handle_health))
            .route("/command", post(handle_command))
            .route("/check", post(handle_check))
            .layer(DefaultBodyLimit::max(MAX_MESSAGE))
            .layer(middleware::from_fn_with_state(self.clone(), require_token))
            .with_state(self);
        axum::serve(listener, router).await
    }

    fn find_verb(&self, name: &str) -> Result<&Verb> {
        let verbs = &self.bridge.verbs;
        let found = verbs.iter().find(|verb| verb.spec.answers_to(name));
        found.ok_or_else(|| unknown_verb(name, verbs.iter().map(|verb| &verb.spec)))
    }

    /// Fails if a call cannot work.
    async fn check_call(&self, request: CheckRequest) -> Result<Nothing> {
        self.find_verb(&request.command)?.check_args(request.args.clone())?;
        let checking = (self.bridge.check)(ProposedCall::new(self.host.clone(), request));
        self.verb_runtime.spawn(checking).await.map_err(Error::internal)??;
        Ok(Nothing {})
    }

    /// Runs one call. The daemon cancels it by hanging up, which drops this future.
    async fn run_call(&self, headers: &HeaderMap, command: Command) -> Result<Reply> {
        let verb = self.find_verb(&command.command)?;
        // The daemon sends a context only with a verb that the manifest declares.
        let Some(context) = command.context else {
            return Err(Error::internal(
                "bridge.json does not declare this verb; write it again with --package",
            ));
        };

        // This marker is dropped when the call ends or is cancelled. `Cx::check_cancelled` sees
        // that through a weak reference.
        let pending_request = Arc::new(());
        let extra_fields = Arc::default();
        let cx = Cx {
            host: self.host.clone(),
            verb: verb.spec.name.clone(),
            caller: Caller {
                ai_thread: header_text(headers, THREAD_HEADER),
                container_name: header_text(headers, CONTAINER_HEADER),
                delegate: None,
            },
            context,
            call_token: header_text(headers, CALL_HEADER).unwrap_or_default(),
            extra_fields: Arc::clone(&extra_fields),
            pending_request: Arc::downgrade(&pending_request),
        };
        let call = verb.start(cx, command.args)?;

        // Unlike a `JoinHandle`, a `JoinSet` aborts its task when it is dropped.
        let mut task = JoinSet::new();
        task.spawn_on(call, &self.verb_runtime);
        let Some(joined) = task.join_next().await else {
            return Err(Error::internal("the verb did not start"));
        };

        let mut reply = joined.map_err(Error::internal)?;
        reply.fields.append(&mut extra_fields.lock());
        Ok(reply)
    }
}

/// Refuses every request but the daemon's. Any local program can reach the port.
async fn require_token(
    State(server): State<Arc<Server>>,
    request: Request,
    next: Next,
) -> Response {
    let token = header_text(request.headers(), TOKEN_HEADER);
    if token.is_some_and(|token| secret::matches(&token, server.host.token())) {
        return next.run(request).await;
    }
    let error = Error::new(Code::UNAUTHORIZED, "This bridge answers only its daemon.");
    (StatusCode::UNAUTHORIZED, Json(Reply::from(error))).into_response()
}

async fn handle_health(State(server): State<Arc<Server>>) -> Json<Health> {
    let check_health = server.bridge.health;
    Json(check_health(&server.host))
}

async fn handle_command(
    State(server): State<Arc<Server>>,
    headers: HeaderMap,
    Json(command): Json<Command>,
) -> Json<Reply> {
    let outcome = server.run_call(&headers, command).await;
    Json(outcome.unwrap_or_else(Reply::from))
}

async fn handle_check(
    State(server): State<Arc<Server>>,
    Json(request): Json<CheckRequest>,
) -> Json<Reply> {
    Json(server.check_call(request).await.into())
}

fn header_text(headers: &HeaderMap, name: &str) -> Option<String> {
    let value = headers.get(name)?;
    Some(String::from_utf8_lossy(value.as_bytes()).into_owned())
}
