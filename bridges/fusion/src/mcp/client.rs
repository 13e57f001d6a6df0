//! Keeping a session with Fusion's MCP server, and repeating a request only when that is safe.

use std::sync::Arc;

use adom_bridge_sdk::text::clipped;
use adom_bridge_sdk::{Code, Cx, Error, Fields, Result};
use rmcp::model::{
    CallToolRequestParams, CallToolResult, ClientCapabilities, ClientConfig, Implementation,
    ProtocolVersion, ReadResourceRequestParams, Resource, ResourceContents, Tool,
};
use rmcp::service::RunningService;
use rmcp::transport::StreamableHttpClientTransport;
use rmcp::transport::streamable_http_client::StreamableHttpClientTransportConfig;
use rmcp::{Peer, RoleClient, ServiceError, ServiceExt};
use serde::Deserialize;
use tokio::sync::Mutex;

use super::failure::Failure;
use super::http::LoopbackHttp;

const DEFAULT_PORT: u16 = 27182;
const MAX_LIST_PAGES: usize = 100;
const MAX_QUOTED_NAME_LENGTH: usize = 80;

#[derive(Deserialize)]
struct Settings {
    fusion_mcp_port: Option<u16>,
}

/// Whether a request may be sent again after its answer was lost.
#[derive(Clone, Copy, PartialEq)]
pub enum Repeat {
    /// The request only reads.
    Safe,
    /// The request changes things, and must not run twice.
    Unsafe,
}

/// An initialized connection to the server. Dropping it ends the tasks that serve it.
struct Session {
    port: u16,
    service: RunningService<RoleClient, ClientConfig>,
}

/// The session that all calls share.
#[derive(Default)]
struct SharedSession(Mutex<Option<Arc<Session>>>);

/// A client of the MCP server inside Fusion.
pub struct McpClient {
    port: u16,
    shared: Arc<SharedSession>,
}

impl McpClient {
    /// Makes a client for the port in the owner's settings. It connects on its first request.
    pub async fn new(cx: &Cx) -> Result<Self> {
        let settings: Settings = cx.settings().await?;
        let port = settings.fusion_mcp_port.unwrap_or(DEFAULT_PORT);
        Ok(Self { port, shared: cx.host.state() })
    }

    /// Lists all of the server's tools.
    pub async fn list_tools(&self) -> Result<Vec<Tool>> {
        let list = self.request(Repeat::Safe, |server| async move {
            server.list_all_tools_with_max_pages(MAX_LIST_PAGES).await
        });
        Ok(list.await?.items)
    }

    /// Lists all of the server's resources.
    pub async fn list_resources(&self) -> Result<Vec<Resource>> {
        let list = self.request(Repeat::Safe, |server| async move {
            server.list_all_resources_with_max_pages(MAX_LIST_PAGES).await
        });
        Ok(list.await?.items)
    }

    /// Reads one resource.
    pub async fn read_resource(&self, uri: &str) -> Result<Vec<ResourceContents>> {
        let resource = self.request(Repeat::Safe, |server| async move {
            server.read_resource(ReadResourceRequestParams::new(uri)).await
        });
        Ok(resource.await?.contents)
    }

    /// Calls one tool.
    pub async fn call_tool(
        &self,
        name: String,
        arguments: Fields,
        repeat: Repeat,
    ) -> Result<CallToolResult> {
        let params = &CallToolRequestParams::new(name).with_arguments(arguments);
        self.request(repeat, |server| async move { server.call_tool(params.clone()).await })
            .await
    }

    /// Sends a request. It is sent once more if the session had expired, or if the answer was lost
    /// and `repeat` allows it.
    async fn request<T, F>(&self, repeat: Repeat, send: impl Fn(Peer<RoleClient>) -> F) -> Result<T>
    where
        F: Future<Output = Result<T, ServiceError>>,
    {
        let mut has_retried = false;
        loop {
            let session = self.session().await;
            // The request itself has not been sent yet, so its outcome is not in doubt.
            let session = session.map_err(|failure| self.explain(failure, Repeat::Safe))?;
            let failure = match send(session.service.peer().clone()).await {
                Ok(result) => return Ok(result),
                Err(error) => Failure::from(error),
            };

            // Only an answer shows that the session still works.
            let was_answered = matches!(failure, Failure::Refused(_));
            if !was_answered {
                self.discard(&session).await;
            }
            let may_retry = match failure {
                Failure::SessionExpired => true,
                Failure::AnswerLost(_) => repeat == Repeat::Safe,
                Failure::NotListening | Failure::Refused(_) => false,
            };
            if has_retried || !may_retry {
                return Err(self.explain(failure, repeat));
            }
            tracing::info!("retrying an MCP request in a new session");
            has_retried = true;
        }
    }

    /// Returns the shared session, and starts one if there is none for this port.
    async fn session(&self) -> Result<Arc<Session>, Failure> {
        let mut shared = self.shared.0.lock().await;
        if let Some(session) = &*shared
            && session.port == self.port
        {
            return Ok(session.clone());
        }
        let session = Arc::new(self.connect().await?);
        *shared = Some(session.clone());
        Ok(session)
    }

    /// Stops sharing a session, unless another call has replaced it already.
    async fn discard(&self, session: &Arc<Session>) {
        let mut shared = self.shared.0.lock().await;
        if shared.as_ref().is_some_and(|current| Arc::ptr_eq(current, session)) {
            *shared = None;
        }
    }

    async fn connect(&self) -> Result<Session, Failure> {
        let uri = format!("http://127.0.0.1:{}/mcp", self.port);
        // Left to itself, `rmcp` would renew an expired session and resend the request, without
        // checking that Fusion is still the program on the port.
        let config =
            StreamableHttpClientTransportConfig::with_uri(uri).reinit_on_expired_session(false);
        let transport = StreamableHttpClientTransport::with_client(LoopbackHttp, config);

        let identity = Implementation::new("adom-bridge", env!("CARGO_PKG_VERSION"));
        let client = ClientConfig::new(ClientCapabilities::default(), identity)
            .with_protocol_version(ProtocolVersion::V_2025_03_26);
        let service = client.serve(transport).await?;

        self.require_fusion(&server_name(service.peer()))?;
        tracing::info!(port = self.port, "connected to Fusion's MCP server");
        Ok(Session { port: self.port, service })
    }

    /// Checks the server's name, because other programs use the same port.
    fn require_fusion(&self, server_name: &str) -> Result<(), Failure> {
        // Fusion's server calls itself "MCP Server Adapter".
        if server_name == "MCP Server Adapter" || server_name.to_lowercase().contains("fusion") {
            return Ok(());
        }
        let message = format!(
            "What listens on port {} calls itself {:?}, and is not Fusion.",
            self.port,
            clipped(server_name, MAX_QUOTED_NAME_LENGTH)
        );
        let error = Error::new(Code::FUSION_MCP_UNAVAILABLE, message)
            .hint("The owner can set fusion_mcp_port in config.json.");
        Err(Failure::Refused(error))
    }

    fn explain(&self, failure: Failure, repeat: Repeat) -> Error {
        let unavailable = |message: String| Error::new(Code::FUSION_MCP_UNAVAILABLE, message);
        match failure {
            Failure::NotListening => {
                let message =
                    format!("Fusion's MCP server is not listening on port {}.", self.port);
                unavailable(message).hint(
                    "It needs Fusion running, a subscription, and its switch: fusion_start, then \
                     fusion_mcp_enable.",
                )
            }
            Failure::AnswerLost(cause) if repeat == Repeat::Unsafe => {
                let message =
                    format!("Fusion's answer was lost ({cause}). The call was not repeated.");
                Error::new(Code::OUTCOME_UNKNOWN, message)
                    .hint("Check for its effect before you repeat it.")
            }
            Failure::AnswerLost(cause) => {
                unavailable(format!("Fusion's MCP server did not answer: {cause}."))
            }
            Failure::SessionExpired => unavailable("Fusion's MCP server keeps no session.".into()),
            Failure::Refused(error) => error,
        }
    }
}

fn server_name(server: &Peer<RoleClient>) -> String {
    let implementation = server.peer_info().and_then(|info| info.server_info.clone());
    implementation
        .map(|implementation| implementation.name)
        .unwrap_or_default()
}
