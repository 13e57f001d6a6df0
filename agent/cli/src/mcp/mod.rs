//! `adom-desktop mcp`: the verbs as tools of an MCP server, on standard input and output.

mod calls;
mod content;
mod running;
mod schema;
mod server;
mod tools;

use std::process::ExitCode;
use std::sync::Arc;
use std::time::Duration;

use adom_os::Home;
use adom_protocol::{Error, Result};
use rmcp::ServiceExt;

use crate::invocation::Aim;

#[derive(clap::Args)]
pub struct Options {
    /// Also offer every verb of these topics as a tool; `all` offers every topic
    #[arg(long, value_delimiter = ',', value_name = "TOPICS")]
    topics: Vec<String>,
    /// The desktop for calls that name none
    #[arg(long, value_name = "NAME")]
    target: Option<String>,
    /// The name that the owner sees, in place of the client's
    #[arg(long, value_name = "NAME")]
    ai_thread: Option<String>,
    /// Answer with a callId after this long; many clients give up at 60
    #[arg(long, default_value_t = 50, value_name = "SECONDS", value_parser = clap::value_parser!(u64).range(1..=86_400))]
    wait_seconds: u64,
    /// Print this
    #[arg(short, long, action = clap::ArgAction::Help)]
    help: Option<bool>,
}

/// `aim` holds the flags that came before the word `mcp`.
pub fn run(home: Home, options: Options, aim: Aim) -> ExitCode {
    // Standard output is the client's, so a failure is not a reply.
    serve(home, options, aim)
        .inspect_err(|error| adom_os::say(&error.to_string()))
        .map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}

fn serve(home: Home, options: Options, aim: Aim) -> Result<()> {
    let calls = Arc::new(calls::Calls::new(Duration::from_secs(options.wait_seconds)));
    let server = server::Server {
        tools: tools::list(&options.topics)?,
        aim: Aim {
            target: options.target.or(aim.target),
            ai_thread: options.ai_thread.or(aim.ai_thread),
        },
        calls: calls.clone(),
        home,
    };
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let outcome = runtime.block_on(async {
        let service = server
            .serve(rmcp::transport::stdio())
            .await
            .map_err(Error::internal)?;
        let ended = service.waiting().await;
        calls.cancel_all().await;
        ended.map(drop).map_err(Error::internal)
    });
    // A read of standard input cannot be interrupted.
    runtime.shutdown_background();
    outcome
}
