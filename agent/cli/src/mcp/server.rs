//! The protocol's side of a tool call: who asks, progress, and cancellation.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use adom_os::Home;
use adom_protocol::text::clipped;
use adom_protocol::{Code, Error, Result, VERSION};
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, Implementation, ListToolsResult,
    PaginatedRequestParams, ProgressNotificationParam, ServerCapabilities, ServerConfig, Tool,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServerHandler};
use serde_json::json;

use super::calls::{Calls, Plan};
use super::running::{Answer, Running};
use super::tools::Meant;
use super::{content, tools};
use crate::invocation::{Aim, Request};
use crate::observer::Progress;

const INSTRUCTIONS: &str = "These tools use your owner's computer, the desktop, which may not be the machine that you run on. \
find_verb and call_verb reach all other verbs, such as status, list_dir, launch, desktop_ui_set, request_access and doctor; \
so does a hint that says `adom-desktop <verb>`. \
Commands, input and paths outside Downloads need the owner's approval: add `reason`, one sentence that they will read. \
On approval_pending or stillRunning, call get_deferred_result with the callId. On denied or paused, stop and ask the owner. \
Prefer desktop_snapshot and its refs to screenshots. \
`target` names a desktop when several are connected; the verb `targets` lists them.";

const PROGRESS_EVERY: Duration = Duration::from_millis(250);

type Context = RequestContext<RoleServer>;

pub struct Server {
    pub home: Home,
    pub aim: Aim,
    pub tools: Vec<Tool>,
    pub calls: Arc<Calls>,
}

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("adom-desktop", VERSION))
            .with_instructions(INSTRUCTIONS)
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: Context,
    ) -> Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult::with_all_items(self.tools.clone()))
    }

    async fn call_tool(
        &self,
        call: CallToolRequestParams,
        context: Context,
    ) -> Result<CallToolResponse, ErrorData> {
        // A client approves tools by name, so one that was not offered is not served.
        if !self.tools.iter().any(|tool| tool.name == call.name) {
            return Err(ErrorData::invalid_params(
                format!(
                    "There is no tool `{}`. call_verb calls any verb.",
                    clipped(&call.name, 80)
                ),
                None,
            ));
        }
        Ok(content::result(self.answer(call, &context).await.unwrap_or_else(Answer::from)).into())
    }
}

impl Server {
    async fn answer(&self, call: CallToolRequestParams, context: &Context) -> Result<Answer> {
        let Meant { verb, args, target } =
            tools::meaning(&call.name, call.arguments.unwrap_or_default())?;
        let client = || {
            context
                .client_info()
                .map(|client| client.title.unwrap_or(client.name))
        };
        let aim = Aim {
            target: target.or_else(|| self.aim.target.clone()),
            ai_thread: self.aim.ai_thread.clone().or_else(client),
        };
        let (call, limit, is_own) = match self
            .calls
            .begin(Request::from_agent(self.home.clone(), aim, &verb, args))
            .await?
        {
            Plan::Wait { call, limit, is_own } => (call, limit, is_own),
            Plan::Done(reply) => return Ok(Answer { reply, shots: Vec::new() }),
        };
        tokio::select! {
            biased;
            () = context.ct.cancelled() => {
                if is_own {
                    call.cancel().await?;
                    self.calls.forget(&call.id);
                }
                Err(Error::new(Code::CANCELLED, "The client cancelled the call."))
            }
            answer = call.answer() => {
                self.calls.forget(&call.id);
                Ok(answer)
            }
            () = tokio::time::sleep(limit) => Err(call.unfinished()),
            never = report(&call, context) => match never {},
        }
    }
}

/// Tells a client that asked for progress of each change.
async fn report(call: &Running, context: &Context) -> Infallible {
    let (token, mut known, mut reached) = (context.meta.get_progress_token(), None, None::<f64>);
    while let Some(token) = &token
        && let Some(progress) = call.progress_after(known.as_ref()).await
    {
        let fields = json!(progress);
        let number = |names: [&str; 2]| names.into_iter().find_map(|name| fields[name].as_f64());
        // The protocol wants a greater number each time, even for news that has none.
        let least = reached.map_or(0.0, |reached| reached + 0.001);
        let amount = *reached
            .insert(number(["progress", "bytes"]).map_or(least, |amount| amount.max(least)));
        let message = match &progress {
            Progress::AwaitingApproval { .. } => "Waiting for the owner to approve.".to_owned(),
            Progress::Approved => "The owner has approved.".to_owned(),
            Progress::Batch { step } => format!("Step {step} of the batch."),
            Progress::Transfer { bytes, .. } => format!("{bytes} bytes moved."),
            Progress::Told(_) => clipped(&fields.to_string(), 500),
        };
        let mut notice =
            ProgressNotificationParam::new(token.clone(), amount).with_message(message);
        notice.total = number(["total", "totalBytes"]);
        let _ = context.peer.notify_progress(notice).await;
        known = Some(progress);
        tokio::time::sleep(PROGRESS_EVERY).await;
    }
    std::future::pending().await
}
