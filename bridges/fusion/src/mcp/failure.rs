//! The ways in which a request to the MCP server fails, sorted by whether the server may have
//! acted.

use adom_bridge_sdk::text::clipped;
use adom_bridge_sdk::{Code, Error};
use rmcp::ServiceError;
use rmcp::service::ClientInitializeError;
use rmcp::transport::DynamicTransportError;
use rmcp::transport::streamable_http_client::StreamableHttpError;

const MAX_MESSAGE_LENGTH: usize = 2000;

/// Why a request has no result.
#[derive(Debug, thiserror::Error)]
pub enum Failure {
    #[error("nothing listens on the port")]
    NotListening,
    /// The server does not know our session, and so has done nothing.
    #[error("the session has expired")]
    SessionExpired,
    /// The exchange broke off for this reason, so the server may have acted.
    #[error("{0}")]
    AnswerLost(String),
    /// The server answered, but not with a result.
    #[error("{0}")]
    Refused(Error),
}

impl Failure {
    /// Makes the failure for an exchange that `cause` broke off.
    pub fn answer_lost(cause: impl ToString) -> Self {
        Self::AnswerLost(cause.to_string())
    }

    /// Makes the failure for an answer that is not a result. `message` says what was wrong.
    pub fn refused(message: &str) -> Self {
        Self::Refused(Error::new(Code::FUSION_MCP_ERROR, clipped(message, MAX_MESSAGE_LENGTH)))
    }
}

impl From<ServiceError> for Failure {
    fn from(error: ServiceError) -> Self {
        match error {
            ServiceError::McpError(error) => Self::refused(&error.message),
            ServiceError::ListPaginationExceeded { .. } => {
                Self::refused("The server's list has no end.")
            }
            ServiceError::UnexpectedResponse | ServiceError::ResponseDecode { .. } => {
                Self::refused(&format!("The server's answer could not be read: {error}."))
            }
            ServiceError::TransportSend(error) => error.into(),
            ServiceError::TransportClosed => Self::answer_lost("its stream ended"),
            other => Self::answer_lost(other),
        }
    }
}

impl From<ClientInitializeError> for Failure {
    fn from(error: ClientInitializeError) -> Self {
        match error {
            ClientInitializeError::JsonRpcError(error) => Self::refused(&error.message),
            ClientInitializeError::TransportError { error, .. } => error.into(),
            other => Self::answer_lost(other),
        }
    }
}

/// Recovers the failure that our own HTTP client handed to `rmcp`, the MCP library.
impl From<DynamicTransportError> for Failure {
    fn from(wrapper: DynamicTransportError) -> Self {
        match wrapper.error.downcast::<StreamableHttpError<Self>>() {
            Ok(error) => match *error {
                StreamableHttpError::Client(failure) => failure,
                other => Self::answer_lost(other),
            },
            Err(other) => Self::answer_lost(other),
        }
    }
}
