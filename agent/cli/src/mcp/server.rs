//! The MCP server itself: starting it, and answering its client's requests.

use std::process::ExitCode;
use std::sync::Arc;
use std::time::Duration;

use adom_os::Home;
use adom_protocol::text::clipped;
use adom_protocol::{Code, Error, Result, VERSION};
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, Implementation, ListToolsResult,
    PaginatedRequestParams, ServerCapabilities, ServerConfig, Tool,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};

use super::open_calls::{OpenCalls, Plan};
use super::progress::report_progress;
use super::running_call::{Answer, RunningCall};
use super::tool_call::VerbCall;
use super::{content, tools};
use crate::command_line::{CallFlags, McpOptions};
use crate::request::Request;

const INSTRUCTIONS: &str = "\
    These tools use your owner's computer, the desktop, which may not be the machine that you run \
    on. find_verb and call_verb reach all other verbs, such as status, list_dir, launch, \
    desktop_ui_set, request_access and doctor; so does a hint that says `adom-desktop <verb>`. \
    Commands, input and paths but new downloads need the owner's approval: add `reason`, one \
    sentence that they will read. On approval_pending or stillRunning, call get_deferred_result \
    with the callId. On denied or paused, stop and ask the owner. Prefer desktop_snapshot and its \
    refs to screenshots. `target` names a desktop when several are connected; the verb `targets` \
    lists them.";

const MAX_QUOTED_NAME_BYTES: usize = 80;

type Context = RequestContext<RoleServer>;

/// Serves one client until it leaves. `outer_flags` are those that came before the word `mcp`.
pub fn run(home: Home, options: McpOptions, outer_flags: CallFlags) -> ExitCode {
    match serve(home, options, outer_flags) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            // Standard output belongs to the protocol, so a failure is not printed as a reply.
            adom_os::print_error(&error.to_string());
            ExitCode::FAILURE
        }
    }
}

fn serve(home: Home, options: McpOptions, outer_flags: CallFlags) -> Result<()> {
    let max_wait = Duration::from_secs(options.wait_seconds);
    let server = Server {
        home,
        default_target: options.target.or(outer_flags.target),
        ai_thread: options.ai_thread.or(outer_flags.ai_thread),
        tools: tools::list(&options.topics)?,
        open_calls: Arc::new(OpenCalls::new(max_wait)),
    };

    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let outcome = runtime.block_on(server.serve_stdio());
    // A read of standard input cannot be interrupted, so its thread is not waited for.
    runtime.shutdown_background();
    outcome
}

struct Server {
    home: Home,
    /// The desktop for the tool calls that name none.
    default_target: Option<String>,
    /// The name that the owner sees. Without it, they see the client's own name.
    ai_thread: Option<String>,
    tools: Vec<Tool>,
    open_calls: Arc<OpenCalls>,
}

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        let capabilities = ServerCapabilities::builder().enable_tools().build();
        ServerConfig::new(capabilities)
            .with_server_info(Implementation::new("adom-desktop", VERSION))
            .with_instructions(INSTRUCTIONS)
    }

    async fn list_tools(
        &self,
        _page: Option<PaginatedRequestParams>,
        _context: Context,
    ) -> Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult::with_all_items(self.tools.clone()))
    }

    async fn call_tool(
        &self,
        params: CallToolRequestParams,
        context: Context,
    ) -> Result<CallToolResponse, ErrorData> {
        // A client approves tools by name, so a tool that was not offered is refused.
        if !self.tools.iter().any(|tool| tool.name == params.name) {
            let name = clipped(&params.name, MAX_QUOTED_NAME_BYTES);
            let message = format!("There is no tool `{name}`. call_verb calls any verb.");
            return Err(ErrorData::invalid_params(message, None));
        }
        let answer = self.answer(params, &context).await.unwrap_or_else(Answer::from);
        Ok(content::tool_result(answer).into())
    }
}

impl Server {
    async fn serve_stdio(self) -> Result<()> {
        let open_calls = self.open_calls.clone();
        let service = self.serve(rmcp::transport::stdio()).await.map_err(Error::internal)?;
        let ended = service.waiting().await;
        open_calls.cancel_all().await;
        ended.map_err(Error::internal)?;
        Ok(())
    }

    async fn answer(&self, params: CallToolRequestParams, context: &Context) -> Result<Answer> {
        let request = self.to_request(params, context)?;
        match self.open_calls.begin(request).await? {
            Plan::Reply(reply) => Ok(reply.into()),
            Plan::WaitForEarlier { call, timeout } => {
                let answer = self.wait_unless_cancelled(&call, timeout, context).await;
                answer.ok_or_else(cancelled_by_client)
            }
            Plan::WaitForNew { call, timeout } => {
                let Some(answer) = self.wait_unless_cancelled(&call, timeout, context).await else {
                    // This tool call started the call, so cancelling one cancels the other.
                    call.cancel().await?;
                    self.open_calls.forget(&call.id);
                    return Err(cancelled_by_client());
                };
                Ok(answer)
            }
        }
    }

    fn to_request(&self, params: CallToolRequestParams, context: &Context) -> Result<Request> {
        let tool_args = params.arguments.unwrap_or_default();
        let VerbCall { verb, args, target } = VerbCall::from_tool_call(&params.name, tool_args)?;
        let flags = CallFlags {
            target: target.or_else(|| self.default_target.clone()),
            ai_thread: self.ai_thread.clone().or_else(|| client_name(context)),
        };
        Ok(Request::from_agent(self.home.clone(), flags, &verb, args))
    }

    /// Waits up to `timeout` for a call. It returns `None` if the client cancels the tool call.
    async fn wait_unless_cancelled(
        &self,
        call: &RunningCall,
        timeout: Duration,
        context: &Context,
    ) -> Option<Answer> {
        tokio::select! {
            biased;
            () = context.ct.cancelled() => None,
            answer = call.answer() => {
                self.open_calls.forget(&call.id);
                Some(answer)
            }
            () = tokio::time::sleep(timeout) => Some(call.still_running_error().into()),
            // This branch never finishes. It only sends progress while the others wait.
            never = report_progress(call, context) => match never {},
        }
    }
}

fn client_name(context: &Context) -> Option<String> {
    let client = context.client_info()?;
    Some(client.title.unwrap_or(client.name))
}

fn cancelled_by_client() -> Error {
    Error::new(Code::CANCELLED, "The client cancelled the call.")
}
