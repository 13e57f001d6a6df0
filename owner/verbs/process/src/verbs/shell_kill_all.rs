//! `shell_kill_all` stops all the work that the caller has started.
//!
//! A *thread* is the name that an agent gives its conversation. Several can share one relay.

use adom_daemon::{Cx, Verb};
use adom_protocol::{Caller, Result, VerbSpec};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::command::tracker::{Origin, Tracker};

pub fn verb() -> Verb {
    let summary =
        "Kill your commands, your jobs and what they left running, and withdraw your prompts.";
    let spec = VerbSpec::new("shell", "shell_kill_all", summary).notes(
        "Other named threads' work is spared unless `all` is set. Another relay's always is, and \
         so is what `launch` started.",
    );

    // `on_halt` runs when the owner pauses agents or the daemon shuts down, and kills what is
    // running. It spares what finished commands left behind, since that may be an application that
    // the owner is working in.
    Verb::new(spec, run).works_paused().on_halt(|services| {
        let tracker = services.shared::<Tracker>();
        Box::pin(async move {
            tracker.kill_running(|_| true).await;
        })
    })
}

#[derive(Deserialize, JsonSchema)]
struct Args {
    /// Kill the work of the agent's other threads too.
    #[serde(default)]
    #[schemars(extend("aliases" = ["allThreads", "force"]))]
    all: bool,
}

#[derive(Serialize, JsonSchema)]
struct Killed {
    /// How many commands and jobs were killed.
    killed: usize,
    /// How many prompts were withdrawn.
    denied: usize,
    /// How many commands and jobs of other threads go on.
    spared: usize,
}

async fn run(cx: Cx, args: Args) -> Result<Killed> {
    // Work that was started with no thread's name can be killed by any thread.
    let is_selected = |starter: &Caller| {
        let is_same_thread = starter.ai_thread == cx.caller().ai_thread;
        args.all || is_same_thread || starter.ai_thread.is_none()
    };
    let should_kill = |origin: &Origin| cx.owns(origin.principal) && is_selected(&origin.caller);
    let is_spared = |origin: &Origin| cx.owns(origin.principal) && !is_selected(&origin.caller);

    let denied = cx.withdraw_own_prompts(is_selected);
    let tracker = cx.shared::<Tracker>();
    let running = tracker.kill_running(should_kill).await;
    let leftovers = tracker.kill_leftovers(should_kill).await?;
    Ok(Killed {
        killed: running + leftovers,
        denied,
        spared: tracker.count_running(is_spared),
    })
}
