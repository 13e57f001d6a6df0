use adom_daemon::{Cx, Verb};
use adom_protocol::{Caller, Result, VerbSpec};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::running::{Running, Whose};

pub fn verb() -> Verb {
    let spec = VerbSpec::new("shell", "shell_kill_all", "Kill your commands, your jobs and what they left running, and withdraw your prompts.")
        .notes("Other named threads' work is spared unless `all` is set. Another relay's always is, and so is what `launch` started.");
    // A pause spares what finished commands left behind: that may be an application that the owner is working in.
    Verb::new(spec, run).works_paused().on_halt(|daemon| {
        let running = daemon.shared::<Running>();
        Box::pin(async move {
            running.kill(|_| true).await;
        })
    })
}

#[derive(Deserialize, JsonSchema)]
struct Args {
    /// Other threads' too.
    #[serde(default)]
    #[schemars(extend("aliases" = ["allThreads", "force"]))]
    all: bool,
}

#[derive(Serialize, JsonSchema)]
struct Killed {
    killed: usize,
    /// Prompts.
    denied: usize,
    /// Other threads' commands and jobs that go on.
    spared: usize,
}

async fn run(cx: Cx, args: Args) -> Result<Killed> {
    let is_meant = |caller: &Caller| {
        args.all || caller.ai_thread.is_none() || caller.ai_thread == cx.caller().ai_thread
    };
    let is_doomed = |whose: &Whose| cx.owns(whose.principal) && is_meant(&whose.caller);
    let (running, denied) = (cx.shared::<Running>(), cx.withdraw_own_prompts(is_meant));
    let killed = running.kill(is_doomed).await + running.kill_leftovers(is_doomed).await?;
    Ok(Killed {
        killed,
        denied,
        spared: running.count(|whose| cx.owns(whose.principal) && !is_meant(&whose.caller)),
    })
}
